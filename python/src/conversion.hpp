#pragma once

#include <optional>
#include <string_view>

#include "breakeven/interop.hpp"
#include "errors.hpp"

// From any Python object to an array: what `asarray` does.

namespace breakeven::python {

/// What the caller wants of the array.
struct Request {
  std::string_view operation;
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  std::optional<bool> copy = {};  ///< If absent, foreign memory is copied and our own is not.
};

/// Says whether `object` is of a type that `convert` reads.
bool is_array_like(nb::handle object);

Array convert(nb::handle object, const Request& request);

/// Says whether `x` serves `request` as it is.
bool satisfies(const Array& x, const Request& request);

/// Returns `x`, cast, moved or copied as far as `request` needs.
Array adjust(const Array& x, const Request& request);

/// Memory that another library lent us. Unlike ours, it may be misaligned or byte-swapped.
struct ForeignMemory {
  MemoryView view;  ///< Its strides are in bytes.
  bool swapped = false;
};

/// Says whether the library can read `memory` where it lies.
bool is_usable_in_place(const ForeignMemory& memory);

Array adopt(ForeignMemory memory, const Request& request);

/// Returns the strides of row-major elements that take `step` each.
Shape row_major_strides(const Shape& shape, std::int64_t step);

// The readers, each defined in the file named after its source.
ForeignMemory borrow_buffer(std::string_view operation, nb::handle object);
ForeignMemory borrow_dlpack(nb::handle object, const Request& request);
Array read_nested(nb::handle object, const Request& request);

/// Says whether `object` is a sequence that `read_nested` looks into, rather than an array.
bool is_nested(nb::handle object);

/// Says whether `object` is best read through the buffer protocol, and not through DLPack.
bool has_host_buffer(nb::handle object);

}  // namespace breakeven::python
