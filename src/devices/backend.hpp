#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "breakeven/machine.hpp"

namespace breakeven::detail {

enum class DeviceState : std::uint8_t { idle, starting, ready, unusable };

/// A device's queues. Each runs in order, and apart from the others.
enum class Lane : std::uint8_t { compute, upload, download };

/// A point in a lane.
using Event = std::shared_ptr<void>;

/// How much a piece of work has to do.
struct Load {
  double bytes = 0;       ///< Read from memory and written to it.
  double operations = 0;  ///< In units of one addition of float32.
  double flops = 0;       ///< Of matrix products, in units of float32.
  bool has_half_flops = false;
};

/// What a device is assumed to cost until it has been measured.
struct Priors {
  double start_seconds = 0;
  double dispatch_seconds = 0;
  double copy_latency_seconds = 0;
  double copy_bytes_per_second = 0;
  double memory_bytes_per_second = 0;
  double operations_per_second = 0;
  double flops_per_second = 0;
  double half_flops_per_second = 0;
};

/// The Device interface: memory and queues, but no algorithms.
///
/// A block of memory is an opaque handle, which only the device's own kernels interpret, so a
/// device need not have pointers. Which work it can run is up to each task. Apart from `start`
/// and the const functions, calls need a started device and must not overlap. They throw
/// `DeviceError`.
class Backend {
 public:
  explicit Backend(Device id) : id_(id) {}
  virtual ~Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;

  [[nodiscard]] Device id() const { return id_; }
  [[nodiscard]] DeviceState state() const { return state_.load(); }

  /// Why the device is unusable; empty if it is not.
  [[nodiscard]] std::string problem() const;

  /// Grows each time that the device loses what its memory held.
  [[nodiscard]] int epoch() const { return epoch_.load(); }

  /// Makes the device ready, or waits for the thread that does.
  void start();

  /// Makes the device unusable, and all that its memory held lost.
  void lose(const std::string& problem);

  /// Describes the device without starting it, though it may load the driver.
  [[nodiscard]] virtual DeviceInfo describe() const = 0;

  /// Says whether it only imitates a GPU on the CPU. This too may load the driver.
  [[nodiscard]] virtual bool is_software() const { return false; }

  /// Names the hardware that timings hold for; empty if they mean nothing. Needs a started device.
  [[nodiscard]] virtual std::string timing_key() const = 0;

  [[nodiscard]] virtual Priors priors() const = 0;

  /// Returns the time from dispatch to completion that `priors` imply.
  [[nodiscard]] virtual double prior_seconds(const Load& load) const;

  /// True if kernels work on host memory, so that nothing is ever copied.
  [[nodiscard]] virtual bool shares_host_memory() const { return false; }

  [[nodiscard]] virtual std::int64_t memory_bytes() const = 0;

  /// Returns null if the memory is full.
  virtual void* allocate(std::int64_t size_bytes) = 0;
  virtual void free(void* block, std::int64_t size_bytes) noexcept = 0;

  /// Lets the device copy from and to host pages by itself. Returns false if it cannot.
  virtual bool pin(void* /*pages*/, std::int64_t /*size_bytes*/) { return false; }
  virtual void unpin(void* /*pages*/) noexcept {}

  /// Queue a copy. The host memory must stay as it is until the lane has passed it.
  virtual void upload(Lane lane, void* block, std::int64_t offset_bytes, const void* host,
                      std::int64_t size_bytes);
  virtual void download(Lane lane, void* host, const void* block, std::int64_t offset_bytes,
                        std::int64_t size_bytes);

  // The defaults suit a device that finishes each call before it returns.

  /// Returns the present end of `lane`.
  virtual Event mark(Lane /*lane*/) { return {}; }
  /// Holds back later work on `lane` until `event`.
  virtual void hold(Lane /*lane*/, const Event& /*event*/) {}
  virtual bool has_passed(const Event& /*event*/) { return true; }
  virtual void wait_for(const Event& /*event*/) {}
  virtual void wait(Lane /*lane*/) {}
  /// Notes that another library may have queued work on memory that we are going to use.
  void expect_foreign_work() { has_foreign_work_ = true; }
  /// Waits for such work, if there may be any.
  void wait_for_foreign_work() {
    if (has_foreign_work_.exchange(false)) wait_for_all();
  }

  /// The compute lane, and a way to hold back another library's queue, in the driver's terms.
  [[nodiscard]] virtual std::uintptr_t native_queue() const { return 0; }
  virtual void hold_native_queue(std::uintptr_t /*queue*/, const Event& /*event*/) {}

  virtual void after_fork_in_child() {}

 protected:
  /// Does the work of `start`, and returns why it failed, or nothing.
  virtual std::string open() = 0;

  /// Waits for all work on the device, that of other libraries included.
  virtual void wait_for_all() {}

  /// Makes an unusable device idle again.
  void revive() { state_ = DeviceState::idle; }

 private:
  Device id_;
  std::atomic<DeviceState> state_{DeviceState::idle};
  std::atomic<int> epoch_{0};
  std::atomic<const std::string*> problem_{nullptr};
  std::atomic<bool> has_foreign_work_{false};
  std::mutex start_mutex_;
};

}  // namespace breakeven::detail
