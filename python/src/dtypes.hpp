#pragma once

#include <optional>
#include <string_view>

#include "breakeven/dtype.hpp"
#include "errors.hpp"

namespace breakeven::python {

/// Returns the one Python object for `dtype`.
nb::handle dtype_object(DType dtype);

/// Reads one of our dtypes or NumPy's, a name, or one of Python's number types.
DType to_dtype(std::string_view operation, nb::handle object);
std::optional<DType> to_optional_dtype(std::string_view operation, nb::handle object);

/// Returns the dtype of this kind and size, if there is one. bfloat16 is never the answer.
std::optional<DType> find_dtype(DTypeKind kind, std::int64_t size_bytes);

/// Returns NumPy if the program has imported it, else a null object.
nb::object loaded_numpy();

}  // namespace breakeven::python

template <>
struct nanobind::detail::type_caster<breakeven::DType> {
  static constexpr auto Name = const_name("DType");  // NOLINT(readability-identifier-naming)
  static handle from_cpp(breakeven::DType dtype, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return breakeven::python::dtype_object(dtype).inc_ref();
  }
};
