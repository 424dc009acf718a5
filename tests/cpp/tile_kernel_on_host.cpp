#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "core/arithmetic.hpp"

// The kernel needs the intrinsics first.
#include "warp_intrinsics.hpp"

#define __builtin_assume(fact)

namespace breakeven::portable {
using detail::blockIdx, detail::threadIdx, detail::uint2, detail::uint4, detail::__syncthreads;
}

#include "array/cuda/tiles.cuh"

namespace breakeven::portable {
namespace {

/// What is printed for a transposed input that is cast to `To`.
template <class From, class To, int line_count, int row_count>
struct Copy {
  using Result = To;
  static constexpr int kInputCount = 1;
  static constexpr int kConstantCount = 0;
  static constexpr int kWidth = kPerWord<To>;
  using Input = Tile<0, From, line_count, row_count, kWidth>;

  template <int width, class Operands, class Cursor>
  static Pack<To, width> compute(const Operands& /*operands*/, const Cursor& cursor,
                                 const int64_t* /*offsets*/) {
    const auto input = cursor.template read<Input, From, width>();
    Pack<To, width> results;
    std::copy_n(input.lanes, width, results.lanes);
    return results;
  }
};

/// Transposes between parts of larger arrays, at random distances from alignment. The input ends
/// with the word of its last element, so that sanitizers see overruns.
template <class From, class To, int line_count, int row_count, int margin>
void check_transposes(std::mt19937& engine) {
  using Program = Copy<From, To, line_count, row_count>;
  const auto below = [&](int limit) { return static_cast<int64_t>(engine() % limit); };
  for (int trial = 0; trial < 8; ++trial) {
    const int64_t height = trial % 4 == 0 ? row_count : 1 + below(3 * row_count);
    const int64_t length = line_count + below(line_count);
    const int64_t source_pitch = height + below(4);
    const int64_t target_pitch = length + below(32);
    const int64_t source_start = below(4);
    const int64_t target_start = below(32);
    std::vector<From> source(
        detail::round_up(source_start + (length - 1) * source_pitch + height, kPerWord<From>));
    for (From& value : source) value = static_cast<From>(1 + below(255));
    std::vector<To> target(target_start + height * target_pitch + 32);
    std::vector<To> expected = target;
    for (int64_t row = 0; row < height; ++row) {
      for (int64_t line = 0; line < length; ++line) {
        expected[target_start + row * target_pitch + line] =
            source[source_start + line * source_pitch + row];
      }
    }

    const TileParameters<Program, 2> parameters{
        margin,
        detail::divide_up(length + margin, line_count - margin),
        detail::divide_up(height, row_count),
        {{height, length}, {{1, source_pitch}, {target_pitch, 1}}},
        {{reinterpret_cast<int64_t>(&source[source_start]),
          reinterpret_cast<int64_t>(&target[target_start])},
         {}}};
    test::emulator::launch(parameters.tiles_along * parameters.tiles_across, kThreadsPerBlock, [&] {
      run_tiles<line_count, row_count, margin, 8, typename Program::Input>(parameters);
    });
    ASSERT_EQ(target, expected) << height << " rows of " << length;
  }
}

TEST(TileKernel, TransposesAtAnyAlignment) {
  std::mt19937 engine(1);
  check_transposes<uint8_t, uint8_t, 288, 128, 32>(engine);
  check_transposes<uint8_t, uint8_t, 160, 128, 32>(engine);
  check_transposes<uint8_t, uint8_t, 128, 128, 4>(engine);
  check_transposes<uint8_t, uint8_t, 1024, 4, 32>(engine);
  check_transposes<uint16_t, uint16_t, 128, 128, 16>(engine);
  check_transposes<uint8_t, uint16_t, 272, 128, 16>(engine);
  check_transposes<uint8_t, uint32_t, 128, 128, 8>(engine);
  check_transposes<uint32_t, uint8_t, 64, 64, 8>(engine);
  check_transposes<uint32_t, uint32_t, 64, 64, 8>(engine);
}

}  // namespace
}  // namespace breakeven::portable
