#include "bgzf/webgpu/shaders.hpp"

#include <fmt/core.h>

#include "core/hash.hpp"

namespace breakeven::detail::bgzf::webgpu {
namespace {

using detail::webgpu::Shader;

/// The last of `files` has the entry point.
Shader shader_from(std::vector<const char*> files, int read_count, int write_count) {
  const std::uint64_t key = hash_bytes(files.back());
  files.insert(files.begin(), {"block", "prefix_sum"});
  return {key, read_count, write_count, [files] {
            std::string text = fmt::format(
                "const kMostBlockBytes = {}u;\nconst kTextTileBytes = {}u;\n"
                "const kValuesAt = {}u;\nconst kScratchWords = {}u;\n",
                kMostBlockBytes, kTextTileBytes, kValuesAt, kScratchWords);
            for (const char* file : files) {
              text += detail::webgpu::wgsl_file(fmt::format("bgzf/webgpu/{}.wgsl", file));
            }
            return text;
          }};
}

}  // namespace

std::vector<Shader> shaders_of(Kernel kernel) {
  switch (kernel) {
    case Kernel::find_headers:
      return {shader_from({"byte_search", "find_headers"}, 1, 2)};
    case Kernel::count_lines:
      return {shader_from({"byte_search", "count_line_feeds"}, 1, 1),
              shader_from({"byte_search", "accumulate_counts"}, 1, 1)};
    case Kernel::line_offsets:
      return {shader_from({"byte_search", "write_line_offsets"}, 2, 1)};
    case Kernel::line_numbers:
      return {shader_from({"byte_search", "write_line_numbers"}, 2, 1)};
    default:
      return {shader_from({"tokens", "huffman_codes", "deflate_header", "segment", "decode_tokens"},
                          2, 1),
              shader_from({"tokens", "crc", "expand_tokens"}, 2, 2)};
  }
}

}  // namespace breakeven::detail::bgzf::webgpu
