#include "paths/build/memory.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <new>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "core/system.hpp"
#include "core/text.hpp"

namespace breakeven::detail::paths {
namespace {

/// A multiple of every system's page size.
constexpr std::int64_t kMappedUnitBytes = 64 * kKibibyte;
constexpr std::align_val_t kAlignment{64};
constexpr std::size_t kFirstBlockBytes = 4 * kKibibyte;
constexpr std::size_t kLargestBlockBytes = 8 * kMebibyte;

}  // namespace

std::shared_ptr<void> allocate_zeros(std::size_t size_bytes) {
  if (size_bytes < kMappedUnitBytes) {
    return {std::memset(operator new(size_bytes, kAlignment), 0, size_bytes),
            [](void* block) { operator delete(block, kAlignment); }};
  }
  const std::int64_t mapped_bytes =
      round_up(static_cast<std::int64_t>(size_bytes), kMappedUnitBytes);
  void* pages = map_pages(mapped_bytes);
  if (pages == nullptr) {
    fail<MemoryError>("paths: cannot allocate {} more to build the index.",
                      format_bytes(static_cast<double>(size_bytes)));
  }
  return {pages, [mapped_bytes](void* mapped) { unmap_pages(mapped, mapped_bytes); }};
}

std::vector<std::span<char>> Arena::used() const {
  std::vector<std::span<char>> stretches = filled_;
  if (!blocks_.empty()) stretches.emplace_back(blocks_.back().data(), free_.data());
  return stretches;
}

void Arena::grow(std::size_t least_bytes) {
  std::size_t size_bytes = kFirstBlockBytes;
  if (!blocks_.empty()) {
    filled_.emplace_back(blocks_.back().data(), free_.data());
    size_bytes = std::min(2 * blocks_.back().size(), kLargestBlockBytes);
  }
  free_ = blocks_.emplace_back(std::max(size_bytes, least_bytes));
}

}  // namespace breakeven::detail::paths
