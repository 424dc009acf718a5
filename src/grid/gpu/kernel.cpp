#include "grid/gpu/kernel.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/hash.hpp"

namespace breakeven::detail::grid::gpu {
namespace {

constexpr int kRegistersPerProcessor = 65536;
constexpr int kMostRegistersPerThread = 256;
constexpr int kMostResidentBlocks = 4;

int words_per_cell(CellType type) { return type == CellType::float64 ? 2 : 1; }

}  // namespace

std::uint64_t Kernel::key() const {
  return hash_values(hash_bytes("diffuse"), method, type, has_nine_points, clamps,
                     has_constant_edge, cells_per_pack, cells_per_lane, depth);
}

int Kernel::most_threads() const {
  if (method == Method::on_chip) return kMostOnChipThreads;
  return method == Method::one_step ? kOneStepThreads : kStreamingThreads;
}

int Kernel::resident_blocks() const {
  if (method == Method::on_chip) return 1;
  if (method == Method::one_step) return type == CellType::float64 ? 3 : kMostResidentBlocks;
  // Two rows for each step, those under way, and addresses.
  const int registers = (2 * depth + 8) * cells_per_lane * words_per_cell(type) + 56;
  if (registers > kMostRegistersPerThread) return 0;
  return std::min(kMostResidentBlocks, kRegistersPerProcessor / (kStreamingThreads * registers));
}

int Kernel::strip_columns() const {
  if (method != Method::streaming) return cells_per_pack;
  return kLanes * cells_per_lane - 2 * static_cast<int>(round_up(depth, cells_per_pack));
}

int Kernel::instructions_per_row() const {
  const int operations = has_nine_points ? 6 : 5;
  // float64 issues at half the rate, and clamps by comparing.
  const int per_cell = type == CellType::float64   ? 2 * operations + (clamps ? 4 : 0)
                       : type == CellType::float16 ? operations + 2
                                                   : operations;
  const int shuffles = 2 * words_per_cell(type);
  return depth * (cells_per_lane * per_cell + shuffles) + 7 * cells_per_lane / cells_per_pack + 30;
}

}  // namespace breakeven::detail::grid::gpu
