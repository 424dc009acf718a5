#pragma once

#include <wgpu.h>

#include <string>
#include <string_view>

// wgpu-native, which is opened on first use.

#define BREAKEVEN_WGPU_FUNCTIONS(X)       \
  X(AdapterGetInfo)                       \
  X(AdapterGetLimits)                     \
  X(AdapterHasFeature)                    \
  X(AdapterInfoFreeMembers)               \
  X(AdapterRequestDevice)                 \
  X(BindGroupLayoutRelease)               \
  X(BindGroupRelease)                     \
  X(BufferGetMappedRange)                 \
  X(BufferGetConstMappedRange)            \
  X(BufferMapAsync)                       \
  X(BufferRelease)                        \
  X(BufferUnmap)                          \
  X(CommandBufferRelease)                 \
  X(CommandEncoderBeginComputePass)       \
  X(CommandEncoderClearBuffer)            \
  X(CommandEncoderCopyBufferToBuffer)     \
  X(CommandEncoderFinish)                 \
  X(CommandEncoderRelease)                \
  X(ComputePassEncoderDispatchWorkgroups) \
  X(ComputePassEncoderEnd)                \
  X(ComputePassEncoderRelease)            \
  X(ComputePassEncoderSetBindGroup)       \
  X(ComputePassEncoderSetPipeline)        \
  X(ComputePipelineRelease)               \
  X(CreateInstance)                       \
  X(DeviceCreateBindGroup)                \
  X(DeviceCreateBindGroupLayout)          \
  X(DeviceCreateBuffer)                   \
  X(DeviceCreateCommandEncoder)           \
  X(DeviceCreateComputePipeline)          \
  X(DeviceCreatePipelineLayout)           \
  X(DeviceCreateShaderModuleTrusted)      \
  X(DeviceDestroy)                        \
  X(DeviceGetQueue)                       \
  X(DevicePoll)                           \
  X(InstanceEnumerateAdapters)            \
  X(PipelineLayoutRelease)                \
  X(QueueOnSubmittedWorkDone)             \
  X(QueueSubmitForIndex)                  \
  X(QueueWriteBuffer)                     \
  X(ShaderModuleRelease)

namespace breakeven::detail::webgpu {

/// Each function under its own name, less the `wgpu`.
struct Functions {
#define BREAKEVEN_DECLARE(name) decltype(&wgpu##name) name = nullptr;  // NOLINT
  BREAKEVEN_WGPU_FUNCTIONS(BREAKEVEN_DECLARE)
#undef BREAKEVEN_DECLARE
};

/// These two need `adapters` to have found some.
const Functions& wgpu();
WGPUAdapter adapter_handle(int index);

inline std::string to_text(WGPUStringView view) {
  if (view.data == nullptr) return {};
  return view.length == WGPU_STRLEN ? std::string(view.data) : std::string(view.data, view.length);
}

}  // namespace breakeven::detail::webgpu
