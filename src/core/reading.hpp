#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

// Reading from descriptors. Each function returns how many bytes it got, and throws a `FileError`
// that names `op` and `name`.

namespace breakeven::detail {

/// Waits for some bytes, even if the descriptor does not block. It gets none only at the end.
std::size_t read_some(std::string_view op, const std::string& name, int descriptor,
                      std::span<char> target);

/// Fills `target`, unless the file ends first.
std::size_t read_fully(std::string_view op, const std::string& name, int descriptor,
                       std::span<char> target);

/// The same at an offset of a regular file. Threads may call it together.
std::size_t read_fully_at(std::string_view op, const std::string& name, int descriptor,
                          std::int64_t offset, std::span<char> target);

}  // namespace breakeven::detail
