#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "core/system.hpp"
#include "core/text.hpp"
#include "devices/webgpu/driver.hpp"
#include "devices/webgpu/native/abort_guard.hpp"
#include "devices/webgpu/native/bind_groups.hpp"
#include "devices/webgpu/native/library.hpp"

// A faulty object that is submitted costs the device, so every step before that is checked.

namespace breakeven::detail::webgpu {

struct BufferObject {
  WGPUBuffer handle;
  Usage usage;
  std::size_t size_bytes;
  WGPUMapAsyncStatus map_status{};  ///< Zero until a mapping has arrived or failed.
};

struct PipelineObject {
  WGPUComputePipeline handle;
  WGPUBindGroupLayout layout;
};

namespace {

/// Waking from a sleep can take longer than a kernel, so a wait starts by polling.
constexpr double kSpinSeconds = 2e-3;

struct Fault {
  WGPUErrorType type = WGPUErrorType_NoError;
  std::string message;
};

/// wgpu-native reports an error on the thread of the call, before that returns.
thread_local Fault first_fault;

void note_fault(const WGPUDevice* /*device*/, WGPUErrorType type, WGPUStringView message,
                void* /*first*/, void* /*second*/) {
  if (first_fault.type == WGPUErrorType_NoError) first_fault = {type, to_text(message)};
}

WGPUBufferUsage flags_of(Usage usage) {
  switch (usage) {
    case Usage::uniform:
      return WGPUBufferUsage_Uniform | WGPUBufferUsage_CopyDst;
    case Usage::upload:
      return WGPUBufferUsage_MapWrite | WGPUBufferUsage_CopySrc;
    case Usage::download:
      return WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst;
    default:
      return WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst;
  }
}

std::uint64_t wide(std::int64_t count) { return static_cast<std::uint64_t>(count); }

class WgpuDriver final : public Driver {
 public:
  explicit WgpuDriver(int index) {
    WGPUAdapter adapter = adapter_handle(index);
    WGPULimits offered{};
    api_.AdapterGetLimits(adapter, &offered);
    offered.maxImmediateSize = 0;
    most_buffer_bytes_ =
        static_cast<std::int64_t>(std::min<std::uint64_t>(offered.maxBufferSize, INT64_MAX));
    const std::uint64_t binding_bytes =
        std::min<std::uint64_t>(offered.maxStorageBufferBindingSize, UINT32_MAX);
    limits_ = {static_cast<std::int64_t>(binding_bytes) / kBindingAlignment * kBindingAlignment,
               static_cast<int>(std::min(offered.maxStorageBuffersPerShaderStage, 64U)),
               static_cast<int>(offered.maxComputeWorkgroupStorageSize),
               static_cast<int>(offered.maxComputeInvocationsPerWorkgroup),
               api_.AdapterHasFeature(adapter, WGPUFeatureName_ShaderF16) != 0,
               adapters().list[static_cast<std::size_t>(index)].is_software};
    request_device(adapter, offered);
    queue_ = api_.DeviceGetQueue(device_);
  }

  [[nodiscard]] Limits limits() const override { return limits_; }
  [[nodiscard]] std::int64_t most_buffer_bytes() const override { return most_buffer_bytes_; }

  [[nodiscard]] std::string loss() const override {
    const std::lock_guard lock(loss_mutex_);
    return loss_;
  }

  void destroy() override {
    // A real fault comes to light in the same way.
    WGPUCommandBuffer commands = finish_batch();
    api_.DeviceDestroy(device_);
    guard([&] { api_.QueueSubmitForIndex(queue_, 1, &commands); });
  }

  BufferObject* make_buffer(Usage usage, std::int64_t size_bytes) override {
    WGPUBufferDescriptor descriptor{};
    descriptor.usage = flags_of(usage);
    descriptor.size = wide(size_bytes);
    WGPUBuffer handle = api_.DeviceCreateBuffer(device_, &descriptor);
    if (first_fault.type != WGPUErrorType_NoError) api_.BufferRelease(handle);
    if (first_fault.type == WGPUErrorType_OutOfMemory) {
      first_fault = {};
      return nullptr;
    }
    check("an allocation");
    auto* buffer = new BufferObject{handle, usage, static_cast<std::size_t>(size_bytes)};
    if (usage == Usage::upload) {
      map(buffer);
      poll();
    }
    return buffer;
  }

  void release(BufferObject* buffer) noexcept override {
    groups_.forget(buffer);
    api_.BufferRelease(buffer->handle);
    delete buffer;
  }

  PipelineObject* compile(const Shader& shader) override {
    const std::string text = shader.source();
    WGPUShaderSourceWGSL source{{nullptr, WGPUSType_ShaderSourceWGSL}, {text.data(), text.size()}};
    const WGPUShaderModuleDescriptor module_descriptor{&source.chain, {}};
    // The check that is left out counts the turns of every loop, which stops unrolling.
    WGPUShaderModule module = api_.DeviceCreateShaderModuleTrusted(
        device_, &module_descriptor,
        shader.checks_bounds ? WGPUShaderRuntimeChecks_BoundsChecks : WGPUShaderRuntimeChecks_None);
    WGPUBindGroupLayout layout = make_layout(shader);
    const WGPUPipelineLayoutDescriptor layout_descriptor{nullptr, {}, 1, &layout, 0};
    WGPUComputePipelineDescriptor descriptor{};
    descriptor.layout = api_.DeviceCreatePipelineLayout(device_, &layout_descriptor);
    descriptor.compute.module = module;
    descriptor.compute.entryPoint = {"main", WGPU_STRLEN};
    WGPUComputePipeline handle = api_.DeviceCreateComputePipeline(device_, &descriptor);
    api_.PipelineLayoutRelease(descriptor.layout);
    api_.ShaderModuleRelease(module);
    if (first_fault.type != WGPUErrorType_NoError) {
      api_.ComputePipelineRelease(handle);
      api_.BindGroupLayoutRelease(layout);
    }
    check("compiling a shader");
    return new PipelineObject{handle, layout};
  }

  void dispatch(PipelineObject* pipeline, std::span<const Slice> bindings,
                Workgroups workgroups) override {
    WGPUBindGroup group =
        groups_.find(pipeline, bindings, [&] { return make_group(pipeline, bindings); });
    if (first_fault.type == WGPUErrorType_NoError) {
      if (pass_ == nullptr) pass_ = api_.CommandEncoderBeginComputePass(encoder(), nullptr);
      api_.ComputePassEncoderSetPipeline(pass_, pipeline->handle);
      api_.ComputePassEncoderSetBindGroup(pass_, 0, group, 0, nullptr);
      api_.ComputePassEncoderDispatchWorkgroups(pass_, static_cast<std::uint32_t>(workgroups[0]),
                                                static_cast<std::uint32_t>(workgroups[1]),
                                                static_cast<std::uint32_t>(workgroups[2]));
    }
    check("a dispatch");
  }

  void copy(Slice target, Slice source) override {
    api_.CommandEncoderCopyBufferToBuffer(encoder(), source.buffer->handle,
                                          wide(source.offset_bytes), target.buffer->handle,
                                          wide(target.offset_bytes), wide(source.size_bytes));
    check("a copy");
  }

  void zero(Slice target) override {
    api_.CommandEncoderClearBuffer(encoder(), target.buffer->handle, wide(target.offset_bytes),
                                   wide(target.size_bytes));
    check("clearing memory");
  }

  void write(Slice target, const void* host) override {
    api_.QueueWriteBuffer(queue_, target.buffer->handle, wide(target.offset_bytes), host,
                          static_cast<std::size_t>(target.size_bytes));
    check("an upload");
  }

  void submit() override {
    WGPUCommandBuffer commands = finish_batch();
    // The results of earlier tasks were in that batch.
    if (first_fault.type != WGPUErrorType_NoError) note_loss(first_fault.message);
    check("queued work");
    WGPUSubmissionIndex index = 0;
    guard([&] { index = api_.QueueSubmitForIndex(queue_, 1, &commands); });
    check("queued work");
    indices_.push_back(index);
    api_.CommandBufferRelease(commands);
    const auto count = [](WGPUQueueWorkDoneStatus /*status*/, WGPUStringView /*message*/,
                          void* counter, void* /*unused*/) {
      ++*static_cast<std::atomic<std::uint64_t>*>(counter);
    };
    api_.QueueOnSubmittedWorkDone(
        queue_, {nullptr, WGPUCallbackMode_AllowProcessEvents, count, &ended_count_, nullptr});
  }

  std::uint64_t poll() override { return take_in(nullptr); }

  void wait(std::uint64_t submission) override {
    if (!limits_.is_software) {
      const double end_seconds = now_seconds() + kSpinSeconds;
      while (now_seconds() < end_seconds) {
        if (poll() >= submission) return;
      }
    }
    take_in(submission > forgotten_count_ ? &indices_[submission - forgotten_count_ - 1] : nullptr);
  }

  void map(BufferObject* buffer) override {
    const auto note = [](WGPUMapAsyncStatus status, WGPUStringView /*message*/, void* object,
                         void* /*unused*/) {
      static_cast<BufferObject*>(object)->map_status = status;
    };
    api_.BufferMapAsync(
        buffer->handle, buffer->usage == Usage::upload ? WGPUMapMode_Write : WGPUMapMode_Read, 0,
        buffer->size_bytes, {nullptr, WGPUCallbackMode_AllowProcessEvents, note, buffer, nullptr});
    check("mapping a buffer");
  }

  void* mapping(BufferObject* buffer) override {
    if (buffer->map_status == WGPUMapAsyncStatus{}) return nullptr;
    if (buffer->map_status != WGPUMapAsyncStatus_Success) note_loss("a buffer was not mapped");
    check("a copy");
    const void* memory = nullptr;
    guard([&] {
      memory = buffer->usage == Usage::upload
                   ? api_.BufferGetMappedRange(buffer->handle, 0, buffer->size_bytes)
                   : api_.BufferGetConstMappedRange(buffer->handle, 0, buffer->size_bytes);
    });
    check("a copy");
    return const_cast<void*>(memory);
  }

  void unmap(BufferObject* buffer) override {
    buffer->map_status = {};
    api_.BufferUnmap(buffer->handle);
    check("a copy");
  }

 private:
  void request_device(WGPUAdapter adapter, const WGPULimits& limits) {
    const WGPUFeatureName float16 = WGPUFeatureName_ShaderF16;
    WGPUDeviceDescriptor descriptor{};
    descriptor.requiredFeatureCount = limits_.has_float16 ? 1 : 0;
    descriptor.requiredFeatures = &float16;
    descriptor.requiredLimits = &limits;
    descriptor.uncapturedErrorCallbackInfo.callback = note_fault;
    descriptor.deviceLostCallbackInfo = {
        nullptr, WGPUCallbackMode_AllowSpontaneous,
        [](const WGPUDevice* /*device*/, WGPUDeviceLostReason /*reason*/, WGPUStringView message,
           void* self,
           void* /*unused*/) { static_cast<WgpuDriver*>(self)->note_loss(to_text(message)); },
        this, nullptr};
    std::string problem;
    // wgpu-native answers before it returns.
    const auto answer = [](WGPURequestDeviceStatus /*status*/, WGPUDevice device,
                           WGPUStringView message, void* target, void* text) {
      *static_cast<WGPUDevice*>(target) = device;
      *static_cast<std::string*>(text) = to_text(message);
    };
    api_.AdapterRequestDevice(adapter, &descriptor,
                              {nullptr, WGPUCallbackMode_AllowSpontaneous, answer,
                               static_cast<void*>(&device_), &problem});
    if (device_ == nullptr) fail<DeviceError>("it did not start: {}", problem);
  }

  WGPUBindGroupLayout make_layout(const Shader& shader) {
    std::vector<WGPUBindGroupLayoutEntry> entries;
    for (int index = 0; index <= shader.read_count + shader.write_count; ++index) {
      WGPUBindGroupLayoutEntry& entry = entries.emplace_back();
      entry.binding = static_cast<std::uint32_t>(index);
      entry.visibility = WGPUShaderStage_Compute;
      entry.buffer.type = index <= shader.read_count ? WGPUBufferBindingType_ReadOnlyStorage
                                                     : WGPUBufferBindingType_Storage;
    }
    entries[0].buffer.type = WGPUBufferBindingType_Uniform;
    const WGPUBindGroupLayoutDescriptor descriptor{nullptr, {}, entries.size(), entries.data()};
    return api_.DeviceCreateBindGroupLayout(device_, &descriptor);
  }

  /// Returns null after a fault.
  WGPUBindGroup make_group(PipelineObject* pipeline, std::span<const Slice> bindings) {
    entries_.clear();
    for (const Slice& slice : bindings) {
      entries_.push_back({nullptr, static_cast<std::uint32_t>(entries_.size()),
                          slice.buffer->handle, wide(slice.offset_bytes), wide(slice.size_bytes),
                          nullptr, nullptr});
    }
    const WGPUBindGroupDescriptor descriptor{
        nullptr, {}, pipeline->layout, entries_.size(), entries_.data()};
    WGPUBindGroup group = api_.DeviceCreateBindGroup(device_, &descriptor);
    if (first_fault.type == WGPUErrorType_NoError) return group;
    api_.BindGroupRelease(group);
    return nullptr;
  }

  /// Returns the batch, outside any pass.
  WGPUCommandEncoder encoder() {
    if (encoder_ == nullptr) encoder_ = api_.DeviceCreateCommandEncoder(device_, nullptr);
    if (pass_ != nullptr) {
      api_.ComputePassEncoderEnd(pass_);
      api_.ComputePassEncoderRelease(std::exchange(pass_, nullptr));
    }
    return encoder_;
  }

  WGPUCommandBuffer finish_batch() {
    WGPUCommandBuffer commands = api_.CommandEncoderFinish(encoder(), nullptr);
    api_.CommandEncoderRelease(std::exchange(encoder_, nullptr));
    return commands;
  }

  void guard(const std::function<void()>& call) {
    if (!survives(call)) note_loss("the GPU was reset or removed, or its driver failed");
  }

  std::uint64_t take_in(const WGPUSubmissionIndex* awaited) {
    check("queued work");
    guard([&] { api_.DevicePoll(device_, awaited != nullptr ? 1 : 0, awaited); });
    check("queued work");
    for (; forgotten_count_ < ended_count_; ++forgotten_count_) indices_.pop_front();
    return forgotten_count_;
  }

  void note_loss(const std::string& cause) {
    const std::lock_guard lock(loss_mutex_);
    if (loss_.empty()) loss_ = cause.empty() ? "it was destroyed" : cause;
    is_lost_ = true;
  }

  void check(std::string_view action) {
    if (first_fault.type == WGPUErrorType_NoError && !is_lost_) return;
    const Fault fault = std::exchange(first_fault, {});
    // Some calls report a loss as an ordinary error.
    if (fault.message.find("device is lost") != std::string::npos) note_loss({});
    fail<DeviceError>("{} failed: {}", action, is_lost_ ? loss() : fault.message);
  }

  const Functions& api_ = wgpu();
  Limits limits_;
  std::int64_t most_buffer_bytes_ = 0;
  WGPUDevice device_ = nullptr;
  WGPUQueue queue_ = nullptr;
  WGPUCommandEncoder encoder_ = nullptr;
  WGPUComputePassEncoder pass_ = nullptr;
  std::vector<WGPUBindGroupEntry> entries_;
  BindGroups groups_;

  std::atomic<std::uint64_t> ended_count_{0};
  std::uint64_t forgotten_count_ = 0;
  std::deque<WGPUSubmissionIndex> indices_;  ///< Of the submissions after the forgotten ones.

  mutable std::mutex loss_mutex_;
  std::string loss_;
  std::atomic<bool> is_lost_{false};
};

}  // namespace

std::unique_ptr<Driver> open_driver(int index) { return std::make_unique<WgpuDriver>(index); }

}  // namespace breakeven::detail::webgpu
