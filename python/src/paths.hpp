#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "breakeven/paths.hpp"
#include "errors.hpp"
#include "paths_text.hpp"

// The parts of `breakeven._paths_core`, each defined in the file of the same name.

namespace breakeven::python {

using IndexClass = nb::class_<paths::Index>;

/// The slots of the calls that are too short to bear nanobind's dispatch.
PyType_Slot* paths_lookup_slots();
void bind_paths_lookup(nb::module_& module, IndexClass& index);
void bind_paths_entries(nb::module_& module, IndexClass& index);

/// Is defined in errors.cpp.
nb::handle paths_format_error();

/// Returns the id at `path`, or raises the `OSError` that `os.stat` would.
std::int64_t resolve(const paths::Index& index, const PathText& path, bool follow_symlinks = true);

/// Returns the id that `object` is, or nothing if it is not an integer.
std::optional<std::int64_t> to_entry_id(std::string_view operation, nb::handle object);

[[noreturn]] void raise_for_path(int error_number, const PathText& path);

}  // namespace breakeven::python
