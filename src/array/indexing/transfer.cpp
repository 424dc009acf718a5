#include "array/indexing/transfer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "array/host_elements.hpp"
#include "array/indexing/at_once.hpp"
#include "array/indexing/basic.hpp"
#include "array/indexing/cpu/transfer.hpp"
#include "array/routine/routine.hpp"
#include "array/write.hpp"
#include "breakeven/creation.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "runtime/locks.hpp"

namespace breakeven::detail {
namespace {

void add_axes(Loops& loops, const Shape& shape, const Shape& strides, std::size_t first,
              std::size_t last, std::int64_t scale = 1) {
  for (std::size_t axis = first; axis < last; ++axis) loops.add(shape[axis], strides[axis] * scale);
}

/// @throws IndexError for the first index array that has one out of bounds.
void check_indices(const Selection& selection) {
  if (size_of(entries_of(selection.shape, selection.first_axis, selection.last_axis)) == 0) return;
  for (const Picker& picker : selection.pickers) {
    for (const Array& extreme : {max(picker.indices), min(picker.indices)}) {
      const auto index = extreme.item<std::int64_t>();
      if (bounds_sign(index, picker.length) < 0) {
        refuse_index(selection.op, index, picker.axis, picker.length);
      }
    }
  }
}

[[noreturn]] void refuse_indices(const Selection& selection) {
  check_indices(selection);
  fail<IndexError>("{}: the indices changed while they were in use.", selection.op);
}

/// One gather or scatter of a selection that is not empty.
class Mover {
 public:
  Mover(const Array& x, const Selection& selection) : selection_(selection), dtype_(x.dtype()) {
    const std::int64_t item_bytes = item_size(dtype_);
    const Shape& shape = selection.shape;
    add_axes(transfer_.outer, shape, selection.strides, 0, selection.first_axis, item_bytes);
    add_axes(transfer_.inner, shape, selection.strides, selection.last_axis, shape.size(),
             item_bytes);
    transfer_.pick_count = 1;
    for (std::size_t axis = selection.first_axis; axis < selection.last_axis; ++axis) {
      transfer_.pick_count *= shape[axis];
      has_own_steps_ |= selection.strides[axis] != 0;
    }
    transfer_.item_bytes = static_cast<int>(item_bytes);
    transfer_.word_bytes = static_cast<int>(item_size(real_dtype(dtype_)));
    list_densely();
  }

  /// Makes it a scatter from a source with `strides`, in the selection's shape. Returns false if
  /// those are too irregular, and then expects a row-major source.
  bool read_from(const Shape& strides) {
    const std::array<std::size_t, 4> bounds{0, selection_.first_axis, selection_.last_axis,
                                            strides.size()};
    const std::array steps{&transfer_.listed_outer_stride, &transfer_.listed_pick_stride,
                           &transfer_.listed_inner_stride};
    bool is_regular = true;
    for (std::size_t group = 0; group < steps.size(); ++group) {
      Loops loops;
      add_axes(loops, selection_.shape, strides, bounds[group], bounds[group + 1],
               transfer_.item_bytes);
      *steps[group] = loops.strides[0];
      is_regular &= loops.last == 0;
    }
    if (!is_regular) list_densely();
    transfer_.is_gather = false;
    transfer_.needs_order = !selection_.is_from_mask && transfer_.listed_pick_stride != 0;
    return is_regular;
  }

  /// Takes the first elements of both arrays; `indices_of(i)` gives that of picker `i`. Returns
  /// false, with nothing moved, if an index is out of bounds.
  template <class Function>
  bool run(Queue& queue, const void* x, const void* listed, const Function& indices_of) {
    Transfer& transfer = transfer_;
    transfer.indexed =
        static_cast<char*>(const_cast<void*>(x)) + selection_.offset * transfer.item_bytes;
    transfer.listed = static_cast<char*>(const_cast<void*>(listed));
    const bool takes_host_path = queue.takes_host_path();
    const std::vector<Picker>& pickers = selection_.pickers;
    if (pickers.size() == 1 && !has_own_steps_ && (takes_host_path || selection_.is_from_mask) &&
        pickers[0].indices.size() == transfer.pick_count &&
        Access::is_row_major(pickers[0].indices)) {
      transfer.picks = indices_of(0);
      transfer.wrap_length = pickers[0].length;
      transfer.pick_stride = pickers[0].stride * transfer.item_bytes;
      if (!selection_.is_from_mask &&
          !cpu::are_in_bounds(transfer.picks, transfer.pick_count, transfer.wrap_length)) {
        return false;
      }
    } else if (!find_offsets(queue, indices_of)) {
      return false;
    }
    if (takes_host_path) {
      cpu::run_transfer(transfer, dtype_);
      return true;
    }
    if (transfer.needs_order) find_last_picks(queue);
    queue.for_each(size_of(selection_.shape), transfer, 64);
    return true;
  }

  [[nodiscard]] Routine routine(const Array& first_input) const {
    const auto size = static_cast<double>(size_of(selection_.shape));
    const auto pick_count = static_cast<double>(transfer_.pick_count);
    const double row_count = pick_count * static_cast<double>(transfer_.outer.size);
    const double index_count = pick_count * static_cast<double>(selection_.pickers.size());
    constexpr double kCacheLineBytes = 64;
    const double missed_bytes = selection_.is_from_mask ? 0 : kCacheLineBytes / 2 * row_count;
    Routine routine{
        .name = transfer_.is_gather ? "gather" : "scatter",
        .inputs = {first_input},
        .outputs = {},
        .load = {.bytes = 2 * size * transfer_.item_bytes + 16 * index_count + missed_bytes,
                 .operations = 12 * (row_count + index_count)},
        .signature = hash_values(selection_.pickers.size(), selection_.is_from_mask,
                                 transfer_.inner.size == 1, transfer_.needs_order),
        .work = {},
        .device = selection_.device,
        .keeps_strides = true};
    for (const Picker& picker : selection_.pickers) routine.inputs.push_back(picker.indices);
    return routine;
  }

 private:
  void list_densely() {
    transfer_.listed_inner_stride = transfer_.item_bytes;
    transfer_.listed_pick_stride = transfer_.inner.size * transfer_.item_bytes;
    transfer_.listed_outer_stride = transfer_.pick_count * transfer_.listed_pick_stride;
  }

  /// Adds up the offset of each pick. Returns whether all indices are in bounds.
  template <class Function>
  bool find_offsets(Queue& queue, const Function& indices_of) {
    auto* offsets = queue.scratch<std::int64_t>(transfer_.pick_count + 1);
    auto* flag = reinterpret_cast<int*>(offsets + transfer_.pick_count);
    queue.zero(flag, sizeof *flag);
    const Shape shape = entries_of(selection_.shape, selection_.first_axis, selection_.last_axis);
    bool is_first = true;
    const auto add = [&](const Shape& strides, const std::int64_t* indices, std::int64_t length,
                         std::int64_t stride) {
      const std::int64_t run_length = queue.takes_host_path() ? 2048 : 1;
      AddOffsets body{{}, indices, length, stride, run_length, 0, is_first, offsets, flag};
      add_axes(body.loops, shape, strides, 0, shape.size());
      const std::int64_t row_length = body.loops.lengths[body.loops.last];
      body.runs_per_row = divide_up(row_length, run_length);
      queue.for_each(transfer_.pick_count / row_length * body.runs_per_row, body,
                     12 * static_cast<double>(std::min(run_length, row_length)));
      is_first = false;
    };
    if (has_own_steps_ || selection_.pickers.empty()) {
      add(entries_of(selection_.strides, selection_.first_axis, selection_.last_axis), nullptr, 0,
          0);
    }
    for (std::size_t index = 0; const Picker& picker : selection_.pickers) {
      add(broadcast_strides(picker.indices.shape(), Access::strides(picker.indices), shape),
          indices_of(index++), picker.length, picker.stride);
    }
    transfer_.picks = offsets;
    transfer_.wrap_length = 0;
    transfer_.pick_stride = transfer_.item_bytes;
    int is_out_of_bounds = 0;
    if (!selection_.is_from_mask) queue.fetch(&is_out_of_bounds, flag, sizeof *flag);
    return is_out_of_bounds == 0;
  }

  void find_last_picks(Queue& queue) {
    const auto slot_bits =
        static_cast<int>(std::bit_width(static_cast<std::uint64_t>(2 * transfer_.pick_count - 1)));
    const std::int64_t slot_count = std::int64_t{1} << slot_bits;
    transfer_.last_picks = {transfer_.picks, queue.scratch<LastPicks::Slot>(slot_count), slot_bits};
    queue.zero(transfer_.last_picks.slots, slot_count * std::int64_t{sizeof(LastPicks::Slot)});
    queue.for_each(transfer_.pick_count, transfer_.last_picks, 64);
  }

  const Selection& selection_;
  DType dtype_;
  Transfer transfer_;
  bool has_own_steps_ = false;  ///< The axes of the picks step through the array too.
};

/// Needs the state lock.
bool are_on_host(const Array& array, const Selection& selection) {
  return Access::on_host(array) != nullptr &&
         std::ranges::all_of(selection.pickers, [](const Picker& picker) {
           return Access::on_host(picker.indices) != nullptr;
         });
}

/// Needs the state lock.
bool run_on_host(Mover& mover, const Selection& selection, const void* x, const void* listed) {
  Queue queue = host_queue();
  return mover.run(queue, x, listed, [&](std::size_t picker) {
    return reinterpret_cast<const std::int64_t*>(
        Access::on_host(selection.pickers[picker].indices));
  });
}

auto indices_in(const Queue& queue) {
  return [&queue](std::size_t picker) { return queue.input<std::int64_t>(1 + picker); };
}

/// Returns the source as an array of `dtype` that broadcasts to the selection.
Array to_source(const Operand& source, DType dtype, const Shape& shape) {
  if (const Array* array = source.array()) {
    const bool fits = array->ndim() == 0 || array->shape() == shape;
    Array fitted = fits ? *array : fit_to(shape, *array);
    return fitted.dtype() == dtype ? fitted : astype(fitted, dtype);
  }
  const Constant constant = to_constant("assignment", source.scalar(), dtype);
  auto [array, element] = make_on_host({}, dtype, Device());
  std::memcpy(element, constant.bytes, static_cast<std::size_t>(item_size(dtype)));
  return std::move(array);
}

/// Returns the elements of `array` as `shape`, in memory of their own.
Array detached(const Array& array, const Shape& shape, Device device) {
  return Access::make(materialize(cast_node(array, array.dtype(), shape, device)), shape, device);
}

}  // namespace

Array gather(const Array& x, const Selection& selection) {
  const std::int64_t size = checked_size(selection.op, selection.shape, item_size(x.dtype()));
  if (size == 0 || x.size() == 0) {
    check_indices(selection);
    return empty(selection.shape, x.dtype(), selection.device);
  }
  Mover mover(x, selection);
  bool is_valid = true;
  if (may_go_directly(selection.device, size)) {
    const StateLock lock;
    if (are_on_host(x, selection)) {
      auto value = std::make_shared<Value>(x.dtype(), size);
      is_valid = run_on_host(mover, selection, Access::on_host(x), value->buffer.create_on_host());
      if (is_valid) return Access::make(std::move(value), selection.shape, selection.device);
    }
  }
  if (!is_valid) refuse_indices(selection);
  Routine routine = mover.routine(x);
  routine.outputs = {{x.dtype(), selection.shape}};
  routine.work = [&](Queue& queue) {
    is_valid = mover.run(queue, queue.input(0), queue.output(0), indices_in(queue));
  };
  std::vector<Array> results = run(routine);
  if (!is_valid) refuse_indices(selection);
  return std::move(results[0]);
}

void scatter(const Array& x, Selection selection, const Operand& source) {
  const Shape& shape = selection.shape;
  const std::int64_t size = checked_size(selection.op, shape, item_size(x.dtype()));
  Array values = to_source(source, x.dtype(), shape);
  if (size == 0 || x.size() == 0) return check_indices(selection);
  const auto detach = [&](Array& input) {
    // A routine that held the target's value as an input would have to copy all of it.
    if (Access::storage(x) == Access::storage(input) || may_overlap(x, input)) {
      input = detached(input, input.shape(), selection.device);
    }
  };
  detach(values);
  for (Picker& picker : selection.pickers) detach(picker.indices);
  Mover mover(x, selection);
  if (!mover.read_from(broadcast_strides(values.shape(), Access::strides(values), shape))) {
    values = detached(values, shape, selection.device);
  }

  std::optional<bool> is_valid;
  if (may_go_directly(selection.device, size)) {
    const StateLock lock;
    if (are_on_host(values, selection) && can_write_at_once(x)) {
      is_valid = run_on_host(mover, selection, Access::on_host(x), Access::on_host(values));
    }
  }
  if (!is_valid) {
    Routine routine = mover.routine(values);
    routine.target = &x;
    routine.work = [&](Queue& queue) {
      is_valid = mover.run(queue, queue.output(0), queue.input(0), indices_in(queue));
    };
    run(routine);
  }
  if (is_valid != true) refuse_indices(selection);
}

}  // namespace breakeven::detail
