// What the package `breakeven.paths` is built on: making, saving, searching and comparing indexes.

#include "paths.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <array>

#include "array_type.hpp"
#include "core/blocking.hpp"
#include "devices.hpp"
#include "interpreter.hpp"
#include "module.hpp"
#include "paths_batch.hpp"

namespace breakeven::python {
namespace {

using namespace nb::literals;
using Path = std::filesystem::path;
using WithoutGil = nb::call_guard<detail::BlockingScope>;

template <class Body>
auto without_gil(const Body& body) {
  const detail::BlockingScope blocking;
  return body();
}

/// Reads the package's `Build`, which must outlive the result.
paths::BuildOptions to_build_options(nb::handle build) {
  return {
      .threads = nb::cast<int>(build.attr("threads")),
      .one_file_system = nb::cast<bool>(build.attr("one_file_system")),
      .on_problem =
          [build](const paths::Problem& problem) {
            call_with_gil([&] {
              build.attr("report")(problem.error_number, to_text(problem.message),
                                   to_name(problem.path));
            });
          },
      .on_progress =
          [build](std::int64_t entry_count) {
            call_with_gil([&] {
              if (PyErr_CheckSignals() != 0) throw nb::python_error();
              build.attr("advance")(entry_count);
            });
          },
  };
}

template <paths::Index (*kBuild)(const Path&, const paths::BuildOptions&)>
paths::Index build_from(const Path& source, nb::handle build) {
  const paths::BuildOptions options = to_build_options(build);
  return without_gil([&] { return kBuild(source, options); });
}

void bind_building(nb::module_& module, IndexClass& index) {
  module.def("scan", build_from<paths::Index::scan>);
  module.def("from_list", build_from<paths::Index::from_list>);
  module.def("from_tar", build_from<paths::Index::from_tar>);
  module.def(
      "from_paths",
      [](nb::handle object, nb::handle build) {
        const PathBatch batch = read_batch("paths.from_paths", object, false);
        const paths::BuildOptions options = to_build_options(build);
        return without_gil([&] { return paths::Index::from_paths(batch.views, options); });
      },
      "paths"_a.none(), "build"_a);
  index.def("_refresh", [](const paths::Index& self, nb::handle build) {
    const paths::BuildOptions options = to_build_options(build);
    return without_gil([&] { return self.refresh(options); });
  });
}

void bind_storage(nb::module_& module, IndexClass& index) {
  module.def("open", paths::Index::open, WithoutGil());
  module.def("from_bytes", [](const nb::bytes& data) {
    const std::string_view bytes(data.c_str(), data.size());
    return without_gil([&] { return paths::Index::from_bytes(bytes); });
  });
  index.def("_save", &paths::Index::save, WithoutGil())
      .def("_bytes", [](const paths::Index& self) { return to_name(self.bytes(), true); })
      .def("_fingerprint", &paths::Index::fingerprint)
      .def("verify", &paths::Index::verify, WithoutGil(),
           "Checks every block and the structure, and raises FormatError if any is damaged.")
      .def_prop_ro("size_bytes", &paths::Index::size_bytes, "In memory, and as a file.")
      .def_prop_ro(
          "root",
          [](const paths::Index& self) {
            const std::optional<std::string> root = self.root();
            return root ? to_name(*root) : nb::none();
          },
          "Where the scanned directory is; None for a list or an archive.");
}

/// Reads the package's `Query`, whose values it has checked.
paths::Query to_query(std::string_view operation, const paths::Index& index, nb::handle query) {
  const auto number = [&](const char* name) {
    return nb::cast<std::optional<std::int64_t>>(query.attr(name));
  };
  const PathText under(operation, query.attr("under"));
  resolve(index, under);
  std::vector<paths::Type> types;
  for (const nb::handle name : query.attr("types")) {
    types.push_back(paths::parse_type(nb::cast<std::string_view>(name)));
  }
  return {
      .pattern = std::string(PathText(operation, query.attr("pattern")).view()),
      .syntax = static_cast<paths::Query::Syntax>(nb::cast<int>(query.attr("syntax"))),
      .whole_path = nb::cast<bool>(query.attr("whole_path")),
      .ignore_case = nb::cast<bool>(query.attr("ignore_case")),
      .under = std::string(under.view()),
      .types = std::move(types),
      .min_size_bytes = number("min_size_bytes"),
      .max_size_bytes = number("max_size_bytes"),
      .newer_than_nanoseconds = number("newer_than_nanoseconds"),
      .older_than_nanoseconds = number("older_than_nanoseconds"),
      .uid = number("uid"),
      .gid = number("gid"),
      .device = to_optional_device(operation, query.attr("device")),
  };
}

nb::tuple totals(const paths::Index& index, nb::handle object) {
  constexpr std::string_view kTotals = "paths.totals";
  const std::optional<std::int64_t> id = to_entry_id(kTotals, object);
  const paths::Totals sums =
      index.totals_of(id ? *id : resolve(index, PathText(kTotals, object), false));
  return nb::make_tuple(sums.entry_count, sums.directory_count, sums.size_bytes, sums.disk_bytes,
                        sums.unknown_size_count, sums.unknown_disk_size_count,
                        sums.unreadable_count);
}

nb::list diff(const paths::Index& index, const paths::Index& newer) {
  const std::array kinds{nb::str("added"), nb::str("removed"), nb::str("modified")};
  nb::list changes;
  for (const paths::Change& change : without_gil([&] { return index.diff(newer); })) {
    changes.append(
        nb::make_tuple(kinds.at(static_cast<std::size_t>(change.kind)), to_name(change.path)));
  }
  return changes;
}

// The library releases the GIL for these if they take long.
void bind_queries(IndexClass& index) {
  index
      .def("_find",
           [](const paths::Index& self, nb::handle object) {
             const paths::Query query = to_query("paths.find", self, object);
             return self.find(query);
           })
      .def("_count",
           [](const paths::Index& self, nb::handle object) {
             const paths::Query query = to_query("paths.count", self, object);
             return self.count(query);
           })
      .def(
          "_column",
          [](const paths::Index& self, int column, nb::handle device) {
            return self.column(static_cast<paths::Column>(column),
                               to_optional_device("paths.column", device));
          },
          "column"_a, "device"_a.none())
      .def("_totals", totals, "path"_a.none())
      .def("_diff", diff);
}

}  // namespace

void bind_paths(nb::module_& /*module*/) {
  learn_path_encoding();
  // A module of its own can have a stub of its own.
  auto module = nb::borrow<nb::module_>(PyImport_AddModule("breakeven._paths_core"));
  if (!module.is_valid()) throw nb::python_error();
  module.attr("FormatError") = paths_format_error();
  IndexClass index(module, "Index", nb::type_slots(paths_lookup_slots()));
  index.def(nb::init<const paths::Index&>());
  bind_building(module, index);
  bind_storage(module, index);
  bind_paths_lookup(module, index);
  bind_paths_entries(module, index);
  bind_queries(index);
}

}  // namespace breakeven::python
