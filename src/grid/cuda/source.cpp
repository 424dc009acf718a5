#include "grid/cuda/source.hpp"

#include <fmt/format.h>

#include <array>

namespace breakeven::detail::grid::cuda {
namespace {

constexpr detail::cuda::Header kHeaders[] = {
    // NVRTC has no standard library.
    {"cstdint", R"(#pragma once
namespace std {
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using int64_t = long long;
}
)"},
#include "grid/cuda/embedded_headers.inc"
};

constexpr std::array kMethodNames{"one_step", "streaming", "on_chip"};
constexpr std::array kCellNames{"std::uint16_t", "float", "double"};

constexpr char kProgram[] = R"(#include "grid/cuda/{method}.cuh"

using namespace breakeven::detail::grid;

struct Variant {{
  using Cell = {cell};
  using Real = {real};
  static constexpr bool has_nine_points = {nine}, clamps = {clamps}, has_constant_edge = {constant};
  static constexpr int cells_per_pack = {pack}, cells_per_lane = {lane}, depth = {depth};
}};

static_assert(sizeof(gpu::Pass) == {pass_bytes});

extern "C" __global__ void __launch_bounds__({threads}, {blocks}) run(const gpu::Pass pass) {{
  breakeven::detail::grid::cuda::{method}<Variant>(pass);
}}
)";

}  // namespace

detail::cuda::KernelSource source_of(const gpu::Kernel& kernel) {
  using fmt::arg;
  return {
      fmt::format(kProgram, arg("method", kMethodNames[static_cast<std::size_t>(kernel.method)]),
                  arg("cell", kCellNames[static_cast<std::size_t>(kernel.type)]),
                  arg("real", kernel.type == CellType::float64 ? "double" : "float"),
                  arg("nine", kernel.has_nine_points), arg("clamps", kernel.clamps),
                  arg("constant", kernel.has_constant_edge), arg("pack", kernel.cells_per_pack),
                  arg("lane", kernel.cells_per_lane), arg("depth", kernel.depth),
                  arg("pass_bytes", sizeof(gpu::Pass)), arg("threads", kernel.most_threads()),
                  arg("blocks", kernel.resident_blocks())),
      kHeaders};
}

}  // namespace breakeven::detail::grid::cuda
