#pragma once

#include <string>
#include <vector>

#include "array/webgpu/loops.hpp"

// How a shader reaches its operands. WGSL addresses only words, so smaller items are cut out of
// those, and written with atomics unless a thread owns the whole word.

namespace breakeven::detail::webgpu {

constexpr int kPackWidth = 4;

struct Access {
  enum class Mode : std::uint8_t { single, repeated, packed };

  int binding = -1;
  int item_bytes = 0;
  int width = 1;  ///< A thread takes so many neighbours along `axis`.
  int axis = 0;
  Mode mode = Mode::single;
};

/// All that the text of a shader needs to know of its loops.
struct Layout {
  std::size_t rank = 0;
  std::vector<Access> accesses;

  /// Adds the next operand of `piece`.
  void add(const Loops& piece, int width, std::size_t axis);

  [[nodiscard]] std::uint64_t signature() const;

  /// Returns the bindings, `starts`, `moved`, each operand's `load<index>` and the target's
  /// `store`. Those take and give arrays of `words_type`.
  [[nodiscard]] std::string print(std::size_t constant_count) const;
};

/// Says whether four neighbours along `axis` always lie in one aligned pack.
bool has_packs(const Loops& piece, std::size_t operand, std::size_t axis);

/// Returns the WGSL type of the words that hold an item.
std::string words_type(std::int64_t item_bytes);

/// Returns the swizzle that takes those words from a `vec4`.
constexpr std::string_view first_words(std::int64_t item_bytes) {
  return item_bytes <= 4 ? ".x" : item_bytes == 8 ? ".xy" : "";
}

}  // namespace breakeven::detail::webgpu
