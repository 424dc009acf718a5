#include "array/sparse/product.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string_view>
#include <utility>

#include "array/cast_to.hpp"
#include "array/graph.hpp"
#include "array/routine/routine.hpp"
#include "array/sparse/cpu/product.hpp"
#include "array/sparse/cuda/kernels.hpp"
#include "array/sparse/product_bodies.hpp"
#include "breakeven/creation.hpp"
#include "core/hash.hpp"

namespace breakeven::detail::sparse {
namespace {

/// The order of a product's inputs. Those of `Pattern::run_starts` follow.
enum InputIndex : std::uint8_t { kValues, kColumns, kStarts, kTiles, kDense, kFirstRuns };

/// Returns the dtype that has kernels. Integers wrap, so 64 bits serve all sizes and both signs.
DType working_dtype(DType dtype) {
  if (is_half(dtype)) return DType::float32;
  return is_inexact(dtype) || dtype == DType::uint64 ? dtype : DType::int64;
}

template <class Function>
void with_element_type(DType dtype, const Function& function) {
  if (dtype == DType::float64) return function(double{});
  if (dtype == DType::float32) return function(float{});
  if (dtype == DType::complex128) return function(Complex<double>{});
  if (dtype == DType::complex64) return function(Complex<float>{});
  return function(std::uint64_t{});
}

Load load_of(const Pattern& pattern, DType dtype, std::int64_t width) {
  const auto entry_count = static_cast<double>(pattern.indices.size());
  const auto piece_count = static_cast<double>(pattern.piece_starts.size());
  const auto item_bytes = static_cast<double>(item_size(dtype));
  const auto row_bytes = item_bytes * static_cast<double>(width);
  const auto index_bytes = static_cast<double>(item_size(pattern.indices.dtype()));
  const double read_row_count = std::min(entry_count, static_cast<double>(pattern.shape[1]));
  // Following an index takes a core as long as eight additions in vectors.
  return {.bytes = entry_count * (item_bytes + index_bytes) +
                   piece_count * (index_bytes + row_bytes) + read_row_count * row_bytes,
          .operations = (entry_count + piece_count) * (8 + row_bytes / 4)};
}

template <class T, class Index>
void sum_pieces(Queue& queue, const Pattern& pattern, const Product<T, Index>& product,
                const Load& load) {
  const std::int64_t tile_count = pattern.tiles.size() - 1;
  if (queue.takes_host_path()) {
    return parallel_for(tile_count, spread_for(core_seconds(load)), [&](Range tiles) {
      const Range pieces{product.tiles[tiles.first], product.tiles[tiles.last]};
      multiply_on_cpu(product, pieces, pattern.shape[1]);
    });
  }
#if BREAKEVEN_WITH_CUDA
  if (!queue.is_host() && product.width == 1) {
    return queue.check(queue_vector_product(product, tile_count, queue.stream()));
  }
#endif
  queue.for_each((pattern.piece_starts.size() - 1) * product.width, product);
}

template <class T, class Index>
void queue_product(Queue& queue, const Pattern& pattern, std::int64_t width, const Load& load) {
  const auto memory_for = [&](const Array& starts, std::size_t steps_done) {
    return steps_done == pattern.run_starts.size() ? queue.output<T>(0)
                                                   : queue.scratch<T>((starts.size() - 1) * width);
  };
  T* sums = memory_for(pattern.piece_starts, 0);
  sum_pieces(queue, pattern,
             Product<T, Index>{queue.input<T>(kValues), queue.input<Index>(kColumns),
                               queue.input<Index>(kStarts), queue.input<std::int64_t>(kTiles),
                               queue.input<T>(kDense), sums, width},
             load);
  for (std::size_t step = 0; step < pattern.run_starts.size(); ++step) {
    const Array& starts = pattern.run_starts[step];
    const T* terms = std::exchange(sums, memory_for(starts, step + 1));
    queue.for_each((starts.size() - 1) * width,
                   SumRuns<T>{terms, queue.input<std::int64_t>(kFirstRuns + step), sums, width},
                   16);
  }
}

}  // namespace

Array multiply(const Pattern& pattern, const Array& values, const Array& x) {
  constexpr std::string_view kOp = "sparse.matmul";
  const DType dtype = result_type(values.dtype(), x.dtype());
  const DType working = working_dtype(dtype);
  const Device device = device_of(kOp, std::array<Operand, 2>{values, x});
  Shape shape = x.shape();
  shape[0] = pattern.shape[0];
  checked_size(kOp, shape, item_size(working));
  if (values.size() == 0) return zeros(shape, dtype, device);

  const std::int64_t width = x.ndim() == 1 ? 1 : shape[1];
  const auto magnitude = [](std::int64_t count) {
    return std::bit_width(static_cast<std::uint64_t>(count));
  };
  Routine routine{
      .name = kOp,
      .inputs = {},
      .outputs = {{working, shape}},
      .load = load_of(pattern, working, width),
      .signature = hash_values(magnitude(width), magnitude(values.size() / pattern.shape[0])),
      .work = {},
      .device = device};
  routine.inputs.reserve(kFirstRuns + pattern.run_starts.size());
  routine.inputs.push_back(cast_to(values, working));
  for (const Array* array : {&pattern.indices, &pattern.piece_starts, &pattern.tiles}) {
    routine.inputs.push_back(*array);
  }
  routine.inputs.push_back(cast_to(x, working));
  routine.inputs.insert(routine.inputs.end(), pattern.run_starts.begin(), pattern.run_starts.end());
  routine.work = [&](Queue& queue) {
    with_element_type(working, [&]<class T>(T /*tag*/) {
      if (pattern.indices.dtype() == DType::int32) {
        queue_product<T, std::int32_t>(queue, pattern, width, routine.load);
      } else {
        queue_product<T, std::int64_t>(queue, pattern, width, routine.load);
      }
    });
  };
  return cast_to(std::move(run(routine)[0]), dtype);
}

Array sum_runs(const Array& values, const Array& starts) {
  const DType working = working_dtype(values.dtype());
  const std::int64_t run_count = starts.size() - 1;
  const auto work = [&](Queue& queue) {
    with_element_type(working, [&]<class T>(T /*tag*/) {
      queue.for_each(
          run_count,
          SumRuns<T>{queue.input<T>(0), queue.input<std::int64_t>(1), queue.output<T>(0), 1}, 16);
    });
  };
  const auto count = static_cast<double>(values.size());
  const Load load{.bytes = count * static_cast<double>(2 * item_size(working) + 8),
                  .operations = 16 * count};
  return cast_to(run({.name = "sparse.sum_duplicates",
                      .inputs = {cast_to(values, working), starts},
                      .outputs = {{working, {run_count}}},
                      .load = load,
                      .work = work})[0],
                 values.dtype());
}

}  // namespace breakeven::detail::sparse
