#include "paths/index_state.hpp"

#include <array>
#include <atomic>
#include <memory>
#include <utility>

#include "devices/registry.hpp"
#include "paths/cpu/resolver.hpp"
#include "runtime/buffer.hpp"
#include "runtime/locks.hpp"

namespace breakeven::paths {

using detail::paths::Image;
using detail::paths::Section;
using detail::paths::cpu::Resolver;

struct Index::State {
  explicit State(std::shared_ptr<const Image> image) : image(std::move(image)) {}
  ~State() { delete resolver.load(); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  std::shared_ptr<const Image> image;
  /// Made on first use, under the state lock.
  std::array<std::unique_ptr<detail::Buffer>, detail::paths::kSectionCount> buffers;
  std::atomic<const Resolver*> resolver{nullptr};
};

Index IndexAccess::make(std::shared_ptr<const Image> image) {
  return Index(std::make_shared<Index::State>(std::move(image)));
}

const Image& IndexAccess::image(const Index& index) { return *index.state_->image; }

detail::Buffer& IndexAccess::buffer(const Index& index, Section section) {
  static_cast<void>(image(index).section(section));
  return unchecked_buffer(index, section);
}

detail::Buffer& IndexAccess::unchecked_buffer(const Index& index, Section section) {
  const detail::Range extent = image(index).extent(section);
  const detail::StateLock lock;
  auto& buffer = index.state_->buffers[static_cast<std::size_t>(section)];
  if (!buffer) {
    buffer = std::make_unique<detail::Buffer>(extent.size() + detail::paths::kSectionAlignment);
    buffer->host_block().borrow(const_cast<char*>(image(index).bytes().data()) + extent.first);
    buffer->mark_valid(detail::cpu_backend());
  }
  return *buffer;
}

const Resolver& IndexAccess::resolver(const Index& index) {
  std::atomic<const Resolver*>& shared = index.state_->resolver;
  const Resolver* known = shared.load(std::memory_order_acquire);
  if (known != nullptr) [[likely]] {
    return *known;
  }
  // Threads may race to make it, since a lock could be left held by a fork.
  auto fresh = std::make_unique<const Resolver>(image(index));
  return shared.compare_exchange_strong(known, fresh.get()) ? *fresh.release() : *known;
}

}  // namespace breakeven::paths
