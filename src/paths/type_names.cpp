#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include "breakeven/paths.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace breakeven::paths {
namespace {

constexpr std::array<std::string_view, 8> kNames = {"unknown",          "file",        "directory",
                                                    "symlink",          "fifo",        "socket",
                                                    "character_device", "block_device"};
constexpr std::string_view kLetters = "Ufdlpscb";

}  // namespace

std::string to_string(Type type) {
  const auto index = static_cast<std::size_t>(type);
  if (index >= kNames.size()) detail::fail<ValueError>("paths: {} is not a type.", index);
  return std::string(kNames[index]);
}

Type parse_type(std::string_view name) {
  for (std::size_t index = 0; index < kNames.size(); ++index) {
    if (name == kNames[index] || name == kLetters.substr(index, 1)) return static_cast<Type>(index);
  }
  detail::fail<ValueError>(
      "paths: {} is not a type. Use file (f), directory (d), symlink (l), fifo (p), socket (s), "
      "character_device (c), block_device (b) or unknown (U).",
      detail::quote(name));
}

}  // namespace breakeven::paths
