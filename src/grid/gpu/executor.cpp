#include "grid/gpu/executor.hpp"

#include <algorithm>

namespace breakeven::detail::grid::gpu {

bool Executor::can_run(const Plan& plan) const {
  return std::ranges::all_of(plan.kernels(),
                             [&](const Kernel& kernel) { return is_loaded(kernel); });
}

void Executor::prepare(const Plan& plan) {
  for (const Kernel& kernel : plan.kernels()) {
    if (!is_loaded(kernel)) load(kernel);
  }
}

void Executor::run(const Plan& plan, const void* source, void* target, void* scratch) {
  prepare(plan);
  if (plan.alternates() && source == target && plan.pass_count() % 2 == 1) {
    copy(scratch, source, plan.problem().size_bytes());
    source = scratch;
  }
  for (std::int64_t index = 0; index < plan.pass_count(); ++index) {
    Launch next = plan.launch(index);
    next.pass.source = source;
    next.pass.target = plan.alternates() && (plan.pass_count() - index) % 2 == 0 ? scratch : target;
    launch(next);
    source = next.pass.target;
  }
}

}  // namespace breakeven::detail::grid::gpu
