#include "devices/cuda/cuda_device.hpp"

#include "core/cache.hpp"
#include "core/counters.hpp"
#include "core/fail.hpp"
#include "core/switches.hpp"
#include "core/system.hpp"
#include "devices/cuda/resident/dispatcher.hpp"
#include "devices/cuda/succeeded.hpp"
#include "devices/cuda/wave.hpp"
#include "devices/gathering.hpp"

namespace breakeven::detail::cuda {
namespace {

/// A larger kernel fills the GPU, and outlasts its launch.
constexpr std::int64_t kMostGatheredBlocks = 2048;

constinit thread_local int current_depth = 0;

cudaEvent_t event_of(const Event& event) { return static_cast<cudaEvent_t>(event.get()); }

}  // namespace

CudaDevice::Current::Current(const CudaDevice& device) {
  if (Dispatcher* dispatcher = device.dispatcher()) dispatcher->yield();
  ++current_depth;
  int current = 0;
  if (succeeded(cudaGetDevice(&current)) && current != device.id().index()) {
    outer_ = current;
    succeeded(cudaSetDevice(device.id().index()));
  }
  if (!device.has_wave()) return;
  // Those kernels' results count as computed, so a failure to launch them cannot be undone.
  const cudaError_t error = device.wave_.load()->send(device.stream_as_is(Lane::compute));
  if (!succeeded(error)) {
    const_cast<CudaDevice&>(device).lose(
        fmt::format("its context was lost: {}.", cudaGetErrorString(error)));
  }
}

CudaDevice::Current::~Current() {
  --current_depth;
  if (outer_ >= 0) succeeded(cudaSetDevice(outer_));
}

DeviceInfo CudaDevice::describe() const {
  if (state() == DeviceState::unusable) {
    DeviceInfo info = hardware_.info;
    info.device = id();
    info.problem = problem();
    return info;
  }
  return inspect(id()).info;
}

Priors CudaDevice::priors() const {
  // Those of a fast card: a slower one gets tried and corrects them, while the reverse would not.
  return {.start_seconds = 0.3,
          .dispatch_seconds = 10e-6,
          .copy_latency_seconds = 10e-6,
          .copy_bytes_per_second = 40e9,
          .memory_bytes_per_second = 3e12,
          .operations_per_second = 8e12,
          .flops_per_second = 45e12,
          .half_flops_per_second = 600e12};
}

std::string CudaDevice::open() {
  hardware_ = inspect(id());
  if (!hardware_.info.problem.empty()) return hardware_.info.problem;
  const Current current(*this);
  for (cudaStream_t& lane : streams_) {
    const cudaError_t error = cudaStreamCreateWithFlags(&lane, cudaStreamNonBlocking);
    if (!succeeded(error)) {
      return fmt::format("its context did not start: {}.", cudaGetErrorString(error));
    }
  }
  wave_ = new Wave;
  dispatcher_ =
      Dispatcher::create(id().index(), architecture(), stream_as_is(Lane::compute)).release();
  return {};
}

cudaStream_t CudaDevice::stream(Lane lane) const {
  if (lane == Lane::compute && dispatcher() != nullptr) dispatcher()->close();
  send_wave();
  return stream_as_is(lane);
}

Dispatcher* CudaDevice::free_dispatcher(Lane lane) const {
  send_wave();
  return lane == Lane::compute && current_depth == 0 && state() == DeviceState::ready ? dispatcher()
                                                                                      : nullptr;
}

bool CudaDevice::has_wave() const {
  const Wave* wave = wave_;
  return wave != nullptr && !wave->is_empty();
}

void CudaDevice::send_wave() const {
  if (has_wave()) const Current current(*this);
}

void CudaDevice::after_fork_in_child() {
  wave_ = nullptr;
  dispatcher_ = nullptr;
  if (driver_was_loaded() || state() == DeviceState::starting) {
    lose("CUDA does not survive fork. Start processes with \"spawn\" to use the GPU in them.");
  }
}

void CudaDevice::check(cudaError_t error, std::string_view action) {
  if (succeeded(error)) return;
  // A fault inside a kernel ends the context: every later call then fails.
  if (!succeeded(cudaStreamSynchronize(stream_as_is(Lane::compute)))) {
    lose(fmt::format("its context was lost: {}.", cudaGetErrorString(error)));
  }
  fail<DeviceError>("{}: {} failed: {}.", to_string(id()), action, cudaGetErrorString(error));
}

void* CudaDevice::allocate(std::int64_t size_bytes) {
  const Current current(*this);
  void* block = nullptr;
  const cudaError_t error = cudaMalloc(&block, static_cast<std::size_t>(size_bytes));
  if (error != cudaErrorMemoryAllocation) check(error, "an allocation");
  return succeeded(error) ? block : nullptr;
}

void CudaDevice::free(void* block, std::int64_t /*size_bytes*/) noexcept {
  if (state() != DeviceState::ready) return;
  const Current current(*this);
  succeeded(cudaFree(block));
}

bool CudaDevice::pin(void* pages, std::int64_t size_bytes) {
  const Current current(*this);
  if (!succeeded(cudaHostRegister(pages, static_cast<std::size_t>(size_bytes),
                                  cudaHostRegisterPortable))) {
    return false;
  }
  keep_pages_across_fork(pages, size_bytes);
  return true;
}

void CudaDevice::unpin(void* pages) noexcept {
  if (state() != DeviceState::ready) return;
  const Current current(*this);
  succeeded(cudaHostUnregister(pages));
}

void CudaDevice::upload(Lane lane, void* block, std::int64_t offset_bytes, const void* host,
                        std::int64_t size_bytes) {
  void* target = static_cast<char*>(block) + offset_bytes;
  Dispatcher* queue = free_dispatcher(lane);
  if (queue != nullptr && queue->offer_upload(target, host, size_bytes)) return;
  const Current current(*this);
  check(cudaMemcpyAsync(target, host, static_cast<std::size_t>(size_bytes), cudaMemcpyHostToDevice,
                        stream_as_is(lane)),
        "an upload");
}

void CudaDevice::download(Lane lane, void* host, const void* block, std::int64_t offset_bytes,
                          std::int64_t size_bytes) {
  const void* source = static_cast<const char*>(block) + offset_bytes;
  Dispatcher* queue = free_dispatcher(lane);
  if (queue != nullptr && queue->offer_download(host, source, size_bytes)) return;
  const Current current(*this);
  check(cudaMemcpyAsync(host, source, static_cast<std::size_t>(size_bytes), cudaMemcpyDeviceToHost,
                        stream_as_is(lane)),
        "a download");
}

Event CudaDevice::mark(Lane lane) {
  const Current current(*this);
  cudaEvent_t event = nullptr;
  if (spare_events_.empty()) {
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  } else {
    event = spare_events_.back();
    spare_events_.pop_back();
  }
  Event owner(event, [this](cudaEvent_t used) { spare_events_.push_back(used); });
  check(cudaEventRecord(event, stream_as_is(lane)), "recording an event");
  return owner;
}

void CudaDevice::hold(Lane lane, const Event& event) {
  hold_native_queue(reinterpret_cast<std::uintptr_t>(stream_as_is(lane)), event);
}

std::uintptr_t CudaDevice::native_queue() const {
  // Our own work asks with the device current. Anyone else may go on to use another stream.
  if (current_depth == 0 && dispatcher() != nullptr) dispatcher()->publish();
  return reinterpret_cast<std::uintptr_t>(stream(Lane::compute));
}

void CudaDevice::hold_native_queue(std::uintptr_t queue, const Event& event) {
  const Current current(*this);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): DLPack passes streams as integers.
  check(cudaStreamWaitEvent(reinterpret_cast<cudaStream_t>(queue), event_of(event)),
        "ordering streams");
}

bool CudaDevice::has_passed(const Event& event) {
  const cudaError_t state = cudaEventQuery(event_of(event));
  if (state != cudaErrorNotReady) check(state, "queued work");
  return succeeded(state);
}

void CudaDevice::wait_for(const Event& event) {
  check(cudaEventSynchronize(event_of(event)), "queued work");
}

void CudaDevice::wait(Lane lane) {
  send_wave();
  if (lane == Lane::compute && dispatcher() != nullptr && dispatcher()->try_to_finish()) return;
  check(cudaStreamSynchronize(stream_as_is(lane)), "queued work");
}

void CudaDevice::wait_for_all() {
  const Current current(*this);
  check(cudaDeviceSynchronize(), "queued work");
}

cudaKernel_t CudaDevice::find_kernel(std::uint64_t key) const {
  const std::lock_guard lock(kernels_mutex_);
  const auto found = kernels_.find(key);
  return found == kernels_.end() ? nullptr : found->second;
}

void CudaDevice::load_kernel(std::uint64_t key, const KernelSource& source) {
  if (find_kernel(key) != nullptr) return;
  const std::string name = cache_name(source, architecture());
  std::optional<std::string> image = read_cached(name);
  if (!image) {
    image = compile(source, architecture());
    try {
      write_cached(name, *image);
    } catch (const OSError&) {  // NOLINT(bugprone-empty-catch): the next run compiles it again.
    }
  }
  const Current current(*this);
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  cudaFuncAttributes attributes{};
  check(cudaLibraryLoadData(&library, image->data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
        "loading a kernel");
  check(cudaLibraryGetKernel(&kernel, library, "run"), "loading a kernel");
  // Asking about it ends lazy loading here, and not in the first, timed launch.
  check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
  const std::lock_guard lock(kernels_mutex_);
  if (kernels_.emplace(key, kernel).second) ++totals.kernels_loaded;
}

void CudaDevice::launch(cudaKernel_t kernel, std::int64_t block_count, int threads_per_block,
                        std::span<std::int64_t> words) {
  if (block_count > INT32_MAX) {
    fail<DeviceError>("{}: {} blocks are too many for one launch.", to_string(id()), block_count);
  }
  const Current current(*this);
  void* parameter = words.data();
  check(cudaLaunchKernel(kernel, dim3(static_cast<unsigned>(block_count)),
                         dim3(static_cast<unsigned>(threads_per_block)), &parameter, 0,
                         stream_as_is(Lane::compute)),
        "a launch");
}

void CudaDevice::launch(cudaKernel_t kernel, std::int64_t block_count, int threads_per_block,
                        std::vector<std::int64_t> words, const Footprint& footprint) {
  if (!Gathering::is_on() || !switches.graphs || block_count > kMostGatheredBlocks ||
      current_depth > 0) {
    return launch(kernel, block_count, threads_per_block, words);
  }
  if (dispatcher() != nullptr) dispatcher()->yield();
  Wave& wave = *wave_;
  if (!wave.admits(footprint)) send_wave();
  wave.add({kernel, static_cast<unsigned>(block_count), static_cast<unsigned>(threads_per_block),
            std::move(words)},
           footprint);
}

}  // namespace breakeven::detail::cuda
