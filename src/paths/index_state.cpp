#include "paths/index_state.hpp"

#include <array>
#include <memory>
#include <utility>

#include "devices/registry.hpp"
#include "runtime/buffer.hpp"
#include "runtime/locks.hpp"

namespace breakeven::paths {

using detail::paths::Image;
using detail::paths::Section;

struct Index::State {
  std::shared_ptr<const Image> image;
  /// Made on first use, under the state lock.
  std::array<std::unique_ptr<detail::Buffer>, detail::paths::kSectionCount> buffers = {};
};

Index IndexAccess::make(std::shared_ptr<const Image> image) {
  return Index(std::make_shared<Index::State>(Index::State{std::move(image)}));
}

const Image& IndexAccess::image(const Index& index) { return *index.state_->image; }

detail::Buffer& IndexAccess::buffer(const Index& index, Section section) {
  const std::string_view bytes = image(index).section(section);
  const detail::StateLock lock;
  auto& buffer = index.state_->buffers[static_cast<std::size_t>(section)];
  if (!buffer) {
    buffer = std::make_unique<detail::Buffer>(std::ssize(bytes) + detail::paths::kSectionAlignment);
    buffer->host_block().borrow(const_cast<char*>(bytes.data()));
    buffer->mark_valid(detail::cpu_backend());
  }
  return *buffer;
}

}  // namespace breakeven::paths
