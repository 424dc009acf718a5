#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "breakeven/array.hpp"

namespace breakeven {

namespace detail {
struct Draft;
struct Symbols;
}  // namespace detail

/// What a function gets in place of an argument while `fused` records it. The element-wise
/// functions and operators take symbols and numbers. A symbol has no elements, shape or dtype, so
/// code that would branch on those does not compile.
class Symbol {
 private:
  friend struct detail::Symbols;
  Symbol(std::shared_ptr<detail::Draft> draft, std::uint32_t position)
      : draft_(std::move(draft)), position_(position) {}

  std::shared_ptr<detail::Draft> draft_;
  std::uint32_t position_;
};

/// A recorded function. Copies are cheap, and any thread may call one.
class Fused {
 public:
  /// Takes arrays and numbers, and gives the same bits and errors as the recorded ops would.
  /// @throws TypeError if the function takes another number of arguments.
  template <std::convertible_to<Operand>... Arguments>
  [[nodiscard]] Array operator()(const Arguments&... arguments) const {
    return call(std::array<Operand, sizeof...(Arguments)>{arguments...});
  }

 private:
  friend struct detail::Symbols;
  struct State;
  explicit Fused(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  [[nodiscard]] Array call(std::span<const Operand> arguments) const;

  std::shared_ptr<const State> state_;
};

namespace detail {

template <class... Terms>
concept symbolic = (std::same_as<Terms, Symbol> || ...) &&
                   ((std::same_as<Terms, Symbol> || std::convertible_to<Terms, Scalar>)&&...);

struct Symbols {
  static constexpr std::size_t kMostArguments = 16;

  struct Term {
    explicit Term(const Symbol& symbol) : symbol(&symbol) {}
    explicit Term(Scalar number) : number(number) {}
    const Symbol* symbol = nullptr;
    Scalar number = false;
  };

  static std::shared_ptr<Draft> begin(std::size_t argument_count);
  static Symbol apply(std::string_view op, std::span<const Term> terms);
  static Fused end(const std::shared_ptr<Draft>& draft, const Symbol& result);

  template <std::size_t>
  using Argument = Symbol;

  template <class Function, std::size_t... kPosition>
  static Fused record(const Function& function, std::index_sequence<kPosition...> /*arguments*/) {
    constexpr std::size_t kCount = sizeof...(kPosition);
    if constexpr (std::invocable<const Function&, Argument<kPosition>...>) {
      const std::shared_ptr<Draft> draft = begin(kCount);
      return end(draft, function(Symbol(draft, kPosition)...));
    } else if constexpr (kCount < kMostArguments) {
      return record(function, std::make_index_sequence<kCount + 1>());
    } else {
      static_assert(kCount == 0, "fused: the function must take 1 to 16 Symbols.");
    }
  }
};

}  // namespace detail

/// Calls `function` once, now, with a `Symbol` for each of its 1 to 16 parameters, and returns what
/// it did. On small arrays the result runs as one list of kernels with one allocation; larger work
/// is fused and placed as usual.
///
/// Whatever can change has to be an argument, so a lambda with captures does not compile. A global
/// that the function reads is read by this call alone.
///
/// @throws ValueError if it uses a symbol of another function.
template <class Function>
[[nodiscard]] Fused fused(Function function) {
  static_assert(std::is_empty_v<Function> || std::is_pointer_v<Function>,
                "fused: a captured value would go stale. Pass it as an argument.");
  return detail::Symbols::record(function, std::make_index_sequence<1>());
}

#define BREAKEVEN_OP(name, arity, ...)                                                           \
  template <class... Terms>                                                                      \
  requires(sizeof...(Terms) == (arity) && detail::symbolic<Terms...>) [[nodiscard]] Symbol name( \
      const Terms&... terms) {                                                                   \
    return detail::Symbols::apply(#name, std::array{detail::Symbols::Term(terms)...});           \
  }
#include "breakeven/detail/op_table.inc"
#undef BREAKEVEN_OP

inline Symbol operator-(const Symbol& x) { return negative(x); }
inline Symbol operator+(const Symbol& x) { return positive(x); }
inline Symbol operator~(const Symbol& x) { return bitwise_invert(x); }

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operator tokens.
#define BREAKEVEN_OPERATOR(symbol, name)                                              \
  template <class First, class Second>                                                \
  requires detail::symbolic<First, Second> Symbol operator symbol(const First& x1,    \
                                                                  const Second& x2) { \
    return name(x1, x2);                                                              \
  }
BREAKEVEN_OPERATOR(==, equal)
BREAKEVEN_OPERATOR(!=, not_equal)
BREAKEVEN_OPERATOR(<, less)
BREAKEVEN_OPERATOR(<=, less_equal)
BREAKEVEN_OPERATOR(>, greater)
BREAKEVEN_OPERATOR(>=, greater_equal)
BREAKEVEN_OPERATOR(+, add)
BREAKEVEN_OPERATOR(-, subtract)
BREAKEVEN_OPERATOR(*, multiply)
BREAKEVEN_OPERATOR(/, divide)
BREAKEVEN_OPERATOR(%, remainder)
BREAKEVEN_OPERATOR(&, bitwise_and)
BREAKEVEN_OPERATOR(|, bitwise_or)
BREAKEVEN_OPERATOR(^, bitwise_xor)
BREAKEVEN_OPERATOR(<<, bitwise_left_shift)
BREAKEVEN_OPERATOR(>>, bitwise_right_shift)
#undef BREAKEVEN_OPERATOR
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace breakeven
