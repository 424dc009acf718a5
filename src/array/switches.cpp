#include "array/switches.hpp"

#include <array>
#include <string_view>
#include <utility>

#include "core/fail.hpp"
#include "core/switches.hpp"
#include "core/text.hpp"
#include "runtime/locks.hpp"
#include "runtime/worker.hpp"

namespace breakeven::detail {
namespace {

constexpr auto kSwitches = std::to_array<std::pair<std::string_view, std::atomic<bool>*>>({
    {"fusion", &switches.fusion},
    {"pooling", &switches.pooling},
    {"vector loads", &switches.vector_loads},
    {"overlap", &switches.overlap},
    {"batching", &switches.batching},
    {"last stage on gpu", &switches.last_stage_on_gpu},
    {"interpreter", &switches.interpreter},
    {"compiler", &switches.compiler},
    {"resident kernel", &switches.resident_kernel},
    {"queued copies", &switches.queued_copies},
    {"graphs", &switches.graphs},
    {"queue rare work", &switches.queue_rare_work},
});

}  // namespace

bool set_switch(const std::string& name, bool is_on) {
  const EngineLock lock;
  for (const auto& [known, flag] : kSwitches) {
    if (known == name) return flag->exchange(is_on);
  }
  fail<ValueError>("set_switch: there is no switch {}.", quote(name));
}

void finish_purchases() {
  const BlockingScope blocking;
  purchase_worker().drain();
}

}  // namespace breakeven::detail
