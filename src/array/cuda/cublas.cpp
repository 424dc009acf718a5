#include "array/cuda/cublas.hpp"

#include <cublas_v2.h>

#include "core/fail.hpp"

namespace breakeven::detail::cuda {
namespace {

/// The header overloads this name in C++, so its type has to be spelt out.
using BatchedGemm = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,
                                   int, const void*, const void*, cudaDataType, int, long long,
                                   const void*, cudaDataType, int, long long, const void*, void*,
                                   cudaDataType, int, long long, int, cublasComputeType_t,
                                   cublasGemmAlgo_t);

struct Cublas {
  Cublas() {
    library.bind(create, "cublasCreate_v2");
    library.bind(set_stream, "cublasSetStream_v2");
    library.bind(set_math_mode, "cublasSetMathMode");
    library.bind(status_text, "cublasGetStatusString");
    library.bind(gemm, "cublasGemmStridedBatchedEx");
  }

  SharedLibrary library = open_library("cublas");
  decltype(&cublasCreate_v2) create = nullptr;
  decltype(&cublasSetStream_v2) set_stream = nullptr;
  decltype(&cublasSetMathMode) set_math_mode = nullptr;
  decltype(&cublasGetStatusString) status_text = nullptr;
  BatchedGemm* gemm = nullptr;
};

const Cublas& cublas() {
  static const Cublas& loaded = *new Cublas();
  return loaded;
}

constinit std::mutex start_mutex;
constinit std::array<std::atomic<cublasHandle_t>, UINT8_MAX + 1> handles{};

std::atomic<cublasHandle_t>& handle_of(const CudaDevice& device) {
  return handles[static_cast<std::size_t>(device.id().index())];
}

void check(CudaDevice& device, cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  device.wait(Lane::compute);  // Notices a lost context.
  fail<DeviceError>("{}: cuBLAS failed: {}.", to_string(device.id()), cublas().status_text(status));
}

cudaDataType type_of(DType dtype) {
  switch (dtype) {
    case DType::float16:
      return CUDA_R_16F;
    case DType::bfloat16:
      return CUDA_R_16BF;
    case DType::float32:
      return CUDA_R_32F;
    case DType::float64:
      return CUDA_R_64F;
    case DType::complex64:
      return CUDA_C_32F;
    default:
      return CUDA_C_64F;
  }
}

/// Queues `count` products from `first` on, which lie along the innermost loop of the batch.
void multiply_run(CudaDevice& device, cublasHandle_t handle, const Product& product, Memory memory,
                  std::int64_t first, std::int64_t count) {
  const bool is_double = real_dtype(product.dtype) == DType::float64;
  const Constant zero;
  const Constant one = to_constant("matmul", 1, is_double ? DType::float64 : DType::float32);
  const cudaDataType type = type_of(product.dtype);
  const std::int64_t result_size = product.row_count * product.column_count;
  const auto address = [&](int port, std::int64_t offset) {
    return static_cast<char*>(memory[static_cast<std::size_t>(port)]) +
           offset * item_size(product.dtype);
  };
  const auto order = [](const Product::Factor& factor) {
    return factor.layout.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  };
  const auto stride = [&](std::size_t factor) {
    return count > 1 ? product.batch.strides[factor].back() : 0;
  };
  // cuBLAS is column-major, so it is asked for the transpose: the right factor times the left.
  check(device,
        cublas().gemm(handle, order(product.right), order(product.left),
                      static_cast<int>(product.column_count), static_cast<int>(product.row_count),
                      static_cast<int>(product.inner_length), one.bytes,
                      address(product.right.input.port, product.batch_offset(1, first)), type,
                      static_cast<int>(product.right.layout.pitch), stride(1),
                      address(product.left.input.port, product.batch_offset(0, first)), type,
                      static_cast<int>(product.left.layout.pitch), stride(0), zero.bytes,
                      address(product.target_port, first * result_size), type,
                      static_cast<int>(product.column_count), result_size, static_cast<int>(count),
                      is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

/// The first product loads much more of the library, so it is done here, where no one waits.
void warm_up(CudaDevice& device, cublasHandle_t handle) {
  constexpr std::int64_t kLength = 256;
  constexpr std::int64_t kMatrixBytes = kLength * kLength * item_size(DType::float32);
  const auto release = [&](void* block) { device.free(block, 2 * kMatrixBytes); };
  const std::unique_ptr<void, decltype(release)> block(device.allocate(2 * kMatrixBytes), release);
  if (!block) return;
  device.check(cudaMemsetAsync(block.get(), 0, kMatrixBytes, device.stream(Lane::compute)),
               "a fill");
  const Product::Factor factor{{0}, {false, kLength}};
  const Product product{DType::float32, kLength,           kLength, kLength, factor,
                        factor,         {{1}, {{0}, {0}}}, 1,       {}};
  const std::array<void*, 2> memory{block.get(), static_cast<char*>(block.get()) + kMatrixBytes};
  multiply_run(device, handle, product, memory, 0, 1);
  device.wait(Lane::compute);
}

}  // namespace

std::string cublas_problem() {
  return cublas().library.problem().empty() ? "" : missing_library("cuBLAS", cublas().library);
}

void* cublas_handle(const CudaDevice& device) { return handle_of(device).load(); }

void start_cublas(CudaDevice& device) {
  const std::lock_guard lock(start_mutex);
  if (is_cublas_started(device)) return;
  if (const std::string problem = cublas_problem(); !problem.empty()) {
    fail<DeviceError>("matmul: {}", problem);
  }
  const CudaDevice::Current current(device);
  cublasHandle_t handle = nullptr;
  check(device, cublas().create(&handle));
  check(device, cublas().set_stream(handle, device.stream(Lane::compute)));
  // The default already rules out TF32; this keeps partial sums of 16-bit floats in float32 too.
  check(device, cublas().set_math_mode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
  warm_up(device, handle);
  handle_of(device) = handle;
}

void multiply(CudaDevice& device, const Product& product, Memory memory) {
  const CudaDevice::Current current(device);
  const std::int64_t run_length = product.batch.lengths.back();
  for (std::int64_t first = 0; first < product.batch.size();) {
    const std::int64_t count = std::min<std::int64_t>(run_length - first % run_length, INT32_MAX);
    multiply_run(device, handle_of(device), product, memory, first, count);
    first += count;
  }
}

}  // namespace breakeven::detail::cuda
