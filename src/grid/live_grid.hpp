#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>

#include "grid/stepper.hpp"
#include "runtime/locks.hpp"
#include "runtime/recorder.hpp"

namespace breakeven::detail::grid {

/// A grid, and the steps that it has yet to take.
///
/// A background thread takes them slice by slice, and so does any thread that needs their result.
/// Nobody ever waits for that thread, so a child of `fork` does without it. A slice that fails
/// stays due, and the next thread that needs it tries again and gets the error.
///
/// The state lock guards the members. `grid_` belongs to the holder of a `Turn`, if there is one.
class LiveGrid : public std::enable_shared_from_this<LiveGrid> {
 public:
  /// `grid` has two axes and its cell dtype, and is the only handle to its storage.
  LiveGrid(Array grid, const Rule& rule, std::int64_t step_count = 0);

  const Shape shape;
  const DType dtype;
  const Device device;

  [[nodiscard]] Rule rule() const;
  void set_rule(const Rule& rule);
  [[nodiscard]] std::int64_t step_count() const;

  /// Grows with each change that is asked for.
  [[nodiscard]] std::uint64_t version() const;

  /// Whoever takes the last of these steps may call `then`, for a head start on what follows. Its
  /// errors are dropped.
  using Sequel = std::function<void(const Array& grid)>;
  void step(std::int64_t steps, Sequel then = {});

  /// Returns once the steps that were asked for before the call are done.
  void wait(const Progress& on_progress = {});

  /// These wait, and then give `work` the computed grid under the engine lock.
  void read(const std::function<void(const Array& grid)>& work);
  void write(const std::function<void(Array& grid)>& work);

  /// Lets `work` replace every cell, which makes the steps that are due needless.
  void overwrite(const std::function<void(Array& grid)>& work);

  /// Waits, and returns a copy.
  [[nodiscard]] Array snapshot();

  /// Becomes `grid`, `steps` later, unless it has changed since `version`. Returns whether it did.
  bool jump_to(const Array& grid, std::int64_t steps, std::uint64_t version);

  /// Returns the cells if they are up to date and on the host, and else null. They are the caller's
  /// while it holds the state lock.
  [[nodiscard]] char* idle_cells(bool will_write);

 private:
  class Turn;

  /// Steps, and how the caller wanted them taken.
  struct Order {
    std::int64_t steps;
    Stencil stencil;
    std::uint64_t rule_version;
    Device device;
    Recorders recorders;
    Sequel then;
  };

  [[nodiscard]] bool is_idle() const { return !has_turn_ && orders_.empty(); }
  [[nodiscard]] std::int64_t done_count() const;
  void take_slice();
  void post();
  void serve();

  Array grid_;
  Stepper stepper_{true};
  bool has_turn_ = false;

  Rule rule_;
  Stencil stencil_;
  std::deque<Order> orders_;
  std::int64_t step_count_;
  std::int64_t done_count_;
  std::uint64_t version_ = 0;
  std::uint64_t rule_version_ = 0;
  int posted_generation_ = -1;  ///< The `fork_generation` in which the background has a job for it.
};

}  // namespace breakeven::detail::grid

struct breakeven::grid::Torus::State : detail::grid::LiveGrid {
  using LiveGrid::LiveGrid;
};
