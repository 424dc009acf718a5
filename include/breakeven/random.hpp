#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "breakeven/array.hpp"

namespace breakeven::random {

/// All that decides a generator's numbers.
struct State {
  std::uint64_t key = 0;          ///< The seed's low 64 bits.
  std::uint64_t stream = 0;       ///< Its high 64 bits.
  std::uint64_t position = 0;     ///< How many numbers have been drawn.
  std::uint64_t spawn_count = 0;  ///< How many children have been made.
};

/// Random numbers from Philox4x32-10, which is not fit for secrets.
///
/// Each element is a function of the seed and its position in the stream, and takes one position.
/// So it has the same bits on every device and in every version, however the draws are divided,
/// and a draw fuses with the element-wise ops and the reduction that follow it.
///
/// Parameters may be arrays. They broadcast to `shape`, or without one to each other.
///
/// Draws throw `ShapeError` for a bad shape, `TypeError` for a dtype or a parameter of the wrong
/// kind, and `OverflowError` past 2^62 numbers; the stream then stays where it was. Thread-safe:
/// draws at the same time get separate parts of the stream.
class Generator {
 public:
  explicit Generator(std::uint64_t seed) : Generator(State{.key = seed}) {}
  /// @throws ValueError if the position or the spawn count is beyond 2^62.
  explicit Generator(const State& state);

  /// A copy gives the same numbers from here on.
  Generator(const Generator& other) : Generator(other.state()) {}
  Generator& operator=(const Generator&) = delete;
  ~Generator() = default;

  [[nodiscard]] State state() const { return {key_, stream_, position_, spawn_count_}; }

  /// Multiples of 2^-53, or for float32 of 2^-24, in [0, 1).
  [[nodiscard]] Array random(const Shape& shape = {}, DType dtype = DType::float64,
                             std::optional<Device> device = {});

  /// `low + (high - low) * random()`, which can round to `high`.
  /// @throws ValueError if `high < low`, and OverflowError if the difference is not finite.
  [[nodiscard]] Array uniform(const Operand& low, const Operand& high,
                              const std::optional<Shape>& shape = {}, DType dtype = DType::float64,
                              std::optional<Device> device = {});

  /// Normal variates with mean 0 and standard deviation 1. They reach 9.08.
  [[nodiscard]] Array standard_normal(const Shape& shape = {}, DType dtype = DType::float64,
                                      std::optional<Device> device = {});

  /// `mean + deviation * standard_normal()`. @throws ValueError if `deviation` is negative.
  [[nodiscard]] Array normal(const Operand& mean, const Operand& deviation,
                             const std::optional<Shape>& shape = {}, DType dtype = DType::float64,
                             std::optional<Device> device = {});

  /// Integers from `low` up to `high`, which `endpoint` includes. Each one's probability is right
  /// to one part in 2^32.
  /// @throws ValueError if the range is empty or does not fit `dtype`.
  [[nodiscard]] Array integers(const Operand& low, const Operand& high,
                               const std::optional<Shape>& shape = {}, DType dtype = DType::int64,
                               bool endpoint = false, std::optional<Device> device = {});

  /// Skips `count` numbers, in constant time.
  void advance(std::uint64_t count);

  /// Returns new, independent generators. They depend on the seed and on how many were spawned
  /// before, and not on the numbers drawn. @throws ValueError if `count` is negative.
  [[nodiscard]] std::vector<Generator> spawn(std::int64_t count);

 private:
  class Draw;

  std::uint64_t key_;
  std::uint64_t stream_;
  std::atomic<std::uint64_t> position_;
  std::atomic<std::uint64_t> spawn_count_;
};

}  // namespace breakeven::random
