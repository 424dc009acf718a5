#include "breakeven/eval.hpp"

#include <exception>
#include <limits>

#include "array/compute.hpp"
#include "array/graph.hpp"
#include "core/interruption.hpp"
#include "devices/gathering.hpp"
#include "runtime/completion.hpp"
#include "runtime/locks.hpp"
#include "runtime/recorder.hpp"
#include "runtime/residency.hpp"
#include "runtime/worker.hpp"

namespace breakeven {
namespace {

using Values = std::vector<std::shared_ptr<detail::Value>>;

/// Returns the values that are pending, or that a device may still be working on.
Values unfinished_values(std::span<const Array> arrays) {
  Values values;
  const detail::StateLock lock;
  for (const Array& array : arrays) {
    const auto& value = detail::Access::value(array);
    if (array.size() > 0 && value->on_host() == nullptr) values.push_back(value);
  }
  return values;
}

bool have_same_holders(const detail::Value& first, const detail::Value& second) {
  const detail::StateLock lock;
  return first.buffer.holders() == second.buffer.holders();
}

void finish(const Values& values) {
  if (values.empty()) return;
  const detail::EngineLock lock;
  const detail::Gathering gathering(values.size() > 2);
  for (const auto& value : values) detail::compute(*value, detail::Purpose::await);
  // One wait covers all that a device holds.
  for (const auto& value : values) {
    if (value == values.front() || !have_same_holders(*value, *values.front()))
      detail::await(value->buffer);
  }
}

}  // namespace

struct Future::State {
  void run() {
    std::exception_ptr thrown;
    try {
      const detail::HeedScope scope({.between_steps = detail::Signal::exit});
      finish(values);
    } catch (const detail::Interrupted&) {
      is_abandoned = true;
      return completion.finish();
    } catch (...) {
      thrown = std::current_exception();
    }
    Values finished;
    {
      const detail::StateLock lock;
      finished.swap(values);
    }
    finished.clear();
    error = thrown;
    completion.finish();
  }

  Values values;
  detail::Completion completion;
  std::exception_ptr error;
  bool is_abandoned = false;  ///< At exit. An exit handler may yet ask for the result.
};

void eval(std::span<const Array> arrays) { finish(unfinished_values(arrays)); }

Future eval_async(std::span<const Array> arrays) {
  auto state = std::make_shared<Future::State>();
  state->values = unfinished_values(arrays);
  if (state->values.empty()) {
    state->completion.finish();
  } else {
    detail::evaluation_worker().post([state, recorders = detail::open_recorders()] {
      detail::set_open_recorders(recorders);
      state->run();
      detail::set_open_recorders({});
    });
  }
  return Future(std::move(state));
}

bool Future::done() const { return wait_for(0); }

bool Future::wait_for(double seconds) const {
  detail::Completion& completion = state_->completion;
  // Orphaned work falls to whoever asks.
  if (!completion.is_done() && completion.is_orphaned()) {
    finish(state_->values);
    completion.finish();
  }
  return completion.wait_for(seconds);
}

void Future::result() const {
  while (!wait_for(std::numeric_limits<double>::infinity())) {
  }
  if (state_->is_abandoned) finish(state_->values);
  if (state_->error) std::rethrow_exception(state_->error);
}

}  // namespace breakeven
