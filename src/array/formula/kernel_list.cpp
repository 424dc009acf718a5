#include "array/formula/kernel_list.hpp"

#include <algorithm>
#include <limits>
#include <memory>

#include "array/apply.hpp"
#include "array/value.hpp"
#include "breakeven/errors.hpp"

namespace breakeven::detail {
namespace {

/// Few enough elements that the scratch of a usual formula stays in the L1 cache.
constexpr std::int64_t kRunLength = 256;
constexpr std::size_t kAlignmentBytes = 64;

void require(bool is_simple) {
  if (!is_simple) throw Error("the general path has to run this.");
}

bool holds_integers(const Operand& operand) {
  return operand.array() != nullptr && is_integer(operand.array()->dtype());
}

}  // namespace

/// Emits calls whose targets are numbered on from the inputs, one each.
class KernelList::Builder {
 public:
  struct Term {
    std::uint32_t place;
    DType dtype;
    bool is_single;
    const Scalar* number = nullptr;
    bool is_strided = false;
  };

  Builder(KernelList& list, std::span<const HostOperand> inputs)
      : list_(list), next_place_(static_cast<std::uint32_t>(inputs.size())) {
    for (const HostOperand& input : inputs) {
      terms.push_back({static_cast<std::uint32_t>(terms.size()), input.dtype, input.is_single,
                       input.elements == nullptr ? &input.number : nullptr, input.stride != 1});
    }
  }

  void add(const FormulaStep& step) {
    Op op = step.op;
    const DType dtype = dtype_of(step);
    const Scalar* exponent = op == Op::pow ? terms[step.operands[1]].number : nullptr;
    if (exponent != nullptr) op = power_op(*exponent);
    const auto operands = std::span(step.operands).first(arity_of(op));
    const bool is_single =
        std::ranges::all_of(operands, [&](std::uint32_t at) { return terms[at].is_single; });
    Call call{.kernel = cpu::find_kernel(op, dtype)};
    for (std::size_t index = 0; index < operands.size(); ++index) {
      const DType wanted = op == Op::where && index == 0 ? DType::bool_ : dtype;
      call.sources[index] = read(terms[operands[index]], wanted, is_single);
    }
    terms.push_back(emit(call, result_dtype(op, dtype), is_single));
    list_.weight_ = std::max(list_.weight_, weight_of(op, dtype));
  }

  std::vector<Term> terms;

 private:
  static std::size_t arity_of(Op op) { return static_cast<std::size_t>(row_of(op).arity); }

  /// Asks the rules of promotion, with arrays that have nothing but a dtype.
  [[nodiscard]] DType dtype_of(const FormulaStep& step) const {
    std::array<std::optional<Array>, 3> arrays;
    std::vector<Operand> operands;
    for (const std::uint32_t position : std::span(step.operands).first(arity_of(step.op))) {
      const Term& term = terms[position];
      if (term.number != nullptr) {
        operands.emplace_back(*term.number);
      } else {
        operands.emplace_back(arrays[operands.size()].emplace(
            Access::make(std::make_shared<Value>(term.dtype, 1), {}, {})));
      }
    }
    const DType dtype = operand_dtype(step.op, operands);
    require((arrays[0] || arrays[1] || arrays[2]) && !is_half(dtype));
    // These depend on the elements: negative powers, and uint64 against a signed dtype.
    require(step.op != Op::pow || is_inexact(dtype));
    require(row_of(step.op).promotion != Promotion::comparison || is_integer(dtype) ||
            !std::ranges::all_of(operands, holds_integers));
    return dtype;
  }

  std::uint32_t read(Term& term, DType dtype, bool is_single) {
    if (term.number != nullptr) return copy(term, dtype, is_single).place;
    if (term.is_strided) term = copy(term, term.dtype, false);
    Term result = term;
    if (term.dtype != dtype) {
      const Call cast{.kernel = cpu::find_cast(term.dtype, dtype), .sources = {term.place}};
      result = emit(cast, dtype, term.is_single);
    }
    return result.is_single == is_single ? result.place : copy(result, dtype, false).place;
  }

  Term copy(const Term& term, DType dtype, bool is_single) {
    return emit({.copy = cpu::find_copy(dtype), .sources = {term.place}, .repeats = term.is_single},
                dtype, is_single);
  }

  Term emit(Call call, DType dtype, bool is_single) {
    call.target = next_place_++;
    call.dtype = dtype;
    call.is_single = is_single;
    list_.calls_.push_back(call);
    list_.widest_bytes_ = std::max<std::int64_t>(list_.widest_bytes_, item_size(dtype));
    return {call.target, dtype, is_single};
  }

  KernelList& list_;
  std::uint32_t next_place_;
};

KernelList::KernelList(std::span<const FormulaStep> steps, std::span<const std::uint32_t> results,
                       std::span<const HostOperand> inputs) {
  Builder builder(*this, inputs);
  for (const FormulaStep& step : steps) builder.add(step);
  std::vector<std::uint32_t> places;
  for (const std::uint32_t position : results) {
    const Builder::Term& term = builder.terms[position];
    results_.push_back({term.dtype, term.is_single});
    places.push_back(term.place);
  }
  assign_places(static_cast<std::uint32_t>(inputs.size()), places);
}

/// Lets targets share scratch. Going backwards, a target needs its place from its last reader on.
void KernelList::assign_places(std::uint32_t input_count, std::span<const std::uint32_t> results) {
  constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();
  std::vector<std::uint32_t> places(input_count + calls_.size(), kNone);
  std::uint32_t count = 0;
  for (; count < input_count; ++count) places[count] = count;
  for (const std::uint32_t result : results) places[result] = count++;
  const std::uint32_t first_scratch = count;
  std::vector<std::uint32_t> unused;
  const auto assign = [&](std::uint32_t& name) {
    if (places[name] == kNone) {
      if (unused.empty()) unused.push_back(count++);
      places[name] = unused.back();
      unused.pop_back();
    }
    name = places[name];
  };
  for (auto call = calls_.rbegin(); call != calls_.rend(); ++call) {
    assign(call->target);
    std::ranges::for_each(call->sources, assign);
    if (call->target >= first_scratch) unused.push_back(call->target);
  }
  place_count_ = count;
}

bool KernelList::run(std::span<const HostOperand> inputs, std::int64_t count,
                     std::span<void* const> targets) const {
  thread_local std::vector<char> scratch;
  thread_local std::vector<char*> all_places;
  const auto used_bytes = static_cast<std::size_t>(std::min(count, kRunLength) * widest_bytes_);
  const std::size_t run_bytes = used_bytes + (-used_bytes % kAlignmentBytes);
  const std::size_t first_scratch = inputs.size() + targets.size();
  const std::size_t scratch_bytes = (place_count_ - first_scratch) * run_bytes + kAlignmentBytes;
  if (scratch.size() < scratch_bytes) scratch.resize(scratch_bytes);
  if (all_places.size() < place_count_) all_places.resize(place_count_);
  char** places = all_places.data();
  char* next = scratch.data();
  next += -reinterpret_cast<std::uintptr_t>(next) % kAlignmentBytes;
  for (std::size_t place = first_scratch; place < place_count_; ++place, next += run_bytes) {
    places[place] = next;
  }
  for (std::int64_t first = 0; first < count; first += kRunLength) {
    char** place = places;
    for (const HostOperand& input : inputs) {
      *place++ = static_cast<char*>(const_cast<void*>(input.elements)) +
                 (input.is_single ? 0 : first * input.stride * item_size(input.dtype));
    }
    for (std::size_t index = 0; index < targets.size(); ++index) {
      const Result& result = results_[index];
      *place++ = static_cast<char*>(targets[index]) +
                 (result.is_single ? 0 : first * item_size(result.dtype));
    }
    try {
      run_calls(inputs, places, static_cast<std::size_t>(std::min(kRunLength, count - first)));
    } catch (const Error&) {
      return false;
    }
  }
  return true;
}

void KernelList::run_calls(std::span<const HostOperand> inputs, char* const* places,
                           std::size_t length) const {
  for (const Call& call : calls_) {
    const std::size_t count = call.is_single ? 1 : length;
    const auto [first, second, third] = call.sources;
    char* target = places[call.target];
    if (call.kernel != nullptr) {
      call.kernel(places[first], places[second], places[third], target, count);
    } else if (places[first] != nullptr) {
      call.copy(places[first], call.repeats ? 0 : inputs[first].stride, target, 1, count);
    } else {
      const Constant constant = to_constant("fused", inputs[first].number, call.dtype);
      call.copy(constant.bytes, 0, target, 1, count);
    }
  }
}

}  // namespace breakeven::detail
