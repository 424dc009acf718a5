#include "array/indexing/cpu/transfer.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "array/cpu/kernels.hpp"
#include "devices/cpu/cpu_device.hpp"
#include "devices/cpu/thread_pool.hpp"

namespace breakeven::detail::cpu {
namespace {

/// Up to so many elements, deciding on threads would take a fair part of the time.
constexpr std::int64_t kFewElements = 256;

/// Moves the rows of some picks, given where their block starts in each array.
using RowMover = void (*)(const Transfer& transfer, DType dtype, char* indexed, char* listed,
                          Range picks);

/// For contiguous rows of `kBytes`, or of any size if that is zero.
template <std::size_t kBytes, bool kIsGather>
void move_dense_rows(const Transfer& transfer, DType /*dtype*/, char* indexed, char* listed,
                     Range picks) {
  // The stores could alias the fields, which would then be loaded for every row.
  const std::int64_t* indices = transfer.picks;
  const std::int64_t wrap_length = transfer.wrap_length;
  const std::int64_t stride = transfer.pick_stride;
  const std::int64_t listed_stride = transfer.listed_pick_stride;
  const auto size_bytes =
      kBytes != 0 ? kBytes : static_cast<std::size_t>(transfer.inner.size * transfer.item_bytes);
  const auto row_at = [&](std::int64_t pick) {
    const std::int64_t index = indices[pick];
    return indexed + (index + ((index >> 63) & wrap_length)) * stride;
  };
  constexpr std::int64_t kPicksAhead = 16;
  for (std::int64_t pick = picks.first; pick < picks.last; ++pick) {
    // The processor runs ahead by itself, but not of calls.
    if (kBytes == 0 && pick + kPicksAhead < picks.last) {
      __builtin_prefetch(row_at(pick + kPicksAhead));
    }
    if constexpr (kIsGather) {
      std::memcpy(listed + pick * listed_stride, row_at(pick), size_bytes);
    } else {
      std::memcpy(row_at(pick), listed + pick * listed_stride, size_bytes);
    }
  }
}

void move_strided_rows(const Transfer& transfer, DType dtype, char* indexed, char* listed,
                       Range picks) {
  const Loops& inner = transfer.inner;
  const CopyKernel copy = find_copy(dtype);
  const std::int64_t length = inner.lengths[inner.last];
  const std::int64_t stride = inner.strides[inner.last] / transfer.item_bytes;
  const std::int64_t listed_stride = transfer.listed_inner_stride / transfer.item_bytes;
  for (std::int64_t pick = picks.first; pick < picks.last; ++pick) {
    for (std::int64_t column = 0; column < inner.size; column += length) {
      char* there = indexed + transfer.offset_of_pick(pick) + inner.offset_of(column);
      char* here =
          listed + pick * transfer.listed_pick_stride + column * transfer.listed_inner_stride;
      if (transfer.is_gather) {
        copy(there, stride, here, listed_stride, static_cast<std::size_t>(length));
      } else {
        copy(here, listed_stride, there, stride, static_cast<std::size_t>(length));
      }
    }
  }
}

template <bool kIsGather>
RowMover choose_mover(const Transfer& transfer) {
  const Loops& inner = transfer.inner;
  if (inner.size > 1 && (inner.last > 0 || inner.strides[0] != transfer.item_bytes ||
                         transfer.listed_inner_stride != transfer.item_bytes)) {
    return move_strided_rows;
  }
  switch (inner.size * transfer.item_bytes) {
    case 1:
      return move_dense_rows<1, kIsGather>;
    case 2:
      return move_dense_rows<2, kIsGather>;
    case 4:
      return move_dense_rows<4, kIsGather>;
    case 8:
      return move_dense_rows<8, kIsGather>;
    case 16:
      return move_dense_rows<16, kIsGather>;
    default:
      return move_dense_rows<0, kIsGather>;
  }
}

}  // namespace

bool are_in_bounds(const std::int64_t* indices, std::int64_t count, std::int64_t length) {
  const auto signs_of = [=](Range range) {
    std::int64_t signs = 0;
    for (std::int64_t pick = range.first; pick < range.last; ++pick) {
      signs |= bounds_sign(indices[pick], length);
    }
    return signs;
  };
  if (count <= kFewElements) return signs_of({0, count}) >= 0;
  std::atomic<std::int64_t> signs = 0;
  parallel_for(count, spread_for(core_seconds({.operations = 4 * static_cast<double>(count)})),
               [&](Range range) { signs |= signs_of(range); });
  return signs >= 0;
}

void run_transfer(const Transfer& transfer, DType dtype) {
  const RowMover move =
      transfer.is_gather ? choose_mover<true>(transfer) : choose_mover<false>(transfer);
  const std::int64_t pick_count = transfer.pick_count;
  const auto move_rows = [&](Range rows) {
    std::int64_t block = rows.first == 0 ? 0 : rows.first / pick_count;
    for (std::int64_t start = block * pick_count; start < rows.last; start += pick_count, ++block) {
      move(
          transfer, dtype, transfer.indexed + transfer.outer.offset_of(block),
          transfer.listed + block * transfer.listed_outer_stride,
          {std::max<std::int64_t>(rows.first - start, 0), std::min(rows.last - start, pick_count)});
    }
  };
  const std::int64_t row_count = transfer.outer.size * pick_count;
  const std::int64_t size = row_count * transfer.inner.size;
  if (size <= kFewElements) return move_rows({0, row_count});
  const Spread spread =
      spread_for(core_seconds({.bytes = 2 * static_cast<double>(size) * transfer.item_bytes,
                               .operations = 12 * static_cast<double>(row_count)}));
  // The last value wins if one thread does all the picks of a block, in order.
  const std::int64_t group = transfer.needs_order ? pick_count : 1;
  parallel_for(row_count / group, spread, [&](Range groups) {
    move_rows({groups.first * group, groups.last * group});
  });
}

}  // namespace breakeven::detail::cpu
