#include "devices/cuda/resident/dispatcher.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/counters.hpp"
#include "core/switches.hpp"
#include "core/system.hpp"
#include "devices/cuda/succeeded.hpp"

namespace breakeven::detail::cuda {
namespace {

/// A shift costs a little more than a launch, and delays other libraries while it idles.
constexpr int kFrequentStreak = 8;
constexpr double kLongestGapSeconds = kIdleNanoseconds * 1e-9;
/// Past this, the driver does the waiting, and reports any fault.
constexpr double kSpinSeconds = 500e-6;

constexpr std::size_t shared_bytes(int thread_count, int register_count) {
  return sizeof(KernelArguments::words) +
         8 * static_cast<std::size_t>(thread_count) * register_count;
}

}  // namespace

std::unique_ptr<Dispatcher> Dispatcher::create(int device_index, int architecture,
                                               cudaStream_t stream) {
  const std::string_view image = interpreter_image(architecture);
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  cudaFuncAttributes attributes{};
  void* mailbox = nullptr;
  const bool is_loaded = !image.empty() &&
                         succeeded(cudaLibraryLoadData(&library, image.data(), nullptr, nullptr, 0,
                                                       nullptr, nullptr, 0)) &&
                         succeeded(cudaLibraryGetKernel(&kernel, library, "run")) &&
                         // These also end lazy loading here, and not in the first launch.
                         succeeded(cudaFuncGetAttributes(&attributes, kernel)) &&
                         succeeded(cudaKernelSetAttributeForDevice(
                             kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             shared_bytes(kResidentThreads, kResidentRegisters), device_index)) &&
                         succeeded(cudaHostAlloc(&mailbox, sizeof(Mailbox), cudaHostAllocMapped));
  if (!is_loaded) return nullptr;
  return std::unique_ptr<Dispatcher>(
      new Dispatcher(device_index, stream, kernel, *new (mailbox) Mailbox{}));
}

Dispatcher::Dispatcher(int device_index, cudaStream_t stream, cudaKernel_t kernel, Mailbox& mailbox)
    : device_index_(device_index),
      stream_(stream),
      interpreter_{kernel, kResidentThreads, shared_bytes(kResidentThreads, kResidentRegisters)},
      mailbox_(mailbox),
      queue_(mailbox, *this),
      server_(interpreter_) {}

bool Dispatcher::offer(const Server& server, Command command) {
  const std::lock_guard lock(mutex_);
  return submit(server, command).has_value();
}

bool Dispatcher::offer_upload(void* target, const void* host, std::int64_t size_bytes) {
  if (size_bytes > kStagingBytes || !switches.queued_copies) return false;
  const std::lock_guard lock(mutex_);
  std::memcpy(mailbox_.staging, host, static_cast<std::size_t>(size_bytes));
  return copy(CommandKind::upload, target, size_bytes);
}

bool Dispatcher::offer_download(void* host, const void* source, std::int64_t size_bytes) {
  if (size_bytes > kStagingBytes || !switches.queued_copies) return false;
  const std::lock_guard lock(mutex_);
  if (!copy(CommandKind::download, source, size_bytes)) return false;
  std::memcpy(host, mailbox_.staging, static_cast<std::size_t>(size_bytes));
  return true;
}

void Dispatcher::close() {
  const std::lock_guard lock(mutex_);
  queue_.close();
}

void Dispatcher::publish() {
  const std::lock_guard lock(mutex_);
  queue_.close();
  if (std::exchange(has_unpublished_results_, false)) wait_for_shifts();
}

void Dispatcher::yield() {
  const std::lock_guard lock(mutex_);
  queue_.close();
  if (!std::exchange(has_declined_, false)) streak_ = 0;
}

bool Dispatcher::try_to_finish() {
  const std::lock_guard lock(mutex_);
  const std::optional<Ticket> ticket = queue_.open_ticket();
  const bool is_done = ticket && queue_.spin_until_done(*ticket, kSpinSeconds);
  if (!is_done) queue_.close();
  has_unpublished_results_ = is_done;
  return is_done;
}

cudaError_t Dispatcher::launch(Command command, std::int64_t block_count, int thread_count,
                               int register_count) {
  const std::lock_guard lock(mutex_);
  arguments_.mailbox = nullptr;
  std::ranges::copy(command, arguments_.words);
  ++totals.interpreted_launches;
  return launch({interpreter_.kernel, thread_count, shared_bytes(thread_count, register_count)},
                block_count);
}

std::optional<Ticket> Dispatcher::submit(const Server& server, Command command) {
  if (!switches.resident_kernel) return {};
  const double now = now_seconds();
  const bool is_soon = now - std::exchange(last_offer_seconds_, now) < kLongestGapSeconds;
  streak_ = is_soon ? std::min(streak_ + 1, kFrequentStreak) : 0;
  const bool is_frequent = streak_ == kFrequentStreak || switches.queue_rare_work;
  if (is_frequent && server.kernel != server_.kernel) {
    queue_.close();
    server_ = server;
  }
  const std::optional<Ticket> ticket = is_frequent ? queue_.submit(command) : std::nullopt;
  has_declined_ = !ticket;
  if (ticket) ++totals.queued_commands;
  return ticket;
}

bool Dispatcher::copy(CommandKind kind, const void* on_device, std::int64_t size_bytes) {
  const auto address = reinterpret_cast<std::uint64_t>(on_device);
  const std::optional<Ticket> ticket =
      submit(server_, std::array{command_header(kind, 4), static_cast<std::uint32_t>(size_bytes),
                                 static_cast<std::uint32_t>(address),
                                 static_cast<std::uint32_t>(address >> 32)});
  if (!ticket) return false;
  if (queue_.spin_until_done(*ticket, kSpinSeconds)) return true;
  queue_.close();
  wait_for_shifts();
  // After a fault, the caller's own copy fails and says why.
  return queue_.spin_until_done(*ticket, 0);
}

cudaError_t Dispatcher::launch(const Server& server, std::int64_t block_count) {
  void* parameter = &arguments_;
  return cudaLaunchKernel(server.kernel, dim3(static_cast<unsigned>(block_count)),
                          dim3(static_cast<unsigned>(server.thread_count)), &parameter,
                          server.shared_bytes, stream_);
}

bool Dispatcher::start_shift(std::uint32_t shift) {
  int outer = device_index_;
  succeeded(cudaGetDevice(&outer));
  if (outer != device_index_) succeeded(cudaSetDevice(device_index_));
  arguments_.mailbox = &mailbox_;
  arguments_.shift = shift;
  const bool has_started = succeeded(launch(server_, 1));
  if (outer != device_index_) succeeded(cudaSetDevice(outer));
  ++totals.shifts;
  return has_started;
}

void Dispatcher::wait_for_shifts() { succeeded(cudaStreamSynchronize(stream_)); }

}  // namespace breakeven::detail::cuda
