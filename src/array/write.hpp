#pragma once

#include <functional>

#include "array/compute.hpp"

// Writes, with NumPy's meaning: every view sees them, and no result that was asked for earlier
// does.

namespace breakeven::detail {

/// @throws ValueError if `target` is read-only.
void check_writable(std::string_view op, const Array& target);

/// Returns `source` without leading axes of length 1 that `shape` lacks.
/// @throws ShapeError if it does not broadcast to `shape`.
Array fit_to(const Shape& shape, const Array& source);

/// Says whether a write to `target` could change `source`.
bool may_overlap(const Array& target, const Array& source);

/// Says whether the host's copy of `target` can be changed with no more ado. Needs the state lock.
bool can_write_at_once(const Array& target);

/// Python's `target[...] = source`.
void assign(const Array& target, const Operand& source);

/// Stores the results of an element-wise node, which has the shape and dtype of `target`.
void write(const Array& target, std::unique_ptr<Node> node);

/// Writes the results of `make_node()`, whose last source is `target`, and whose others do not
/// overlap that. No other thread's write falls between the reading and the storing. Returns false,
/// and writes nothing, if the memory is shared on the host, where that cannot be promised.
bool try_to_update(const Array& target, const std::function<std::unique_ptr<Node>()>& make_node);

/// Computes the value of `storage`, and sees to it that no one else holds it, by computing those
/// that read it or else by copying it. Needs the engine lock.
void make_exclusive(Storage& storage, Device device, Purpose purpose);

/// If so, only the CPU may write a part of it. A GPU would send back all of it, and so undo what
/// others wrote meanwhile.
bool is_shared_on_host(const Value& value);

}  // namespace breakeven::detail
