#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <mutex>
#include <string_view>

#include "devices/cuda/resident/command_queue.hpp"

namespace breakeven::detail::cuda {

/// Returns the interpreter's machine code; empty if the build has none for `architecture`.
std::string_view interpreter_image(int architecture);

/// A kernel that serves the mailbox with one block. Its parameter starts with `ShiftArguments`.
struct Server {
  const void* kernel;
  int thread_count;
  std::size_t shared_bytes;
};

/// Hands small work to a resident kernel while such work is frequent. Any thread may call it.
class Dispatcher final : ShiftStream {
 public:
  /// Loads the interpreter on the current device. Returns null if it cannot run there.
  static std::unique_ptr<Dispatcher> create(int device_index, int architecture,
                                            cudaStream_t stream);

  /// Returns whether `server` will run `command`. If not, the caller does the work on the stream.
  bool offer(const Server& server, Command command);
  [[nodiscard]] const Server& interpreter() const { return interpreter_; }

  /// As `offer`, but a copy that is taken has ended on return.
  bool offer_upload(void* target, const void* host, std::int64_t size_bytes);
  bool offer_download(void* host, const void* source, std::int64_t size_bytes);

  /// Ends the shift. It has to precede any other use of the stream.
  void close();
  /// The same, for work that is not small: unless it was just offered, a run of small work is over.
  void yield();
  /// Ends the shift, and makes results that have been awaited visible to other streams.
  void publish();

  /// Waits a short while, and returns whether the stream has no more of our work. If not, the
  /// caller waits for the stream.
  bool try_to_finish();

  /// Queues `command` as a kernel of its own, on the current device and after `yield`.
  cudaError_t launch(Command command, std::int64_t block_count, int thread_count,
                     int register_count);

 private:
  Dispatcher(int device_index, cudaStream_t stream, cudaKernel_t kernel, Mailbox& mailbox);

  std::optional<Ticket> submit(const Server& server, Command command);
  bool copy(CommandKind kind, const void* on_device, std::int64_t size_bytes);
  cudaError_t launch(const Server& server, std::int64_t block_count);
  bool start_shift(std::uint32_t shift) override;
  void wait_for_shifts() override;

  const int device_index_;
  cudaStream_t const stream_;
  const Server interpreter_;
  Mailbox& mailbox_;

  std::mutex mutex_;
  CommandQueue queue_;
  Server server_;  ///< Of the latest shift. Any of them makes copies.
  KernelArguments arguments_{};
  double last_offer_seconds_ = 0;
  int streak_ = 0;  ///< Offers in quick succession, with no other work between them.
  bool has_declined_ = false;
  bool has_unpublished_results_ = false;
};

}  // namespace breakeven::detail::cuda
