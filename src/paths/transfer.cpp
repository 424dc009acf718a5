// What another process needs to get the same index.

#include <xxhash.h>

#include "breakeven/paths.hpp"
#include "paths/build/memory.hpp"
#include "paths/index_state.hpp"

namespace breakeven::paths {

std::string_view Index::bytes() const { return IndexAccess::image(*this).bytes(); }

Index Index::from_bytes(std::string_view bytes) {
  const std::shared_ptr<void> owner = detail::paths::allocate_zeros(bytes.size());
  auto* copy = static_cast<char*>(owner.get());
  bytes.copy(copy, bytes.size());
  return IndexAccess::make(std::make_shared<detail::paths::Image>(
      std::string_view(copy, bytes.size()), owner, "<bytes>", false));
}

std::uint64_t Index::fingerprint() const {
  const detail::paths::Image& image = IndexAccess::image(*this);
  const auto& header = image.header();
  const auto& checksums = header.sections[static_cast<int>(detail::paths::Section::checksums)];
  return XXH3_64bits_withSeed(image.bytes().data() + checksums.offset_bytes, checksums.size_bytes,
                              header.checksum);
}

}  // namespace breakeven::paths
