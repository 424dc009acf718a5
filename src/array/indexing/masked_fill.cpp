#include "array/indexing/masked_fill.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "array/graph.hpp"
#include "array/indexing/loops.hpp"
#include "array/routine/routine.hpp"
#include "array/write.hpp"
#include "breakeven/creation.hpp"

namespace breakeven::detail {
namespace {

template <std::size_t kItemBytes>
void store_in_row(char* row, std::int64_t stride_bytes, const char* mask, std::int64_t count,
                  const char* filling) {
  constexpr std::int64_t kGroup = 8;
  std::array<char, kItemBytes> item{};
  std::array<char, kItemBytes> unused{};
  std::memcpy(item.data(), filling, kItemBytes);
  // Choosing an address takes no branch, which a random mask would mispredict.
  const auto store = [&](std::int64_t index) {
    const std::array places{unused.data(), row + index * stride_bytes};
    std::memcpy(places[mask[index] != 0], item.data(), kItemBytes);
  };
  std::int64_t first = 0;
  for (; first + kGroup <= count; first += kGroup) {
    std::uint64_t group = 0;
    std::memcpy(&group, mask + first, kGroup);
    if (group == 0) continue;
#pragma GCC unroll 8
    for (std::int64_t index = 0; index < kGroup; ++index) store(first + index);
  }
  for (; first < count; ++first) store(first);
}

/// Touches only the elements within the mask.
void store_on_host(const Array& x, const Array& mask, const Array& filling) {
  constexpr std::array kStores{store_in_row<1>, store_in_row<2>, store_in_row<4>, store_in_row<8>,
                               store_in_row<16>};
  const std::int64_t item_bytes = item_size(x.dtype());
  const auto store = kStores.at(
      static_cast<std::size_t>(std::countr_zero(static_cast<std::uint64_t>(item_bytes))));
  Loops loops;
  for (std::size_t axis = 0; axis < x.ndim(); ++axis) {
    loops.add(x.shape()[axis], Access::strides(x)[axis] * item_bytes);
  }
  Routine routine;
  routine.name = "assignment by mask";
  routine.inputs = {mask, filling};
  routine.load.operations = 4 * static_cast<double>(loops.size);
  routine.device = Device::cpu();
  routine.target = &x;
  routine.work = [&](Queue& queue) {
    const std::int64_t row_length = loops.lengths[loops.last];
    parallel_for(loops.size, spread_for(core_seconds(routine.load)), [&](Range range) {
      for (std::int64_t first = range.first; first < range.last;) {
        const std::int64_t count = std::min(range.last - first, row_length - first % row_length);
        store(queue.output<char>(0) + loops.offset_of(first), loops.strides[loops.last],
              queue.input<char>(0) + first, count, queue.input<char>(1));
        first += count;
      }
    });
  };
  run(routine);
}

}  // namespace

void fill_where(const Array& x, const Array& mask, const Operand& source, Device device) {
  const DType dtype = x.dtype();
  const Array condition = may_overlap(x, mask) ? copy(mask) : mask;
  const Array* array = source.array();
  const auto filling = array != nullptr ? std::optional(astype(*array, dtype)) : std::nullopt;
  const Constant constant =
      filling ? Constant() : to_constant("assignment", source.scalar(), dtype);
  // `x[...] = where(mask, source, x)` fuses, and need not wait for the mask.
  const auto make_where = [&] {
    auto node = make_node(NodeKind::op, dtype, x.shape(), device);
    node->op = Op::where;
    node->operand_dtype = dtype;
    add_source(*node, condition);
    if (filling) {
      add_source(*node, *filling);
    } else {
      add_source(*node, constant, dtype);
    }
    add_source(*node, x);
    return node;
  };
  if (try_to_update(x, make_where)) return;
  store_on_host(x, condition,
                filling ? *filling : record(fill_node(constant, dtype, {}, Device::cpu()), {}));
}

}  // namespace breakeven::detail
