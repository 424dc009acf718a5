#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "array/program.hpp"
#include "array/space.hpp"
#include "devices/webgpu/gpu.hpp"

// Fits a kernel's loops to an adapter: shaders count in 32 bits, and bind few buffers, each in
// part.

namespace breakeven::detail::webgpu {

/// The port of memory that a plan has for itself.
constexpr int kScratchPort = -2;

struct Operand {
  int port = Input::kPositions;
  std::int64_t item_bytes = 0;
  std::int64_t offset = 0;
  int binding = -1;  ///< Counted from 0. Positions have none.
};

inline Operand operand_of(const Input& input) {
  return {input.port, item_size(input.dtype), input.offset};
}

struct Loops {
  Space space;
  std::vector<Operand> operands;  ///< The target is the last, and has the last binding.
  Shape origin = {};              ///< Where a piece starts in the whole.

  [[nodiscard]] int binding_count() const { return operands.back().binding + 1; }
};

struct Cutting {
  std::int64_t most_steps = std::int64_t{1} << 28;  ///< Also bounds how long a dispatch runs.
  std::size_t first_axis = 0;                       ///< Those before it stay whole.
  /// One thread may have to walk all of the axes from this one on, and drivers cut off long loops.
  std::size_t first_serial_axis = SIZE_MAX;
  std::int64_t most_serial_steps = INT64_MAX;
};

/// Gives the operands bindings, and cuts the loops into pieces that fit those, in row-major order
/// along each axis. @throws Unsupported
std::vector<Loops> pieces_of(Loops loops, const Limits& limits, Cutting cutting = {});

struct Dispatch {
  /// Some bytes of a port.
  struct Window {
    int port = 0;
    Range bytes;
  };

  Shader shader;
  std::vector<Window> windows;
  std::vector<std::uint32_t> parameters;
  std::int64_t workgroup_count = 0;
};

/// Returns all of a dispatch but its shader and its size. A shader reads the `options`, of which
/// there may be seven, with `option`.
Dispatch bind(const Loops& piece, std::initializer_list<std::int64_t> options,
              const std::vector<Constant>& constants = {});

}  // namespace breakeven::detail::webgpu
