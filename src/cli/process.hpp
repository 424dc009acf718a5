#pragma once

// What a command that replaces files needs from its process.

namespace breakeven::cli {

/// Makes the signals that end the process remove unfinished files first, and turns a file size
/// limit into a failed write. Signals that are ignored, as under nohup, stay so.
void clean_up_on_signals();

/// Occupies any closed standard descriptor, so that no file opened later receives messages or data
/// meant for it. Using it still fails.
void reserve_standard_descriptors();

}  // namespace breakeven::cli
