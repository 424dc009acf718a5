#include "array/compute.hpp"

#include <algorithm>

#include "array/elementwise_task.hpp"
#include "array/graph_limits.hpp"
#include "array/matmul_task.hpp"
#include "array/reduce_task.hpp"
#include "array/row_task.hpp"
#include "breakeven/errors.hpp"
#include "core/switches.hpp"
#include "runtime/engine.hpp"
#include "runtime/locks.hpp"

namespace breakeven::detail {
namespace {

/// Says whether the root of `fusion` could write its results over `leaf`: nothing else will read
/// the leaf, and each of its elements is read only for the result that replaces it.
bool can_overwrite(const Fusion& fusion, std::size_t port, const Value& result) {
  const StateLock lock;
  const std::shared_ptr<Value>& leaf = *fusion.leaves[port];
  if (leaf->buffer.size_bytes() != result.buffer.size_bytes() ||
      item_size(leaf->dtype) != item_size(result.dtype) || leaf->is_shared() ||
      leaf.use_count() != fusion.references_to(*leaf) || !fusion.is_self_contained()) {
    return false;
  }
  const auto& inputs = fusion.expression.inputs;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (inputs[index].port != static_cast<int>(port)) continue;
    if (inputs[index].offset != 0 || !is_row_major(result.node->shape, fusion.strides[index])) {
      return false;
    }
  }
  return true;
}

/// Returns a pending product that the root of `fusion` can be the epilogue of, or null.
Value* find_product(const Fusion& fusion, const Value& result) {
  for (std::size_t port = 0; port < fusion.leaves.size(); ++port) {
    Value& leaf = **fusion.leaves[port];
    if (leaf.node && leaf.node->kind == NodeKind::matmul &&
        leaf.node->device == result.node->device && can_overwrite(fusion, port, result)) {
      return &leaf;
    }
  }
  return nullptr;
}

/// Computes the pending leaves but `skipped`, and returns whether there were any. If so, `fusion`
/// is out of date.
bool compute_leaves(const BoundExpression& fusion, const Value* skipped = nullptr) {
  std::vector<std::weak_ptr<Value>> pending;
  for (const auto* leaf : fusion.leaves) {
    if ((*leaf)->node && leaf->get() != skipped) pending.emplace_back(*leaf);
  }
  for (const auto& entry : pending) {
    if (const std::shared_ptr<Value> leaf = entry.lock()) compute(*leaf);
  }
  return !pending.empty();
}

bool compute_factors(const Node& product) {
  bool was_pending = false;
  for (const Source& source : product.sources()) {
    was_pending |= source.value->node != nullptr;
    compute(*source.value);
  }
  return was_pending;
}

bool waits_for_others(const Fusion& fusion) {
  return std::ranges::any_of(fusion.leaves,
                             [](const auto* leaf) { return (*leaf)->node != nullptr; });
}

/// Computes one value. It has no request if it runs at once.
class Computation {
 public:
  Computation(Value& value, std::optional<Request> request)
      : value_(value), node_(*value.node), request_(request) {}

  void run() {
    if (node_.kind == NodeKind::matmul) {
      compute_factors(node_);
      submit(MatmulTask(node_, value_.buffer));
    } else {
      while (!try_fused()) {
      }
    }
    std::unique_ptr<Node> finished;
    std::vector<std::unique_ptr<Node>> finished_totals;
    finished_totals.reserve(totals_.size());
    const StateLock lock;
    if (donor_ != nullptr) value_.buffer.take_over(donor_->buffer);
    finished = std::move(value_.node);
    watch_if_read(value_);
    for (const auto& total : totals_) finished_totals.push_back(std::move(total.value->node));
    for (const auto& total : totals_) watch_if_read(*total.value);
  }

 private:
  void submit(const Task& task) const {
    if (!request_) {
      run_at_once(task);
    } else {
      detail::run(task, *request_);
    }
  }

  /// Returns false if it computed dependencies instead, which may change what can be fused.
  bool try_fused() {
    const Fusion fusion(node_);
    if (request_ && waits_for_others(fusion)) {
      const std::optional<RowFusion> rows = RowFusion::find(value_);
      if (rows && RowTask::suits(*rows, node_.device)) return try_rows(*rows);
    }
    return node_.kind == NodeKind::reduce ? try_reduce(fusion) : try_elementwise(fusion);
  }

  bool try_rows(const RowFusion& fusion) {
    if (compute_leaves(fusion)) return false;
    RowFusion::Outcome outcome = fusion.outcome();
    donor_ = outcome.donor;
    totals_ = std::move(outcome.stored);
    submit(RowTask(fusion, totals_, (donor_ != nullptr ? *donor_ : value_).buffer));
    fusion.count_use();
    return true;
  }

  bool try_reduce(const Fusion& fusion) {
    if (compute_leaves(fusion)) return false;
    ReduceTask first(fusion, node_);
    Buffer states(first.state_bytes());
    first.set_target(first.is_last_stage ? value_.buffer : states);
    submit(first);
    if (!first.is_last_stage) {
      if (request_ && !switches.last_stage_on_gpu) request_->device = Device::cpu();
      submit(ReduceTask(first, states, value_.buffer));
    }
    fusion.count_use();
    return true;
  }

  bool try_elementwise(const Fusion& fusion) {
    Value* product = find_product(fusion, value_);
    if (compute_leaves(fusion, product)) return false;
    if (product != nullptr && compute_factors(*product->node)) return false;
    donor_ = product;
    for (std::size_t port = 0; donor_ == nullptr && port < fusion.leaves.size(); ++port) {
      if (can_overwrite(fusion, port, value_)) donor_ = fusion.leaves[port]->get();
    }
    Buffer& target = (donor_ != nullptr ? *donor_ : value_).buffer;
    const ElementwiseTask task(fusion, node_.shape, {&target, row_major_strides(node_.shape)});
    if (product != nullptr) {
      MatmulTask product_task(*product->node, target);
      product_task.add_epilogue(task);
      submit(product_task);
    } else {
      submit(task);
    }
    fusion.count_use();
    return true;
  }

  Value& value_;
  const Node& node_;
  std::optional<Request> request_;
  Value* donor_ = nullptr;                ///< The leaf whose memory got the result.
  std::vector<RowFusion::Total> totals_;  ///< The reductions that were stored on the way.
};

}  // namespace

void compute(Value& value, Purpose purpose) {
  if (!value.node) return;
  const Request request{value.node->device, purpose == Purpose::read_on_host,
                        purpose == Purpose::await, purpose == Purpose::continue_graph};
  Computation(value, request).run();
}

bool try_to_compute(std::span<const std::shared_ptr<Value>> values) {
  bool went_well = true;
  for (const auto& value : values) {
    try {
      compute(*value);
    } catch (const Error&) {
      went_well = false;
    }
  }
  return went_well;
}

void compute_at_once(Value& value) { Computation(value, {}).run(); }

Fusion fuse_after_dependencies(const Node& node) {
  for (;;) {
    Fusion fusion(node);
    if (!compute_leaves(fusion)) return fusion;
  }
}

}  // namespace breakeven::detail
