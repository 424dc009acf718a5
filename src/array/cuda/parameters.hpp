#pragma once

#include "array/elementwise_task.hpp"
#include "array/reduce_task.hpp"

namespace breakeven::detail::cuda {

inline constexpr int kThreadsPerBlock = 256;
inline constexpr std::int64_t kWarpSize = 32;

using Words = std::vector<std::int64_t>;

/// What a generated kernel is launched with.
struct Parameters {
  std::int64_t block_count = 0;
  Words words;  ///< The members of its parameter, such as `ElementwiseParameters`, in order.
  int thread_count = kThreadsPerBlock;
  int only_target_port = -1;  ///< If it is given, the kernel may run beside others.
};

/// Returns the address of an operand's first element, or the first position.
std::int64_t start_of(const Input& operand, Memory memory);

// These two fix the order in which a reduction combines its values.
std::int64_t count_packs(const ReduceLoop& loop, Memory memory);
std::int64_t count_lanes(const ReduceLoop& loop, std::int64_t loads_per_output);

Parameters parameters_for(const ElementwiseLoop& loop, Memory memory);
Parameters parameters_for(const ReduceLoop& loop, Memory memory);

/// Append the members of a `Loops`, and of an `Operands`.
void add_loops(Words& words, const Space& space);
void add_operands(Words& words, const Expression& expression, std::span<const Input> targets,
                  Memory memory);

/// Says whether every pack of an operand that is read in packs starts on a multiple of its size.
bool is_aligned(const Input& operand, Memory memory, std::int64_t width, const Shape& strides,
                const Shape& outer_strides = {});

}  // namespace breakeven::detail::cuda
