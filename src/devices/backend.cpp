#include "devices/backend.hpp"

#include <algorithm>
#include <cstring>

#include "core/counters.hpp"
#include "core/fail.hpp"

namespace breakeven::detail {

std::string Backend::problem() const {
  return state() == DeviceState::unusable ? *problem_.load() : std::string();
}

void Backend::start() {
  // An unusable device skips the mutex, which a thread that did not survive a fork may hold.
  if (state() == DeviceState::idle || state() == DeviceState::starting) {
    const std::lock_guard lock(start_mutex_);
    if (state() == DeviceState::idle) {
      state_ = DeviceState::starting;
      if (const std::string failure = open(); !failure.empty()) {
        lose(failure);
      } else {
        if (!id_.is_cpu()) ++totals.gpu_starts;
        state_ = DeviceState::ready;
      }
    }
  }
  if (state() == DeviceState::unusable) {
    fail<DeviceError>("{} cannot be used: {}", to_string(id_), problem());
  }
}

void Backend::lose(const std::string& problem) {
  // Readers take no lock, so an earlier text is never freed. The list shows leak checkers that.
  struct Kept {
    std::string text;
    const Kept* earlier;
  };
  static constinit std::atomic<const Kept*> latest{nullptr};
  auto* kept = new Kept{problem, nullptr};
  kept->earlier = latest.exchange(kept);
  problem_ = &kept->text;
  ++epoch_;
  state_ = DeviceState::unusable;
}

double Backend::prior_seconds(const Load& load) const {
  const Priors rates = priors();
  const double flop_rate =
      load.has_half_flops ? rates.half_flops_per_second : rates.flops_per_second;
  return rates.dispatch_seconds +
         std::max(load.bytes / rates.memory_bytes_per_second,
                  load.operations / rates.operations_per_second + load.flops / flop_rate);
}

void Backend::upload(Lane /*lane*/, void* block, std::int64_t offset_bytes, const void* host,
                     std::int64_t size_bytes) {
  std::memcpy(static_cast<char*>(block) + offset_bytes, host, static_cast<std::size_t>(size_bytes));
}

void Backend::download(Lane /*lane*/, void* host, const void* block, std::int64_t offset_bytes,
                       std::int64_t size_bytes) {
  std::memcpy(host, static_cast<const char*>(block) + offset_bytes,
              static_cast<std::size_t>(size_bytes));
}

}  // namespace breakeven::detail
