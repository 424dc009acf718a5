#pragma once

#include <cmath>
#include <cstdint>

#include "core/host_device.hpp"
#include "core/item_bits.hpp"

// Running totals in blocks: `TotalBlocks` gives each block's total, the totals are scanned in turn,
// and `ScanBlocks` starts each block from the total before it. The order of the operations depends
// on the layout alone, so results repeat exactly.

namespace breakeven::detail::scan {

struct Complex {
  Complex() = default;
  BREAKEVEN_HOST_DEVICE explicit Complex(double real) : real(real), imaginary(0) {}
  BREAKEVEN_HOST_DEVICE Complex(double real, double imaginary) : real(real), imaginary(imaginary) {}

  BREAKEVEN_HOST_DEVICE Complex operator*(Complex other) const {
    return {real * other.real - imaginary * other.imaginary,
            real * other.imaginary + imaginary * other.real};
  }

  double real;
  double imaginary;
};

BREAKEVEN_HOST_DEVICE inline double largest_part(double x) { return fabs(x); }
BREAKEVEN_HOST_DEVICE inline double largest_part(Complex x) {
  return fmax(fabs(x.real), fabs(x.imaginary));
}
BREAKEVEN_HOST_DEVICE inline double shifted(double x, int exponent) { return ldexp(x, exponent); }
BREAKEVEN_HOST_DEVICE inline Complex shifted(Complex x, int exponent) {
  return {ldexp(x.real, exponent), ldexp(x.imaginary, exponent)};
}

/// A number with an exponent that cannot overflow. A block's product may be out of range although
/// no running product is, as after a zero.
template <class Number>
struct Scaled {
  Scaled() = default;
  BREAKEVEN_HOST_DEVICE explicit Scaled(Number number, std::int64_t power = 0)
      : fraction(number), exponent(power) {
    const double size = largest_part(number);
    if ((size > 0 && size < 0x1p-256) || (size > 0x1p256 && size < HUGE_VAL)) {
      const int excess = ilogb(size);
      fraction = shifted(number, -excess);
      exponent += excess;
    }
  }
  BREAKEVEN_HOST_DEVICE explicit Scaled(int number) : Scaled(Number(number)) {}

  BREAKEVEN_HOST_DEVICE Scaled operator*(Scaled other) const {
    return Scaled(fraction * other.fraction, exponent + other.exponent);
  }

  [[nodiscard]] BREAKEVEN_HOST_DEVICE Number number() const {
    constexpr std::int64_t kFar = 4096;
    if (exponent == 0) return fraction;
    const std::int64_t capped = exponent > kFar ? kFar : exponent;
    return shifted(fraction, static_cast<int>(capped < -kFar ? -kFar : capped));
  }

  Number fraction;
  std::int64_t exponent;
};

template <class Number>
BREAKEVEN_HOST_DEVICE void assign(Scaled<Number>& target, Scaled<Number> total) {
  target = total;
}
template <class Item, class Total>
BREAKEVEN_HOST_DEVICE void assign(Item& target, Total total) {
  target = static_cast<Item>(total);
}
template <class Item, class Number>
BREAKEVEN_HOST_DEVICE void assign(Item& target, Scaled<Number> total) {
  target = static_cast<Item>(total.number());
}

template <class T>
struct Sum {
  using Total = T;
  static constexpr int kIdentity = 0;
  BREAKEVEN_HOST_DEVICE static T combine(T first, T second) { return first + second; }
};

template <class T>
struct Product {
  using Total = T;
  static constexpr int kIdentity = 1;
  BREAKEVEN_HOST_DEVICE static T combine(T first, T second) { return first * second; }
};

/// A source and a target of one type.
template <class Item>
struct Typed {
  const Item* source;
  Item* target;

  [[nodiscard]] BREAKEVEN_HOST_DEVICE Item get(std::int64_t index) const { return source[index]; }
  template <class Total>
  BREAKEVEN_HOST_DEVICE void set(std::int64_t index, Total total) const {
    assign(target[index], total);
  }
};

/// Integers or bools of any width, to integers of any width.
struct Integers {
  const void* source;
  void* target;
  int source_bytes;
  int target_bytes;
  std::uint64_t most;  ///< Larger bits count as this: any byte but 0 is a true bool.
  std::uint64_t sign;  ///< The source's sign bit, if it has one.

  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::uint64_t get(std::int64_t index) const {
    const std::uint64_t bits = load_bits(source, source_bytes, index);
    return ((bits < most ? bits : most) ^ sign) - sign;
  }
  BREAKEVEN_HOST_DEVICE void set(std::int64_t index, std::uint64_t total) const {
    store_bits(target, target_bytes, index, total);
  }
};

/// Row-major elements of the shape (outer, length, inner), scanned along the middle axis.
struct Lines {
  std::int64_t outer_count;
  std::int64_t length;
  std::int64_t inner_count;
  bool has_initial;  ///< The target's lines are longer by one, and start with the identity.
};

/// Lines, not empty, cut into blocks. These are numbered as elements of the shape (outer, block,
/// inner), so neighbouring threads read neighbouring memory.
struct Blocks {
  struct Block {
    bool is_first;
    bool is_last;
    std::int64_t length;
    std::int64_t source;  ///< The index of its first element.
    std::int64_t target;  ///< Likewise, were there no initial element before it.
  };

  Lines lines;
  std::int64_t block_length;
  std::int64_t count_per_line;

  [[nodiscard]] BREAKEVEN_HOST_DEVICE Block at(std::int64_t index) const {
    const std::int64_t step = lines.inner_count;
    const std::int64_t slab = step == 1 ? index : index / step;
    const std::int64_t outer = count_per_line == 1 ? slab : slab / count_per_line;
    const std::int64_t first = (slab - outer * count_per_line) * block_length;
    const std::int64_t rest = lines.length - first;
    const std::int64_t source = (outer * lines.length + first - slab) * step + index;
    return {first == 0, rest <= block_length, rest < block_length ? rest : block_length, source,
            lines.has_initial ? source + outer * step : source};
  }
};

template <class Op, class Items>
struct TotalBlocks {
  using Total = typename Op::Total;

  Items items;
  Blocks blocks;
  Total* totals;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    const Blocks::Block block = blocks.at(index);
    auto total = static_cast<Total>(items.get(block.source));
    for (std::int64_t taken = 1; taken < block.length; ++taken) {
      total = Op::combine(
          total, static_cast<Total>(items.get(block.source + taken * blocks.lines.inner_count)));
    }
    totals[index] = total;
  }
};

/// A block writes only over elements that it has read, so one line may be scanned in place.
template <class Op, class Items>
struct ScanBlocks {
  using Total = typename Op::Total;

  Items items;
  Blocks blocks;
  const Total* totals;  ///< Up to the end of each block; unused if a line has only one.

  /// Returns the block's own total.
  BREAKEVEN_HOST_DEVICE Total operator()(std::int64_t index) const {
    const Blocks::Block block = blocks.at(index);
    const std::int64_t step = blocks.lines.inner_count;
    const Total start = block.is_first ? static_cast<Total>(Op::kIdentity) : totals[index - step];
    std::int64_t target = block.target;
    // The identity would change -0 and complex infinities. Adding `start` last makes a block end
    // on the very value that the next one starts from.
    const auto write = [&](Total own) {
      items.set(target, block.is_first ? own : Op::combine(start, own));
      target += step;
    };
    auto own = static_cast<Total>(items.get(block.source));
    if (blocks.lines.has_initial) {
      items.set(target, start);
      target += step;
    }
    for (std::int64_t taken = 1; taken < block.length; ++taken) {
      const auto next = static_cast<Total>(items.get(block.source + taken * step));
      write(own);
      own = Op::combine(own, next);
    }
    if (block.is_last || !blocks.lines.has_initial) write(own);
    return own;
  }
};

}  // namespace breakeven::detail::scan
