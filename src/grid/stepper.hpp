#pragma once

#include "devices/backend.hpp"
#include "grid/rule.hpp"

// Takes steps in slices of a fraction of a second. Between two slices the caller can report
// progress or stop, other threads get the engine, and the planner can move to a GPU that has
// started meanwhile.
//
// A `grid` here shows all of its value, in its cell dtype. Steps rebind the handle, and overwrite
// its memory if nothing else can see that.

namespace breakeven::detail::grid {

/// Says whether nothing but this handle can see the grid's memory. Needs the state lock.
bool is_private(const Array& grid);

/// Takes the steps under the state lock alone, if they are few and the grid is small and on the
/// host. Returns whether it did.
bool step_at_once(Array& grid, const Stencil& stencil, std::int64_t steps, Device device);

/// Remembers how fast one grid's steps go.
class Stepper {
 public:
  /// A live grid counts as the input, so two more may stand beside it.
  explicit Stepper(bool is_live = false) : is_live_(is_live) {}

  /// Takes the first slice of `steps`, and returns its length. Waits for a GPU only if steps
  /// remain, or the grid is live. Needs the engine lock. If it throws, no step was taken.
  std::int64_t take_slice(Array& grid, const Stencil& stencil, std::int64_t steps, Device device);

 private:
  [[nodiscard]] std::int64_t slice_steps(const Array& grid, const Stencil& stencil,
                                         std::int64_t steps, Device device) const;

  bool is_live_;
  const Backend* backend_ = nullptr;  ///< Where the last long slice ran.
  double step_seconds_ = 0;
  bool was_refused_ = false;  ///< That slice was cut for an accelerator, and ran on the CPU.
};

/// Pauses between slices. The engine lock is not fair, so a thread that waits for it would not get
/// it from one that comes straight back.
void let_others_in();

/// The public `diffuse`, which may reuse the memory of `grid` if this is its only handle.
Array diffuse(Array grid, std::int64_t steps, const Rule& rule, const Progress& on_progress);

}  // namespace breakeven::detail::grid
