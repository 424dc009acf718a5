#include "array/write.hpp"

#include "array/compute.hpp"
#include "array/direct.hpp"
#include "array/elementwise_task.hpp"
#include "array/graph.hpp"
#include "core/fail.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/engine.hpp"
#include "runtime/locks.hpp"
#include "runtime/residency.hpp"

namespace breakeven::detail {
namespace {

/// Returns a node that copies all of `value`, seen as `shape`.
std::unique_ptr<Node> copy_node(std::shared_ptr<Value> value, const Shape& shape, Device device) {
  const DType dtype = value->dtype;
  return cast_node(Access::make(std::move(value), shape, device), dtype, shape, device);
}

/// Lets `target` show `value` from now on, if that is all that a write to it takes.
bool replace_value(const Array& target, const Array& source) {
  std::shared_ptr<Value> old;
  const StateLock lock;
  if (!Access::is_whole(target) || Access::value(target)->is_shared() ||
      !Access::is_whole(source) || Access::value(source)->is_shared()) {
    return false;
  }
  old = std::exchange(Access::storage(target)->value, Access::value(source));
  return true;
}

bool is_replaceable(const Array& target) {
  const StateLock lock;
  return Access::is_whole(target) && !Access::value(target)->is_shared();
}

bool is_same_view(const Array& first, const Array& second) {
  return Access::storage(first) == Access::storage(second) && first.shape() == second.shape() &&
         Access::offset(first) == Access::offset(second) &&
         same_walk(first.shape(), Access::strides(first), Access::strides(second));
}

/// Returns the addresses of shared memory, which other values may share too.
Range addresses_of(Value& value) {
  const auto first = reinterpret_cast<std::intptr_t>(value.buffer.reserve(*value.buffer.home()));
  return {first, first + value.buffer.size_bytes()};
}

/// Says whether writing `target` could change an element that `fusion` has yet to read.
bool has_hazard(const Fusion& fusion, const Array& target) {
  Value& value = *Access::value(target);
  const Shape& shape = target.shape();
  const Shape& strides = Access::strides(target);
  const auto& inputs = fusion.expression.inputs;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const Input& input = inputs[index];
    if (input.port == Input::kPositions) continue;
    Value& leaf = **fusion.leaves[static_cast<std::size_t>(input.port)];
    if (&leaf != &value) {
      if (value.is_shared() && leaf.is_shared() &&
          addresses_of(value).overlaps(addresses_of(leaf))) {
        return true;
      }
    } else if (input.offset != Access::offset(target) ||
               !same_walk(shape, fusion.strides[index], strides)) {
      const Range read = extent_of(shape, fusion.strides[index], input.offset);
      if (read.overlaps(extent_of(shape, strides, Access::offset(target)))) return true;
    }
  }
  return false;
}

/// Says whether nothing but `storage` and the work of `fusion` can see the storage's value.
bool is_exclusive(const Storage& storage, const Fusion* fusion = nullptr) {
  const StateLock lock;
  const long own_count = fusion == nullptr ? 0 : fusion->references_to(*storage.value);
  return storage.value->is_shared() || (storage.value.use_count() == 1 + own_count &&
                                        (own_count == 0 || fusion->is_self_contained()));
}

/// Computes what waits to read the storage's value, unless a copy of the value is cheaper.
/// Returns whether there was anything to compute.
bool compute_readers(const Storage& storage) {
  std::vector<std::shared_ptr<Value>> readers;
  {
    const StateLock lock;
    readers = pending_readers(*storage.value);
    double result_bytes = 0;
    for (const auto& reader : readers)
      result_bytes += static_cast<double>(reader->buffer.size_bytes());
    if (result_bytes > static_cast<double>(storage.value->buffer.size_bytes())) return false;
  }
  return !readers.empty() && try_to_compute(readers);
}

void copy_value(Storage& storage, Device device) {
  std::shared_ptr<Value> old = current_value(storage);
  const Shape shape{old->buffer.size_bytes() / item_size(old->dtype)};
  std::shared_ptr<Value> fresh = materialize(copy_node(old, shape, device));
  const StateLock lock;
  // Another thread may have assigned meanwhile, and the caller checks again.
  if (storage.value == old) storage.value = std::move(fresh);
}

/// Tries a small write on the host, under the state lock alone.
bool write_at_once(const Array& target, std::unique_ptr<Node>& node) {
  const StateLock lock;
  const Storage& storage = *Access::storage(target);
  if (storage.value->node || !storage.value->buffer.is_host_only() || !can_run_at_once(*node)) {
    return false;
  }
  const Fusion fusion(*node);
  if (!is_exclusive(storage, &fusion)) return false;
  if (has_hazard(fusion, target)) {
    const Device device = node->device;
    node = copy_node(materialize(std::move(node)), target.shape(), device);
    return write_at_once(target, node);
  }
  run_at_once(ElementwiseTask(
      fusion, target.shape(),
      {&storage.value->buffer, Access::strides(target), Access::offset(target), true}));
  return true;
}

/// Says whether the value is from `empty`, so that its first write need not keep anything.
bool is_blank(const Storage& storage) {
  const StateLock lock;
  return storage.value->node && storage.value->node->is_blank && storage.value.use_count() == 1;
}

bool covers_all(const Array& target, const Value& value) {
  return target.size() * item_size(value.dtype) == value.buffer.size_bytes();
}

/// Runs `fusion` into `value`, which is the target's, and which no one else holds.
void store(const Fusion& fusion, const Array& target, Value& value, Device device) {
  run(ElementwiseTask(fusion, target.shape(),
                      {&value.buffer, Access::strides(target), Access::offset(target),
                       !covers_all(target, value) && !value.node}),
      {device});
  fusion.count_use();
  const StateLock lock;
  value.node = nullptr;
}

/// Writes into the target's memory.
void write_in_place(const Array& target, std::unique_ptr<Node> node) {
  if (write_at_once(target, node)) return;
  const EngineLock engine_lock;
  Storage& storage = *Access::storage(target);
  Device device = node->device;
  for (;;) {
    if (!is_blank(storage)) compute(*current_value(storage));
    const Fusion fusion = fuse_after_dependencies(*node);
    std::shared_ptr<Value> value;
    bool is_hazardous = false;
    {
      const StateLock lock;
      if (storage.value->node && !is_blank(storage)) continue;
      if (is_exclusive(storage, &fusion)) value = storage.value;
      is_hazardous = has_hazard(fusion, target);
    }
    if (!value) {
      if (!compute_readers(storage)) copy_value(storage, device);
    } else if (is_hazardous) {
      node = copy_node(materialize(std::move(node)), target.shape(), device);
    } else if (!covers_all(target, *value) && !allows_host(device) && is_shared_on_host(*value)) {
      device = Device::cpu();
      node = copy_node(materialize(std::move(node)), target.shape(), device);
    } else {
      return store(fusion, target, *value, device);
    }
  }
}

}  // namespace

bool is_shared_on_host(const Value& value) {
  const Backend* home = home_of(value.buffer);
  return home != nullptr && home->shares_host_memory();
}

void check_writable(std::string_view op, const Array& target) {
  if (!Access::is_writable(target)) {
    fail<ValueError>("{}: the array is read-only. Write to a copy of it.", op);
  }
}

Array fit_to(const Shape& shape, const Array& source) {
  const std::size_t extra_count = source.ndim() - std::min(source.ndim(), shape.size());
  bool fits = size_of(entries_of(source.shape(), 0, extra_count)) == 1;
  for (std::size_t back = 1; back <= source.ndim() - extra_count; ++back) {
    const std::int64_t length = source.shape()[source.ndim() - back];
    fits &= length == 1 || length == shape[shape.size() - back];
  }
  if (!fits) {
    fail<ShapeError>("assignment: cannot broadcast shape {} to shape {}.",
                     to_string(source.shape()), to_string(shape));
  }
  return Access::view(source, entries_of(source.shape(), extra_count, source.ndim()),
                      entries_of(Access::strides(source), extra_count, source.ndim()),
                      Access::offset(source));
}

bool may_overlap(const Array& target, const Array& source) {
  const StateLock lock;
  const Value& read = *Access::value(source);
  if (&read != Access::value(target).get()) {
    return read.is_shared() && Access::value(target)->is_shared();
  }
  return extent_of(target.shape(), Access::strides(target), Access::offset(target))
      .overlaps(extent_of(source.shape(), Access::strides(source), Access::offset(source)));
}

bool can_write_at_once(const Array& target) {
  const std::shared_ptr<Value>& value = Access::value(target);
  return !value->node && value->buffer.is_host_only() &&
         (value.use_count() == 1 || value->is_shared());
}

void assign(const Array& target, const Operand& source) {
  check_writable("assignment", target);
  const Device device = device_of("assignment", std::array<Operand, 2>{target, source});
  const Array* array = source.array();
  if (array == nullptr) {
    if (assign_directly(target, source, device)) return;
    write(target, fill_node(to_constant("assignment", source.scalar(), target.dtype()),
                            target.dtype(), target.shape(), device));
  } else if (array->shape() != target.shape()) {
    const Array fitted = fit_to(target.shape(), *array);
    if (assign_directly(target, fitted, device)) return;
    write(target, cast_node(fitted, target.dtype(), target.shape(), device));
  } else if (!is_same_view(target, *array) &&
             !(array->dtype() == target.dtype() && replace_value(target, *array)) &&
             !assign_directly(target, source, device)) {
    write(target, cast_node(*array, target.dtype(), target.shape(), device));
  }
}

void write(const Array& target, std::unique_ptr<Node> node) {
  if (target.size() == 0) return;
  if (is_replaceable(target)) {
    const Device device = node->device;
    const Array result = record(std::move(node), target.shape());
    if (replace_value(target, result)) return;
    node = cast_node(result, target.dtype(), target.shape(), device);
  }
  write_in_place(target, std::move(node));
}

bool try_to_update(const Array& target, const std::function<std::unique_ptr<Node>()>& make_node) {
  Storage& storage = *Access::storage(target);
  // While this holds a value that is not shared, no one can share it or write into it.
  std::shared_ptr<Value> old;
  std::unique_ptr<Node> node;
  const auto read_if = [&](auto is_ready) {
    old = nullptr;
    const StateLock lock;
    if (!is_ready()) return false;
    node = make_node();
    old = storage.value;
    return true;
  };
  while (read_if([&] { return is_replaceable(target); })) {
    const Array result = record(std::exchange(node, nullptr), target.shape());
    const StateLock lock;
    if (storage.value == old && replace_value(target, result)) return true;
  }
  if (is_shared_on_host(*current_value(storage))) return false;
  const EngineLock lock;
  const Device device = make_node()->device;
  while (!read_if([&] { return !storage.value->node && is_exclusive(storage); })) {
    make_exclusive(storage, device, Purpose::none);
  }
  if (is_shared_on_host(*old)) return false;
  store(fuse_after_dependencies(*node), target, *old, device);
  return true;
}

void make_exclusive(Storage& storage, Device device, Purpose purpose) {
  for (;;) {
    compute(*current_value(storage), purpose);
    if (is_exclusive(storage)) return;
    if (!compute_readers(storage)) copy_value(storage, device);
  }
}

}  // namespace breakeven::detail
