#include "runtime/cost_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <map>
#include <unordered_map>
#include <utility>

#include "core/cache.hpp"
#include "core/hash.hpp"
#include "runtime/lifecycle.hpp"
#include "runtime/locks.hpp"

namespace breakeven::detail {
namespace {

/// Fewer timings than this are likely to have been cold.
constexpr std::uint32_t kSettledSampleCount = 3;
constexpr std::uint32_t kRunsPerTiming = 32;
constexpr std::size_t kMostEntries = 16384;

/// The share of a rival's time that is set aside for probes, before and after settling.
constexpr double kEarlyProbeShare = 0.5;
constexpr double kProbeShare = 0.02;
/// A probe that would lose nothing is still charged this share of its rival's time.
constexpr double kLeastProbeCharge = 0.25;

/// A device that has been idle is slow for up to so long, while threads wake and caches fill.
constexpr double kWarmingSeconds = 1e-3;
constexpr double kMostRunsPerProbe = 32;

/// One timing so much slower than predicted may be noise, but several in a row are not, once they
/// have lasted longer than warming does.
constexpr double kSurprisingRatio = 1.25;
constexpr std::uint32_t kConvincingSurpriseCount = 3;

/// The latest timings, if all were surprisingly slow.
struct Surprises {
  std::uint32_t count = 0;
  double seconds = 0;
  double least_factor = INFINITY;
};

struct Entry {
  double factor = 1;
  std::uint32_t sample_count = 0;
  std::uint32_t run_count = 0;
  double probe_share = kProbeShare;  ///< Raised for a few probes, as a slow spell may pass.
  double probe_budget_seconds = 0;
  int probe_runs_left = 0;
  Surprises surprises = {};

  [[nodiscard]] bool is_settled() const { return sample_count >= kSettledSampleCount; }

  void learn(double seconds, double prior_seconds) {
    const double measured_factor = seconds / prior_seconds;
    const double ratio = measured_factor / factor;
    if (!is_settled()) {
      factor *= ratio < 1 ? ratio : std::sqrt(ratio);
      ++sample_count;
    } else if (ratio <= kSurprisingRatio || surprises.count == 0) {
      factor *= std::pow(std::min(ratio, 2.0), ratio < 1 / kSurprisingRatio ? 0.6 : 0.125);
    }
    if (ratio <= kSurprisingRatio) {
      surprises = {};
      return;
    }
    surprises = {surprises.count + 1, surprises.seconds + seconds,
                 std::min(surprises.least_factor, measured_factor)};
    if (surprises.count >= kConvincingSurpriseCount && surprises.seconds > kWarmingSeconds) {
      factor = std::exchange(surprises, {}).least_factor;
      probe_share = kEarlyProbeShare;
    }
  }
};

/// How a settled entry is stored.
struct Record {
  std::uint64_t key;
  double factor;
};

class Table {
 public:
  explicit Table(const std::string& timing_key)
      : file_name_(fmt::format("costs/{:016x}", hash_bytes(timing_key, hash_bytes(version())))) {
    load();
  }

  Entry* find(std::uint64_t key) {
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : &found->second;
  }

  Entry& entry(std::uint64_t key) {
    if (entries_.size() >= kMostEntries && find(key) == nullptr) entries_.clear();
    return entries_[key];
  }

  void mark_changed() { is_changed_ = true; }

  void save() {
    if (!std::exchange(is_changed_, false)) return;
    load();  // Keeps what other processes have stored meanwhile.
    std::string bytes;
    for (const auto& [key, entry] : entries_) {
      const Record record{key, entry.factor};
      if (entry.is_settled()) bytes.append(reinterpret_cast<const char*>(&record), sizeof record);
    }
    write_cached(file_name_, std::move(bytes));
  }

 private:
  void load() {
    const std::string bytes = read_cached(file_name_).value_or("");
    for (std::size_t at = 0; at + sizeof(Record) <= bytes.size(); at += sizeof(Record)) {
      Record record{};
      std::memcpy(&record, bytes.data() + at, sizeof record);
      if (entries_.size() >= kMostEntries / 2) break;
      entries_.try_emplace(record.key, Entry{record.factor, kSettledSampleCount});
    }
  }

  std::string file_name_;
  std::unordered_map<std::uint64_t, Entry> entries_;
  bool is_changed_ = false;
};

struct Model {
  std::map<const Backend*, std::unique_ptr<Table>> tables;  ///< Null for a device with fixed costs.
  bool learns = true;
};

Model& model() {
  static Model& instance = *new Model;
  return instance;
}

/// Returns null where the priors stand alone.
Table* table_for(const Activity& activity) {
  const Backend& backend = *activity.backend;
  if (!model().learns || backend.state() != DeviceState::ready) return nullptr;
  auto found = model().tables.find(&backend);
  if (found == model().tables.end()) {
    const std::string key = backend.timing_key();
    auto table = key.empty() ? nullptr : std::make_unique<Table>(key);
    found = model().tables.emplace(&backend, std::move(table)).first;
    settle_at_exit();
  }
  return found->second.get();
}

std::uint64_t family_key(const Activity& activity) {
  return hash_bytes(activity.family, static_cast<std::uint64_t>(std::ilogb(activity.size + 1)));
}

std::uint64_t own_key(const Activity& activity) {
  // Signatures are hashes already, or small numbers.
  return family_key(activity) + 1 + 0x9e3779b97f4a7c15 * activity.signature;
}

double factor_in(Table& table, const Activity& activity) {
  const Entry* entry = table.find(own_key(activity));
  if (entry == nullptr || entry->sample_count == 0) entry = table.find(family_key(activity));
  return entry == nullptr ? 1 : entry->factor;
}

constinit std::array<ReadRate, 1024> read_rates{};

}  // namespace

double predict_seconds(const Activity& activity) {
  const StateLock lock;
  Table* table = table_for(activity);
  return activity.prior_seconds * (table == nullptr ? 1 : factor_in(*table, activity));
}

void observe(const Activity& activity, double seconds) {
  const StateLock lock;
  Table* table = table_for(activity);
  if (table == nullptr || !(seconds > 0) || !(activity.prior_seconds > 0)) return;
  const double factor = factor_in(*table, activity);
  Entry& entry = table->entry(own_key(activity));
  entry.factor = factor;
  entry.learn(seconds, activity.prior_seconds);
  if (!entry.is_settled()) return;
  table->entry(family_key(activity)).learn(seconds, activity.prior_seconds);
  table->mark_changed();
}

bool is_due_for_timing(const Activity& activity) {
  const StateLock lock;
  Table* table = table_for(activity);
  if (table == nullptr) return false;
  Entry& entry = table->entry(own_key(activity));
  return !entry.is_settled() || entry.surprises.count > 0 ||
         ++entry.run_count % kRunsPerTiming == 0;
}

bool is_due_for_probe(const Activity& activity, double rival_seconds, double extra_seconds) {
  const StateLock lock;
  Table* table = table_for(activity);
  if (table == nullptr) return false;
  Entry& entry = table->entry(own_key(activity));
  if (entry.probe_runs_left == 0) {
    const bool is_early = !entry.is_settled();
    entry.probe_budget_seconds += rival_seconds * (is_early ? kEarlyProbeShare : entry.probe_share);
    const double run_seconds = rival_seconds + std::max(extra_seconds, 0.0);
    const auto run_count = static_cast<int>(
        is_early ? 1 : std::clamp(kWarmingSeconds / run_seconds, 1.0, kMostRunsPerProbe));
    const double charge_seconds =
        std::max(extra_seconds, rival_seconds * (is_early ? 1 : kLeastProbeCharge));
    if (entry.probe_budget_seconds < run_count * charge_seconds) return false;
    entry.probe_budget_seconds = 0;
    entry.probe_share = std::max(kProbeShare, entry.probe_share / 2);
    entry.probe_runs_left = run_count;
  }
  --entry.probe_runs_left;
  return true;
}

ReadRate& read_rate_of(std::uint64_t result_kind) {
  return read_rates[result_kind % read_rates.size()];
}

void save_costs() {
  const StateLock lock;
  for (const auto& [backend, table] : model().tables) {
    if (table) table->save();
  }
}

void reset_costs(bool learns) {
  const StateLock lock;
  model() = {{}, learns};
  for (ReadRate& rate : read_rates) rate = 0;
}

}  // namespace breakeven::detail
