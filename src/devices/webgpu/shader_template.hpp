#pragma once

#include <string_view>
#include <vector>

#include "core/arithmetic.hpp"
#include "devices/webgpu/gpu.hpp"

// WGSL has no way to ask for unrolling, and an array stays in registers only if its indices are
// constants. So a .wgsl file may have these directives, each on a line of its own:
//
//   #for name COUNT ... #end       Repeats the lines, with 0, 1, ... in place of `$name`.
//   #if FLAG ... [#else ...] #end  Keeps the lines if FLAG is not 0.
//   #include path                  Inserts another file, by its path below src/.

namespace breakeven::detail::webgpu {

/// A `const` of the shader, and a name for its directives. The name is a literal.
struct Definition {
  std::string_view name;
  int value;
};

/// `path` is a literal.
Shader shader_from(std::string_view path, int read_count, int write_count,
                   std::vector<Definition> definitions = {});

/// Returns the workgroups for a shader that includes each_index.wgsl and has `count` things to do.
inline Workgroups workgroups_for_each(std::int64_t count) {
  constexpr std::int64_t kWorkgroupSize = 256;
  return fold_workgroups(divide_up(count, kWorkgroupSize));
}

}  // namespace breakeven::detail::webgpu
