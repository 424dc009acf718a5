#pragma once

#include <fmt/core.h>

#include <utility>

#include "breakeven/errors.hpp"

namespace breakeven::detail {

/// Throws an `ErrorType` with a formatted message.
template <class ErrorType, class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw ErrorType(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace breakeven::detail
