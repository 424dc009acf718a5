#pragma once

#include <string>
#include <string_view>

// The WGSL in library/. An op is the function `<name>_<dtype>`, so WebGPU has an op for just the
// dtypes that have one.
//
// WGSL has no generics. After a line such as `// T: int32 uint32`, a definition whose name ends in
// `_T` stands for one of each dtype, with `T` as that dtype and `WORDS` as the words that hold it.

namespace breakeven::detail::webgpu {

bool is_in_library(const std::string& name);

/// Returns `text` with the definitions that it needs, and no others, which keeps compiling quick.
std::string link(std::string text);

}  // namespace breakeven::detail::webgpu
