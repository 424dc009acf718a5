#pragma once

#include "array/elementwise_task.hpp"
#include "array/reduce_task.hpp"

namespace breakeven::detail::cuda::interpreter {

/// Makes the launcher of a loop's own kernel.
template <class Loop>
using MakeCompiled = std::unique_ptr<Launcher> (*)(const Loop&, Backend&);

/// Returns a launcher that interprets `loop` if it is small, or while its own kernel is not there.
template <class Loop>
std::unique_ptr<Launcher> make_launcher(const Loop& loop, Backend& backend,
                                        MakeCompiled<Loop> make_compiled);

}  // namespace breakeven::detail::cuda::interpreter
