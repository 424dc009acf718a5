#include "array/fft/webgpu/steps.hpp"

#include <algorithm>
#include <optional>

#include "core/shapes.hpp"

namespace breakeven::detail::fft::webgpu {
namespace {

/// Returns nothing if `length` has a larger prime factor. The first pass writes with a stride of
/// its radix, so the small ones come first.
std::optional<std::vector<int>> radices_of(std::int64_t length) {
  std::vector<int> radices;
  for (const int radix : {16, 13, 11, 8, 7, 5, 4, 3, 2}) {
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  }
  std::ranges::reverse(radices);
  return length == 1 ? std::optional(radices) : std::nullopt;
}

/// Adds the steps for one axis.
class AxisSteps {
 public:
  AxisSteps(std::vector<Step>& steps, const Shape& shape, std::size_t axis, int sign)
      : steps_(steps), sign_(sign) {
    for (std::size_t other = 0; other < shape.size(); ++other) {
      if (other != axis) (other < axis ? outer_count_ : inner_count_) *= shape[other];
    }
  }

  void add_complex(std::int64_t length) { add_transform({length}, length, {length}); }

  void add_real(std::int64_t length) {
    const std::int64_t pair_count = length / 2;
    const Line reals{length, 1};
    const Line half{pair_count + 1};
    if (length % 2 != 0 || inner_count_ > 1) {
      return sign_ > 0 ? add_transform(reals, length, half)
                       : add_transform(half, length, reals, length);
    }
    if (sign_ < 0) add(Action::untangle, half, {pair_count}, pair_count, sign_);
    add_complex(pair_count);
    if (sign_ > 0) add(Action::untangle, {pair_count}, half, pair_count, sign_).scale = 0.5;
  }

 private:
  Step& add(Action action, Line source, Line target, std::int64_t span, int sign) {
    return steps_.emplace_back(
        Step{action, outer_count_, inner_count_, source, target, span, sign});
  }

  void add_butterflies(std::int64_t length, int sign) {
    std::int64_t span = 1;
    const std::vector<int> radices = radices_of(length).value();
    for (const int radix : radices) {
      add(Action::butterflies, {length}, {length}, span, sign).radix = radix;
      span *= radix;
    }
  }

  /// `real_length` is not 0 if the source is a half spectrum.
  void add_transform(Line source, std::int64_t length, Line target, std::int64_t real_length = 0) {
    if (radices_of(length)) {
      const Line whole{length};
      if (source != whole || real_length != 0) add(Action::refit, source, whole, real_length, 1);
      add_butterflies(length, sign_);
      if (target != whole) add(Action::refit, whole, target, 0, 1);
      return;
    }
    // Bluestein's: a convolution with a chirp, between two products with its conjugate.
    const Line ring{ring_length(length)};
    const auto add_product = [&](Line from, Line to, std::int64_t span, Factors factors) -> Step& {
      Step& step = add(Action::refit, from, to, span, factors == Factors::chirp ? -1 : 1);
      step.factors = factors;
      step.chirp_length = length;
      return step;
    };
    add_product(source, ring, real_length, Factors::chirp);
    add_butterflies(ring.length, 1);
    add_product(ring, ring, 0, Factors::spectrum).scale = 1 / static_cast<double>(ring.length);
    add_butterflies(ring.length, -1);
    add_product(ring, target, 0, Factors::chirp);
  }

  std::vector<Step>& steps_;
  int sign_;
  std::int64_t outer_count_ = 1;
  std::int64_t inner_count_ = 1;
};

}  // namespace

std::vector<Step> steps_of(const Transform& work, bool is_aligned) {
  const Shape shape = work.complex_shape();
  const int sign = is_backward(work.kind) ? -1 : 1;
  std::vector<Step> steps;
  const auto add_halved_axis = [&] {
    AxisSteps(steps, shape, work.halved_axis, sign).add_real(work.shape[work.halved_axis]);
  };
  if (work.kind == Kind::from_real) add_halved_axis();
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (has_axis(work.axes, axis) && !(is_real(work.kind) && axis == work.halved_axis)) {
      AxisSteps(steps, shape, axis, sign).add_complex(shape[axis]);
    }
  }
  if (work.kind == Kind::to_real) add_halved_axis();

  // Only a refit reads the parts one by one.
  if (steps.empty() || (!is_aligned && steps.front().action != Action::refit)) {
    const Line all{steps.empty() ? size_of(shape) : steps[0].number_count(steps[0].source) / 2};
    steps.insert(steps.begin(), Step{.source = all, .target = all});
  }
  steps.back().scale *= work.scale;
  return steps;
}

}  // namespace breakeven::detail::fft::webgpu
