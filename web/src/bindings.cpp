// What web/api calls. Numbers cross as doubles, and objects as pointers that JavaScript owns. After
// each call it asks `take_error` whether that failed. Any call may wait for the GPU, and none may
// begin while another waits.

#include <cmath>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/eval.hpp"
#include "breakeven/explain.hpp"
#include "breakeven/grid.hpp"
#include "breakeven/linalg.hpp"
#include "breakeven/machine.hpp"
#include "breakeven/reductions.hpp"
#include "breakeven/views.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "runtime/postponed_jobs.hpp"

namespace breakeven {
namespace {

using detail::fail;
using grid::Torus;

std::string error_text;

template <class Kind>
bool is(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

std::string_view kind_of(const std::exception& error) {
  if (is<ShapeError>(error)) return "ShapeError";
  if (is<AxisError>(error)) return "AxisError";
  if (is<ValueError>(error)) return "ValueError";
  if (is<TypeError>(error)) return "TypeError";
  if (is<DeviceError>(error)) return "DeviceError";
  if (is<MemoryError>(error) || is<std::bad_alloc>(error)) return "MemoryError";
  return "Error";
}

template <class Function>
auto guarded(const Function& function) -> decltype(function()) {
  try {
    detail::run_postponed_jobs();
    return function();
  } catch (const std::exception& error) {
    error_text = fmt::format("{}\n{}", kind_of(error), error.what());
    return decltype(function())();
  }
}

/// The text lasts until the next one is lent.
const char* lend(std::string text) {
  static std::string lent;
  lent = std::move(text);
  return lent.c_str();
}

/// JavaScript has checked that it is a safe integer.
std::int64_t whole(double number) { return static_cast<std::int64_t>(number); }

Shape shape_from(const double* lengths, int count) {
  Shape shape;
  for (int axis = 0; axis < count; ++axis) shape.push_back(whole(lengths[axis]));
  return shape;
}

Array apply(std::string_view op, const Array& x, const Operand& other) {
#define BREAKEVEN_CALL_1(name) \
  if (op == #name) return name(x);
#define BREAKEVEN_CALL_2(name) \
  if (op == #name) return name(x, other);
#define BREAKEVEN_CALL_3(name)
#define BREAKEVEN_OP(name, arity, ...) BREAKEVEN_CALL_##arity(name)
#include "breakeven/detail/op_table.inc"
  if (op == "matmul" && other.array() != nullptr) return matmul(x, *other.array());
  fail<ValueError>("there is no op {}.", detail::quote(op));
}

Array reduce(std::string_view op, const Array& x, const Axes& axes) {
  if (op == "sum") return sum(x, axes);
  if (op == "mean") return mean(x, axes);
  if (op == "min") return min(x, axes);
  if (op == "max") return max(x, axes);
  fail<ValueError>("there is no reduction {}.", detail::quote(op));
}

}  // namespace

// Emscripten exports the functions that are marked as used.
extern "C" {

/// Returns the kind of the last error and its message on a line each, or null.
[[gnu::used]] const char* take_error() {
  return error_text.empty() ? nullptr : lend(std::exchange(error_text, {}));
}

[[gnu::used]] Array* array_new(const float* elements, const double* lengths, int axis_count,
                               const char* device) {
  return guarded([&] {
    // An array for a named device moves there at once.
    const Array x = asarray(elements, DType::float32, shape_from(lengths, axis_count), Device());
    return new Array(x.to_device(Device(device)));
  });
}

[[gnu::used]] Array* array_share(const Array* x) {
  return guarded([&] { return new Array(*x); });
}

[[gnu::used]] void array_delete(const Array* x) { delete x; }

[[gnu::used]] int array_axis_count(const Array* x) { return static_cast<int>(x->ndim()); }

[[gnu::used]] double array_length(const Array* x, int axis) {
  return static_cast<double>(x->shape()[static_cast<std::size_t>(axis)]);
}

/// Returns the names of the devices that hold the elements, each followed by a space.
[[gnu::used]] const char* array_holders(const Array* x) {
  std::string names;
  for (const Device device : x->resident_on()) names += to_string(device) + " ";
  return lend(names);
}

/// The second operand, if the op has one, is `other` or else `number`.
[[gnu::used]] Array* array_apply(const char* op, const Array* x, const Array* other,
                                 double number) {
  return guarded([&] { return new Array(apply(op, *x, other ? Operand(*other) : number)); });
}

/// An axis of NaN means all.
[[gnu::used]] Array* array_reduce(const char* op, const Array* x, double axis) {
  return guarded(
      [&] { return new Array(reduce(op, *x, std::isnan(axis) ? Axes() : whole(axis))); });
}

[[gnu::used]] Array* array_reshape(const Array* x, const double* lengths, int axis_count) {
  return guarded([&] { return new Array(reshape(*x, shape_from(lengths, axis_count))); });
}

[[gnu::used]] Array* array_to_device(const Array* x, const char* device) {
  return guarded([&] { return new Array(x->to_device(Device(device))); });
}

/// Returns another handle to `x`, once it is computed.
[[gnu::used]] Array* array_eval(const Array* x) {
  return guarded([&] {
    eval(*x);
    return new Array(*x);
  });
}

[[gnu::used]] void array_read(const Array* x, float* target) {
  guarded([&] { x->copy_to(target, DType::float32); });
}

[[gnu::used]] Report* report_new() {
  return guarded([] { return new Report(); });
}

[[gnu::used]] const char* report_text(const Report* report) {
  return guarded([&] { return lend(to_string(*report)); });
}

[[gnu::used]] void report_delete(const Report* report) { delete report; }

[[gnu::used]] Torus* torus_new(const Array* cells, double rate, double decay) {
  return guarded([&] { return new Torus(*cells, {.rate = rate, .decay = decay}); });
}

[[gnu::used]] void torus_delete(const Torus* torus) { delete torus; }

[[gnu::used]] void torus_set_rule(Torus* torus, double rate, double decay) {
  guarded([&] { torus->set_rule({.rate = rate, .decay = decay}); });
}

[[gnu::used]] void torus_step(Torus* torus, double steps) {
  guarded([&] {
    torus->step(whole(steps));
    torus->wait();
  });
}

[[gnu::used]] void torus_activate(Torus* torus, double y, double x, double radius,
                                  double strength) {
  guarded([&] { torus->activate_radius({whole(y), whole(x)}, radius, strength); });
}

[[gnu::used]] void torus_add(Torus* torus, const Array* amounts) {
  guarded([&] {
    const Array raised = minimum(torus->array() + amounts->to_device(torus->device()), 1);
    torus->set_region({0, 0}, torus->height(), torus->width(), raised);
  });
}

[[gnu::used]] void torus_fill(Torus* torus, double value) {
  guarded([&] { torus->fill(value); });
}

[[gnu::used]] Array* torus_array(const Torus* torus) {
  return guarded([&] { return new Array(torus->array()); });
}

}  // extern "C"

}  // namespace breakeven
