#include "breakeven/fused.hpp"

#include <algorithm>

#include "array/apply.hpp"
#include "array/formula/formula.hpp"
#include "breakeven/creation.hpp"
#include "core/fail.hpp"

namespace breakeven {

/// The formula's inputs are the arguments and then the numbers.
struct Fused::State {
  std::size_t argument_count;
  std::vector<Scalar> numbers;
  detail::Formula formula;
  std::uint32_t result;
  std::vector<std::size_t> last_readers;  ///< For each position, a step.
};

namespace detail {

/// Until the numbers have been counted, they and the steps are told apart by a bit.
struct Draft {
  static constexpr std::uint32_t kNumber = 1U << 31;

  std::size_t argument_count = 0;
  std::vector<Scalar> numbers;
  std::vector<FormulaStep> steps;
};

namespace {

void check_same(const std::shared_ptr<Draft>& first, const std::shared_ptr<Draft>& second) {
  if (first && first == second) return;
  fail<ValueError>("fused: a symbol of another function was used. Pass the value as an argument.");
}

std::span<const std::uint32_t> operands_of(const FormulaStep& step) {
  return std::span(step.operands).first(static_cast<std::size_t>(row_of(step.op).arity));
}

}  // namespace

std::shared_ptr<Draft> Symbols::begin(std::size_t argument_count) {
  return std::make_shared<Draft>(Draft{argument_count, {}, {}});
}

Symbol Symbols::apply(std::string_view op, std::span<const Term> terms) {
  const auto draft =
      std::ranges::find_if(terms, [](const Term& term) { return term.symbol; })->symbol->draft_;
  check_same(draft, draft);
  FormulaStep step{op_named(op)};
  for (std::size_t index = 0; index < terms.size(); ++index) {
    if (const Symbol* symbol = terms[index].symbol) {
      check_same(draft, symbol->draft_);
      step.operands[index] = symbol->position_;
    } else {
      step.operands[index] = Draft::kNumber | static_cast<std::uint32_t>(draft->numbers.size());
      draft->numbers.push_back(terms[index].number);
    }
  }
  draft->steps.push_back(step);
  return {draft, static_cast<std::uint32_t>(draft->argument_count + draft->steps.size() - 1)};
}

Fused Symbols::end(const std::shared_ptr<Draft>& draft, const Symbol& result) {
  check_same(draft, result.draft_);
  const auto argument_count = static_cast<std::uint32_t>(draft->argument_count);
  const auto number_count = static_cast<std::uint32_t>(draft->numbers.size());
  const auto final_position = [&](std::uint32_t position) {
    if (position >= Draft::kNumber) return argument_count + position - Draft::kNumber;
    return position < argument_count ? position : position + number_count;
  };
  std::vector<FormulaStep> steps = draft->steps;
  std::vector<std::size_t> last_readers(argument_count + number_count + steps.size());
  for (std::size_t index = 0; index < steps.size(); ++index) {
    for (std::uint32_t& position : steps[index].operands) position = final_position(position);
    for (const std::uint32_t position : operands_of(steps[index])) last_readers[position] = index;
  }
  const std::uint32_t position = final_position(result.position_);
  last_readers[position] = steps.size();
  Formula formula(argument_count + number_count, std::move(steps), {position});
  return Fused(std::make_shared<Fused::State>(Fused::State{
      argument_count, draft->numbers, std::move(formula), position, std::move(last_readers)}));
}

}  // namespace detail

Array Fused::call(std::span<const Operand> arguments) const {
  if (arguments.size() != state_->argument_count) {
    detail::fail<TypeError>("fused: the function takes {} arguments, but got {}.",
                            state_->argument_count, arguments.size());
  }
  if (state_->result < arguments.size()) {
    const Operand& same = arguments[state_->result];
    return same.array() != nullptr ? *same.array() : full({}, same.scalar());
  }
  std::vector<Operand> inputs;
  inputs.reserve(arguments.size() + state_->numbers.size());
  inputs.insert(inputs.end(), arguments.begin(), arguments.end());
  inputs.insert(inputs.end(), state_->numbers.begin(), state_->numbers.end());
  if (std::vector<Array> results; state_->formula.run_directly(inputs, results)) {
    return std::move(results[0]);
  }

  const auto steps = state_->formula.steps();
  std::vector<std::optional<Array>> values(steps.size());
  std::vector<Operand> operands;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    operands.clear();
    for (const std::uint32_t at : detail::operands_of(steps[index])) {
      operands.push_back(at < inputs.size() ? inputs[at] : *values[at - inputs.size()]);
    }
    values[index] = detail::apply(steps[index].op, operands);
    // A result that is still held would have to be stored when a long chain is cut.
    for (const std::uint32_t at : detail::operands_of(steps[index])) {
      if (at >= inputs.size() && state_->last_readers[at] == index) {
        values[at - inputs.size()].reset();
      }
    }
  }
  return std::move(*values[state_->result - inputs.size()]);
}

}  // namespace breakeven
