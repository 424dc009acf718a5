#pragma once

#include "bgzf/block_cutter.hpp"
#include "bgzf/byte_arrays.hpp"
#include "bgzf/cpu/deflate_block.hpp"
#include "bgzf/output_file.hpp"
#include "bgzf/threads.hpp"

namespace breakeven::detail::bgzf {

using breakeven::bgzf::WriteOptions;

/// Turns plain bytes into a BGZF file. While one batch is compressed in the background, the caller
/// writes the one before and gathers the one after. So only the caller ever waits for a pipe.
/// Once a call has thrown, the encoder is fit only to be destroyed.
class Encoder {
 public:
  Encoder(std::string_view op, const Output& output, const WriteOptions& options);

  /// Lets batches be large from the start, as this many bytes will come.
  void expect(std::int64_t size_bytes) { expected_bytes_ = size_bytes; }

  /// Returns where to put the next bytes, which `advance` then takes.
  WritableSpan room();
  void advance(std::int64_t byte_count);
  void write(ByteSpan plain);

  [[nodiscard]] std::int64_t taken_bytes() const { return gathered_offset_ + gathered_bytes_; }

  /// Writes every block that is complete.
  void drain() { dispatch(Reach::whole_blocks); }
  void flush() { dispatch(Reach::everything); }
  std::uint64_t tell_virtual();

  /// Calls `on_complete` before the index takes its name.
  void close(const std::function<void()>& on_complete = {});

 private:
  /// How much of what has been taken must reach the output before `dispatch` returns.
  enum class Reach { nothing, whole_blocks, everything };

  struct Slot {
    Range plain;
    Range packed;  ///< The block's room, and then the block.
  };
  struct Job {
    HostBuffer plain;
    HostBuffer packed;
    std::int64_t plain_offset;
    std::vector<Slot> slots;
  };

  void start_index(const Output& output, const std::filesystem::path& path);
  [[nodiscard]] HostBuffer new_buffer() const;
  std::optional<Job> cut_job(bool includes_rest);
  void dispatch(Reach reach);
  void compress(Job& job);
  void emit(const Job& job);

  std::string op_;
  std::vector<BlockCompressor> compressors_;  ///< One for each thread.
  BlockCutter cutter_;
  OutputFile output_;
  std::optional<AtomicFile> index_file_;
  std::string index_name_;
  BlockIndex index_;
  Place written_;

  std::int64_t expected_bytes_ = 0;
  std::optional<HostBuffer> gathered_;
  std::int64_t gathered_offset_ = 0;
  std::int64_t gathered_bytes_ = 0;

  std::optional<Job> running_;
  Background background_;  ///< Last, so that it ends first.
};

}  // namespace breakeven::detail::bgzf
