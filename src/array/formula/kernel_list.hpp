#pragma once

#include <array>
#include <span>
#include <vector>

#include "array/cpu/kernels.hpp"
#include "breakeven/scalar.hpp"

namespace breakeven::detail {

/// One element-wise op. Operands are named by position: first the inputs, then the steps.
struct FormulaStep {
  Op op = {};
  std::array<std::uint32_t, 3> operands{};
};

/// A number, or elements on the host with one step between them.
struct HostOperand {
  const void* elements = nullptr;  ///< Null for a number.
  DType dtype = DType::bool_;
  bool is_single = true;  ///< It has no axes. All operands that have axes have the same shape.
  std::int64_t stride = 1;
  Scalar number = false;
};

/// Steps whose dtypes and kernels have been looked up, for inputs of one kind. Only the results get
/// memory of their own, and they have the bits that the ops would give one by one.
class KernelList {
 public:
  struct Result {
    DType dtype;
    bool is_single;
  };

  /// `results` are distinct steps. @throws Error if a step is left to the general path.
  KernelList(std::span<const FormulaStep> steps, std::span<const std::uint32_t> results,
             std::span<const HostOperand> inputs);

  [[nodiscard]] std::span<const Result> results() const { return results_; }

  /// That of the heaviest op.
  [[nodiscard]] double weight() const { return weight_; }

  /// Returns false if a number does not fit its dtype.
  bool run(std::span<const HostOperand> inputs, std::int64_t count,
           std::span<void* const> targets) const;

 private:
  /// A kernel, or else a copy that gathers an input or repeats an element or a number.
  struct Call {
    cpu::ElementKernel kernel = nullptr;
    cpu::CopyKernel copy = nullptr;
    std::array<std::uint32_t, 3> sources{};
    std::uint32_t target = 0;
    DType dtype = DType::bool_;
    bool is_single = false;
    bool repeats = false;
  };
  class Builder;

  void assign_places(std::uint32_t input_count, std::span<const std::uint32_t> results);
  void run_calls(std::span<const HostOperand> inputs, char* const* places,
                 std::size_t length) const;

  std::vector<Call> calls_;
  std::vector<Result> results_;
  std::size_t place_count_ = 0;  ///< The inputs, the results, then scratch.
  std::int64_t widest_bytes_ = 1;
  double weight_ = 1;
};

}  // namespace breakeven::detail
