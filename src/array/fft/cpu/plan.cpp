#include "array/fft/cpu/plan.hpp"

#include "array/fft/cpu/rows.hpp"
#include "array/fft/plan_cache.hpp"
#include "array/fft/transform.hpp"
#include "runtime/caches.hpp"

namespace breakeven::detail::fft::cpu {
namespace {

constexpr std::size_t kMostPlans = 64;
constexpr std::int64_t kMostPlanBytes = 256 * kMebibyte;

/// Longer lines are done as matrices: when they are many, to stay in the cache; else to fill lanes.
constexpr std::int64_t kLongestOfMany = 1024;
constexpr std::int64_t kLongestOfFew = 64;

/// Returns the height of the matrix that leaves the fewest lanes idle, or 1 for a prime.
std::int64_t best_height(std::int64_t length, std::int64_t lane_count) {
  std::int64_t best = 1;
  double least_cost = 0;
  for (std::int64_t height = 2; height * height <= length; ++height) {
    if (length % height != 0) continue;
    const std::int64_t width = length / height;
    const auto cost = static_cast<double>(round_up(width, lane_count) * height +
                                          round_up(height, lane_count) * width) *
                      (1 + 0.01 * static_cast<double>(width) / static_cast<double>(height));
    if (best == 1 || cost < least_cost) {
      best = height;
      least_cost = cost;
    }
  }
  return best;
}

template <class T>
void plan_matrix(Plan<T>& plan, std::int64_t height) {
  const std::int64_t lane_count = kernels<T>().lane_count;
  const std::int64_t width = plan.length / height;
  plan.method = Method::matrix;
  plan.inner = plan_for<T>({.length = height, .is_for_columns = true});
  plan.rows = plan_for<T>({.length = width, .is_for_columns = true});
  const Roots roots(plan.length);
  plan.twiddles.reserve(divide_up(width, lane_count) * height);
  for (std::int64_t column = 0; column < width; column += lane_count) {
    for (std::int64_t k = 0; k < height; ++k) plan.twiddles.emplace_back(roots[k * column]);
  }
  plan.lane_twiddles.resize(2 * height * lane_count);
  for (std::int64_t k = 0; k < height; ++k) {
    for (std::int64_t lane = 0; lane < lane_count; ++lane) {
      const std::complex<T> root(roots[k * lane % plan.length]);
      plan.lane_twiddles[2 * k * lane_count + lane] = root.real();
      plan.lane_twiddles[(2 * k + 1) * lane_count + lane] = root.imag();
    }
  }
}

template <class T>
void plan_chirp(Plan<T>& plan, bool has_many_lines) {
  const std::int64_t length = plan.length;
  const std::int64_t padded = fast_length(2 * length - 1);
  plan.method = Method::chirp;
  plan.inner = plan_for<T>({.length = padded, .has_many_lines = has_many_lines});
  const Roots roots(2 * length);
  plan.twiddles.reserve(length);
  std::vector<std::complex<T>> chirp(padded);
  for (std::int64_t k = 0, square = 0; k < length; ++k) {
    plan.twiddles.emplace_back(roots[square]);
    chirp[k] = chirp[k == 0 ? 0 : padded - k] = std::conj(plan.twiddles.back());
    square = (square + 2 * k + 1) % (2 * length);
  }
  plan.chirp_spectrum.resize(padded);
  transform_rows<T>(*plan.inner, 1, {chirp.data(), padded}, {plan.chirp_spectrum.data(), padded},
                    false, static_cast<T>(1 / static_cast<double>(padded)));
}

template <class T>
void plan_real(Plan<T>& plan, bool has_many_lines) {
  const bool is_even = plan.length % 2 == 0;
  plan.method = is_even ? Method::paired : Method::widened;
  plan.inner = plan_for<T>(
      {.length = is_even ? plan.length / 2 : plan.length, .has_many_lines = has_many_lines});
  if (!is_even) return;
  const Roots roots(plan.length);
  plan.twiddles.reserve(plan.length / 4 + 1);
  for (std::int64_t k = 0; k <= plan.length / 4; ++k) {
    const std::complex<T> root(roots[k]);
    plan.twiddles.emplace_back(root.imag(), -root.real());
  }
}

template <class T>
std::shared_ptr<const Plan<T>> make_plan(const Need& need) {
  auto plan = std::make_shared<Plan<T>>();
  plan->length = need.length;
  const bool is_long =
      !need.is_for_columns && need.length > (need.has_many_lines ? kLongestOfMany : kLongestOfFew);
  if (need.is_real) {
    plan_real(*plan, need.has_many_lines);
  } else if (!need.is_for_columns && is_awkward(need.length)) {
    plan_chirp(*plan, need.has_many_lines);
  } else if (const auto height = is_long ? best_height(need.length, kernels<T>().lane_count) : 1;
             height > 1) {
    plan_matrix(*plan, height);
  } else {
    plan->factors = kernels<T>().factorize(need.length);
  }
  return plan;
}

template <class T>
PlanCache<Need, Plan<T>>& cache() {
  static auto& plans = *[] {
    on_trim([](Backend& backend) {
      if (backend.id().is_cpu()) cache<T>().clear();
    });
    return new PlanCache<Need, Plan<T>>(kMostPlans, kMostPlanBytes);
  }();
  return plans;
}

}  // namespace

template <class T>
std::int64_t Plan<T>::size_bytes() const {
  const std::size_t count = twiddles.size() + lane_twiddles.size() / 2 + chirp_spectrum.size() +
                            (factors ? static_cast<std::size_t>(length) : 0);
  return static_cast<std::int64_t>(count * sizeof(Complex)) + (inner ? inner->size_bytes() : 0);
}

template <class T>
std::int64_t Plan<T>::lines_at_once() const {
  if (method == Method::lanes) return kernels<T>().lane_count;
  return method == Method::matrix ? 1 : inner->lines_at_once();
}

template <class T>
std::shared_ptr<const Plan<T>> plan_for(const Need& need) {
  return cache<T>().get(need, [&] { return make_plan<T>(need); });
}

bool is_awkward(std::int64_t length) {
  return length > 50 && factored_cost(length) > 4 * factored_cost(fast_length(2 * length - 1));
}

template struct Plan<float>;
template struct Plan<double>;
template std::shared_ptr<const Plan<float>> plan_for(const Need&);
template std::shared_ptr<const Plan<double>> plan_for(const Need&);

}  // namespace breakeven::detail::fft::cpu
