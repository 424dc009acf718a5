#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "breakeven/array.hpp"

// NumPy's .npy files of real numbers. Errors name `op`, and the file as `name`.

namespace breakeven::detail {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// Reads a file or a pipe to its end. `start` is what the caller has read of it already, and may be
/// all of it if `descriptor` is negative.
///
/// Takes versions 1 to 3, either order and byte order, and bools, integers and floats. A long
/// double becomes float64. A Fortran-ordered file gives a transposed view.
/// @throws FileError; ValueError if it is damaged or holds something else.
Array read_npy(std::string_view op, const std::string& name, int descriptor,
               std::string_view start = {});
Array read_npy(std::string_view op, const std::filesystem::path& path);

/// bfloat16, which NumPy lacks, is written as float32.
/// @throws FileError; TypeError if `array` is complex.
void write_npy(std::string_view op, const std::string& name, int descriptor, const Array& array);
/// Writes the file whole or not at all.
void write_npy(std::string_view op, const std::filesystem::path& path, const Array& array);

}  // namespace breakeven::detail
