#include "devices/cuda/wave.hpp"

#include <algorithm>
#include <utility>

#include "core/counters.hpp"

namespace breakeven::detail::cuda {
namespace {

constexpr std::size_t kLeastGraphCalls = 3;
/// The GPU idles while a wave gathers.
constexpr std::size_t kMostCalls = 16;

bool contains(std::span<void* const> blocks, void* block) {
  return std::ranges::find(blocks, block) != blocks.end();
}

}  // namespace

bool Wave::admits(const Footprint& footprint) {
  const std::lock_guard lock(mutex_);
  return calls_.size() < kMostCalls && !contains(used_, footprint.written) &&
         std::ranges::none_of(footprint.used,
                              [&](void* block) { return contains(written_, block); });
}

void Wave::add(KernelCall call, const Footprint& footprint) {
  const std::lock_guard lock(mutex_);
  used_.insert(used_.end(), footprint.used.begin(), footprint.used.end());
  written_.push_back(footprint.written);
  calls_.push_back(std::move(call));
  is_empty_ = false;
}

cudaError_t Wave::send(cudaStream_t stream) {
  const std::lock_guard lock(mutex_);
  const bool tries_graph = can_use_graphs_ && calls_.size() >= kLeastGraphCalls;
  if (tries_graph && send_as_graph(stream) != cudaSuccess) {
    cudaGetLastError();
    can_use_graphs_ = false;
  }
  const cudaError_t error = tries_graph && can_use_graphs_ ? cudaSuccess : send_one_by_one(stream);
  calls_.clear();
  used_.clear();
  written_.clear();
  is_empty_ = true;
  return error;
}

cudaError_t Wave::send_as_graph(cudaStream_t stream) {
  Graph& graph = graphs_[calls_.size()];
  const bool is_new = graph.instance == nullptr;
  graph.nodes.resize(calls_.size());
  cudaError_t error = is_new ? cudaGraphCreate(&graph.pattern, 0) : cudaSuccess;
  for (std::size_t index = 0; index < calls_.size() && error == cudaSuccess; ++index) {
    KernelCall& call = calls_[index];
    void* parameter = call.words.data();
    const cudaKernelNodeParams node{
        call.kernel, dim3(call.block_count), dim3(call.thread_count), 0, &parameter, nullptr};
    error = is_new ? cudaGraphAddKernelNode(&graph.nodes[index], graph.pattern, nullptr, 0, &node)
                   : cudaGraphExecKernelNodeSetParams(graph.instance, graph.nodes[index], &node);
  }
  if (is_new && error == cudaSuccess)
    error = cudaGraphInstantiateWithFlags(&graph.instance, graph.pattern, 0);
  if (error == cudaSuccess) error = cudaGraphLaunch(graph.instance, stream);
  if (error == cudaSuccess) ++totals.graph_launches;
  return error;
}

cudaError_t Wave::send_one_by_one(cudaStream_t stream) {
  for (KernelCall& call : calls_) {
    void* parameter = call.words.data();
    const cudaError_t error = cudaLaunchKernel(call.kernel, dim3(call.block_count),
                                               dim3(call.thread_count), &parameter, 0, stream);
    if (error != cudaSuccess) return error;
  }
  return cudaSuccess;
}

}  // namespace breakeven::detail::cuda
