#include "array/cpu/reduce.hpp"

#include <cstring>

#include "array/cpu/interpreter.hpp"
#include "array/cpu/tiling.hpp"
#include "devices/cpu/cpu_device.hpp"
#include "devices/cpu/thread_pool.hpp"

namespace breakeven::detail::cpu {
namespace {

/// Returns a kernel that copies elements of `item_bytes`, whatever they mean.
CopyKernel find_copy_of_size(std::size_t item_bytes) {
  const auto row =
      std::ranges::find(kDTypes.begin() + 1, kDTypes.end(), item_bytes, &DTypeRow::size_bytes);
  return find_copy(static_cast<DType>(row - kDTypes.begin()));
}

/// The first stage. Runs go along a reduced axis, each folded into one state, or along a kept axis,
/// updating a state for each element. A piece of work is one segment of one run of outputs.
class Reduction {
 public:
  Reduction(const ReduceLoop& loop, Memory memory)
      : loop_(loop),
        memory_(memory),
        kernels_(find_reducer(loop.reducer, loop.dtype)),
        kept_axis_(choose_run_axis(loop.kept)),
        reduced_axis_(loop.reducer < Reducer::argmin ? choose_run_axis(loop.reduced)
                                                     : loop.reduced.rank() - 1),
        folds_runs_(should_fold_runs()),
        run_length_(std::clamp<std::int64_t>(folds_runs_ ? reduced_length() : kept_length(), 1,
                                             run_length_for(loop.expression))),
        outputs_(loop.kept, kept_axis_, folds_runs_ ? 1 : run_length_),
        values_(loop.reduced, reduced_axis_, folds_runs_ ? run_length_ : 1) {}

  [[nodiscard]] std::int64_t piece_count() const { return loop_.segment_count * outputs_.count(); }

  void run(Range pieces) const {
    const Tiling& runs = folds_runs_ ? values_ : outputs_;
    Interpreter interpreter(loop_.expression, memory_, run_length_,
                            [&](std::size_t input) { return runs.stride(input); });
    const std::int64_t state_bytes = (folds_runs_ ? 1 : run_length_) * kLargestStateBytes;
    const Scratch scratch(2 * state_bytes);
    char* states = scratch.data();
    std::vector<std::int64_t> starts(loop_.kept.strides.size());
    std::vector<std::int64_t> offsets(loop_.reduced.strides.size());
    for (std::int64_t piece = pieces.first; piece < pieces.last; ++piece) {
      const std::int64_t segment = piece / outputs_.count();
      std::ranges::fill(starts, 0);
      const auto output_count =
          static_cast<std::size_t>(outputs_.locate(piece % outputs_.count(), starts).length);
      kernels_.reset(states, output_count);
      const Range steps = part_of(values_.count(), loop_.segment_count, segment);
      for (std::int64_t step = steps.first; step < steps.last; ++step) {
        std::copy_n(starts.begin(), offsets.size(), offsets.begin());
        const Tiling::Run run = values_.locate(step, offsets);
        const std::size_t length =
            folds_runs_ ? static_cast<std::size_t>(run.length) : output_count;
        const void* values = interpreter.run(offsets, static_cast<std::int64_t>(length));
        (folds_runs_ ? kernels_.fold : kernels_.update)(states, values, length, run.position);
      }
      store(states, states + state_bytes, segment * loop_.kept.size() + starts.back(),
            output_count);
    }
  }

 private:
  [[nodiscard]] std::int64_t kept_length() const { return loop_.kept.lengths[kept_axis_]; }
  [[nodiscard]] std::int64_t reduced_length() const { return loop_.reduced.lengths[reduced_axis_]; }

  /// Follows the order of memory, unless that gives short runs and the other way longer ones.
  [[nodiscard]] bool should_fold_runs() const {
    if (loop_.is_along_rows) return reduced_length() >= std::min(kLeastRunLength, kept_length());
    return kept_length() < std::min(kLeastRunLength, reduced_length());
  }

  void store(const char* states, char* totals, std::int64_t offset, std::size_t count) const {
    if (loop_.segment_count == 1) kernels_.finish(states, totals, count, loop_.divisor);
    auto* target = static_cast<char*>(memory_[static_cast<std::size_t>(loop_.target_port)]);
    copy_(loop_.segment_count == 1 ? totals : states, 1,
          target + offset * static_cast<std::int64_t>(stored_bytes_),
          outputs_.stride(loop_.kept.strides.size() - 1), count);
  }

  const ReduceLoop& loop_;
  Memory memory_;
  const ReduceKernels& kernels_;
  std::size_t kept_axis_;
  std::size_t reduced_axis_;
  bool folds_runs_;
  std::int64_t run_length_;
  Tiling outputs_;
  Tiling values_;
  std::size_t stored_bytes_ = loop_.segment_count == 1
                                  ? static_cast<std::size_t>(item_size(kernels_.total_dtype))
                                  : kernels_.state_bytes;
  CopyKernel copy_ = find_copy_of_size(stored_bytes_);
};

/// The second stage. It merges the upper half of the segments into the lower until one is left,
/// which spoils the states: nothing reads them afterwards.
void combine_states(const ReduceLoop& loop, Memory memory) {
  const ReduceKernels& kernels = find_reducer(loop.reducer, loop.dtype);
  const auto output_count = static_cast<std::size_t>(loop.kept.size());
  auto* states = static_cast<char*>(memory[0]);
  for (auto count = static_cast<std::size_t>(loop.reduced.size()); count > 1;) {
    const std::size_t merged_count = count / 2;
    count -= merged_count;
    kernels.merge(states, states + count * output_count * kernels.state_bytes,
                  merged_count * output_count);
  }
  kernels.finish(states, memory[static_cast<std::size_t>(loop.target_port)], output_count,
                 loop.divisor);
}

}  // namespace

void run_reduce(const ReduceLoop& loop, Memory memory, const Load& load) {
  if (loop.combines_states()) {
    combine_states(loop, memory);
    return;
  }
  const Reduction reduction(loop, memory);
  parallel_for(reduction.piece_count(), spread_for(core_seconds(load)),
               [&](Range pieces) { reduction.run(pieces); });
}

}  // namespace breakeven::detail::cpu
