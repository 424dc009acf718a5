#pragma once

#include <string_view>

#include "breakeven/bgzf.hpp"

// Whole-file jobs for the program, in bounded memory. Messages start with `op` and a colon.
// Callbacks run on the calling thread.

namespace breakeven::detail::bgzf {

/// Is told now and then how many bytes of the input have been dealt with.
using Progress = std::function<void(std::int64_t input_bytes)>;

/// Writes the plain bytes in `range` to `output`, or only verifies them if there is none. All that
/// precedes any damage is written before it is reported.
void decompress_to(std::string_view op, const breakeven::bgzf::Input& input,
                   const std::optional<breakeven::bgzf::Output>& output,
                   breakeven::bgzf::PlainRange range, const breakeven::bgzf::ReadOptions& options,
                   const Progress& progress = {});

/// Compresses all of `input`, and writes the EOF block and the index if nothing fails.
/// `on_complete` is called after the EOF block, and before the index takes its name.
void compress_to(std::string_view op, const breakeven::bgzf::Input& input,
                 const breakeven::bgzf::Output& output,
                 const breakeven::bgzf::WriteOptions& options, const Progress& progress = {},
                 const std::function<void()>& on_complete = {});

/// `write_index` under another name.
void reindex(std::string_view op, const breakeven::bgzf::Input& input,
             const std::filesystem::path& index, const breakeven::bgzf::ReadOptions& options,
             const Progress& progress = {});

}  // namespace breakeven::detail::bgzf
