#pragma once

namespace breakeven::detail {

/// Does the jobs of every `Worker`, as none has a thread here. Call it with no lock held.
void run_postponed_jobs();

}  // namespace breakeven::detail
