#pragma once

#include "bgzf/input_file.hpp"
#include "bgzf/transfer.hpp"

// A .gzi file holds a count, and then the packed and the plain offset of each block with data but
// the first, all in 64 bits, little-endian.

namespace breakeven::detail::bgzf {

/// The places of a file's blocks, in order. The first is always the start of the file.
class BlockIndex {
 public:
  /// Reads a .gzi file. @throws FormatError if it is damaged.
  static BlockIndex load(InputFile& file);

  [[nodiscard]] const std::vector<Place>& places() const { return places_; }

  /// Notes a block that has data.
  void add(Place start) {
    if (start.plain > 0) places_.push_back(start);
  }

  /// Reads a whole BGZF file and notes its blocks. Returns where it ends.
  Place add_all(InputFile& input, const ReadOptions& options, const Progress& progress = {});

  /// Returns the bytes of a .gzi file.
  [[nodiscard]] std::string serialize() const;

 private:
  std::vector<Place> places_{Place{}};
};

}  // namespace breakeven::detail::bgzf
