#pragma once

#include <cstdint>
#include <vector>

#include "array/fft/transform.hpp"

// A transform as a chain of dispatches, each of which reads what the one before has written.

namespace breakeven::detail::fft::webgpu {

/// The shader of that name.
enum class Action : std::uint8_t { butterflies, refit, untangle };

/// What a refit multiplies by: the chirp of Bluestein's transform, or its spectrum.
enum class Factors : std::uint8_t { none, chirp, spectrum };

struct Line {
  std::int64_t length = 1;
  int part_count = 2;

  bool operator==(const Line&) const = default;
};

/// See step.wgsl.
struct Step {
  Action action = Action::refit;
  std::int64_t outer_count = 1;
  std::int64_t inner_count = 1;
  Line source = {};
  Line target = {};
  std::int64_t span = 0;
  int sign = 1;
  double scale = 1;
  int radix = 1;
  Factors factors = Factors::none;
  std::int64_t chirp_length = 0;

  [[nodiscard]] std::int64_t number_count(Line line) const {
    return outer_count * line.length * inner_count * line.part_count;
  }
};

/// Returns one step at least. `is_aligned` says that the source starts as a complex number may.
std::vector<Step> steps_of(const Transform& work, bool is_aligned = true);

/// Returns the length of the transforms by which Bluestein's does one of `length`.
inline std::int64_t ring_length(std::int64_t length) { return fast_length(2 * length - 1); }

}  // namespace breakeven::detail::fft::webgpu
