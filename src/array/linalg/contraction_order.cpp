#include "array/linalg/contraction_order.hpp"

#include <bit>
#include <cmath>
#include <numeric>

namespace breakeven::detail::linalg {
namespace {

/// Trying every order takes 3^n steps.
constexpr std::size_t kMostSearchedOperands = 8;

class Search {
 public:
  Search(std::vector<LabelSet> operands, const LabelSet& output, const LabelLengths& lengths)
      : operands_(std::move(operands)),
        places_(operands_.size()),
        output_(output),
        lengths_(lengths) {
    std::iota(places_.begin(), places_.end(), 0);
    const LabelSet all = labels_if([](std::size_t /*operand*/) { return true; });
    for (std::size_t label = 0; label < kLabelCount; ++label) {
      if (all[label]) labels_.push_back(label);
    }
  }

  std::vector<Contraction> run() && {
    while (operands_.size() > kMostSearchedOperands) take_greedy_step();
    search_subsets();
    add_steps(subsets_.size() - 1);
    return std::move(steps_);
  }

 private:
  /// The product of some operands, which are the bits of its index.
  struct Subset {
    LabelSet kept;
    double cost = 0;
    std::size_t first_part = 0;
  };

  [[nodiscard]] double size_of(const LabelSet& set) const {
    double size = 1;
    for (const std::size_t label : labels_) {
      if (set[label]) size *= static_cast<double>(lengths_[label]);
    }
    return size;
  }

  template <class Predicate>
  [[nodiscard]] LabelSet labels_if(const Predicate& is_chosen) const {
    LabelSet set;
    for (std::size_t operand = 0; operand < operands_.size(); ++operand) {
      if (is_chosen(operand)) set |= operands_[operand];
    }
    return set;
  }

  /// Returns the labels that the product of some operands has to keep.
  template <class Predicate>
  [[nodiscard]] LabelSet kept_by(const Predicate& is_chosen) const {
    return labels_if(is_chosen) &
           (output_ | labels_if([&](std::size_t operand) { return !is_chosen(operand); }));
  }

  /// Multiplies the pair that shrinks the most.
  void take_greedy_step() {
    Contraction best{0, 1, {}};
    double least_growth = INFINITY;
    for (std::size_t second = 1; second < operands_.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        const LabelSet kept =
            kept_by([&](std::size_t operand) { return operand == first || operand == second; });
        const double growth =
            size_of(kept) - size_of(operands_[first]) - size_of(operands_[second]);
        if (second > 1 && !(growth < least_growth)) continue;
        least_growth = growth;
        best = {first, second, kept};
      }
    }
    steps_.push_back({places_[best.first], places_[best.second], best.kept});
    operands_[best.first] = best.kept;
    operands_.erase(operands_.begin() + static_cast<std::ptrdiff_t>(best.second));
    places_.erase(places_.begin() + static_cast<std::ptrdiff_t>(best.second));
  }

  void search_subsets() {
    subsets_.resize(std::size_t{1} << operands_.size());
    for (std::size_t bits = 1; bits < subsets_.size(); ++bits) {
      Subset& subset = subsets_[bits];
      subset.kept = kept_by([&](std::size_t operand) { return (bits >> operand) % 2 == 1; });
      // The second part never has the lowest operand, so each split is tried once.
      const std::size_t others = bits & (bits - 1);
      for (std::size_t second = others; second != 0; second = (second - 1) & others) {
        const Subset& left = subsets_[bits ^ second];
        const Subset& right = subsets_[second];
        const double cost = left.cost + right.cost + size_of(left.kept | right.kept);
        if (subset.first_part != 0 && !(cost < subset.cost)) continue;
        subset.cost = cost;
        subset.first_part = bits ^ second;
      }
    }
  }

  /// Returns the place of the subset's product.
  std::size_t add_steps(std::size_t bits) {  // NOLINT(misc-no-recursion): at most 8 deep.
    const Subset& subset = subsets_[bits];
    if (subset.first_part == 0) return places_[static_cast<std::size_t>(std::countr_zero(bits))];
    const std::size_t first = add_steps(subset.first_part);
    const std::size_t second = add_steps(bits ^ subset.first_part);
    steps_.push_back({first, second, subset.kept});
    return first;
  }

  std::vector<LabelSet> operands_;
  std::vector<std::size_t> places_;
  const LabelSet& output_;
  const LabelLengths& lengths_;
  std::vector<std::size_t> labels_;
  std::vector<Subset> subsets_;
  std::vector<Contraction> steps_;
};

}  // namespace

std::vector<Contraction> order_contractions(std::vector<LabelSet> operands, const LabelSet& output,
                                            const LabelLengths& lengths) {
  if (operands.size() == 1) return {};
  if (operands.size() == 2) return {{0, 1, output}};
  return Search(std::move(operands), output, lengths).run();
}

}  // namespace breakeven::detail::linalg
