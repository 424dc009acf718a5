#include "runtime/webgpu/launcher.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"

namespace breakeven::detail::webgpu {
namespace {

constexpr double kCompileSeconds = 0.03;

class ShaderLauncher final : public Launcher {
 public:
  ShaderLauncher(const Task& task, Backend& backend, std::vector<Shader> shaders,
                 QueueFunction queue)
      : task_(task),
        gpu_(gpu_of(backend)),
        shaders_(std::move(shaders)),
        queue_(std::move(queue)) {}

  [[nodiscard]] std::uint64_t key() const override {
    std::uint64_t key = 0;
    for (const Shader& shader : shaders_) key = hash_values(key, shader.key);
    return key;
  }

  [[nodiscard]] bool is_prepared() const override { return missing_count() == 0; }

  [[nodiscard]] double preparation_seconds() const override {
    return kCompileSeconds * static_cast<double>(missing_count());
  }

  [[nodiscard]] std::function<void()> preparation() const override {
    return [&gpu = gpu_, shaders = shaders_] {
      for (const Shader& shader : shaders) gpu.compile(shader);
    };
  }

  void launch(Memory memory, Range items) override {
    queue_(gpu_, memory, items);
    const double seconds = gpu_.prior_seconds(task_.load) - gpu_.priors().dispatch_seconds;
    // The next stage is short and follows at once, and is better off in the same submission.
    if (!task_.is_last_stage) return gpu_.note_unfinished_work(seconds);
    gpu_.note_work(seconds);
  }

 private:
  [[nodiscard]] std::ptrdiff_t missing_count() const {
    return std::ranges::count_if(shaders_,
                                 [&](const Shader& shader) { return !gpu_.is_compiled(shader); });
  }

  const Task& task_;
  Gpu& gpu_;
  std::vector<Shader> shaders_;
  QueueFunction queue_;
};

}  // namespace

std::unique_ptr<Launcher> make_launcher(const Task& task, Backend& backend,
                                        std::vector<Shader> shaders, QueueFunction queue) {
  return std::make_unique<ShaderLauncher>(task, backend, std::move(shaders), std::move(queue));
}

void require_binding(const Limits& limits, std::int64_t size_bytes) {
  if (size_bytes <= limits.binding_bytes) return;
  fail<Unsupported>("it binds at most {} at a time, and this needs {}.",
                    format_bytes(static_cast<double>(limits.binding_bytes)),
                    format_bytes(static_cast<double>(size_bytes)));
}

void refuse(DType dtype) { fail<Unsupported>("it has no {}.", name_of(dtype)); }

}  // namespace breakeven::detail::webgpu
