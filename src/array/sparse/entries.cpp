#include "array/sparse/entries.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "array/routine/routine.hpp"
#include "array/sorting/sort_rows.hpp"
#include "array/sparse/cpu/sort_entries.hpp"
#include "array/sparse/pattern.hpp"
#include "array/sparse/product.hpp"
#include "array/sparse/row_start_body.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/indexing.hpp"
#include "breakeven/manipulation.hpp"
#include "breakeven/reductions.hpp"
#include "breakeven/sorting.hpp"

namespace breakeven::detail::sparse {
namespace {

/// Two stable sorts, since a row and a column together may not fit one key.
template <class Index>
void sort_in_steps(Queue& queue, const Sorting<Index>& job, DType dtype,
                   std::int64_t column_count) {
  const sorting::Rows all{1, job.entry_count};
  constexpr DType kKeyDType = sizeof(Index) == 4 ? DType::uint32 : DType::uint64;
  const auto order_of = [&](const Index* indices, std::int64_t length) {
    sorting::Keys keys = sorting::keys_of(indices, kKeyDType);
    keys.bit_count = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(length)));
    auto* order = queue.scratch<std::int64_t>(job.entry_count);
    sorting::argsort_rows(queue, keys, all, order);
    return order;
  };
  const auto gather = [&](const void* source, DType held, const std::int64_t* order, void* target) {
    sorting::take_in_order(queue, sorting::keys_of(source, held), all, order, target);
  };
  auto* rows = queue.scratch<Index>(job.entry_count);
  auto* order = queue.scratch<std::int64_t>(job.entry_count);
  const std::int64_t* by_column = order_of(job.columns, column_count);
  gather(job.rows, kKeyDType, by_column, rows);
  gather(by_column, DType::int64, order_of(rows, job.row_count), order);
  gather(job.rows, kKeyDType, order, rows);
  gather(job.columns, kKeyDType, order, job.sorted_columns);
  gather(job.values, dtype, order, job.sorted_values);
  queue.for_each(job.row_count + 1, FindRowStart<Index>{rows, job.entry_count, job.starts}, 256);
}

template <class Index>
void queue_sort(Queue& queue, const Array& data, const Shape& shape) {
  const Sorting<Index> job{queue.input(0),
                           queue.input<Index>(1),
                           queue.input<Index>(2),
                           queue.output(0),
                           queue.output<Index>(1),
                           queue.output<Index>(2),
                           item_size(data.dtype()),
                           data.size(),
                           shape[0]};
  if (queue.takes_host_path()) return sort_on_cpu(queue, job);
  sort_in_steps(queue, job, data.dtype(), shape[1]);
}

/// Says, for each entry and for the end, whether a row starts there or the column rises.
Array mark_new_places(const Compressed& matrix) {
  const Array& indices = matrix.indices;
  Array marks = ones({indices.size() + 1}, DType::bool_);
  marks.set({Slice{1, -1}}, indices[{Slice{1, {}}}] > indices[{Slice{0, -1}}]);
  set(marks, {matrix.indptr}, true);
  return marks;
}

}  // namespace

Compressed sort_entries(const Array& data, const Array& rows, const Array& columns,
                        const Shape& shape) {
  const DType index = index_dtype(shape, data.size());
  if (data.size() == 0) return {data, zeros({0}, index), zeros({shape[0] + 1}, index)};
  const auto entry_count = static_cast<double>(data.size());
  const auto row_count = static_cast<double>(shape[0]);
  const auto work = [&](Queue& queue) {
    if (index == DType::int32) return queue_sort<std::int32_t>(queue, data, shape);
    queue_sort<std::int64_t>(queue, data, shape);
  };
  // A GPU makes about six passes of a radix sort, and a core misses its cache for each entry.
  const std::vector<Array> sorted = run(
      {.name = "sparse.sort",
       .inputs = {data, astype(rows, index), astype(columns, index)},
       .outputs = {{data.dtype(), data.shape()}, {index, data.shape()}, {index, {shape[0] + 1}}},
       .load = {.bytes = 250 * entry_count + 16 * row_count,
                .operations = 200 * entry_count + 50 * row_count},
       .work = work});
  return {sorted[0], sorted[1], sorted[2]};
}

Array rows_of(const Array& indptr) {
  return repeat(arange(0, indptr.size() - 1, 1, indptr.dtype()), diff(indptr));
}

bool is_canonical(const Compressed& matrix) { return all(mark_new_places(matrix)).item<bool>(); }

Compressed merge_duplicates(const Compressed& matrix) {
  const Array marks = mark_new_places(matrix);
  if (all(marks).item<bool>()) return matrix;
  const Array starts = nonzero(marks)[0];
  return {sum_runs(matrix.data, starts), take(matrix.indices, starts[{Slice{0, -1}}]),
          searchsorted(starts, matrix.indptr)};
}

}  // namespace breakeven::detail::sparse
