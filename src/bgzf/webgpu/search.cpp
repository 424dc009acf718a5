#include <algorithm>

#include "bgzf/webgpu/kernels.hpp"
#include "bgzf/webgpu/shaders.hpp"

namespace breakeven::detail::bgzf::webgpu {
namespace {

using namespace detail::webgpu;

constexpr std::int64_t kIntegerBytes = sizeof(std::int64_t);

/// As in byte_search.wgsl.
struct Search {
  std::int64_t origin;
  std::int64_t first_output;
  std::uint32_t output_count;
  std::uint32_t lead;
  std::uint32_t size_bytes;
  std::uint32_t first_tile;
};

/// Whole tiles of the input, and what follows them as far as a block could reach.
struct Window {
  Search search;
  Binding bytes;
  std::int64_t tile_count;

  [[nodiscard]] Workgroups workgroups() const { return {tile_count, 1, 1}; }
};

std::vector<Window> windows_on(const char* bytes, std::int64_t size_bytes,
                               std::int64_t most_bytes) {
  const std::int64_t spare_bytes = kMostBlockBytes + kBindingAlignment;
  const std::int64_t step =
      std::min((most_bytes - spare_bytes) / kTextTileBytes, kMostWorkgroups) * kTextTileBytes;
  std::vector<Window> windows;
  for (std::int64_t start = 0; start < size_bytes; start += step) {
    const std::int64_t size = std::min(step + kMostBlockBytes, size_bytes - start);
    windows.push_back({{start, 0, 0, lead_bytes(bytes + start), static_cast<std::uint32_t>(size),
                        static_cast<std::uint32_t>(start / kTextTileBytes)},
                       {bytes + start, size},
                       divide_up(std::min(step, size), kTextTileBytes)});
  }
  return windows;
}

/// Only the device knows which offsets a window gives, so each part of them is offered to it.
void write_offsets(Gpu& gpu, const Shader& shader, Window window, Binding counts,
                   const std::int64_t* offsets, std::int64_t offset_count) {
  const std::int64_t step = gpu.limits().binding_bytes / kBindingAlignment * kBindingAlignment / 8;
  for (std::int64_t first = 0; first < offset_count; first += step) {
    const std::int64_t count = std::min(step, offset_count - first);
    window.search.first_output = first;
    window.search.output_count = static_cast<std::uint32_t>(count);
    gpu.dispatch(shader, {window.bytes, counts, {offsets + first, count * kIntegerBytes}},
                 window.search, window.workgroups());
  }
}

void prepare_outputs(Gpu& gpu, const Job& job, Memory memory) {
  if (job.kernel == Kernel::line_numbers) return;
  if (job.kernel == Kernel::line_offsets) {
    // Where the last line has its line feed, this entry is written again.
    const std::int64_t size_bytes = job.bytes.size();
    gpu.upload(Lane::compute, memory[2], (job.capacity - 1) * kIntegerBytes, &size_bytes,
               kIntegerBytes);
  }
  gpu.zero(memory[job.kernel == Kernel::count_lines ? 1 : 2], kIntegerBytes);
}

}  // namespace

void queue_search(Gpu& gpu, const Job& job, Memory memory) {
  const std::vector<Shader> shaders = shaders_of(job.kernel);
  const std::int64_t size_bytes = job.bytes.size();
  const std::int64_t most_bytes =
      gpu.limits().binding_bytes / (job.kernel == Kernel::line_numbers ? kIntegerBytes : 1);
  const Binding counts{memory[1], (divide_up(size_bytes, kTextTileBytes) + 1) * kIntegerBytes};
  const auto integers = [&] { return static_cast<const std::int64_t*>(memory[2]); };
  prepare_outputs(gpu, job, memory);
  for (Window window :
       windows_on(static_cast<const char*>(memory[0]) + job.bytes.first, size_bytes, most_bytes)) {
    if (job.kernel == Kernel::find_headers) {
      window.search.output_count = static_cast<std::uint32_t>(job.capacity);
      const Binding found{memory[1], job.capacity * std::int64_t{sizeof(Block)}};
      gpu.dispatch(shaders[0], {window.bytes, found, {memory[2], kIntegerBytes}}, window.search,
                   window.workgroups());
    } else if (job.kernel == Kernel::count_lines) {
      window.search.output_count = static_cast<std::uint32_t>(window.tile_count);
      gpu.dispatch(shaders[0], {window.bytes, counts}, window.search, window.workgroups());
      gpu.dispatch(shaders[1], {{}, counts}, window.search, {1, 1, 1});
    } else if (job.kernel == Kernel::line_offsets) {
      write_offsets(gpu, shaders[0], window, counts, integers(), job.capacity);
    } else {
      const Binding numbers{integers() + window.search.origin,
                            window.bytes.size_bytes * kIntegerBytes};
      gpu.dispatch(shaders[0], {window.bytes, counts, numbers}, window.search, window.workgroups());
    }
  }
}

}  // namespace breakeven::detail::bgzf::webgpu
