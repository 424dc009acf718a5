#pragma once

#include "array/cuda/interpreter/fold.cuh"
#include "devices/cuda/resident/shift.cuh"

namespace breakeven::detail::cuda::interpreter {

__noinline__ inline void run_program() {
  if (head().fold == Fold::none) {
    run_elementwise();
  } else {
    run_reduce();
  }
}

__forceinline__ void run_command() {
  if (head().fold == Fold::one_op) {
    run_one_op();
  } else {
    run_program();
  }
}

/// Both uses share one kernel, since a second would double the time to compile and to load.
__forceinline__ void interpret(const KernelArguments& arguments) {
  if (arguments.mailbox != nullptr) {
    Shift(*arguments.mailbox, static_cast<unsigned>(arguments.shift)).serve([] { run_command(); });
    return;
  }
  for (unsigned word = threadIdx.x; word < word_count_in(arguments.words[0]); word += blockDim.x) {
    command_words()[word] = arguments.words[word];
  }
  __syncthreads();
  run_command();
}

}  // namespace breakeven::detail::cuda::interpreter
