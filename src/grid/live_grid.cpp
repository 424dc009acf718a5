#include "grid/live_grid.hpp"

#include <algorithm>
#include <atomic>
#include <limits>
#include <optional>
#include <utility>

#include "array/compute.hpp"
#include "array/graph.hpp"
#include "breakeven/creation.hpp"
#include "core/at_exit.hpp"
#include "core/fail.hpp"
#include "core/system.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/lifecycle.hpp"
#include "runtime/worker.hpp"

namespace breakeven::detail::grid {
namespace {

constexpr std::string_view kTorus = "Torus";

/// Not the evaluation worker, whose jobs are all finished at exit: nobody could read these steps.
constinit Worker background;
constinit std::atomic<bool> is_exiting{false};

void stop_background() {
  is_exiting = true;
  background.drain();
  purchase_worker().drain();
}

}  // namespace

class LiveGrid::Turn {
 public:
  explicit Turn(LiveGrid& owner) : owner_(owner) { set(true); }
  ~Turn() { set(false); }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  void set(bool has_turn) {
    const StateLock lock;
    owner_.has_turn_ = has_turn;
  }

  EngineLock lock_;
  LiveGrid& owner_;
};

LiveGrid::LiveGrid(Array grid, const Rule& rule, std::int64_t step_count)
    : shape(grid.shape()),
      dtype(grid.dtype()),
      device(grid.device()),
      grid_(std::move(grid)),
      rule_(rule),
      stencil_(make_stencil(kTorus, shape, dtype, rule)),
      step_count_(step_count),
      done_count_(step_count) {}

Rule LiveGrid::rule() const {
  const StateLock lock;
  return rule_;
}

void LiveGrid::set_rule(const Rule& rule) {
  const StateLock lock;
  stencil_ = make_stencil(kTorus, shape, dtype, rule);
  rule_ = rule;
  rule_version_ = ++version_;
}

std::int64_t LiveGrid::step_count() const {
  const StateLock lock;
  return step_count_;
}

std::int64_t LiveGrid::done_count() const {
  const StateLock lock;
  return done_count_;
}

std::uint64_t LiveGrid::version() const {
  const StateLock lock;
  return version_;
}

void LiveGrid::step(std::int64_t steps, Sequel then) {
  check_steps("Torus.step", steps);
  if (steps == 0) return;
  const Device chosen = scoped_device().value_or(device);
  const StateLock lock;
  if (steps > std::numeric_limits<std::int64_t>::max() - step_count_) {
    fail<OverflowError>("Torus.step: {} steps after {} do not fit 64 bits.", steps, step_count_);
  }
  if (is_idle() && step_at_once(grid_, stencil_, steps, chosen)) {
    done_count_ += steps;
  } else {
    if (posted_generation_ != fork_generation()) post();
    Order order{steps, stencil_, rule_version_, chosen, open_recorders(), std::move(then)};
    Order* last = orders_.empty() ? nullptr : &orders_.back();
    if (last != nullptr && last->rule_version == rule_version_ && last->device == chosen &&
        last->recorders == order.recorders && !last->then && !order.then) {
      last->steps += steps;
    } else {
      orders_.push_back(std::move(order));
    }
  }
  step_count_ += steps;
  ++version_;
}

void LiveGrid::post() {
  settle_at_exit();
  stop_at_exit<stop_background>();
  // Dropping the last handle cancels the steps.
  background.post([weak = weak_from_this()] {
    if (const auto self = weak.lock(); self && !is_exiting) self->serve();
  });
  posted_generation_ = fork_generation();
}

void LiveGrid::serve() {
  try {
    take_slice();
    let_others_in();
    const StateLock lock;
    posted_generation_ = -1;
    // Other grids have their slices before this one's next.
    if (!orders_.empty()) post();
  } catch (const std::exception&) {
    const StateLock lock;
    posted_generation_ = -1;
  }
}

void LiveGrid::take_slice() {
  {
    const StateLock lock;
    if (orders_.empty()) return;
  }
  const Turn turn(*this);
  std::optional<Order> order;
  {
    const StateLock lock;
    if (orders_.empty()) return;
    order = orders_.front();
  }
  const RecordingFor recording(order->recorders);
  // While this waits for a GPU, the steps that arrive add up, and are then fused.
  const std::int64_t steps =
      stepper_.take_slice(grid_, order->stencil, order->steps, order->device);
  if (order->then && steps == order->steps) {
    try {
      const UseDevice scope(order->device);
      order->then(grid_);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it was only a head start.
    }
  }
  const StateLock lock;
  done_count_ += steps;
  if ((orders_.front().steps -= steps) == 0) orders_.pop_front();
}

void LiveGrid::wait(const Progress& on_progress) {
  const std::int64_t goal = step_count();
  for (std::int64_t done = done_count(); done < goal;) {
    take_slice();
    done = std::min(done_count(), goal);
    if (on_progress) on_progress(done);
    if (done < goal) let_others_in();
  }
}

void LiveGrid::read(const std::function<void(const Array&)>& work) {
  wait();
  const Turn turn(*this);
  compute(*current_value(*Access::storage(grid_)));
  work(grid_);
}

void LiveGrid::write(const std::function<void(Array&)>& work) {
  read([&](const Array& /*grid*/) {
    {
      const StateLock lock;
      ++version_;
    }
    work(grid_);
  });
}

void LiveGrid::overwrite(const std::function<void(Array&)>& work) {
  const Turn turn(*this);
  work(grid_);
  const StateLock lock;
  orders_.clear();
  done_count_ = step_count_;
  ++version_;
}

Array LiveGrid::snapshot() {
  wait();
  {
    const StateLock lock;
    if (!has_turn_) return copy(grid_);
  }
  const Turn turn(*this);
  return copy(grid_);
}

bool LiveGrid::jump_to(const Array& grid, std::int64_t steps, std::uint64_t version) {
  std::optional<Turn> turn;
  for (;; turn.emplace(*this)) {
    const StateLock lock;
    if (version != version_) return false;
    if (has_turn_ && !turn) continue;
    grid_ = Access::make(Access::value(grid), shape, device);
    done_count_ = step_count_ += steps;
    ++version_;
    return true;
  }
}

char* LiveGrid::idle_cells(bool will_write) {
  if (!is_idle()) return nullptr;
  char* cells = Access::on_host(grid_);
  if (cells == nullptr || !will_write) return cells;
  if (!is_private(grid_) || !Access::value(grid_)->buffer.is_host_only()) return nullptr;
  ++version_;
  return cells;
}

}  // namespace breakeven::detail::grid
