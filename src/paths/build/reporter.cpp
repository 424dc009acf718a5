#include "paths/build/reporter.hpp"

#include <algorithm>
#include <cstdio>

#include "breakeven/machine.hpp"
#include "core/fail.hpp"
#include "core/system.hpp"

namespace breakeven::detail::paths {
namespace {

/// A scan of a network's file system gains from more threads than there are cores, but not from any
/// number.
constexpr int kMostThreads = 256;

}  // namespace

Reporter::Reporter(std::string_view op, const breakeven::paths::BuildOptions& options)
    : op_(op),
      options_(options),
      threads_(std::min(options.threads == 0 ? thread_count() : options.threads, kMostThreads)),
      due_seconds_(now_seconds() + kProgressSeconds) {
  if (threads_ < 0)
    fail<ValueError>("{}: threads is {}, but must be positive, or 0 for the default.", op,
                     threads_);
}

void Reporter::report(const breakeven::paths::Problem& problem) const {
  if (options_.on_problem) {
    options_.on_problem(problem);
  } else {
    std::fprintf(stderr, "%s\n", problem.message.c_str());
  }
}

void Reporter::advance(std::int64_t entry_count) {
  entry_count_ = entry_count;
  if (!options_.on_progress || now_seconds() < due_seconds_) return;
  options_.on_progress(entry_count);
  due_seconds_ = now_seconds() + kProgressSeconds;
}

void Reporter::finish(std::int64_t entry_count) const {
  if (options_.on_progress) options_.on_progress(entry_count);
}

}  // namespace breakeven::detail::paths
