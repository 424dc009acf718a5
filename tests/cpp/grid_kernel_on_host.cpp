#include "grid_kernel_on_host.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <deque>

#include <type_traits>

#include "array/portable/scalar_types.hpp"
#include "core/flushing_mode.hpp"

// The kernels need the intrinsics first.
#include "warp_intrinsics.hpp"

// What grid/cuda/instructions.cuh gives a GPU. The processor's mode does the flushing.
namespace breakeven::detail::grid::cuda {
namespace {

float add_flushed(float left, float right) { return left + right; }
float multiply_flushed(float left, float right) { return left * right; }
float fma_flushed(float left, float right, float addend) { return std::fma(left, right, addend); }

float fma_flushed_and_clamped(float left, float right, float addend) {
  const float result = std::fma(left, right, addend);
  return result > 0 ? std::min(result, 1.0F) : 0;
}

float from_float16(std::uint16_t bits) {
  return portable::widen(std::bit_cast<portable::Float16>(bits));
}

std::uint16_t to_float16(float value) {
  return std::bit_cast<std::uint16_t>(portable::round_to_float16(value));
}

template <class T>
void check_alignment(const T* address) {
  if (reinterpret_cast<std::uintptr_t>(address) % sizeof(T) != 0) std::abort();
}

template <class T>
void store_if(bool condition, T* target, const T& value) {
  if (!condition) return;
  check_alignment(target);
  *target = value;
}

template <class T>
T* kept(T* pointer) {
  return pointer;
}

struct Copy {
  void* target;  ///< Null ends a group.
  const void* source;
  std::size_t size_bytes;
};

struct Copies {
  std::deque<Copy> pending;
  int group_count = 0;
} copies[gpu::kStreamingThreads];

/// Spoils the target now and fills it as late as a GPU may, so that a missing wait shows.
template <class T>
void start_copy(T* target, const T* source) {
  check_alignment(target);
  check_alignment(source);
  std::memset(target, 0x7b, sizeof(T));
  copies[threadIdx.x].pending.push_back({target, source, sizeof(T)});
}

void close_copy_group() {
  copies[threadIdx.x].pending.push_back({});
  ++copies[threadIdx.x].group_count;
}

template <int kPending>
void wait_for_copies() {
  for (Copies& own = copies[threadIdx.x]; own.group_count > kPending; own.pending.pop_front()) {
    const Copy& copy = own.pending.front();
    if (copy.target == nullptr) {
      --own.group_count;
    } else {
      std::memcpy(copy.target, copy.source, copy.size_bytes);
    }
  }
}

}  // namespace
}  // namespace breakeven::detail::grid::cuda

#include "grid/cuda/on_chip.cuh"
#include "grid/cuda/one_step.cuh"
#include "grid/cuda/streaming.cuh"

namespace breakeven::test {
namespace {

namespace kernels = detail::grid::cuda;
using detail::grid::CellType;
using detail::grid::gpu::Kernel;
using detail::grid::gpu::Method;
using Function = void (*)(const kernels::Pass&);

struct Settings {
  static inline bool has_nine_points, clamps, has_constant_edge;
  static inline int depth;
};

template <class T, int kPack, int kLane>
struct Variant : Settings {
  using Cell = T;
  using Real = std::conditional_t<sizeof(T) == 8, double, float>;
  static constexpr int cells_per_pack = kPack;
  static constexpr int cells_per_lane = kLane;
};

template <class Cell, int kPack>
Function function_with_pack(const Kernel& kernel) {
  if (kernel.method == Method::one_step) return kernels::one_step<Variant<Cell, kPack, 1>>;
  if constexpr (sizeof(Cell) < 8) {
    if (kernel.cells_per_lane == 8) return kernels::streaming<Variant<Cell, kPack, 8>>;
  }
  return kernels::streaming<Variant<Cell, kPack, 4>>;
}

template <class Cell>
Function function_for(const Kernel& kernel) {
  if (kernel.method == Method::on_chip) return kernels::on_chip<Variant<Cell, 1, 1>>;
  return kernel.cells_per_pack == 1 ? function_with_pack<Cell, 1>(kernel)
                                    : function_with_pack < Cell,
         sizeof(Cell) == 8 ? 2 : 4 > (kernel);
}

}  // namespace

void EmulatedExecutor::copy(void* target, const void* source, std::int64_t size_bytes) {
  std::memcpy(target, source, static_cast<std::size_t>(size_bytes));
}

void EmulatedExecutor::run_blocks(const Launch& launch, std::int64_t first, std::int64_t last) {
  const Kernel& kernel = launch.kernel;
  Settings::has_nine_points = kernel.has_nine_points;
  Settings::clamps = kernel.clamps;
  Settings::has_constant_edge = kernel.has_constant_edge;
  Settings::depth = kernel.depth;
  const Function function = kernel.type == CellType::float16   ? function_for<std::uint16_t>(kernel)
                            : kernel.type == CellType::float32 ? function_for<float>(kernel)
                                                               : function_for<double>(kernel);
  std::optional<detail::FlushingMode> mode;
  if (kernel.type != CellType::float64) mode.emplace();
  for (std::int64_t block = first; block < last; ++block) {
    emulator::launch(1, launch.thread_count, [&] {
      emulator::block_index.x = static_cast<unsigned>(block);
      function(launch.pass);
    });
  }
}

}  // namespace breakeven::test
