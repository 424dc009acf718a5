#pragma once

#include <utility>
#include <vector>

#include "array/linalg/subscripts.hpp"

namespace breakeven::detail::linalg {

/// Multiplies two operands. The product takes the place of the first, and has the labels `kept`.
struct Contraction {
  std::size_t first;
  std::size_t second;
  LabelSet kept;
};

/// Returns steps that leave the whole product in operand 0, with few multiplications.
std::vector<Contraction> order_contractions(std::vector<LabelSet> operands, const LabelSet& output,
                                            const LabelLengths& lengths);

}  // namespace breakeven::detail::linalg
