#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

namespace breakeven::detail::cuda {

/// A kernel whose one parameter is a struct of `words`.
struct KernelCall {
  cudaKernel_t kernel;
  unsigned block_count;
  unsigned thread_count;
  std::vector<std::int64_t> words;
};

/// The blocks of memory that a kernel uses. Different blocks never overlap.
struct Footprint {
  std::span<void* const> used;
  void* written;  ///< One of those.
};

/// Kernels that do not depend on each other. They leave as one graph without edges, which costs
/// less than their launches, and whose nodes the driver runs side by side. Any thread may call it.
class Wave {
 public:
  [[nodiscard]] bool is_empty() const { return is_empty_; }
  /// False if the wave is full, or if the kernel has to come after one of its own.
  [[nodiscard]] bool admits(const Footprint& footprint);
  void add(KernelCall call, const Footprint& footprint);

  /// Queues the kernels on `stream`, whose device is current, and empties the wave.
  cudaError_t send(cudaStream_t stream);

 private:
  /// There is one for each number of kernels, and each wave replaces its nodes' contents.
  struct Graph {
    cudaGraph_t pattern = nullptr;
    cudaGraphExec_t instance = nullptr;
    std::vector<cudaGraphNode_t> nodes;
  };

  cudaError_t send_as_graph(cudaStream_t stream);
  cudaError_t send_one_by_one(cudaStream_t stream);

  std::mutex mutex_;
  std::atomic<bool> is_empty_{true};
  std::vector<KernelCall> calls_;
  std::vector<void*> used_;
  std::vector<void*> written_;
  std::map<std::size_t, Graph> graphs_;
  bool can_use_graphs_ = true;
};

}  // namespace breakeven::detail::cuda
