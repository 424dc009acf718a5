#include "devices/webgpu/webgpu_device.hpp"

#include <algorithm>
#include <cstring>

#include "core/arithmetic.hpp"
#include "core/counters.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/system.hpp"
#include "core/text.hpp"

namespace breakeven::detail::webgpu {
namespace {

constexpr std::int64_t kWordBytes = 4;
/// A batch that keeps the GPU busy for this long repays its submission.
constexpr double kBatchSeconds = 200e-6;

std::string size_text(std::int64_t size_bytes) {
  return format_bytes(static_cast<double>(size_bytes));
}

std::uint64_t submission_of(const Event& event) {
  return *static_cast<std::uint64_t*>(event.get());
}

}  // namespace

template <class Function>
auto WebGpuDevice::guarded(const Function& function) {
  if (state() != DeviceState::ready) start();
  try {
    return function();
  } catch (const DeviceError& error) {
    if (const std::string loss = driver_->loss(); !loss.empty() && state() == DeviceState::ready) {
      lose(fmt::format("its context was lost: {}.", loss));
    }
    fail<DeviceError>("{}: {}", to_string(id()), error.what());
  }
}

DeviceInfo WebGpuDevice::describe() const {
  DeviceInfo info{id(), {}, 0, problem(), {}};
  if (!info.problem.empty()) return info;
  const auto& [list, missing] = adapters();
  if (id().index() < std::ssize(list)) {
    const Adapter& adapter = list[static_cast<std::size_t>(id().index())];
    info.description = adapter.description;
    if (adapter.is_software) info.notes.emplace_back("this is software, and runs only when named.");
  } else {
    info.problem = list.empty()
                       ? missing
                       : fmt::format("this machine has {} WebGPU device{}, counted from 0.",
                                     list.size(), list.size() == 1 ? "" : "s");
  }
  return info;
}

bool WebGpuDevice::is_software() const {
  const auto index = static_cast<std::size_t>(id().index());
  return index < adapters().list.size() && adapters().list[index].is_software;
}

std::string WebGpuDevice::timing_key() const {
  return limits_.is_software ? std::string() : describe().description;
}

Priors WebGpuDevice::priors() const {
  // Those of a good card: a slower one gets tried and corrects them, while the reverse would not.
  return {.start_seconds = 0.3,
          .dispatch_seconds = 60e-6,
          .copy_latency_seconds = 60e-6,
          .copy_bytes_per_second = 12e9,
          .memory_bytes_per_second = 800e9,
          .operations_per_second = 3e12,
          .flops_per_second = 12e12,
          .half_flops_per_second = 12e12};
}

// WebGPU does not tell, but many of its GPUs share the host's. A smaller one says when it is full.
std::int64_t WebGpuDevice::memory_bytes() const { return host_memory_bytes(); }

std::string WebGpuDevice::open() {
  if (std::string problem = describe().problem; !problem.empty()) return problem;
  try {
    driver_ = open_driver(id().index());
    stream_.emplace(*driver_);
    limits_ = driver_->limits();
  } catch (const DeviceError& error) {
    return error.what();
  }
  return {};
}

void WebGpuDevice::after_fork_in_child() {
  if (were_adapters_loaded() || state() == DeviceState::starting) {
    lose("WebGPU does not survive fork. Start processes with \"spawn\" to use the GPU in them.");
  }
}

Limits WebGpuDevice::limits() const { return state() == DeviceState::ready ? limits_ : Limits{}; }

void WebGpuDevice::narrow_limits(std::int64_t binding_bytes, int binding_count) {
  limits_ = driver_->limits();
  limits_.binding_bytes = std::min(limits_.binding_bytes, binding_bytes);
  limits_.binding_count = std::min(limits_.binding_count, binding_count);
}

void* WebGpuDevice::allocate(std::int64_t size_bytes) {
  return guarded([&]() -> void* {
    if (size_bytes > driver_->most_buffer_bytes()) {
      fail<MemoryError>("{}: cannot allocate {}; one of its buffers holds at most {}.",
                        to_string(id()), size_text(size_bytes),
                        size_text(driver_->most_buffer_bytes()));
    }
    const std::int64_t capacity_bytes = round_up(size_bytes, kBindingAlignment);
    BufferObject* buffer = driver_->make_buffer(Usage::storage, capacity_bytes);
    if (buffer == nullptr) {
      // Blocks that were freed give up their memory only once the queue is done with them.
      stream_->wait_for(stream_->submit());
      buffer = driver_->make_buffer(Usage::storage, capacity_bytes);
    }
    if (buffer == nullptr) return nullptr;
    void* block = addresses_.add(buffer, capacity_bytes);
    if (block == nullptr) driver_->release(buffer);
    return block;
  });
}

void WebGpuDevice::free(void* block, std::int64_t /*size_bytes*/) noexcept {
  if (state() == DeviceState::ready) driver_->release(addresses_.remove(block));
}

void WebGpuDevice::patch_word(char* address, const char* host, std::int64_t size_bytes) {
  if (size_bytes == 0) return;
  static const Shader shader{hash_bytes("patch_word"), 0, 1, [] {
                               return std::string(wgsl_file("devices/webgpu/patch_word.wgsl"));
                             }};
  const std::uint32_t lead = lead_bytes(address);
  std::array<std::uint32_t, 3> patch{lead / 4, 0, 0};
  const auto size = static_cast<std::size_t>(size_bytes);
  std::memset(reinterpret_cast<char*>(&patch[1]) + lead % 4, 0xff, size);
  std::memcpy(reinterpret_cast<char*>(&patch[2]) + lead % 4, host, size);
  dispatch(shader, {{address, size_bytes}}, patch, {1, 1, 1});
}

void WebGpuDevice::upload(Lane /*lane*/, void* block, std::int64_t offset_bytes, const void* host,
                          std::int64_t size_bytes) {
  char* target = static_cast<char*>(block) + offset_bytes;
  const char* source = static_cast<const char*>(host);
  const std::int64_t head_bytes = std::min<std::int64_t>(size_bytes, -lead_bytes(target) % 4);
  const std::int64_t body_bytes = (size_bytes - head_bytes) / kWordBytes * kWordBytes;
  if (body_bytes > 0) {
    guarded(
        [&] { stream_->upload(words_at(target + head_bytes, body_bytes), source + head_bytes); });
  }
  const std::int64_t tail = head_bytes + body_bytes;
  patch_word(target, source, head_bytes);
  patch_word(target + tail, source + tail, size_bytes - tail);
}

void WebGpuDevice::download(Lane /*lane*/, void* host, const void* block, std::int64_t offset_bytes,
                            std::int64_t size_bytes) {
  if (size_bytes == 0) return;
  guarded([&] {
    stream_->download(static_cast<char*>(host),
                      addresses_.find(static_cast<const char*>(block) + offset_bytes, size_bytes));
  });
}

Event WebGpuDevice::mark(Lane /*lane*/) {
  batch_seconds_ = 0;
  return guarded([&] { return std::make_shared<std::uint64_t>(stream_->submit()); });
}

bool WebGpuDevice::has_passed(const Event& event) {
  return guarded([&] { return stream_->has_passed(submission_of(event)); });
}

void WebGpuDevice::wait_for(const Event& event) {
  guarded([&] { stream_->wait_for(submission_of(event)); });
}

void WebGpuDevice::wait(Lane lane) { wait_for(mark(lane)); }

void WebGpuDevice::note_work(double seconds) {
  batch_seconds_ += seconds;
  if (batch_seconds_ >= kBatchSeconds) mark(Lane::compute);
}

PipelineObject* WebGpuDevice::find_pipeline(std::uint64_t key) const {
  const std::lock_guard lock(pipelines_mutex_);
  const auto found = pipelines_.find(key);
  return found == pipelines_.end() ? nullptr : found->second;
}

bool WebGpuDevice::is_compiled(const Shader& shader) const {
  return find_pipeline(shader.key) != nullptr;
}

void WebGpuDevice::compile(const Shader& shader) {
  if (is_compiled(shader)) return;
  PipelineObject* pipeline = guarded([&] { return driver_->compile(shader); });
  const std::lock_guard lock(pipelines_mutex_);
  if (pipelines_.emplace(shader.key, pipeline).second) ++totals.kernels_loaded;
}

Slice WebGpuDevice::slice_to_bind(const Binding& binding) const {
  if (binding.address == nullptr || binding.size_bytes == 0) return {};
  const std::int64_t lead = lead_bytes(binding.address);
  const std::int64_t size_bytes = round_up(lead + binding.size_bytes, 16);
  if (size_bytes > limits_.binding_bytes) {
    fail<DeviceError>("a shader needs {} in one binding, which holds at most {}.",
                      size_text(size_bytes), size_text(limits_.binding_bytes));
  }
  return addresses_.find(static_cast<const char*>(binding.address) - lead, size_bytes);
}

void WebGpuDevice::dispatch_bytes(const Shader& shader, std::span<const Binding> bindings,
                                  std::span<const std::byte> parameters, Workgroups workgroups) {
  if (std::ranges::min(workgroups) <= 0) return;
  compile(shader);
  // A fault that the implementation finds would cost the whole batch, so these are found here.
  guarded([&] {
    if (std::ranges::max(workgroups) > kMostWorkgroups) {
      fail<DeviceError>("{} workgroups are too many for one axis.", std::ranges::max(workgroups));
    }
    slices_.assign(1, {});
    for (const Binding& binding : bindings) slices_.push_back(slice_to_bind(binding));
    const auto first_written = slices_.begin() + 1 + shader.read_count;
    for (const Slice& written : std::span(first_written, slices_.end())) {
      if (written.buffer != nullptr &&
          std::ranges::find(slices_.begin(), first_written, written.buffer, &Slice::buffer) !=
              first_written) {
        fail<DeviceError>("a shader binds one block both to read and to write.");
      }
    }
    stream_->dispatch(find_pipeline(shader.key), slices_, shader.read_count, parameters,
                      workgroups);
  });
}

Slice WebGpuDevice::words_at(const void* address, std::int64_t size_bytes) const {
  if (lead_bytes(address) % kWordBytes != 0 || size_bytes % kWordBytes != 0) {
    fail<DeviceError>("it copies and clears only whole words.");
  }
  return addresses_.find(address, size_bytes);
}

void WebGpuDevice::copy(void* target, const void* source, std::int64_t size_bytes) {
  if (size_bytes == 0) return;
  guarded([&] {
    const Slice to = words_at(target, size_bytes);
    const Slice from = words_at(source, size_bytes);
    if (to.buffer == from.buffer) fail<DeviceError>("it cannot copy within one block.");
    stream_->copy(to, from);
  });
}

void WebGpuDevice::zero(void* target, std::int64_t size_bytes) {
  if (size_bytes > 0) guarded([&] { stream_->zero(words_at(target, size_bytes)); });
}

}  // namespace breakeven::detail::webgpu
