#pragma once

#include "bgzf/gzip_member.hpp"
#include "bgzf/input_file.hpp"

namespace breakeven::detail::bgzf {

/// A stretch of the input: whole blocks, or a part of plain gzip.
struct Batch {
  Array bytes;                ///< Packed, if there are blocks. Plain gzip comes inflated.
  std::vector<Block> blocks;  ///< Their offsets count from `start`.
  Place start;
  Place end;
};

/// Reads an input in batches. Damage ends a batch, and is thrown in place of the next.
class Batcher {
 public:
  /// Reads from the member at `start`, and no block that starts at or after `plain_stop`.
  Batcher(InputFile& input, Place start, std::int64_t plain_stop = kUnlimited);

  /// Returns at least one block and otherwise at most `plain_bytes`; less if the input pauses.
  std::optional<Batch> next(std::int64_t plain_bytes);

  /// Says whether the input has ended, and with a block that is not the EOF block.
  [[nodiscard]] bool lacks_eof_block() const { return has_ended_ && needs_eof_block_; }

  /// Says whether `next` is known to have nothing more.
  [[nodiscard]] bool is_exhausted() const;

 private:
  std::optional<Member::Kind> await_member();
  bool read_more();
  void use(std::int64_t byte_count);
  [[nodiscard]] std::int64_t buffer_bytes_for(std::int64_t plain_bytes) const;
  Batch next_blocks(std::int64_t plain_bytes);
  Batch next_of_gzip(std::int64_t plain_bytes);
  void inflate_gzip(WritableSpan& room);

  InputFile& input_;
  Place place_;
  std::int64_t plain_stop_;
  std::vector<std::uint8_t> storage_;
  ByteSpan unused_;  ///< What has been read from `place_` on. It lies at the end of `storage_`.
  double packed_per_plain_byte_ = 0.4;
  std::optional<GzipMember> gzip_;
  std::exception_ptr error_;
  bool has_ended_ = false;
  bool needs_eof_block_ = false;
};

}  // namespace breakeven::detail::bgzf
