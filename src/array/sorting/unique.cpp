#include <array>
#include <utility>

#include "array/routine/routine.hpp"
#include "array/sorting/search_bodies.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/cumulative.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/indexing.hpp"
#include "breakeven/sorting.hpp"
#include "breakeven/views.hpp"

namespace breakeven {
namespace {

/// The runs of equal elements in a sorted vector.
class Groups {
 public:
  explicit Groups(Array sorted)
      : sorted_(std::move(sorted)),
        differs_(sorted_[{Slice{.start = 1}}] != sorted_[{Slice{.stop = -1}}]),
        edges_(find_edges()) {}

  /// Returns the first of each group, from a vector in the order of the sorted one.
  [[nodiscard]] Array firsts_of(const Array& x) const { return take(x, starts()); }
  [[nodiscard]] Array values() const { return firsts_of(sorted_); }
  [[nodiscard]] Array counts() const { return edges_[{Slice{.start = 1}}] - starts(); }

  /// Returns the number of each element's group, given the `positions` that sorted them.
  [[nodiscard]] Array inverse(const Array& positions, const Shape& shape) const {
    constexpr double kWeight = 32;
    const std::int64_t count = positions.size();
    const auto size = static_cast<double>(count);
    return std::move(
        detail::run({.name = "unique_inverse",
                     .inputs = {positions, cumulative_sum(differs_, 0, DType::int64, true)},
                     .outputs = {{DType::int64, shape}},
                     .load = {.bytes = 48 * size, .operations = kWeight * size},
                     .work = [count](detail::Queue& queue) {
                       queue.for_each(count,
                                      detail::sorting::NumberGroups{queue.input<std::int64_t>(0),
                                                                    queue.input<std::int64_t>(1),
                                                                    queue.output<std::int64_t>(0)},
                                      kWeight);
                     }})[0]);
  }

 private:
  [[nodiscard]] Array starts() const { return edges_[{Slice{.stop = -1}}]; }

  [[nodiscard]] Array find_edges() const {
    const Array end = ones({1}, DType::bool_, differs_.device());
    return nonzero(sorted_.size() == 0 ? end : concat(std::array{end, differs_, end}))[0];
  }

  Array sorted_;
  Array differs_;  ///< Whether each element but the first differs from the one before it.
  Array edges_;    ///< Where each group starts, and the last ends.
};

Array flatten(const Array& x) { return x.ndim() == 1 ? x : reshape(x, {x.size()}); }

}  // namespace

Array unique_values(const Array& x) { return Groups(sort(flatten(x))).values(); }

UniqueCounts unique_counts(const Array& x) {
  const Groups groups(sort(flatten(x)));
  return {groups.values(), groups.counts()};
}

UniqueInverse unique_inverse(const Array& x) {
  const Array flat = flatten(x);
  const Array positions = argsort(flat);
  const Groups groups(take(flat, positions));
  return {groups.values(), groups.inverse(positions, x.shape())};
}

UniqueAll unique_all(const Array& x) {
  const Array flat = flatten(x);
  const Array positions = argsort(flat);
  const Groups groups(take(flat, positions));
  return {groups.values(), groups.firsts_of(positions), groups.inverse(positions, x.shape()),
          groups.counts()};
}

}  // namespace breakeven
