#pragma once

#include <deque>

#include "core/arithmetic.hpp"
#include "runtime/pool.hpp"

namespace breakeven::detail {

/// Queues copies between the host and one device, at the speed of pinned memory. Host memory that
/// cannot be pinned goes through pinned blocks, filled and emptied by the thread pool.
///
/// No copy is still in flight when the copier has been destroyed.
class Copier {
 public:
  explicit Copier(Backend& backend) : backend_(backend) {}
  ~Copier();
  Copier(const Copier&) = delete;
  Copier& operator=(const Copier&) = delete;

  /// Copy the same `bytes` of a host block and a device block.
  void upload(Lane lane, Block& host, void* block, Range bytes);
  void download(Lane lane, Block& host, const void* block, Range bytes);

  /// Waits until every copy has arrived.
  void finish();

 private:
  struct Stage {
    Block block;
    std::int64_t size_bytes = 0;
    char* target = nullptr;  ///< Where a download goes on to.
    Event copied;
  };

  bool goes_directly(Lane lane, Block& host, Range bytes);
  Stage& next_stage(std::int64_t size_bytes);
  void retire_oldest();

  Backend& backend_;
  std::deque<Stage> stages_;
  unsigned used_lanes_ = 0;
};

}  // namespace breakeven::detail
