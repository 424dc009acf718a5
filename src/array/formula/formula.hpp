#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "array/formula/kernel_list.hpp"
#include "breakeven/array.hpp"

namespace breakeven::detail {

/// @throws ValueError if the table has no such op.
Op op_named(std::string_view name);

/// Element-wise steps that `fused` has recorded. It holds no dtypes, shapes or numbers, so it is
/// right for any inputs. Any thread may use it.
class Formula {
 public:
  /// `results` are the positions of distinct steps.
  Formula(std::size_t input_count, std::vector<FormulaStep> steps,
          std::vector<std::uint32_t> results);

  [[nodiscard]] std::span<const FormulaStep> steps() const { return steps_; }

  /// Returns kernels that last as long as the formula, or null if the ops have to run one by one.
  [[nodiscard]] const KernelList* kernels_for(std::span<const HostOperand> inputs) const;

  /// Appends the results if the arrays are small, on the host and need no broadcasting, and says
  /// whether they were.
  bool run_directly(std::span<const Operand> inputs, std::vector<Array>& results) const;

 private:
  struct Variant {
    std::vector<std::uint32_t> kinds;  ///< Of each input.
    std::unique_ptr<KernelList> kernels;
  };

  [[nodiscard]] std::uint32_t kind_at(std::size_t position, const HostOperand& input) const;

  std::vector<FormulaStep> steps_;
  std::vector<std::uint32_t> results_;
  std::vector<char> is_exponent_;
  mutable std::vector<Variant> variants_;  ///< The state lock guards them.
};

}  // namespace breakeven::detail
