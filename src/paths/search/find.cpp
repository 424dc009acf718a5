#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "array/value.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/paths.hpp"
#include "core/blocking.hpp"
#include "core/system.hpp"
#include "devices/cpu/cpu_device.hpp"
#include "devices/registry.hpp"
#include "paths/cpu/search.hpp"
#include "paths/entry_ranges.hpp"
#include "paths/index_state.hpp"
#include "paths/search/glob.hpp"
#include "paths/search/plan.hpp"
#include "paths/search/tasks.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/engine.hpp"
#include "runtime/fall_back.hpp"
#include "runtime/locks.hpp"
#include "runtime/recorder.hpp"
#include "runtime/residency.hpp"

namespace breakeven {
namespace detail::paths::search {
namespace {

using breakeven::paths::Index;
using breakeven::paths::IndexAccess;
using breakeven::paths::Query;

/// A task needs whole sections checked, which a search of a smaller share would mostly wait for.
constexpr std::int64_t kLeastShareOfTask = 4;

class Searcher {
 public:
  /// The work runs on `place`, and the result belongs to `device`.
  Searcher(std::string_view op, const Index& index, const Query& query, Device device, Device place)
      : index_(index),
        image_(IndexAccess::image(index)),
        device_(device),
        place_(place),
        plan_(op, index, query),
        tile_count_(plan_.search().tile_count()),
        runs_at_once_(allows_host(device_) && is_small()),
        starts_(4 * tile_count_) {
    if (plan_.ids().size() > kMostEntriesAtOnce) blocking_.emplace();
  }

  std::int64_t count() { return count_matches(nullptr); }

  Array find() {
    Buffer marks(tile_count_ * kTileMarkWords * 4);
    const std::int64_t count = count_matches(&marks);
    if (count == 0) return zeros({0}, DType::int64, device_);
    auto ids = std::make_shared<Value>(DType::int64, count);
    const ListTask task(plan_.search(), marks, starts_, ids->buffer);
    if (runs_at_once_) {
      void* const memory[] = {marks.on_host(), starts_.on_host(), ids->buffer.create_on_host()};
      task.run_on_cpu(memory, {});
    } else {
      const EngineLock lock;
      run(task, {place_});
    }
    return Access::make(std::move(ids), {count}, device_);
  }

 private:
  [[nodiscard]] bool is_small() const {
    const std::int64_t count = plan_.ids().size();
    const auto is_checked = [&](Section section) { return image_.is_checked(section); };
    return count <= kMostEntriesAtOnce || (count * kLeastShareOfTask < index_.size() &&
                                           !std::ranges::all_of(plan_.sections(), is_checked));
  }

  void mark_at_once(Buffer& reports, Buffer* marks) const {
    const double start_seconds = is_recording() ? now_seconds() : 0;
    plan_.check_parts();
    const Load load = plan_.load();
    mark_on_cpu(
        {plan_.search(), reinterpret_cast<Report*>(reports.create_on_host()),
         marks == nullptr ? nullptr : reinterpret_cast<std::uint32_t*>(marks->create_on_host())},
        core_seconds(load));
    if (!is_recording()) return;
    const StateLock lock;
    record_step({name_of(plan_), Device::cpu(), cpu_backend().prior_seconds(load), 0,
                 "it reads little of the index, so it ran at once"},
                start_seconds);
  }

  /// Runs the first stage, and fills `starts_`.
  Tally mark(Buffer* marks) {
    Buffer reports(tile_count_ * std::int64_t{sizeof(Report)});
    if (runs_at_once_) {
      mark_at_once(reports, marks);
    } else {
      const MarkTask task(index_, plan_, reports, marks);
      const EngineLock lock;
      // The marks stay where they are, so this is not a request to read the task's results.
      run(task, {.device = place_, .is_awaited = true});
      bring(reports, cpu_backend());
      const StateLock state_lock;
      reports.note_read();
    }
    return add_up(
        {reinterpret_cast<const Report*>(reports.on_host()), static_cast<std::size_t>(tile_count_)},
        reinterpret_cast<std::uint32_t*>(starts_.create_on_host()));
  }

  std::int64_t count_matches(Buffer* marks) {
    if (tile_count_ == 0) return 0;
    Tally tally = mark(marks);
    if (tally.flags == kMetDeepDirectory) {
      plan_.add_deep_directories();
      tally = mark(marks);
    }
    if (tally.flags != 0) fail_on_offset(image_);
    return tally.match_count;
  }

  std::optional<BlockingScope> blocking_;
  const Index& index_;
  const Image& image_;
  Device device_;
  Device place_;
  Plan plan_;
  std::int64_t tile_count_;
  bool runs_at_once_;
  Buffer starts_;
};

bool is_empty(std::int64_t count) { return count == 0; }
bool is_empty(const Array& ids) { return ids.size() == 0; }

template <class Answer>
Answer answer(std::string_view op, const Index& index, const Query& query,
              Answer (Searcher::*ask)()) {
  const Device device = device_for_new_array(query.device);
  const auto answer_to = [&](const Query& reading) {
    return falling_back_to_cpu(
        device, [&](Device place) { return (Searcher(op, index, reading, device, place).*ask)(); });
  };
  // As in a lookup, the reading from the index's own root wins.
  Answer own = answer_to(query);
  if (!is_empty(own)) return own;
  const std::optional<Query> real = without_location(query, index.root().value_or(""));
  return real ? answer_to(*real) : own;
}

}  // namespace
}  // namespace detail::paths::search

Array paths::Index::find(const Query& query) const {
  namespace search = detail::paths::search;
  return search::answer("paths.find", *this, query, &search::Searcher::find);
}

std::int64_t paths::Index::count(const Query& query) const {
  namespace search = detail::paths::search;
  return search::answer("paths.count", *this, query, &search::Searcher::count);
}

}  // namespace breakeven
