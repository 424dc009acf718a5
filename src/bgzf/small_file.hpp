#pragma once

#include "bgzf/input_file.hpp"
#include "bgzf/output_file.hpp"

namespace breakeven::detail::bgzf {

/// Inflates a small file on the CPU, with no planner and no batches: in a process that ends within
/// milliseconds, touching their memory takes longer than the work. Any thread may write to
/// `output`, which is null to verify only.
///
/// Returns nothing if the file is done. Else it returns the place from which a `Stream` must go on:
/// the start of a file that is large or not complete BGZF, or its first bad block.
std::optional<Place> inflate_small_file(InputFile& input, OutputFile* output, int most_threads);

}  // namespace breakeven::detail::bgzf
