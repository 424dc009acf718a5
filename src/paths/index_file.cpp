// An index as a whole: opening it, saving it, and what its header says.

#include <filesystem>
#include <optional>
#include <string>

#include "breakeven/paths.hpp"
#include "core/files.hpp"
#include "paths/image.hpp"
#include "paths/index_state.hpp"

namespace breakeven::paths {

using detail::paths::Image;

Index Index::open(const std::filesystem::path& file) {
  return IndexAccess::make(Image::map_file(file));
}

void Index::save(const std::filesystem::path& file) const {
  const Image& image = IndexAccess::image(*this);
  // A damaged index must not replace a sound one.
  image.check({0, size_bytes()});
  detail::write_atomically("paths.save", file, image.bytes(), detail::Durability::synced);
}

std::int64_t Index::size() const {
  return static_cast<std::int64_t>(IndexAccess::image(*this).header().entry_count);
}

std::int64_t Index::size_bytes() const { return std::ssize(IndexAccess::image(*this).bytes()); }

std::optional<std::string> Index::root() const {
  const Image& image = IndexAccess::image(*this);
  if (image.header().origin != detail::paths::Origin::scan) return {};
  return std::string(image.section(detail::paths::Section::root));
}

}  // namespace breakeven::paths
