#pragma once

#include <memory>

#include "bgzf/bytes.hpp"
#include "breakeven/array.hpp"
#include "core/arithmetic.hpp"

// Arrays of uint8 with one axis. For those on the host, nothing here waits for the engine, which
// may be busy inflating the next batch.

namespace breakeven::detail::bgzf {

/// Fresh pooled memory on the host, to be filled before `array` is used.
struct HostBuffer {
  explicit HostBuffer(std::int64_t size_bytes);

  WritableSpan bytes;
  Array array;
};

/// An array's bytes, which stay on the host while this lives.
struct HostView {
  ByteSpan bytes;
  std::shared_ptr<void> owner;
};

/// Brings all of a contiguous array to the host.
HostView view_on_host(const Array& array);

/// Brings only `range` of a contiguous array to the host.
HostView peek_at(const Array& array, Range range);

bool is_on_host(const Array& array);

/// Returns `array`, or a contiguous copy of it.
/// @throws TypeError or ShapeError naming `op`, unless it is uint8 of one axis.
Array contiguous_bytes(std::string_view op, const Array& array);

/// Returns a view of `range`.
Array slice(const Array& array, Range range);

/// Returns an array of our own making as one that belongs to `device`, moved there if it is a GPU.
Array give_to(Array array, Device device);

/// Joins contiguous arrays that belong to `device`. One alone is not copied.
Array join(std::span<const Array> parts, Device device);

}  // namespace breakeven::detail::bgzf
