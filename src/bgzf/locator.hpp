#pragma once

#include "bgzf/input_file.hpp"

// Finds offsets in an input that can seek, reading only headers and trailers.

namespace breakeven::detail::bgzf {

/// Steps from block to block.
class HeaderWalker {
 public:
  explicit HeaderWalker(InputFile& input) : input_(input) {}

  /// Returns the end of the block at `start`, or nothing if no whole block is there.
  std::optional<Place> step(Place start);

  /// Steps on until `limit` is reached in either offset, or no block follows.
  Place walk(Place start, Place limit);

  /// Says what is at `offset`, and sets `remaining_bytes` to how much of it.
  Member member_at(std::int64_t offset, std::int64_t& remaining_bytes);

  /// @throws ValueError unless `offset` is in a block or at the end of the input.
  void check_virtual_offset(std::uint64_t offset);

 private:
  InputFile& input_;
  /// A block's plain size and the next header, which one read gets.
  std::array<std::uint8_t, 4 + kUsualHeaderBytes> seam_{};
  std::int64_t seam_offset_ = -1;  ///< Of that header.
};

/// Maps between plain offsets and blocks, by a .gzi index as far as there is one, and beyond it by
/// the headers, which it remembers. A stale or damaged index is a `FormatError`.
class Locator {
 public:
  Locator(InputFile& input, const ReadOptions& options);

  /// Returns a place to inflate from for `plain_offset`: the start of its block, or of the last
  /// block before the end, plain gzip or damage.
  Place place_before(std::int64_t plain_offset);

  /// Returns the plain offset of a block. @throws ValueError if blocks do not lead there.
  std::int64_t plain_offset_of(std::int64_t block_offset);

 private:
  void load_index();
  Place last_place_up_to(std::int64_t Place::*coordinate, std::int64_t offset);
  void check_entry(std::size_t index);
  [[noreturn]] void refuse_index(std::int64_t offset) const;

  InputFile& input_;
  HeaderWalker walker_;
  std::optional<std::filesystem::path> index_path_;
  bool is_index_optional_;
  std::vector<Place> places_;  ///< Empty until first needed.
  std::size_t indexed_count_ = 0;
  Place frontier_;  ///< The first place that has not been stepped from.
};

}  // namespace breakeven::detail::bgzf
