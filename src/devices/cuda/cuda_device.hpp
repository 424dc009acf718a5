#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <span>
#include <unordered_map>
#include <vector>

#include "devices/backend.hpp"
#include "devices/cuda/compiler.hpp"
#include "devices/cuda/driver.hpp"

namespace breakeven::detail::cuda {

class Dispatcher;
class Wave;
struct Footprint;

/// One NVIDIA GPU. Its blocks are device pointers in the primary context, which other libraries
/// share, and its lanes are streams.
class CudaDevice final : public Backend {
 public:
  /// Makes a device current, and then restores the caller's choice. What is queued meanwhile comes
  /// after all that the resident kernel and the wave have been given.
  class Current {
   public:
    explicit Current(const CudaDevice& device);
    ~Current();
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;

   private:
    int outer_ = -1;
  };

  explicit CudaDevice(Device id) : Backend(id) {}

  [[nodiscard]] DeviceInfo describe() const override;
  [[nodiscard]] std::string timing_key() const override { return hardware_.info.description; }
  [[nodiscard]] Priors priors() const override;
  [[nodiscard]] std::int64_t memory_bytes() const override { return hardware_.info.memory_bytes; }
  void* allocate(std::int64_t size_bytes) override;
  void free(void* block, std::int64_t size_bytes) noexcept override;
  bool pin(void* pages, std::int64_t size_bytes) override;
  void unpin(void* pages) noexcept override;
  void upload(Lane lane, void* block, std::int64_t offset_bytes, const void* host,
              std::int64_t size_bytes) override;
  void download(Lane lane, void* host, const void* block, std::int64_t offset_bytes,
                std::int64_t size_bytes) override;
  Event mark(Lane lane) override;
  void hold(Lane lane, const Event& event) override;
  bool has_passed(const Event& event) override;
  void wait_for(const Event& event) override;
  void wait(Lane lane) override;

  void after_fork_in_child() override;
  [[nodiscard]] std::uintptr_t native_queue() const override;
  void hold_native_queue(std::uintptr_t queue, const Event& event) override;

  /// Ask for it, or make the device current, each time before queueing work.
  [[nodiscard]] cudaStream_t stream(Lane lane) const;
  /// The dispatcher, if it may take work now. It may not while this thread has made a device
  /// current, since a library that remembers the stream could queue work at any time.
  [[nodiscard]] Dispatcher* free_dispatcher(Lane lane = Lane::compute) const;
  /// Null until the device has started, and if the interpreter was not built for it.
  [[nodiscard]] Dispatcher* dispatcher() const { return dispatcher_; }
  [[nodiscard]] int architecture() const { return hardware_.architecture; }

  /// Returns the kernel that was loaded as `key`, or null. Any thread may ask.
  [[nodiscard]] cudaKernel_t find_kernel(std::uint64_t key) const;

  /// Loads a kernel from the cache on disk, or else compiles it. Any thread may call it.
  void load_kernel(std::uint64_t key, const KernelSource& source);

  /// Queues a kernel whose one parameter is a struct of `words`.
  void launch(cudaKernel_t kernel, std::int64_t block_count, int threads_per_block,
              std::span<std::int64_t> words);

  /// The same, but a short kernel may join a wave, if the caller is gathering launches.
  void launch(cudaKernel_t kernel, std::int64_t block_count, int threads_per_block,
              std::vector<std::int64_t> words, const Footprint& footprint);

  /// @throws DeviceError if `action` failed; the device is lost if it cannot recover.
  void check(cudaError_t error, std::string_view action);

 private:
  std::string open() override;
  void wait_for_all() override;
  [[nodiscard]] bool has_wave() const;
  void send_wave() const;
  [[nodiscard]] cudaStream_t stream_as_is(Lane lane) const {
    return streams_[static_cast<std::size_t>(lane)];
  }

  Hardware hardware_;
  std::array<cudaStream_t, 3> streams_{};
  /// Never freed: a shift may outlast the process's teardown, and a child of `fork` has no mailbox.
  std::atomic<Dispatcher*> dispatcher_{nullptr};
  std::atomic<Wave*> wave_{nullptr};  ///< Never freed either.
  std::vector<cudaEvent_t> spare_events_;
  mutable std::mutex kernels_mutex_;
  std::unordered_map<std::uint64_t, cudaKernel_t> kernels_;
};

}  // namespace breakeven::detail::cuda
