// Replays what `be.fused` has recorded. python/breakeven/_fused/tape.py describes the steps.

#include <nanobind/stl/string.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <vector>

#include "module.hpp"
#include "replay_formulas.hpp"

namespace breakeven::python {
namespace {

/// In the order of `Kind` in tape.py.
enum class Kind : std::uint8_t {
  call,
  call_with_keywords,
  attribute,
  item,
  tuple,
  same,
  equal,
  type,
  formula_of_arrays,
  formula_of_handles,
};

using Places = std::vector<int>;

Places to_places(nb::handle sequence) {
  Places places;
  for (const nb::handle place : sequence) places.push_back(nb::cast<int>(place));
  return places;
}

struct Step {
  /// Reads (kind, sources, targets, dropped), and for a formula its steps and results too.
  explicit Step(nb::handle fields)
      : kind(static_cast<Kind>(nb::cast<int>(fields[0]))),
        sources(to_places(fields[1])),
        targets(to_places(fields[2])),
        dropped(to_places(fields[3])) {
    if (kind < Kind::formula_of_arrays) return;
    std::vector<detail::FormulaStep> steps;
    for (const nb::handle step : nb::object(fields[4])) {
      steps.push_back({detail::op_named(nb::cast<std::string>(step[0]))});
      std::ranges::copy(to_places(step[1]), steps.back().operands.begin());
    }
    const Places results = to_places(fields[5]);
    formula = std::make_shared<detail::Formula>(
        sources.size(), std::move(steps),
        std::vector<std::uint32_t>(results.begin(), results.end()));
  }

  Kind kind;
  Places sources;
  Places targets;
  Places dropped;
  std::shared_ptr<const detail::Formula> formula;
};

/// Unlike `==`, it tells 1 from 1.0 and 0.0 from -0.0, and finds NaN equal to itself.
bool is_equal(PyObject* first, PyObject* second) {
  if (first == second) return true;
  if (Py_TYPE(first) != Py_TYPE(second)) return false;
  if (PyFloat_CheckExact(first)) {
    return std::bit_cast<std::uint64_t>(PyFloat_AsDouble(first)) ==
           std::bit_cast<std::uint64_t>(PyFloat_AsDouble(second));
  }
  return nb::handle(first).equal(nb::handle(second));
}

/// The state of one call.
class Replay {
 public:
  Replay(nb::handle constants, std::size_t place_count, std::size_t most_source_count)
      : constants_(constants.ptr()), values_(place_count), sources_(most_source_count) {}

  void set(int place, nb::object value) {
    values_[static_cast<std::size_t>(place)] = std::move(value);
  }

  [[nodiscard]] PyObject* get(int place) const {
    return place < 0 ? PyTuple_GetItem(constants_, ~place)
                     : values_[static_cast<std::size_t>(place)].ptr();
  }

  /// Returns whether all checks held.
  bool run(std::span<const Step> steps) {
    for (std::size_t index = 0; index < steps.size(); ++index) {
      const Step& step = steps[index];
      const auto sources = std::span(sources_).first(step.sources.size());
      std::ranges::transform(step.sources, sources.begin(), [&](int place) { return get(place); });
      if (step.formula) {
        if (!run_formula(step, sources)) continue;
        index += step.formula->steps().size();
      } else if (step.kind < Kind::same) {
        set(step.targets[0], checked(compute(step.kind, sources)));
      } else if (!holds(step.kind, sources[0], sources[1])) {
        return false;
      }
      for (const int place : step.dropped) set(place, {});
    }
    return true;
  }

 private:
  static PyObject* compute(Kind kind, std::span<PyObject*> sources) {
    switch (kind) {
      case Kind::call:
        return PyObject_Vectorcall(sources[0], sources.data() + 1, sources.size() - 1, nullptr);
      case Kind::call_with_keywords: {
        const auto keyword_count = static_cast<std::size_t>(PyTuple_Size(sources.back()));
        return PyObject_Vectorcall(sources[0], sources.data() + 1,
                                   sources.size() - 2 - keyword_count, sources.back());
      }
      case Kind::attribute:
        return PyObject_GetAttr(sources[0], sources[1]);
      case Kind::item:
        return PyObject_GetItem(sources[0], sources[1]);
      default: {
        PyObject* tuple = PyTuple_New(std::ssize(sources));
        for (Py_ssize_t at = 0; tuple != nullptr && at < std::ssize(sources); ++at) {
          PyTuple_SetItem(tuple, at, Py_NewRef(sources[static_cast<std::size_t>(at)]));
        }
        return tuple;
      }
    }
  }

  static bool holds(Kind kind, PyObject* value, PyObject* expected) {
    if (kind == Kind::equal) return is_equal(value, expected);
    return (kind == Kind::type ? nb::handle(value).type().ptr() : value) == expected;
  }

  bool run_formula(const Step& step, std::span<PyObject*> sources) {
    std::vector<nb::object> results;
    const auto run = step.kind == Kind::formula_of_arrays ? run_on_arrays : run_on_handles;
    if (!run(*step.formula, sources, results)) return false;
    for (std::size_t at = 0; at < results.size(); ++at) {
      set(step.targets[at], std::move(results[at]));
    }
    return true;
  }

  PyObject* constants_;
  std::vector<nb::object> values_;
  std::vector<PyObject*> sources_;
};

/// It holds no Python object, so the garbage collector need not see into it.
class Tape {
 public:
  Tape(nb::handle checks, nb::handle work, std::size_t place_count, int result)
      : place_count_(place_count), result_(result) {
    for (const auto& [from, steps] : {std::pair(checks, &checks_), std::pair(work, &work_)}) {
      for (const nb::handle fields : from) {
        most_source_count_ =
            std::max(most_source_count_, steps->emplace_back(fields).sources.size());
      }
    }
  }

  /// Returns `constants` itself if the tape does not apply; nothing has been done then.
  nb::object run(nb::handle constants, nb::object function, nb::object arguments,
                 nb::object keywords) const {
    Replay replay(constants, place_count_, most_source_count_);
    replay.set(0, std::move(function));
    replay.set(1, std::move(arguments));
    replay.set(2, std::move(keywords));
    try {
      if (!replay.run(checks_)) return nb::borrow(constants);
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) throw;
      return nb::borrow(constants);  // A new recording will raise it where the function does.
    }
    replay.run(work_);
    return nb::borrow(replay.get(result_));
  }

 private:
  std::vector<Step> checks_;
  std::vector<Step> work_;
  std::size_t place_count_;
  std::size_t most_source_count_ = 0;
  int result_;
};

}  // namespace

void bind_replay(nb::module_& module) {
  nb::class_<Tape>(module, "_Tape")
      .def(nb::init<nb::handle, nb::handle, std::size_t, int>())
      .def("run", &Tape::run);
  nb::dict arities;
  for (const detail::OpRow& row : detail::kOps) arities[std::string(row.name).c_str()] = row.arity;
  module.attr("_arities") = arities;
}

}  // namespace breakeven::python
