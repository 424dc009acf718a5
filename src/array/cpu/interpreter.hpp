#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "array/cpu/kernels.hpp"
#include "array/program.hpp"
#include "runtime/task.hpp"

namespace breakeven::detail::cpu {

/// Scratch memory that is aligned for any vector.
class Scratch {
 public:
  explicit Scratch(std::int64_t size_bytes)
      : block_(new char[static_cast<std::size_t>(size_bytes) + kAlignmentBytes]) {}

  [[nodiscard]] char* data() const {
    return block_.get() + (-reinterpret_cast<std::uintptr_t>(block_.get()) % kAlignmentBytes);
  }

 private:
  static constexpr std::size_t kAlignmentBytes = 64;
  std::unique_ptr<char[]> block_;
};

/// The size of a run at which an expression's intermediate results stay in the L1 cache.
inline constexpr std::int64_t kRunBytes = 4096;

constexpr std::int64_t run_length_for(std::int64_t widest_item_bytes) {
  return kRunBytes / std::max<std::int64_t>(widest_item_bytes, 4);
}

std::int64_t run_length_for(const Expression& expression);

/// Computes an expression for one short run of elements after another, by calling the same kernels
/// as unfused ops do. Each thread needs its own.
class Interpreter {
 public:
  /// `stride_of(i)` is the step of input `i` within a run.
  template <class Function>
  Interpreter(const Expression& expression, Memory memory, std::int64_t run_length,
              const Function& stride_of)
      : Interpreter(expression, memory, run_length) {
    for (Step& step : steps_) {
      if (step.code == Code::input) step.stride = stride_of(step.arguments[0]);
    }
  }

  /// Computes `length` elements, starting at `offsets` from each input's own. Returns where they
  /// are: perhaps `target`, which may be null or a run that this call reads in the same places.
  const void* run(std::span<const std::int64_t> offsets, std::int64_t length,
                  void* target = nullptr);

 private:
  struct Step {
    Code code = Code::op;
    std::array<std::uint16_t, 3> arguments{};
    ElementKernel kernel = nullptr;
    char* slot = nullptr;
    const void* result = nullptr;

    // For an input; positions have no kernel to copy them.
    CopyKernel copy = nullptr;
    const char* memory = nullptr;
    std::int64_t item_bytes = 0;
    std::int64_t offset = 0;
    std::int64_t stride = 0;
  };

  Interpreter(const Expression& expression, Memory memory, std::int64_t run_length);
  static const void* read(const Step& step, std::int64_t offset, std::int64_t length);

  std::vector<Step> steps_;
  std::optional<Scratch> scratch_;
};

}  // namespace breakeven::detail::cpu
