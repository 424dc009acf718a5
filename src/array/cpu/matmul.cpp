#include "array/cpu/matmul.hpp"

#include "array/cpu/blas.hpp"
#include "array/cpu/elementwise.hpp"
#include "core/interruption.hpp"
#include "devices/cpu/cpu_device.hpp"
#include "devices/cpu/thread_pool.hpp"

namespace breakeven::detail::cpu {
namespace {

/// Tiles this large stay in cache for the epilogue, and lose little to BLAS's packing.
constexpr std::int64_t kCachedTileLength = 1024;

/// A call of BLAS cannot be interrupted, so none gets more multiplications than this.
constexpr std::int64_t kMostProductsPerCall = std::int64_t{1} << 32;
/// BLAS goes through the inner axis in panels anyway, of a length that divides this one.
constexpr std::int64_t kPanelLength = 768;

struct Tile {
  Range rows;
  Range columns;
};

/// Cuts each product into a grid of tiles, so that the batch has one for every thread.
class Grid {
 public:
  Grid(const Product& product, int thread_count)
      : row_count_(product.row_count), column_count_(product.column_count) {
    const std::int64_t wanted = divide_up(thread_count, product.batch.size());
    // Each tile packs its own rows and columns of the factors, so squarer tiles cost less.
    std::int64_t least_packing = INT64_MAX;
    for (std::int64_t down = wanted; down >= 1; --down) {
      const std::int64_t packing = column_count_ * down + row_count_ * (wanted / down);
      if (wanted % down != 0 || packing >= least_packing) continue;
      least_packing = packing;
      down_ = std::min(down, row_count_);
      across_ = std::min(wanted / down, column_count_);
    }
    if (product.epilogue || is_half(product.dtype)) {
      down_ *= divide_up(divide_up(row_count_, down_), kCachedTileLength);
      across_ *= divide_up(divide_up(column_count_, across_), kCachedTileLength);
    }
  }

  [[nodiscard]] std::int64_t count() const { return down_ * across_; }
  [[nodiscard]] Tile tile(std::int64_t index) const {
    return {part_of(row_count_, down_, index / across_),
            part_of(column_count_, across_, index % across_)};
  }

 private:
  std::int64_t row_count_;
  std::int64_t column_count_;
  std::int64_t down_ = 1;
  std::int64_t across_ = 1;
};

/// Returns the part of `matrix` that starts at an element.
Matrix starting_at(const Matrix& matrix, DType dtype, std::int64_t row, std::int64_t column) {
  const MatrixLayout& layout = matrix.layout;
  const std::int64_t offset =
      layout.is_transposed ? column * layout.pitch + row : row * layout.pitch + column;
  return {static_cast<const char*>(matrix.data) + offset * item_size(dtype), layout};
}

void multiply_in_pieces(const Gemm& whole) {
  stop_amid_step();
  const std::int64_t fitting_length = kMostProductsPerCall / (whole.row_count * whole.column_count);
  if (whole.inner_length <= fitting_length) return multiply(whole);
  const std::int64_t length = std::min(
      whole.inner_length, std::max(kPanelLength, fitting_length / kPanelLength * kPanelLength));
  const std::int64_t band_count =
      divide_up(whole.row_count,
                std::max(kPanelLength, kMostProductsPerCall / (length * whole.column_count)));
  for (std::int64_t band = 0; band < band_count; ++band) {
    const Range rows = part_of(whole.row_count, band_count, band);
    for (std::int64_t first = 0; first < whole.inner_length; first += length) {
      stop_amid_step();
      multiply({whole.dtype, rows.size(), whole.column_count,
                std::min(length, whole.inner_length - first),
                starting_at(whole.left, whole.dtype, rows.first, first),
                starting_at(whole.right, whole.dtype, first, 0),
                static_cast<char*>(whole.target) +
                    rows.first * whole.target_pitch * item_size(whole.dtype),
                whole.target_pitch, first > 0});
    }
  }
}

/// Casts `line_count` lines of `length` elements.
void cast_lines(const void* source, DType from, std::int64_t source_pitch, void* target, DType to,
                std::int64_t target_pitch, std::int64_t line_count, std::int64_t length) {
  const ElementKernel cast = find_cast(from, to);
  for (std::int64_t line = 0; line < line_count; ++line) {
    cast(static_cast<const char*>(source) + line * source_pitch * item_size(from), nullptr, nullptr,
         static_cast<char*>(target) + line * target_pitch * item_size(to),
         static_cast<std::size_t>(length));
  }
}

Matrix widen(const Matrix& matrix, DType dtype, std::int64_t row_count, std::int64_t column_count,
             const Scratch& scratch) {
  if (matrix.layout.is_transposed) std::swap(row_count, column_count);
  cast_lines(matrix.data, dtype, matrix.layout.pitch, scratch.data(), DType::float32, column_count,
             row_count, column_count);
  return {scratch.data(), {matrix.layout.is_transposed, column_count}};
}

/// Multiplies 16-bit floats in float32, widening one panel of each factor at a time.
void multiply_halves(const Gemm& gemm) {
  constexpr std::int64_t kFloatBytes = item_size(DType::float32);
  const std::int64_t panel_length = std::min(gemm.inner_length, kCachedTileLength / 2);
  const Scratch left(gemm.row_count * panel_length * kFloatBytes);
  const Scratch right(gemm.column_count * panel_length * kFloatBytes);
  const Scratch sums(gemm.row_count * gemm.column_count * kFloatBytes);
  for (std::int64_t first = 0; first < gemm.inner_length; first += panel_length) {
    const std::int64_t length = std::min(panel_length, gemm.inner_length - first);
    stop_amid_step();
    multiply({DType::float32, gemm.row_count, gemm.column_count, length,
              widen(starting_at(gemm.left, gemm.dtype, 0, first), gemm.dtype, gemm.row_count,
                    length, left),
              widen(starting_at(gemm.right, gemm.dtype, first, 0), gemm.dtype, length,
                    gemm.column_count, right),
              sums.data(), gemm.column_count, first > 0});
  }
  cast_lines(sums.data(), DType::float32, gemm.column_count, gemm.target, gemm.dtype,
             gemm.target_pitch, gemm.row_count, gemm.column_count);
}

void run_tile(const Product& product, Memory memory, std::int64_t batch_index, const Tile& tile,
              std::optional<ElementwiseRunner>& epilogue) {
  const DType dtype = product.dtype;
  const auto element = [&](int port, std::int64_t offset) {
    return static_cast<char*>(memory[static_cast<std::size_t>(port)]) + offset * item_size(dtype);
  };
  const Matrix left{element(product.left.input.port, product.batch_offset(0, batch_index)),
                    product.left.layout};
  const Matrix right{element(product.right.input.port, product.batch_offset(1, batch_index)),
                     product.right.layout};
  const std::int64_t pitch = product.column_count;
  const std::int64_t first =
      (batch_index * product.row_count + tile.rows.first) * pitch + tile.columns.first;
  (is_half(dtype) ? multiply_halves : multiply_in_pieces)(
      {dtype, tile.rows.size(), tile.columns.size(), product.inner_length,
       starting_at(left, dtype, tile.rows.first, 0),
       starting_at(right, dtype, 0, tile.columns.first), element(product.target_port, first),
       pitch});
  if (!epilogue) return;
  if (tile.columns.size() == pitch) {
    epilogue->run_elements({first, first + tile.rows.size() * pitch});
    return;
  }
  for (std::int64_t row = 0; row < tile.rows.size(); ++row) {
    epilogue->run_elements({first + row * pitch, first + row * pitch + tile.columns.size()});
  }
}

}  // namespace

void run_matmul(const Product& product, Memory memory, const Load& load) {
  const BlasThreads serial("matmul", 1);
  // Each thread fetches and packs its own copy of much of the factors, so it needs twice the work.
  const int width = std::min(useful_thread_count(core_seconds(load) / 2), kMostBlasCallers);
  const Grid grid(product, width);
  parallel_for(product.batch.size() * grid.count(), width, [&](Range pieces) {
    std::optional<ElementwiseRunner> epilogue;
    if (product.epilogue) {
      epilogue.emplace(*product.epilogue, memory, product.epilogue->space.rank() - 1);
    }
    for (std::int64_t piece = pieces.first; piece < pieces.last; ++piece) {
      run_tile(product, memory, piece / grid.count(), grid.tile(piece % grid.count()), epilogue);
    }
  });
}

}  // namespace breakeven::detail::cpu
