#pragma once

#include <optional>

#include "array/elementwise_task.hpp"

namespace breakeven::detail {

/// How BLAS sees a matrix.
struct MatrixLayout {
  bool is_transposed = false;  ///< Stored column by column.
  std::int64_t pitch = 1;      ///< The elements from one stored row or column to the next.
};

/// Returns nothing if BLAS cannot read a matrix with these strides.
std::optional<MatrixLayout> layout_of(std::int64_t row_count, std::int64_t column_count,
                                      std::int64_t row_stride, std::int64_t column_stride);

/// A batch of matrix products, whose results are contiguous.
struct Product {
  struct Factor {
    Input input;
    MatrixLayout layout;
  };

  DType dtype = DType::float32;
  std::int64_t row_count = 0;
  std::int64_t column_count = 0;
  std::int64_t inner_length = 0;
  Factor left;
  Factor right;
  Space batch;  ///< Its operands are the two factors.
  int target_port = 0;

  /// Element-wise work that then replaces each result.
  std::optional<ElementwiseLoop> epilogue;

  /// Returns where a factor of the `index`-th product starts, in elements.
  [[nodiscard]] std::int64_t batch_offset(std::size_t factor, std::int64_t index) const;
};

/// The epilogue of a neural network's layer, for which libraries have kernels of their own.
struct Layer {
  Input bias;  ///< Contiguous, with one element for each column.
  bool has_relu = false;
};

/// Recognises `product + bias` and `maximum(product + bias, 0)`, with operands in any order.
std::optional<Layer> layer_of(const Product& product);

class MatmulTask final : public Task {
 public:
  /// Computes the product `node` into `target`.
  MatmulTask(const Node& node, Buffer& target);

  /// Also runs `epilogue`, which reads and writes `target` in the same places.
  void add_epilogue(const ElementwiseTask& epilogue);

  [[nodiscard]] std::string name() const override;
  void run_on_cpu(Memory memory, Range items) const override;
  [[nodiscard]] std::unique_ptr<Launcher> launcher_for(Backend& backend) const override;

 private:
  int port_for(Buffer& buffer);

  Product product_;
  const Node& node_;
};

}  // namespace breakeven::detail
