#pragma once

#include <png.h>

#include <string_view>

// libpng's functions. Linking to it would slow the start of every process, and Debian's static
// build cannot be part of a shared library.

#define BREAKEVEN_PNG_FUNCTIONS(X) \
  X(create_info_struct)            \
  X(create_read_struct)            \
  X(create_write_struct)           \
  X(destroy_read_struct)           \
  X(destroy_write_struct)          \
  X(error)                         \
  X(get_bit_depth)                 \
  X(get_channels)                  \
  X(get_error_ptr)                 \
  X(get_image_height)              \
  X(get_image_width)               \
  X(get_io_ptr)                    \
  X(read_end)                      \
  X(read_info)                     \
  X(read_row)                      \
  X(read_update_info)              \
  X(set_IHDR)                      \
  X(set_compression_level)         \
  X(set_expand)                    \
  X(set_interlace_handling)        \
  X(set_keep_unknown_chunks)       \
  X(set_read_fn)                   \
  X(set_swap)                      \
  X(set_user_limits)               \
  X(set_write_fn)                  \
  X(write_end)                     \
  X(write_info)                    \
  X(write_row)

namespace breakeven::detail::grid {

struct Libpng {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define BREAKEVEN_DECLARE(name) decltype(&png_##name) name = nullptr;
  BREAKEVEN_PNG_FUNCTIONS(BREAKEVEN_DECLARE)
#undef BREAKEVEN_DECLARE
};

/// @throws OSError, naming `op`, if the library is missing.
const Libpng& libpng(std::string_view op);

}  // namespace breakeven::detail::grid
