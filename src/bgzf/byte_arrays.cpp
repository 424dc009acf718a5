#include "bgzf/byte_arrays.hpp"

#include <algorithm>

#include "array/value.hpp"
#include "bgzf/threads.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/interop.hpp"
#include "core/fail.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/locks.hpp"

namespace breakeven::detail::bgzf {
namespace {

Array allocate(std::int64_t size_bytes, WritableSpan& bytes) {
  auto value = std::make_shared<Value>(DType::uint8, size_bytes);
  bytes = {reinterpret_cast<std::uint8_t*>(value->buffer.create_on_host()),
           static_cast<std::size_t>(size_bytes)};
  return Access::make(std::move(value), {size_bytes}, Device());
}

Array join_on_host(std::span<const Array> parts) {
  std::vector<HostView> views;
  std::int64_t size_bytes = 0;
  for (const Array& part : parts) {
    views.push_back(view_on_host(part));
    size_bytes += part.size();
  }
  const HostBuffer whole(size_bytes);
  copy_in_parallel(size_bytes, [&](Range share) {
    std::int64_t offset = 0;
    for (const HostView& view : views) {
      const std::int64_t first = std::max(share.first - offset, std::int64_t{0});
      const std::int64_t last = std::min<std::int64_t>(share.last - offset, std::ssize(view.bytes));
      if (first < last) {
        std::copy_n(view.bytes.data() + first, last - first, whole.bytes.data() + offset + first);
      }
      offset += std::ssize(view.bytes);
    }
  });
  return whole.array;
}

}  // namespace

HostBuffer::HostBuffer(std::int64_t size_bytes) : array(allocate(size_bytes, bytes)) {}

HostView view_on_host(const Array& array) {
  if (array.size() == 0) return {};
  MemoryView memory = share(array);
  return {{static_cast<const std::uint8_t*>(memory.data), static_cast<std::size_t>(array.size())},
          std::move(memory.owner)};
}

HostView peek_at(const Array& array, Range range) {
  const Array part = slice(array, range);
  return view_on_host(is_on_host(array) ? part : copy(part));
}

bool is_on_host(const Array& array) {
  const StateLock lock;
  return Access::on_host(array) != nullptr;
}

Array contiguous_bytes(std::string_view op, const Array& array) {
  if (array.dtype() != DType::uint8) {
    fail<TypeError>("{}: the array must be uint8, not {}.", op, name_of(array.dtype()));
  }
  if (array.ndim() != 1) {
    fail<ShapeError>("{}: the array must have one axis, not shape {}.", op,
                     to_string(array.shape()));
  }
  return Access::is_row_major(array) ? array : copy(array);
}

Array slice(const Array& array, Range range) {
  return Access::view(array, {range.size()}, {1}, Access::offset(array) + range.first);
}

Array give_to(Array array, Device device) {
  if (!allows_host(device)) return array.to_device(device);
  Access::set_device(array, device);
  return array;
}

Array join(std::span<const Array> parts, Device device) {
  if (parts.size() == 1) return parts[0];
  if (parts.empty() || (allows_host(device) && std::ranges::all_of(parts, is_on_host))) {
    return give_to(join_on_host(parts), device);
  }
  const UseDevice scope(device);
  return concat(parts);
}

}  // namespace breakeven::detail::bgzf
