#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/buffer.hpp"

// A prediction is a prior times a learnt correction. Corrections are kept for each device, kind of
// work and power of two in size, and are stored in the cache. Any thread may call these.

namespace breakeven::detail {

/// Something that takes time on one device.
struct Activity {
  const Backend* backend = nullptr;
  std::string_view family;
  std::uint64_t signature = 0;
  double size = 1;
  double prior_seconds = 0;
};

double predict_seconds(const Activity& activity);

/// Corrects later predictions. A much faster time counts for more than a much slower one, since
/// noise only ever adds time.
void observe(const Activity& activity, double seconds);

/// Says whether this run should be awaited so that it can be timed: the first few, and then some.
bool is_due_for_timing(const Activity& activity);

/// Notes that `activity` lost to a rival that takes `rival_seconds`, and says whether the time to
/// try it again, at a cost of `extra_seconds`, has been saved up. Short work is then tried several
/// times in a row, since its first runs find the device cold.
bool is_due_for_probe(const Activity& activity, double rival_seconds, double extra_seconds);

ReadRate& read_rate_of(std::uint64_t result_kind);

/// Writes what was learnt to the cache. @throws OSError
void save_costs();

/// Forgets what this process has learnt and loaded. While `learns` is false, priors decide alone.
void reset_costs(bool learns);

}  // namespace breakeven::detail
