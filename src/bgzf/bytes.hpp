#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace breakeven::detail::bgzf {

using ByteSpan = std::span<const std::uint8_t>;
using WritableSpan = std::span<std::uint8_t>;

/// Returns the bytes from `first` up to `last`.
template <class Byte>
std::span<Byte> between(std::span<Byte> bytes, std::int64_t first, std::int64_t last) {
  return bytes.subspan(static_cast<std::size_t>(first), static_cast<std::size_t>(last - first));
}

template <class Byte>
std::span<Byte> from(std::span<Byte> bytes, std::int64_t first) {
  return bytes.subspan(static_cast<std::size_t>(first));
}

inline std::string_view as_text(ByteSpan bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <class Unsigned>
Unsigned load_little_endian(const std::uint8_t* bytes) {
  std::uint64_t value = 0;
  for (std::size_t index = 0; index < sizeof(Unsigned); ++index) {
    value |= std::uint64_t{bytes[index]} << (8 * index);
  }
  return static_cast<Unsigned>(value);
}

template <class Unsigned>
void store_little_endian(std::uint8_t* bytes, std::uint64_t value) {
  for (std::size_t index = 0; index < sizeof(Unsigned); ++index) {
    bytes[index] = static_cast<std::uint8_t>(value >> (8 * index));
  }
}

}  // namespace breakeven::detail::bgzf
