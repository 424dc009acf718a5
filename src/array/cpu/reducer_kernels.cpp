#include <algorithm>
#include <array>

#include "array/cpu/element_types.hpp"
#include "array/cpu/instruction_set.hpp"
#include "array/cpu/kernels.hpp"
#include "array/portable/reducers.hpp"

namespace breakeven::detail::cpu {
namespace {

/// The loops that suit any reducer `R` of values `T`. The compiler vectorises `fold` where the
/// state is an integer, and keeps the order where it is not.
template <class R, class T>
struct Loops {
  using State = typename R::State;

  static void reset(void* states, std::size_t count) {
    std::fill_n(static_cast<State*>(states), count, R::identity());
  }

  static void fold(void* state, const void* values, std::size_t count, std::int64_t position) {
    State folded = load<State>(state, 0);
    for (std::size_t i = 0; i < count; ++i) {
      folded = R::combine(folded, R::lift(load<T>(values, i), position++));
    }
    store(state, 0, folded);
  }

  static void update(void* states, const void* values, std::size_t count, std::int64_t position) {
    BREAKEVEN_INDEPENDENT_ITERATIONS
    for (std::size_t i = 0; i < count; ++i) {
      store(states, i, R::combine(load<State>(states, i), R::lift(load<T>(values, i), position)));
    }
  }

  static void merge(void* states, const void* others, std::size_t count) {
    BREAKEVEN_INDEPENDENT_ITERATIONS
    for (std::size_t i = 0; i < count; ++i) {
      store(states, i, R::combine(load<State>(states, i), load<State>(others, i)));
    }
  }

  static void finish(const void* states, void* totals, std::size_t count, double divisor) {
    BREAKEVEN_INDEPENDENT_ITERATIONS
    for (std::size_t i = 0; i < count; ++i) {
      store(totals, i, R::finish(load<State>(states, i), divisor));
    }
  }
};

/// Floating-point sums. Which lane a value joins depends on its index alone, so the result is the
/// same at every alignment and on every instruction set.
template <class T>
struct FloatSumLoops : Loops<portable::Sum<T>, T> {
  using Plain = Loops<portable::Sum<T>, T>;
  using State = typename Plain::State;
  using Part = decltype(portable::real(T{}));

  static constexpr std::size_t kPartCount = portable::kIsComplex<T> ? 2 : 1;
  static constexpr std::size_t kLaneCount = 32;
  /// Lanes start afresh this often, which slows the growth of rounding errors.
  static constexpr std::size_t kBlockLength = 2048;
  static constexpr std::size_t kRowLength = kLaneCount / kPartCount;

  template <std::size_t width>
  static State add_lanes(const std::array<double, width>& lanes) {
    if constexpr (width == kPartCount) {
      return load<State>(lanes.data(), 0);
    } else {
      std::array<double, width / 2> halves;
      for (std::size_t i = 0; i < width / 2; ++i) halves[i] = lanes[i] + lanes[i + width / 2];
      return add_lanes(halves);
    }
  }

  static State add_rows(const Part* parts, std::size_t row_count) {
    std::array<double, kLaneCount> lanes{};
    for (std::size_t row = 0; row < row_count; ++row, parts += kLaneCount) {
      for (std::size_t lane = 0; lane < kLaneCount; ++lane) lanes[lane] += parts[lane];
    }
    return add_lanes(lanes);
  }

  static void fold(void* state, const void* values, std::size_t count, std::int64_t /*position*/) {
    const auto* parts = static_cast<const Part*>(values);
    // Starting from zero keeps the leftover values from being rounded against a large state.
    State sum{};
    while (count >= kRowLength) {
      const std::size_t row_count = std::min(count, kBlockLength) / kRowLength;
      sum = portable::add(sum, add_rows(parts, row_count));
      parts += row_count * kLaneCount;
      count -= row_count * kRowLength;
    }
    State leftover{};
    Plain::fold(&leftover, parts, count, 0);
    store(state, 0, portable::add(load<State>(state, 0), portable::add(sum, leftover)));
  }
};

/// argmin and argmax. Positions only grow, so a tie never replaces a state that holds a value.
template <class R, class T>
struct PositionLoops : Loops<R, T> {
  using State = typename R::State;
  using Rank = decltype(R::rank_of(T{}));

  using Ranking = portable::Max<Rank>;

  static constexpr std::size_t kShortestVectorRun = 24;
  static constexpr std::size_t kChunkLength = 1024 / sizeof(T);

  static Rank top_rank(const T* values, std::size_t count) {
    Rank top = Ranking::identity();
    for (std::size_t i = 0; i < count; ++i)
      top = Ranking::combine(top, R::rank_of(load<T>(values, i)));
    return top;
  }

  /// Has no early exit, so that it vectorises: other ranks get an index of all ones.
  static std::size_t first_with_rank(Rank rank, const T* values, std::size_t count) {
    using Index = std::conditional_t<sizeof(T) <= 2, std::uint16_t, std::uint32_t>;
    auto first = static_cast<Index>(count);
    Index index = 0;
    for (std::size_t i = 0; i < count; ++i, ++index) {
      const auto mismatch = static_cast<Index>(R::rank_of(load<T>(values, i)) != rank);
      first = std::min(first, static_cast<Index>(index | -mismatch));
    }
    return first;
  }

  /// Finds the first chunk with the best rank, and looks for the position in that chunk alone.
  static void fold(void* state, const void* values, std::size_t count, std::int64_t position) {
    if (count < kShortestVectorRun) return fold_few(state, values, count, position);
    const auto* run = static_cast<const T*>(values);
    Rank best_rank = Ranking::identity();
    std::size_t best_start = 0;
    for (std::size_t start = 0; start < count; start += kChunkLength) {
      const Rank top = top_rank(run + start, std::min(count - start, kChunkLength));
      best_start = top > best_rank ? start : best_start;
      best_rank = std::max(top, best_rank);
    }
    const State before = load<State>(state, 0);
    if (best_rank < before.rank) return;
    const std::size_t length = std::min(count - best_start, kChunkLength);
    const std::size_t index = best_start + first_with_rank(best_rank, run + best_start, length);
    store(state, 0, R::combine(before, {best_rank, position + static_cast<std::int64_t>(index)}));
  }

  /// Keeps `best` unless `rank` is higher, without a branch that would often be mispredicted. An
  /// empty state has the last position, and so yields even to a value of the lowest rank.
  static State advance(State best, std::int64_t rank, std::int64_t position) {
    const std::int64_t kept = best.position < position ? best.position : position;
    const std::int64_t is_better = -static_cast<std::int64_t>(rank > best.rank);
    return {best.rank ^ ((best.rank ^ rank) & is_better), kept ^ ((kept ^ position) & is_better)};
  }

  static void fold_few(void* state, const void* values, std::size_t count, std::int64_t position) {
    State best = load<State>(state, 0);
    for (std::size_t i = 0; i < count; ++i) {
      best = advance(best, R::rank_of(load<T>(values, i)), position++);
    }
    store(state, 0, best);
  }

  static void update(void* states, const void* values, std::size_t count, std::int64_t position) {
    auto* best = static_cast<State*>(states);
    BREAKEVEN_INDEPENDENT_ITERATIONS
    for (std::size_t i = 0; i < count; ++i) {
      const State next =
          advance({best[i].rank, best[i].position}, R::rank_of(load<T>(values, i)), position);
      best[i].rank = next.rank;
      best[i].position = next.position;
    }
  }
};

template <class L>
ReduceKernels kernels_from(InstructionSet set, DType total_dtype) {
  constexpr bool kIsReal = !portable::kIsComplex<typename L::State>;
  return {.state_bytes = sizeof(typename L::State),
          .total_dtype = total_dtype,
          .reset = L::reset,
          .fold = Vectorized<L::fold>::template choose<kIsReal>(set),
          .update = Vectorized<L::update>::template choose<kIsReal>(set),
          .merge = L::merge,
          .finish = L::finish};
}

constexpr std::size_t kReducerCount = static_cast<std::size_t>(Reducer::argmax) + 1;

using ReducerTable = std::array<std::array<ReduceKernels, kReducerCount>, kDTypeCount>;

ReducerTable make_reducers(InstructionSet set) {
  ReducerTable table{};
  for_each_dtype([&]<DType dtype>() {
    using T = Element<dtype>;
    const auto entry = [&](Reducer reducer) -> ReduceKernels& {
      return table[static_cast<std::size_t>(dtype)][static_cast<std::size_t>(reducer)];
    };
    constexpr bool kIsInexact = portable::kIsFloat<T> || portable::kIsComplex<T>;
    if constexpr (kIsInexact || dtype == DType::int64 || dtype == DType::uint64) {
      using SumLoops = std::conditional_t<kIsInexact, FloatSumLoops<T>, Loops<portable::Sum<T>, T>>;
      entry(Reducer::sum) = kernels_from<SumLoops>(set, dtype);
      entry(Reducer::prod) = kernels_from<Loops<portable::Prod<T>, T>>(set, dtype);
    }
    if constexpr (!portable::kIsHalf<T> && !portable::kIsComplex<T>) {
      entry(Reducer::min) = kernels_from<Loops<portable::Min<T>, T>>(set, dtype);
      entry(Reducer::max) = kernels_from<Loops<portable::Max<T>, T>>(set, dtype);
      entry(Reducer::argmin) =
          kernels_from<PositionLoops<portable::ArgMin<T>, T>>(set, DType::int64);
      entry(Reducer::argmax) =
          kernels_from<PositionLoops<portable::ArgMax<T>, T>>(set, DType::int64);
    }
  });
  return table;
}

}  // namespace

const ReduceKernels& find_reducer(Reducer reducer, DType dtype) {
  static const ReducerTable table = make_reducers(chosen_instruction_set());
  return table[static_cast<std::size_t>(dtype)][static_cast<std::size_t>(reducer)];
}

}  // namespace breakeven::detail::cpu
