#pragma once

#include <functional>

namespace breakeven::detail::webgpu {

/// Calls `function`, and returns false if that called `abort`. wgpu-native does so when it finds
/// the device lost in a submission or a poll, and has no other way to tell.
///
/// `function` is left by a jump, so it must own nothing. Other aborts take their usual course.
[[nodiscard]] bool survives(const std::function<void()>& function);

}  // namespace breakeven::detail::webgpu
