#pragma once

#include "array/elementwise_task.hpp"
#include "array/reduce_task.hpp"
#include "devices/cuda/compiler.hpp"

// Prints loops as CUDA. The text depends only on what the loop's signature does.

namespace breakeven::detail::cuda {

/// Returns how many neighbouring elements a thread takes at once: 16 bytes of the widest operand.
std::int64_t pack_width(const ElementwiseLoop& loop);
std::int64_t pack_width(const ReduceLoop& loop);

KernelSource kernel_source(const ElementwiseLoop& loop);
KernelSource kernel_source(const ReduceLoop& loop);

// The parts that all printed kernels are made of.

std::string type_of(DType dtype);
/// The type that an input is loaded as. Another library's true may be any byte but zero.
std::string stored_type_of(DType dtype);
std::string reducer_type(Reducer reducer, DType dtype);
const char* print_step(InnerStep step);

/// Returns the value of any instruction but an input. Its operands are named as in `v3`.
std::string print_operation(const Instruction& instruction);

/// Returns the call that loads a pack of an input.
std::string print_load(std::size_t index, const std::string& type, InnerStep step,
                       const Space& space);

/// Returns the statements that compute a pack, given how to load each input.
std::string print_body(const Expression& expression, const Space& space,
                       std::span<const std::string> loads);

/// A kernel that is a `call` into the header `skeleton`, with a program that computes one pack.
struct PackKernel {
  std::string_view skeleton;
  const Expression& expression;
  std::int64_t width;
  std::string result_type;
  std::string body;
  std::string parameters;
  std::string call;
};

KernelSource print(const PackKernel& kernel);
KernelSource with_headers(std::string text);

}  // namespace breakeven::detail::cuda
