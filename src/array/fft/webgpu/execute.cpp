#include "array/fft/webgpu/execute.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "array/fft/webgpu/steps.hpp"
#include "devices/webgpu/shader_template.hpp"
#include "runtime/webgpu/words.hpp"

namespace breakeven::detail::fft::webgpu {
namespace {

using namespace detail::webgpu;

/// As in step.wgsl.
struct Parameters {
  std::uint32_t count;
  std::uint32_t inner_count = 1;
  std::uint32_t source_length = 0;
  std::uint32_t target_length = 0;
  std::uint32_t source_part_count = 2;
  std::uint32_t target_part_count = 2;
  std::uint32_t span;
  float sign;
  float scale = 1;
  std::uint32_t source_lead = 0;
  std::uint32_t target_lead = 0;
};

std::uint32_t narrow(std::int64_t count) { return static_cast<std::uint32_t>(count); }

Shader chirp_shader() { return shader_from("array/fft/webgpu/chirp.wgsl", 0, 1); }

Shader shader_of(const Step& step) {
  if (step.action == Action::untangle) return shader_from("array/fft/webgpu/untangle.wgsl", 1, 1);
  if (step.action == Action::refit) {
    const bool has_factors = step.factors != Factors::none;
    return shader_from("array/fft/webgpu/refit.wgsl", has_factors ? 2 : 1, 1,
                       {{"HAS_FACTORS", has_factors}});
  }
  const int level_count = std::countr_zero(static_cast<unsigned>(step.radix));
  return shader_from("array/fft/webgpu/butterflies.wgsl", 1, 1,
                     {{"RADIX", step.radix}, {"LEVELS", level_count}, {"PAIRS", step.radix / 2}});
}

void dispatch(Gpu& gpu, const Step& step, const float* source, Binding factors, float* target) {
  const std::int64_t count = step.number_count(step.target) / step.target.part_count / step.radix;
  std::vector<Binding> bindings{binding_of(source, step.number_count(step.source))};
  if (step.factors != Factors::none) bindings.push_back(factors);
  bindings.push_back(binding_of(target, step.number_count(step.target)));
  gpu.dispatch(
      shader_of(step), bindings,
      Parameters{narrow(count), narrow(step.inner_count), narrow(step.source.length),
                 narrow(step.target.length), narrow(step.source.part_count),
                 narrow(step.target.part_count), narrow(step.span), static_cast<float>(step.sign),
                 static_cast<float>(step.scale), lead_of(source), lead_of(target)},
      workgroups_for_each(count));
}

/// The factors for Bluestein's transform of one length.
struct Chirp {
  std::int64_t length = 0;
  Binding points;
  Binding spectrum;
};

Chirp make_chirp(Queue& queue, std::int64_t length, bool is_backward) {
  const std::int64_t count = ring_length(length);
  auto* points = queue.scratch<float>(2 * count);
  auto* spectrum = queue.scratch<float>(2 * count);
  const Parameters parameters{
      .count = narrow(count), .span = narrow(length), .sign = is_backward ? -1.0F : 1.0F};
  gpu_of(queue.backend())
      .dispatch(chirp_shader(), {binding_of(points, 2 * count)}, parameters,
                workgroups_for_each(count));
  execute(queue, {Kind::forward, DType::float32, {count}, 1}, points, spectrum);
  return {length, binding_of(points, 2 * count), binding_of(spectrum, 2 * count)};
}

}  // namespace

std::vector<Shader> shaders_for(const Transform& work, const Limits& limits) {
  if (work.real_dtype != DType::float32) refuse(work.real_dtype);
  std::vector<Shader> shaders;
  const auto add = [&](Shader shader) {
    if (std::ranges::count(shaders, shader.key, &Shader::key) == 0) shaders.push_back(shader);
  };
  for (const Step& step : steps_of(work)) {
    require_words(limits, std::max(step.number_count(step.source), step.number_count(step.target)));
    add(shader_of(step));
    if (step.factors != Factors::none) add(chirp_shader());
  }
  return shaders;
}

void execute(Queue& queue, const Transform& work, const float* source, float* target) {
  const std::vector<Step> steps = steps_of(work, lead_of(source) % 2 == 0);
  // The steps before the last write to two blocks in turn.
  std::array<std::int64_t, 2> counts{};
  for (std::size_t index = 0; index + 1 < steps.size(); ++index) {
    counts[index % 2] = std::max(counts[index % 2], steps[index].number_count(steps[index].target));
  }
  const std::array blocks{queue.scratch<float>(counts[0]), queue.scratch<float>(counts[1])};
  Chirp chirp;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    if (step.factors != Factors::none && step.chirp_length != chirp.length) {
      chirp = make_chirp(queue, step.chirp_length, is_backward(work.kind));
    }
    float* result = index + 1 == steps.size() ? target : blocks[index % 2];
    dispatch(gpu_of(queue.backend()), step, source,
             step.factors == Factors::chirp ? chirp.points : chirp.spectrum, result);
    source = result;
  }
}

}  // namespace breakeven::detail::fft::webgpu
