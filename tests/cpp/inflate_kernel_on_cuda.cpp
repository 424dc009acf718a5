#include <stdexcept>

#include "core/config.hpp"
#include "inflate_kernel_machine.hpp"

#if BREAKEVEN_WITH_CUDA

#include "bgzf/cuda/kernels.hpp"

namespace breakeven::test {
namespace {

namespace kernels = detail::bgzf::cuda;

void finish(cudaError_t error) {
  if (error == cudaSuccess) error = cudaDeviceSynchronize();
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

class CudaMachine : public KernelMachine {
 public:
  std::shared_ptr<void> allocate(std::size_t size_bytes) override {
    void* memory = nullptr;
    finish(cudaMalloc(&memory, size_bytes));
    return {memory, cudaFree};
  }

  void copy(void* target, const void* source, std::size_t size_bytes) override {
    finish(cudaMemcpy(target, source, size_bytes, cudaMemcpyDefault));
  }

  void inflate(const std::uint8_t* packed, const Block* blocks, std::int64_t block_count,
               std::uint8_t* plain, std::uint8_t* is_bad) override {
    const std::size_t scratch_bytes = block_count * kernels::scratch_bytes_per_block();
    const auto scratch = allocate(scratch_bytes);
    finish(cudaMemset(scratch.get(), 0xa5, scratch_bytes));
    finish(kernels::launch_inflate(packed, blocks, block_count, plain, is_bad, scratch.get(), {}));
  }

  void find_headers(const std::uint8_t* packed, std::int64_t size_bytes, Block* found,
                    std::int64_t capacity, std::int64_t* found_count) override {
    const auto scratch = allocate(kernels::scratch_bytes_to_find(size_bytes, capacity));
    finish(kernels::launch_find_headers(packed, size_bytes, found, capacity, found_count,
                                        scratch.get(), {}));
  }

  void count_lines(const std::uint8_t* text, std::int64_t size_bytes,
                   std::int64_t* counts) override {
    finish(kernels::launch_count_lines(text, size_bytes, counts, {}));
  }

  void write_line_offsets(const std::uint8_t* text, std::int64_t size_bytes,
                          const std::int64_t* counts, std::int64_t* offsets) override {
    finish(kernels::launch_write_line_offsets(text, size_bytes, counts, offsets, {}));
  }
};

}  // namespace

std::unique_ptr<KernelMachine> cuda_machine() {
  int major = 0;
  if (cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0) != cudaSuccess ||
      major < 8) {
    return nullptr;
  }
  finish(kernels::prepare_kernels());
  return std::make_unique<CudaMachine>();
}

}  // namespace breakeven::test

#else

std::unique_ptr<breakeven::test::KernelMachine> breakeven::test::cuda_machine() { return nullptr; }

#endif
