#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string_view>
#include <utility>

#include "array/graph.hpp"
#include "array/portable/random_ops.hpp"
#include "array/random/chain.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/random.hpp"
#include "breakeven/reductions.hpp"
#include "core/fail.hpp"
#include "runtime/device_choice.hpp"

// docs/random.md defines the stream, and no change here may alter it.

namespace breakeven::random {
namespace {

using detail::fail;
using detail::Op;
using detail::random::Chain;
using Wide = __int128_t;

/// Draws use the words below this position, and integers of wide ranges as many again above it.
constexpr std::uint64_t kStreamLength = 1ULL << 62;
/// The seeds of children are the blocks after those, which are pairs of words.
constexpr std::uint64_t kFirstSeedBlock = kStreamLength;

/// Adds `count` to `counter`, and returns its old value.
std::uint64_t claim(std::string_view op, std::atomic<std::uint64_t>& counter, std::uint64_t count) {
  std::uint64_t first = counter.load(std::memory_order_relaxed);
  do {
    if (count > kStreamLength - first) {
      fail<OverflowError>("{}: a generator ends after 2^62 draws. Spawn a new one.", op);
    }
  } while (!counter.compare_exchange_weak(first, first + count, std::memory_order_relaxed));
  return first;
}

bool are_numbers(const Operand& first, const Operand& second) {
  return first.array() == nullptr && second.array() == nullptr;
}

DType dtype_of(const Operand& x) { return x.array() ? x.array()->dtype() : x.scalar().dtype(); }

Array as_array(const Operand& x, DType dtype) {
  return x.array() != nullptr ? astype(*x.array(), dtype) : full({}, x.scalar(), dtype);
}

void check_real(std::string_view op, DType dtype, std::span<const Operand> parameters = {}) {
  if (dtype != DType::float32 && dtype != DType::float64) {
    fail<TypeError>("{}: the dtype must be float32 or float64, not {}. Cast the result instead.",
                    op, name_of(dtype));
  }
  for (const Operand& parameter : parameters) {
    if (kind_of(dtype_of(parameter)) == DTypeKind::complex) {
      fail<TypeError>("{}: the parameters must be real, not complex.", op);
    }
  }
}

void check_width(bool is_finite, bool is_negative) {
  if (!is_finite) fail<OverflowError>("random.uniform: high - low is not finite in the dtype.");
  if (is_negative) fail<ValueError>("random.uniform: high is less than low.");
}

/// Returns the least or the greatest value of a bound.
Wide extreme_of(const Operand& bound, bool is_greatest) {
  const Array* array = bound.array();
  const Scalar number =
      array == nullptr ? bound.scalar() : (is_greatest ? max(*array) : min(*array)).item();
  if (number.dtype() == DType::uint64) return number.as<std::uint64_t>();
  if (number.dtype() < DType::uint64) return number.as<std::int64_t>();
  if (!number.is_huge_integer()) {
    fail<TypeError>("random.integers: low and high must be integers, not {}.",
                    name_of(dtype_of(bound)));
  }
  return number.as<double>() > 0 ? Wide{1} << 65 : -(Wide{1} << 65);
}

void check_bounds(Wide least, Wide greatest, DType dtype) {
  const bool is_signed = kind_of(dtype) == DTypeKind::signed_integer;
  const Wide count = Wide{1} << (dtype == DType::bool_ ? 1 : 8 * item_size(dtype));
  const Wide first = is_signed ? -count / 2 : 0;
  if (least < first || greatest >= first + count) {
    fail<ValueError>("random.integers: {} is out of bounds for {}.", least < first ? "low" : "high",
                     name_of(dtype));
  }
}

}  // namespace

/// A call whose shape and device have been checked. It takes its numbers last of all.
class Generator::Draw {
 public:
  Draw(Generator& generator, std::string_view op, const std::optional<Shape>& asked, DType dtype,
       std::optional<Device> device, std::span<const Operand> parameters = {})
      : generator_(generator), op_(op), dtype_(dtype), shape_(asked.value_or(Shape())) {
    bool has_array = false;
    for (const Operand& parameter : parameters) {
      if (parameter.array() == nullptr) continue;
      has_array = true;
      shape_ = detail::broadcast_shapes(op, shape_, parameter.array()->shape());
      if (asked && shape_ != *asked) {
        fail<ShapeError>("{}: a parameter of shape {} does not broadcast to the size {}.", op,
                         to_string(parameter.array()->shape()), to_string(*asked));
      }
    }
    size_ = detail::checked_size(op, shape_, sizeof(std::uint64_t));
    device_ = has_array && !device ? detail::device_of(op, parameters) : Device();
    if (device_.is_auto()) device_ = detail::device_for_new_array(device);
    if (has_array) scope_.emplace(device_);
  }

  [[nodiscard]] bool is_empty() const { return size_ == 0; }
  [[nodiscard]] Array nothing() const { return empty(shape_, dtype_, device_); }

  [[nodiscard]] Chain words() const { return {generator_.key_, generator_.stream_}; }

  [[nodiscard]] Chain fractions() const {
    const std::uint64_t bit_count = dtype_ == DType::float32 ? 24 : 53;
    return words()
        .then(Op::bitwise_right_shift, DType::uint64, 64 - bit_count)
        .then_real(Op::multiply, dtype_, 1 / static_cast<double>(1ULL << bit_count));
  }

  [[nodiscard]] Chain normals() const {
    return words()
        .then(Op::bitwise_or, DType::int64, std::int64_t{1})
        .then(Op::random_normal, dtype_);
  }

  [[nodiscard]] Array take(const Chain& chain) const {
    return chain.run(claim_positions(), shape_, dtype_, device_);
  }

  [[nodiscard]] Array take_scaled(Chain chain, double scale, double shift) const {
    return take(chain.then_real(Op::multiply, dtype_, scale).then_real(Op::add, dtype_, shift));
  }

  /// Takes integers from `low` to `low + limit`, in uint64 that wraps, with two words for each.
  [[nodiscard]] Array take_integers(const Operand& low, const Operand& limit) {
    if (!scope_) scope_.emplace(device_);
    const std::uint64_t first = claim_positions();
    auto node = detail::make_node(detail::NodeKind::op, DType::uint64, shape_, device_);
    node->op = Op::random_integer;
    node->operand_dtype = DType::uint64;
    add_source(*node, words().run(first, shape_, DType::uint64, device_));
    add_source(*node, words().run(first + kStreamLength, shape_, DType::uint64, device_));
    add_source(*node, as_array(limit, DType::uint64));
    return astype(add(record(std::move(node), shape_), low), dtype_);
  }

 private:
  [[nodiscard]] std::uint64_t claim_positions() const {
    return claim(op_, generator_.position_, static_cast<std::uint64_t>(size_));
  }

  Generator& generator_;
  std::string_view op_;
  DType dtype_;
  Shape shape_;
  std::int64_t size_ = 0;
  Device device_;
  std::optional<UseDevice> scope_;  ///< For the array ops that the parameters go through.
};

Generator::Generator(const State& state)
    : key_(state.key),
      stream_(state.stream),
      position_(state.position),
      spawn_count_(state.spawn_count) {
  if (std::max(state.position, state.spawn_count) > kStreamLength) {
    fail<ValueError>("random.Generator: position {} and spawn count {} must not exceed 2^62.",
                     state.position, state.spawn_count);
  }
}

Array Generator::random(const Shape& shape, DType dtype, std::optional<Device> device) {
  check_real("random.random", dtype);
  const Draw draw(*this, "random.random", shape, dtype, device);
  return draw.take(draw.fractions());
}

Array Generator::standard_normal(const Shape& shape, DType dtype, std::optional<Device> device) {
  check_real("random.standard_normal", dtype);
  const Draw draw(*this, "random.standard_normal", shape, dtype, device);
  return draw.take(draw.normals());
}

Array Generator::uniform(const Operand& low, const Operand& high, const std::optional<Shape>& shape,
                         DType dtype, std::optional<Device> device) {
  const std::array parameters{low, high};
  check_real("random.uniform", dtype, parameters);
  const Draw draw(*this, "random.uniform", shape, dtype, device, parameters);
  if (are_numbers(low, high)) {
    const double width = high.scalar().as<double>() - low.scalar().as<double>();
    check_width(std::isfinite(dtype == DType::float32 ? static_cast<float>(width) : width),
                width < 0);
    return draw.take_scaled(draw.fractions(), width, low.scalar().as<double>());
  }
  const Array width = astype(as_array(high, DType::float64) - as_array(low, DType::float64), dtype);
  check_width(all(isfinite(width)).item<bool>(), any(width < 0).item<bool>());
  return draw.take(draw.fractions()) * width + as_array(low, dtype);
}

Array Generator::normal(const Operand& mean, const Operand& deviation,
                        const std::optional<Shape>& shape, DType dtype,
                        std::optional<Device> device) {
  const std::array parameters{mean, deviation};
  check_real("random.normal", dtype, parameters);
  const Draw draw(*this, "random.normal", shape, dtype, device, parameters);
  if (deviation.array() != nullptr ? any(less(deviation, 0)).item<bool>()
                                   : deviation.scalar().as<double>() < 0) {
    fail<ValueError>("random.normal: the standard deviation is negative.");
  }
  if (are_numbers(mean, deviation)) {
    return draw.take_scaled(draw.normals(), deviation.scalar().as<double>(),
                            mean.scalar().as<double>());
  }
  return draw.take(draw.normals()) * as_array(deviation, dtype) + as_array(mean, dtype);
}

Array Generator::integers(const Operand& low, const Operand& high,
                          const std::optional<Shape>& shape, DType dtype, bool endpoint,
                          std::optional<Device> device) {
  if (detail::is_inexact(dtype)) {
    fail<TypeError>("random.integers: the dtype must be an integer or bool, not {}.",
                    name_of(dtype));
  }
  Draw draw(*this, "random.integers", shape, dtype, device, std::array{low, high});
  if (draw.is_empty()) return draw.nothing();
  const int excluded = endpoint ? 0 : 1;
  const Wide least = extreme_of(low, false);
  const Wide greatest = extreme_of(high, true) - excluded;
  check_bounds(least, greatest, dtype);
  if (greatest < least ||
      (!are_numbers(low, high) &&
       any(endpoint ? greater(low, high) : greater_equal(low, high)).item<bool>())) {
    fail<ValueError>("random.integers: the range is empty: low must be {} high.",
                     endpoint ? "at most" : "less than");
  }
  const auto start = static_cast<std::uint64_t>(least);
  const auto limit = static_cast<std::uint64_t>(greatest - least);
  if (are_numbers(low, high)) {
    if (limit > portable::kLargestOneWordLimit) return draw.take_integers(start, limit);
    Chain chain = draw.words().then(Op::random_integer, DType::uint64, std::uint64_t{0}, limit);
    return draw.take(start == 0 ? chain : chain.then(Op::add, DType::uint64, start));
  }
  const Array starts = as_array(low.array() != nullptr ? low : start, DType::uint64);
  const Array lasts = high.array() != nullptr ? as_array(high, DType::uint64) - excluded
                                              : as_array(start + limit, DType::uint64);
  return draw.take_integers(starts, lasts - starts);
}

void Generator::advance(std::uint64_t count) { claim("random.advance", position_, count); }

std::vector<Generator> Generator::spawn(std::int64_t count) {
  if (count < 0) fail<ValueError>("random.spawn: the count, {}, is negative.", count);
  std::vector<Generator> children;
  children.reserve(
      static_cast<std::size_t>(detail::checked_size("random.spawn", {count}, sizeof(Generator))));
  const std::uint64_t first =
      claim("random.spawn", spawn_count_, static_cast<std::uint64_t>(count));
  for (std::uint64_t child = 0; child < static_cast<std::uint64_t>(count); ++child) {
    const auto [key, stream] = portable::philox({kFirstSeedBlock + first + child, stream_}, key_);
    children.emplace_back(State{key, stream});
  }
  return children;
}

}  // namespace breakeven::random
