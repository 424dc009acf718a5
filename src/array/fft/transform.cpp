#include "array/fft/transform.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <vector>

#include "array/fft/bodies.hpp"
#include "array/fft/cpu/execute.hpp"
#include "array/fft/cuda/cufft.hpp"
#include "array/fft/webgpu/execute.hpp"
#include "core/shapes.hpp"

namespace breakeven::detail::fft {
namespace {

constexpr std::size_t kMostStageAxes = 3;

/// Groups neighbouring axes, in the order in which they are transformed. Complex axes of length 1
/// change nothing and are left out, so there may be no stage.
std::vector<Stage> stages_of(const Transform& work) {
  const Shape shape = work.complex_shape();
  const Kind complex_kind = is_backward(work.kind) ? Kind::backward : Kind::forward;
  std::vector<Stage> stages;
  std::int64_t outer_count = size_of(shape);
  std::int64_t inner_count = 1;
  bool is_open = false;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const bool is_halved = is_real(work.kind) && axis == work.halved_axis;
    if (shape[axis] == 1 && !is_halved) continue;
    outer_count /= shape[axis];
    if (has_axis(work.axes, axis)) {
      if (!is_open || is_halved) {
        stages.push_back(
            {is_halved ? work.kind : complex_kind, work.real_dtype, 1, {}, inner_count});
      }
      Shape& lengths = stages.back().lengths;
      lengths.push_back(work.shape[axis]);
      std::rotate(lengths.begin(), lengths.end() - 1, lengths.end());
      stages.back().outer_count = outer_count;
      is_open = lengths.size() < kMostStageAxes && work.shape[axis] > 1 &&
                !(is_halved && inner_count > 1);
    } else {
      is_open = false;
    }
    inner_count *= shape[axis];
  }
  const auto real = std::ranges::find_if(stages, is_real, &Stage::kind);
  if (real != stages.end()) std::iter_swap(stages.begin(), real);
  if (work.kind == Kind::to_real) std::ranges::reverse(stages);
  return stages;
}

Mirror mirror_of(const Shape& lengths) {
  const std::size_t count = lengths.size();
  return {count > 1 ? lengths[count - 2] : 1, count > 2 ? lengths[0] : 1};
}

/// Runs a stage within what cuFFT allows: it does not scale, takes reals only in rows that are
/// aligned as complex numbers are, and overwrites a half spectrum, which has to be that of a real
/// signal.
template <class T>
void run_stage(Queue& queue, const Stage& stage, const T* source, T* target, double scale) {
  if (queue.takes_host_path()) return cpu::execute(stage, source, target, scale);
  if (is_real(stage.kind) && stage.inner_count > 1) {
    // The side of the reals, and that of the spectrum.
    std::array<std::int64_t, 2> lengths{stage.lengths[0], stage.complex_lengths()[0]};
    std::array<int, 2> part_counts{1, 2};
    if (stage.kind == Kind::to_real) {
      std::ranges::reverse(lengths);
      std::ranges::reverse(part_counts);
    }
    const std::int64_t count = stage.outer_count * stage.inner_count;
    T* rows = queue.scratch<T>(count * lengths[0] * part_counts[0]);
    T* results = queue.scratch<T>(count * lengths[1] * part_counts[1]);
    queue.for_each(count * lengths[0],
                   Transpose<T>{source, rows, lengths[0], stage.inner_count, part_counts[0]});
    run_stage<T>(queue, {stage.kind, stage.real_dtype, count, stage.lengths, 1}, rows, results,
                 scale);
    return queue.for_each(count * lengths[1], Transpose<T>{results, target, stage.inner_count,
                                                           lengths[1], part_counts[1]});
  }
  const std::int64_t size =
      stage.outer_count * size_of(stage.complex_lengths()) * stage.inner_count;
  if (stage.kind == Kind::to_real) {
    T* spectrum = queue.scratch<T>(2 * size);
    queue.for_each(size, CopyHermitian<T>{source, spectrum, stage.lengths.back(),
                                          mirror_of(stage.lengths), static_cast<T>(scale)});
    source = spectrum;
  } else if (reinterpret_cast<std::uintptr_t>(source) % (2 * sizeof(T)) != 0) {
    const std::int64_t count =
        stage.kind == Kind::from_real ? stage.outer_count * size_of(stage.lengths) : 2 * size;
    T* aligned = queue.scratch<T>(count);
    queue.copy(aligned, source, count * static_cast<std::int64_t>(sizeof(T)));
    source = aligned;
  }
  if (queue.is_host()) cpu::execute(stage, source, target, 1);
#if BREAKEVEN_WITH_CUDA
  if (!queue.is_host()) cuda::execute_fft(queue, stage, source, target);
#endif
  if (scale != 1 && stage.kind != Kind::to_real) {
    queue.for_each(2 * size, Scale<T>{target, static_cast<T>(scale)});
  }
}

template <class T>
void transform_as(Queue& queue, const Transform& work, const T* source, T* target) {
  const std::vector<Stage> stages = stages_of(work);
  const std::int64_t size = size_of(work.complex_shape());
  T* spectrum =
      work.kind == Kind::to_real && stages.size() > 1 ? queue.scratch<T>(2 * size) : target;
  if (stages.empty()) {
    return queue.for_each(size, CopyParts<T>{source, 2, target, 2, static_cast<T>(work.scale)});
  }
  for (const Stage& stage : stages) {
    const bool is_last = &stage == &stages.back();
    const double scale = is_last ? work.scale : 1;
    T* result = is_last ? target : spectrum;
    if (stage.lengths.back() > 1) {
      run_stage(queue, stage, source, result, scale);
    } else {
      const int step = stage.kind == Kind::from_real ? 1 : 2;
      queue.for_each(size, CopyParts<T>{source, step, result, 3 - step, static_cast<T>(scale)});
    }
    source = result;
  }
}

/// Says whether `length` has no prime factor that the libraries lack a quick step for.
bool is_smooth(std::int64_t length) {
  length >>= std::countr_zero(static_cast<std::uint64_t>(length));
  for (const int prime : {3, 5, 7, 11, 13}) {
    while (length > 1 && length % prime == 0) length /= prime;
  }
  return length < 50;
}

}  // namespace

void transform(Queue& queue, const Transform& work, const void* source, void* target) {
#if BREAKEVEN_WITH_WEBGPU
  if (queue.is_webgpu()) {
    return webgpu::execute(queue, work, static_cast<const float*>(source),
                           static_cast<float*>(target));
  }
#endif
  if (work.real_dtype == DType::float64) {
    transform_as(queue, work, static_cast<const double*>(source), static_cast<double*>(target));
  } else {
    transform_as(queue, work, static_cast<const float*>(source), static_cast<float*>(target));
  }
}

const CudaLibrary* library() {
#if BREAKEVEN_WITH_CUDA
  static constexpr CudaLibrary kCufft{"cufft", 0.3, cuda::start_cufft};
  return &kCufft;
#else
  return nullptr;
#endif
}

double operations_of(DType real_dtype, std::int64_t count, std::int64_t length) {
  // Per element and halving of the length, in float32.
  constexpr double kOperations = 1.5;
  constexpr double kAwkwardFactor = 5;
  const auto level_count = static_cast<double>(std::bit_width(static_cast<std::uint64_t>(length)));
  return kOperations * static_cast<double>(count) * static_cast<double>(length) * level_count *
         (real_dtype == DType::float64 ? 2 : 1) * (is_smooth(length) ? 1 : kAwkwardFactor);
}

Load load_of(const Transform& work) {
  const std::int64_t size = size_of(work.shape);
  const double share = is_real(work.kind) ? 0.5 : 1;
  Load load;
  for (std::size_t axis = 0; axis < work.shape.size(); ++axis) {
    if (!has_axis(work.axes, axis)) continue;
    const std::int64_t length = work.shape[axis];
    load.operations += share * operations_of(work.real_dtype, size / length, length);
    // A long axis takes two passes over memory.
    load.bytes += share * static_cast<double>(size) * (length > (1 << 14) ? 8 : 4) *
                  static_cast<double>(item_size(work.real_dtype));
  }
  return load;
}

std::int64_t fast_length(std::int64_t least) {
  auto best = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(least)));
  // Factors of two fill whole vectors, and are worth a little more length.
  const std::int64_t unit = least > 4096 ? 128 : least > 64 ? 8 : 2;
  for (std::int64_t fives = unit; fives < best; fives *= 5) {
    for (std::int64_t threes = fives; threes < best; threes *= 3) {
      std::int64_t length = threes;
      while (length < least) length *= 2;
      best = std::min(best, length);
    }
  }
  return best;
}

Batches batches_of(const Stage& stage) {
  const std::int64_t size = size_of(stage.complex_lengths()) * stage.inner_count;
  if (stage.outer_count >= stage.inner_count)
    return {stage.outer_count, size, stage.inner_count, 1};
  return {stage.inner_count, 1, stage.outer_count, size};
}

}  // namespace breakeven::detail::fft
