#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

// Memory for building. It is zero at first, and large blocks go back to the system when they are
// dropped, so that one stage's memory does not add to the next one's peak.

namespace breakeven::detail::paths {

/// Returns zeros, aligned to 64 bytes. @throws MemoryError
std::shared_ptr<void> allocate_zeros(std::size_t size_bytes);

/// An array of a type whose zero bytes are a value.
template <class Value>
class Zeros : public std::span<Value> {
 public:
  Zeros() = default;
  explicit Zeros(std::size_t count) : owner_(allocate_zeros(count * sizeof(Value))) {
    std::span<Value>::operator=({static_cast<Value*>(owner_.get()), count});
  }

  [[nodiscard]] const std::shared_ptr<void>& owner() const { return owner_; }

 private:
  std::shared_ptr<void> owner_;
};

/// Hands out pieces that never move and are all freed together.
class Arena {
 public:
  /// Pieces are aligned as far as all sizes are.
  char* allocate(std::size_t size_bytes) {
    if (size_bytes > free_.size()) grow(size_bytes);
    char* piece = free_.data();
    free_ = free_.subspan(size_bytes);
    return piece;
  }

  std::string_view copy(std::string_view text) {
    char* piece = allocate(text.size());
    return {piece, text.copy(piece, text.size())};
  }

  /// Returns the stretches that hold the pieces, end to end, in their order.
  [[nodiscard]] std::vector<std::span<char>> used() const;

 private:
  void grow(std::size_t least_bytes);

  std::vector<Zeros<char>> blocks_;
  std::vector<std::span<char>> filled_;
  std::span<char> free_;
};

}  // namespace breakeven::detail::paths
