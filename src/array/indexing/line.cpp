#include "array/indexing/line.hpp"

#include "array/direct.hpp"
#include "array/indexing/cpu/transfer.hpp"
#include "array/write.hpp"
#include "runtime/locks.hpp"

namespace breakeven::detail {
namespace {

/// Describes the picks of `x[indices]`, if both are plain vectors on the host and all indices are
/// in bounds. Needs the state lock.
bool describe_line(const Array& x, const Array& indices, Transfer& transfer) {
  if (x.ndim() != 1 || indices.ndim() != 1 || indices.dtype() != DType::int64 ||
      Access::strides(indices)[0] != 1) {
    return false;
  }
  transfer.indexed = Access::on_host(x);
  transfer.picks = reinterpret_cast<const std::int64_t*>(Access::on_host(indices));
  transfer.pick_count = indices.size();
  transfer.wrap_length = x.size();
  transfer.item_bytes = static_cast<int>(item_size(x.dtype()));
  transfer.pick_stride = Access::strides(x)[0] * transfer.item_bytes;
  return transfer.indexed != nullptr && transfer.picks != nullptr &&
         cpu::are_in_bounds(transfer.picks, transfer.pick_count, transfer.wrap_length);
}

}  // namespace

std::optional<Array> gather_from_line(const Array& x, const Array& indices, Device device) {
  if (!may_go_directly(device, indices.size())) return {};
  const StateLock lock;
  Transfer transfer;
  if (!describe_line(x, indices, transfer)) return {};
  auto value = std::make_shared<Value>(x.dtype(), indices.size());
  transfer.listed = value->buffer.create_on_host();
  transfer.listed_pick_stride = transfer.item_bytes;
  cpu::run_transfer(transfer, x.dtype());
  return Access::make(std::move(value), indices.shape(), device);
}

bool scatter_to_line(const Array& x, const Array& indices, const Operand& source, Device device) {
  const Array* values = source.array();
  if (!may_go_directly(device, indices.size()) ||
      (values != nullptr && (values->dtype() != x.dtype() || values->shape() != indices.shape()))) {
    return false;
  }
  Constant bits =
      values == nullptr ? to_constant("assignment", source.scalar(), x.dtype()) : Constant{};
  const StateLock lock;
  Transfer transfer;
  if (!can_write_at_once(x) || may_overlap(x, indices) || !describe_line(x, indices, transfer)) {
    return false;
  }
  transfer.is_gather = false;
  transfer.needs_order = true;
  transfer.listed = reinterpret_cast<char*>(bits.bytes);
  if (values != nullptr) {
    transfer.listed = Access::on_host(*values);
    transfer.listed_pick_stride = Access::strides(*values)[0] * transfer.item_bytes;
    if (transfer.listed == nullptr || may_overlap(x, *values)) return false;
  }
  cpu::run_transfer(transfer, x.dtype());
  return true;
}

}  // namespace breakeven::detail
