#pragma once

#include <sys/stat.h>

#include <array>
#include <ctime>
#include <string_view>

// What commands need from their process and its system.

namespace breakeven::cli {

/// Makes the signals that end the process remove unfinished files first, and turns a file size
/// limit into a failed write. Signals that are ignored, as under nohup, stay so.
void clean_up_on_signals();

/// Occupies any closed standard descriptor, so that no file opened later receives messages or data
/// meant for it. Using it still fails.
void reserve_standard_descriptors();

/// For a command whose threads seldom allocate: giving each a heap of its own slows their start.
void share_one_heap();

/// Returns the times of last access and of last change to the contents.
std::array<timespec, 2> times_of(const struct stat& status);

/// Prints a line on standard error, after the program's name and in place of any progress bar.
void warn(std::string_view message);

}  // namespace breakeven::cli
