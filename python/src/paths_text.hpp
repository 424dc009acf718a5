#pragma once

#include <optional>
#include <string_view>

#include "errors.hpp"

// Paths and names, between the index's bytes and Python's str.

namespace breakeven::python {

/// Returns the bytes inside a bytes object, or inside a str that `os.fsencode` would not change.
/// For anything else it returns nothing.
std::optional<std::string_view> bytes_in_place(PyObject* object);

/// Says whether `object` is a str, bytes or `os.PathLike`.
bool is_one_path(nb::handle object);

/// The bytes that `os.fsencode` gives for a path.
class PathText {
 public:
  PathText(std::string_view operation, nb::handle object);

  [[nodiscard]] std::string_view view() const { return view_; }
  /// What `os.fspath` gives.
  [[nodiscard]] nb::handle spelling() const { return spelling_; }
  [[nodiscard]] bool is_bytes() const { return PyBytes_Check(spelling_.ptr()); }

 private:
  nb::object spelling_;
  nb::object encoded_;
  std::string_view view_;
};

/// Returns a name or a path as bytes, or else as `os.fsdecode` would.
nb::object to_name(std::string_view name, bool as_bytes = false);

/// Learns the file system's encoding. Call it before the others.
void learn_path_encoding();

}  // namespace breakeven::python
