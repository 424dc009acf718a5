#pragma once

#include <algorithm>
#include <atomic>

#include "bgzf/block.hpp"
#include "core/arithmetic.hpp"

// How large a stream's batches are, and whether it is worth a GPU.

namespace breakeven::detail::bgzf {

/// Returns the plain size that batches grow to. A small machine has little memory to spare.
constexpr std::int64_t largest_batch_bytes(int thread_count) {
  return std::min({4 * thread_count * thread_count, 16 * thread_count, 256}) * kMebibyte;
}

/// Whether a GPU may get a stream's next batches.
enum class GpuOutlook { none, possible, started };

/// Batches soon grow to where all threads are busy. Fresh memory is slow, so beyond that they grow
/// as a share of what has been read, and far only for a GPU. Few sizes occur, which suits the pool.
class BatchSizes {
 public:
  /// A `first_bytes` of zero asks for a size that keeps the threads busy.
  BatchSizes(int thread_count, std::int64_t first_bytes, std::int64_t most_bytes)
      : busy_bytes_(
            std::min(thread_count * kBusyBytesPerThread, largest_batch_bytes(thread_count))),
        most_bytes_(std::clamp(most_bytes, busy_bytes_, largest_batch_bytes(thread_count))),
        bytes_(first_bytes == 0 ? busy_bytes_
                                : std::clamp(first_bytes, kMostBlockBytes, most_bytes_)) {}

  std::int64_t next(std::int64_t done_bytes, GpuOutlook gpu) {
    if (done_bytes == 0) return bytes_;
    const std::int64_t larger = std::min(kGrowth * bytes_, most_bytes_);
    if (bytes_ < busy_bytes_) return bytes_ = std::min(larger, busy_bytes_);
    // At the first size, threads wait for each other for an eighth of the time.
    const bool helps_cpu = bytes_ == busy_bytes_;
    if (gpu == GpuOutlook::none && !helps_cpu) return bytes_;
    const int batches_read = gpu == GpuOutlook::started ? 4 : helps_cpu ? 8 : 64;
    if (done_bytes >= batches_read * larger) bytes_ = larger;
    return bytes_;
  }

 private:
  static constexpr std::int64_t kBusyBytesPerThread = 4 * kMostBlockBytes;
  static constexpr std::int64_t kGrowth = 4;

  std::int64_t busy_bytes_;
  std::int64_t most_bytes_;
  std::int64_t bytes_;
};

/// Tells whether inflating holds a stream back, or else its source or its consumer does.
class Bottleneck {
 public:
  /// Any thread may ask.
  [[nodiscard]] bool is_inflating() const { return lead_seconds_ >= 0; }

  /// Notes how long a batch was waited for, and then how long it took to inflate.
  void note(double idle_seconds, double busy_seconds) {
    // A GPU makes the stage idle, which must not count as a reason to give the GPU up.
    if (lead_seconds_ >= kSettledSeconds) return;
    lead_seconds_ =
        std::max(lead_seconds_ + busy_seconds - kIdleWeight * idle_seconds, -kMostLagSeconds);
  }

 private:
  /// Inflating is the bottleneck unless it is idle for a third of the time.
  static constexpr double kIdleWeight = 2;
  static constexpr double kSettledSeconds = 0.2;
  static constexpr double kMostLagSeconds = 0.02;

  std::atomic<double> lead_seconds_{0};
};

}  // namespace breakeven::detail::bgzf
