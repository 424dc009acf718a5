#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "array/op_table.hpp"
#include "breakeven/array.hpp"

namespace breakeven::detail::random {

/// Element-wise steps that turn a stream's words into a distribution. Each step casts the result
/// so far to its dtype, and applies its op to that and to its constants.
class Chain {
 public:
  Chain(std::uint64_t key, std::uint64_t stream) {
    then(Op::random_word, DType::uint64, stream, key);
  }

  /// The constants have the bits of `dtype`.
  template <class... Constants>
  Chain& then(Op op, DType dtype, Constants... constants) {
    Step& step = steps_[step_count_++] = {op, dtype, {}};
    [[maybe_unused]] std::size_t index = 0;
    (std::memcpy(&step.constants[index++], &constants, sizeof constants), ...);
    return *this;
  }

  /// For an op on float32 or float64, to which it rounds `constant`.
  Chain& then_real(Op op, DType dtype, double constant) {
    return dtype == DType::float32 ? then(op, dtype, static_cast<float>(constant))
                                   : then(op, dtype, constant);
  }

  /// Returns the results for the words from `first` on, cast to `dtype`. Few are computed at once,
  /// by the kernels that would otherwise run when they are read.
  [[nodiscard]] Array run(std::uint64_t first, const Shape& shape, DType dtype,
                          Device device) const;

 private:
  struct Step {
    Op op;
    DType dtype;
    std::array<std::uint64_t, 2> constants;
  };

  void compute(std::uint64_t first, std::int64_t count, DType dtype, char* results) const;
  [[nodiscard]] Array record(std::uint64_t first, const Shape& shape, Device device) const;

  std::array<Step, 6> steps_;
  std::size_t step_count_ = 0;
};

}  // namespace breakeven::detail::random
