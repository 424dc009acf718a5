#pragma once

#include <memory>

#include "bgzf/byte_arrays.hpp"
#include "bgzf/input_file.hpp"

namespace breakeven::detail::bgzf {

/// `ReadOptions`, checked, with the defaults of the calling thread filled in.
ReadOptions resolve(std::string_view op, ReadOptions options);

/// What a stream is wanted for.
struct Demand {
  Place start = {};                    ///< Of a member.
  Range plain = {0, kUnlimited};       ///< Counted as `start.plain` is.
  std::int64_t first_batch_bytes = 0;  ///< Zero suits a stream that is read to its end.
  std::int64_t most_batch_bytes = kUnlimited;
  std::int64_t max_bytes = kUnlimited;
  bool needs_host_view = false;
};

/// The verified plain bytes of one batch.
struct Piece {
  Array plain;                ///< The part that lies in the demanded range; it may be empty.
  HostView host;              ///< The same, if demanded.
  std::vector<Block> blocks;  ///< None for plain gzip. Their offsets count from `start`.
  Place start;
  Place end;
};

/// Turns an input into plain bytes. Once it is clear that there is much, one thread reads the batch
/// after next and one inflates the next, while the caller uses a piece.
class Stream {
 public:
  /// `options` are resolved. They and `input` must outlive the stream.
  Stream(InputFile& input, const ReadOptions& options, const Demand& demand);
  ~Stream();

  /// Returns nothing at the end, where it may warn. An error repeats in every later call.
  std::optional<Piece> next();

 private:
  class Stages;

  void recover_from_fork();

  InputFile& input_;
  const ReadOptions& options_;
  Demand rest_;  ///< What the caller has yet to get.
  std::unique_ptr<Stages> stages_;
  std::exception_ptr error_;
  bool has_ended_ = false;
};

}  // namespace breakeven::detail::bgzf
