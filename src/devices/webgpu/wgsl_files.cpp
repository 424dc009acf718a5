#include "core/fail.hpp"
#include "devices/webgpu/gpu.hpp"

namespace breakeven::detail::webgpu {
namespace {

struct File {
  std::string_view path;
  std::string_view text;
};

constexpr File kFiles[] = {
#include "devices/webgpu/embedded_headers.inc"
};

}  // namespace

std::string_view wgsl_file(std::string_view path) {
  for (const File& file : kFiles) {
    if (file.path == path) return file.text;
  }
  fail<DeviceError>("this build has no shader {}.", path);
}

}  // namespace breakeven::detail::webgpu
