// The next frame is computed on a copy of the torus, which takes that copy's place only when the
// frame is handed over. So the torus always stands at the last frame that the caller has seen.

#include <memory>
#include <optional>
#include <utility>

#include "array/compute.hpp"
#include "array/graph.hpp"
#include "breakeven/grid.hpp"
#include "core/fail.hpp"
#include "devices/registry.hpp"
#include "grid/live_grid.hpp"
#include "grid/render.hpp"
#include "runtime/engine.hpp"

namespace breakeven::detail::grid {
namespace {

/// Returns the picture in host memory of its own, which NumPy can take with no copy.
Array picture_of(const Array& grid, const Look& look) {
  const Array picture = render(grid, look);
  std::shared_ptr<Value> value = Access::value(picture);
  const bool is_grid = value == Access::value(grid);
  if (is_grid) {
    const Array cells = Access::make(std::move(value), grid.shape(), picture.device());
    value = materialize(cast_node(cells, grid.dtype(), grid.shape(), picture.device()));
  }
  const auto is_on_host = [&] {
    const StateLock lock;
    return value->on_host() != nullptr;
  };
  if (!is_on_host()) {
    const EngineLock lock;
    compute(*value, Purpose::read_on_host);
    deliver(value->buffer, cpu_backend());
    const StateLock state_lock;
    value->buffer.keep_only(cpu_backend());
  }
  return Access::make(std::move(value), picture.shape(), Device());
}

/// A copy of a torus, on its way to the next frame.
struct Lookahead {
  Lookahead(LiveGrid& torus, std::int64_t steps, const Look& look)
      : version(torus.version()),
        copy(std::make_shared<LiveGrid>(torus.snapshot(), torus.rule(), torus.step_count())) {
    copy->step(steps,
               [slot = picture, look](const Array& grid) { *slot = picture_of(grid, look); });
  }

  std::uint64_t version;
  std::shared_ptr<LiveGrid> copy;
  /// May be read once the copy's steps are done.
  std::shared_ptr<std::optional<Array>> picture = std::make_shared<std::optional<Array>>();
};

}  // namespace
}  // namespace breakeven::detail::grid

namespace breakeven::grid {

struct Frames::State {
  std::shared_ptr<detail::grid::LiveGrid> torus;
  std::int64_t every;
  std::optional<std::int64_t> remaining_count;
  Look look;
  std::optional<detail::grid::Lookahead> ahead = {};
  std::optional<std::uint64_t> shown_version = {};  ///< The torus's, at the last frame.
};

Frames Torus::frames(std::int64_t every, std::optional<std::int64_t> count, const Look& look) {
  constexpr std::string_view kOp = "Torus.frames";
  if (every < 1) detail::fail<ValueError>("{}: every must be 1 or more, not {}.", kOp, every);
  if (count && *count < 0) {
    detail::fail<ValueError>("{}: count must be zero or more, not {}.", kOp, *count);
  }
  detail::grid::check_look(kOp, look);
  return Frames(std::make_shared<Frames::State>(Frames::State{state_, every, count, look}));
}

std::optional<Array> Frames::next(const Progress& on_progress) {
  auto& [torus, every, remaining_count, look, ahead, shown_version] = *state_;
  if (remaining_count == 0) return {};
  const bool was_changed = shown_version && *shown_version != torus->version();
  if (!ahead || ahead->version != torus->version()) {
    ahead.reset();
    torus->wait(on_progress);
    ahead.emplace(*torus, every, look);
  }
  ahead->copy->wait(on_progress);
  const Array grid = ahead->copy->snapshot();
  Array picture = *ahead->picture ? **ahead->picture : detail::grid::picture_of(grid, look);
  const bool has_jumped = torus->jump_to(grid, every, ahead->version);
  ahead.reset();
  if (!has_jumped) {
    // Another thread has changed the torus meanwhile.
    torus->step(every);
    torus->wait(on_progress);
    picture = detail::grid::picture_of(torus->snapshot(), look);
  }
  shown_version = torus->version();
  if (remaining_count) --*remaining_count;
  // A caller that changes the torus between frames would throw each head start away.
  if (remaining_count != 0 && has_jumped && !was_changed) ahead.emplace(*torus, every, look);
  return picture;
}

}  // namespace breakeven::grid
