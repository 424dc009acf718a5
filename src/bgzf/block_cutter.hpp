#pragma once

#include "bgzf/index.hpp"

namespace breakeven::detail::bgzf {

/// The plain size of a full block, as in bgzip. Even bytes that do not compress then fit.
inline constexpr std::int64_t kFullBlockBytes = 0xff00;

/// Decides where blocks end, in a way that does not depend on how the bytes arrive.
class BlockCutter {
 public:
  BlockCutter(std::string_view op, const breakeven::bgzf::WriteOptions& options);

  /// Returns the size of the block that starts `plain`, which is at `offset` in the data, or zero
  /// if that takes more bytes to tell.
  std::int64_t next_size(ByteSpan plain, std::int64_t offset);

  /// Keeps the current block from ending before `offset`, whose virtual offset has been told.
  void keep_until(std::int64_t offset) { least_end_ = offset; }

  /// @throws FormatError if the index to follow is for more data than `size_bytes`.
  void check_total(std::int64_t size_bytes) const;

  /// Throws the `FormatError` for an index whose block at plain `offset` cannot be made.
  [[noreturn]] void refuse_block(std::int64_t offset) const;

 private:
  Subject model_subject_;
  BlockIndex model_;
  std::size_t next_entry_ = 0;
  std::optional<bool> is_text_;  ///< The first full block decides.
  std::int64_t least_end_ = 0;
};

}  // namespace breakeven::detail::bgzf
