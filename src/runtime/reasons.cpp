#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/text.hpp"
#include "runtime/planner.hpp"

namespace breakeven::detail {
namespace {

std::string name_of(const Estimate& estimate) { return to_string(estimate.backend->id()); }

/// Returns a total and its parts, such as "1.20 ms (copies 1.10 ms, run 100 us)".
std::string itemize(const Estimate& estimate) {
  std::vector<std::string> parts;
  const auto add = [&](std::string_view name, double seconds) {
    if (seconds > 0.001 * estimate.total_seconds()) {
      parts.push_back(fmt::format("{} {}", name, format_seconds(seconds)));
    }
  };
  add("start-up", estimate.price.start_seconds);
  add(estimate.price.is_for_stand_in ? "interpreting" : "compile",
      estimate.price.preparation_seconds);
  add("copies", estimate.move_seconds + estimate.toll_seconds);
  std::string total = format_seconds(estimate.total_seconds());
  if (parts.empty()) return total;
  return fmt::format("{} ({}, run {})", total, fmt::join(parts, ", "),
                     format_seconds(estimate.run_seconds));
}

std::string describe_rival(const Estimate& rival) {
  if (!rival.obstacle.empty()) {
    const std::string_view obstacle = rival.obstacle;
    return fmt::format("{} cannot serve: {}", name_of(rival),
                       obstacle.substr(0, obstacle.find_last_not_of('.') + 1));
  }
  std::string text = fmt::format("{} would take {}", name_of(rival), itemize(rival));
  if (rival.later_seconds > 0) {
    text += fmt::format(", and {} to read the result again", format_seconds(rival.later_seconds));
  }
  if (rival.price.is_ordered) {
    text += rival.price.start_seconds > 0 ? ", and is starting in the background"
                                          : ", and is compiling in the background";
  }
  return text;
}

}  // namespace

std::string reason_for(const Decision& decision) {
  const Estimate& winner = decision.choice();
  if (decision.cause == Cause::named) return name_of(winner) + " was named";
  if (decision.cause == Cause::shared_memory) return "it writes memory that another library shares";
  if (decision.estimates.size() == 1) return "there is no GPU to use";
  if (decision.cause == Cause::divided) {
    return fmt::format("{}; {}", describe_rival(decision.estimates[0]), describe_rival(winner));
  }
  std::vector<std::string> clauses;
  bool is_cheapest_now = true;
  for (const Estimate& rival : decision.estimates) {
    if (&rival == &winner) continue;
    clauses.push_back(describe_rival(rival));
    is_cheapest_now &= !rival.obstacle.empty() || winner.total_seconds() <= rival.total_seconds();
  }
  if (decision.cause == Cause::probe) {
    clauses.emplace_back(name_of(winner) + " is tried to renew its timing");
  } else if (!is_cheapest_now && winner.foreseen_seconds > 0) {
    clauses.emplace_back("more work follows, which pays for the move");
  } else if (!is_cheapest_now && winner.regret_seconds > 0) {
    clauses.push_back(fmt::format("staying there has lost {}, which pays for the move",
                                  format_seconds(winner.regret_seconds)));
  }
  return fmt::format("{}", fmt::join(clauses, "; "));
}

}  // namespace breakeven::detail
