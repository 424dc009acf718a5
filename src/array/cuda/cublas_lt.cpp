#include "array/cuda/cublas_lt.hpp"

#include <cublasLt.h>

#include "array/cuda/cublas.hpp"

namespace breakeven::detail::cuda {
namespace {

constexpr std::int64_t kAlignmentBytes = 16;

struct CublasLt {
  CublasLt() {
    library.bind(init_operation, "cublasLtMatmulDescInit_internal");
    library.bind(set_operation, "cublasLtMatmulDescSetAttribute");
    library.bind(init_layout, "cublasLtMatrixLayoutInit_internal");
    library.bind(init_preference, "cublasLtMatmulPreferenceInit_internal");
    library.bind(set_preference, "cublasLtMatmulPreferenceSetAttribute");
    library.bind(choose, "cublasLtMatmulAlgoGetHeuristic");
    library.bind(multiply, "cublasLtMatmul");
  }

  SharedLibrary library = open_library("cublasLt");
  decltype(&cublasLtMatmulDescInit_internal) init_operation = nullptr;
  decltype(&cublasLtMatmulDescSetAttribute) set_operation = nullptr;
  decltype(&cublasLtMatrixLayoutInit_internal) init_layout = nullptr;
  decltype(&cublasLtMatmulPreferenceInit_internal) init_preference = nullptr;
  decltype(&cublasLtMatmulPreferenceSetAttribute) set_preference = nullptr;
  decltype(&cublasLtMatmulAlgoGetHeuristic) choose = nullptr;
  decltype(&cublasLtMatmul) multiply = nullptr;
};

const CublasLt& cublas_lt() {
  static const CublasLt& loaded = *new CublasLt();
  return loaded;
}

}  // namespace

bool try_multiply_with_epilogue(CudaDevice& device, const Product& product, Memory memory) {
  const std::optional<Layer> layer = layer_of(product);
  if (!layer || product.dtype != DType::float32 || product.batch.size() != 1) return false;
  const auto address = [&](const Input& input) {
    return static_cast<float*>(memory[static_cast<std::size_t>(input.port)]) + input.offset;
  };
  // It is column-major, so it is asked for the transpose: the right factor times the left.
  const float* first = address(product.right.input);
  const float* second = address(product.left.input);
  const float* bias = address(layer->bias);
  float* target = address({product.target_port});
  for (const float* pointer : {first, second, bias}) {
    if (reinterpret_cast<std::intptr_t>(pointer) % kAlignmentBytes != 0) return false;
  }
  const CublasLt& api = cublas_lt();
  if (!api.library.problem().empty()) return false;

  cublasLtMatmulDescOpaque_t operation{};
  api.init_operation(&operation, sizeof operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  const auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
    api.set_operation(&operation, attribute, &value, sizeof value);
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, product.right.layout.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
  set(CUBLASLT_MATMUL_DESC_TRANSB, product.left.layout.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
  set(CUBLASLT_MATMUL_DESC_EPILOGUE,
      layer->has_relu ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_BIAS);
  set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
  const auto describe = [&](MatrixLayout layout, std::int64_t rows, std::int64_t columns) {
    if (!layout.is_transposed) std::swap(rows, columns);
    cublasLtMatrixLayoutOpaque_t matrix{};
    api.init_layout(&matrix, sizeof matrix, CUDA_R_32F, static_cast<std::uint64_t>(rows),
                    static_cast<std::uint64_t>(columns), layout.pitch);
    return matrix;
  };
  auto first_layout = describe(product.right.layout, product.inner_length, product.column_count);
  auto second_layout = describe(product.left.layout, product.row_count, product.inner_length);
  auto layout = describe({false, product.column_count}, product.row_count, product.column_count);

  cublasLtMatmulPreferenceOpaque_t preference{};
  api.init_preference(&preference, sizeof preference);
  for (const auto attribute :
       {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES}) {
    const std::uint32_t alignment_bytes = kAlignmentBytes;
    api.set_preference(&preference, attribute, &alignment_bytes, sizeof alignment_bytes);
  }
  const CudaDevice::Current current(device);
  // A cuBLAS handle is a cuBLASLt handle too.
  auto* handle = static_cast<cublasLtHandle_t>(cublas_handle(device));
  cublasLtMatmulHeuristicResult_t choice{};
  int choice_count = 0;
  const float one = 1;
  const float zero = 0;
  return api.choose(handle, &operation, &first_layout, &second_layout, &layout, &layout,
                    &preference, 1, &choice, &choice_count) == CUBLAS_STATUS_SUCCESS &&
         choice_count == 1 &&
         api.multiply(handle, &operation, &one, first, &first_layout, second, &second_layout, &zero,
                      target, &layout, target, &layout, &choice.algo, nullptr, 0,
                      device.stream(Lane::compute)) == CUBLAS_STATUS_SUCCESS;
}

}  // namespace breakeven::detail::cuda
