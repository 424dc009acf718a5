#pragma once

#include <memory>

#include "bgzf/bytes.hpp"

struct libdeflate_compressor;

namespace breakeven::detail::bgzf {

/// Makes blocks, on one thread at a time.
class BlockCompressor {
 public:
  /// `level` is bgzip's, from 0 to 9.
  explicit BlockCompressor(int level) : level_(level) {}

  /// Returns how much room to give a block of `plain_bytes`.
  static std::int64_t room_for(std::int64_t plain_bytes);

  /// Writes a whole block and returns its size, or zero if it does not fit in `room`.
  std::int64_t compress(ByteSpan plain, WritableSpan room);

 private:
  struct Free {
    void operator()(libdeflate_compressor* compressor) const;
  };

  std::size_t deflate(ByteSpan plain, WritableSpan room);

  int level_;
  std::unique_ptr<libdeflate_compressor, Free> state_;
};

}  // namespace breakeven::detail::bgzf
