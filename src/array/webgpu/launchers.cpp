#include "array/launchers.hpp"

#include <algorithm>

#include "array/webgpu/plans.hpp"
#include "runtime/residency.hpp"
#include "runtime/webgpu/launcher.hpp"

namespace breakeven::detail::webgpu {
namespace {

void queue(const Plan& plan, const Task& task, Gpu& gpu, Memory memory) {
  // The pool orders its blocks on the queue, so this one may go back at once.
  Buffer scratch(plan.scratch_bytes);
  const void* scratch_block = plan.scratch_bytes > 0 ? reserve(scratch, gpu, task.ports) : nullptr;
  for (const Dispatch& dispatch : plan.dispatches) gpu.compile(dispatch.shader);
  std::vector<Binding> bindings;
  for (const Dispatch& dispatch : plan.dispatches) {
    bindings.clear();
    for (const auto& [port, bytes] : dispatch.windows) {
      const void* block =
          port == kScratchPort ? scratch_block : memory[static_cast<std::size_t>(port)];
      bindings.push_back({static_cast<const char*>(block) + bytes.first, bytes.size()});
    }
    gpu.dispatch_bytes(dispatch.shader, bindings, std::as_bytes(std::span(dispatch.parameters)),
                       fold_workgroups(dispatch.workgroup_count));
  }
}

template <class Work>
std::unique_ptr<Launcher> launcher_of(const Task& task, const Work& work, Backend& backend) {
  const Limits limits = gpu_of(backend).limits();
  Plan plan = plan_of(work, limits);
  std::vector<Shader> shaders;
  for (const Dispatch& dispatch : plan.dispatches) {
    if (std::ranges::count(shaders, dispatch.shader.key, &Shader::key) == 0) {
      shaders.push_back(dispatch.shader);
    }
  }
  return webgpu::make_launcher(task, backend, std::move(shaders),
                               [&task, &work, limits, plan = std::move(plan)](
                                   Gpu& gpu, Memory memory, [[maybe_unused]] Range items) {
                                 if constexpr (std::is_same_v<Work, ElementwiseLoop>) {
                                   if (items.size() < task.item_count) {
                                     return queue(plan_of(work.part(items), gpu.limits()), task,
                                                  gpu, memory);
                                   }
                                 }
                                 // The device may have started since the plan was made.
                                 if (gpu.limits().binding_bytes == limits.binding_bytes)
                                   return queue(plan, task, gpu, memory);
                                 queue(plan_of(work, gpu.limits()), task, gpu, memory);
                               });
}

}  // namespace

std::unique_ptr<Launcher> make_launcher(const Task& task, const ElementwiseLoop& loop,
                                        Backend& backend) {
  return launcher_of(task, loop, backend);
}

std::unique_ptr<Launcher> make_launcher(const Task& task, const ReduceLoop& loop,
                                        Backend& backend) {
  return launcher_of(task, loop, backend);
}

std::unique_ptr<Launcher> make_launcher(const Task& task, const Product& product,
                                        Backend& backend) {
  return launcher_of(task, product, backend);
}

}  // namespace breakeven::detail::webgpu
