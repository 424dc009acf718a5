#include "array/sparse/pattern.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "array/sparse/product_bodies.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/cumulative.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/eval.hpp"
#include "breakeven/manipulation.hpp"
#include "breakeven/reductions.hpp"
#include "breakeven/sorting.hpp"

namespace breakeven::detail::sparse {
namespace {

/// Cuts long runs into pieces, of which an empty run has one. Returns the pieces' starts, and makes
/// `starts` the runs' first pieces. Returns nothing if no run is long.
std::optional<Array> cut_long_runs(Array& starts) {
  const Array lengths = diff(starts);
  if (lengths.size() == 0 || max(lengths).item<std::int64_t>() <= kLongestPiece) return {};
  const Array counts =
      floor_divide(maximum(astype(lengths, DType::int64) - 1, 0), kLongestPiece) + 1;
  const Array first_pieces = cumulative_sum(counts, 0, {}, true);
  const Array origins = starts - first_pieces * kLongestPiece;
  // The end of the last run is one more start.
  const Array repeated = repeat(origins, concat(std::array{counts, ones({1}, DType::int64)}));
  Array pieces = astype(repeated + arange(0, repeated.size()) * kLongestPiece, starts.dtype());
  starts = first_pieces;
  return pieces;
}

Array find_tiles(const Array& starts, std::int64_t entry_count) {
  const std::int64_t piece_count = starts.size() - 1;
  const Array work_before = (starts + arange(0, starts.size()))[{Slice{0, piece_count}}];
  return searchsorted(work_before, arange(0, entry_count + piece_count + kTileWork, kTileWork));
}

}  // namespace

DType index_dtype(const Shape& shape, std::int64_t entry_count) {
  return std::max({shape[0], shape[1], entry_count}) <= INT32_MAX ? DType::int32 : DType::int64;
}

Pattern::Pattern(const Shape& shape, const Array& indices, const Array& indptr)
    : shape(shape),
      indices(astype(indices, index_dtype(shape, indices.size()))),
      indptr(astype(indptr, this->indices.dtype())),
      piece_starts(this->indptr),
      tiles(this->indptr) {
  // Rows too many for memory have to fail here: a fused pass would walk them all.
  eval(this->indptr);
  Array starts = this->indptr;
  if (const auto pieces = cut_long_runs(starts)) {
    piece_starts = *pieces;
    while (const auto runs = cut_long_runs(starts)) run_starts.push_back(*runs);
    run_starts.push_back(starts);
  }
  tiles = find_tiles(piece_starts, indices.size());
}

}  // namespace breakeven::detail::sparse
