#include "array/graph.hpp"
#include "bgzf/byte_arrays.hpp"
#include "bgzf/kernel_task.hpp"
#include "breakeven/bgzf.hpp"
#include "breakeven/creation.hpp"
#include "runtime/engine.hpp"
#include "runtime/fall_back.hpp"
#include "runtime/locks.hpp"
#include "runtime/residency.hpp"

namespace breakeven {
namespace detail::bgzf {
namespace {

/// Some text, with the number of line feeds before each of its tiles.
class CountedText {
 public:
  CountedText(const Array& text, Device device)
      : owner_(device_of(text)),
        bytes_(text),
        place_(device.is_auto() ? bytes_.accelerator().value_or(Device::cpu()) : device),
        counts_(8 * (divide_up(text.size(), kTextTileBytes) + 1)) {
    KernelTask task("count lines in", text.size(), {Kernel::count_lines, {}}, bytes_);
    task.ports.push_back({&counts_, Use::write});
    run(task, {place_});
  }

  std::int64_t line_count() {
    std::int64_t count = 0;
    char last = 0;
    peek(counts_, {counts_.size_bytes() - 8, counts_.size_bytes()}, &count);
    peek(bytes_.value->buffer, {bytes_.range.last - 1, bytes_.range.last}, &last);
    return count + (last == '\n' ? 0 : 1);
  }

  /// Returns the `size` integers that `kernel` writes.
  Array derive(std::string_view title, Kernel kernel, std::int64_t size) {
    auto result = std::make_shared<Value>(DType::int64, size);
    KernelTask task(title, bytes_.range.size(), {kernel, {}, size}, bytes_);
    task.ports.push_back({&counts_});
    task.ports.push_back({&result->buffer, Use::write});
    task.result_bytes = result->buffer.size_bytes();
    task.load.bytes += static_cast<double>(task.result_bytes);
    run(task, {place_});
    return Access::make(std::move(result), {size}, owner_);
  }

 private:
  EngineLock lock_;
  Device owner_;
  HeldBytes bytes_;
  Device place_;
  Buffer counts_;
};

}  // namespace
}  // namespace detail::bgzf

Array bgzf::line_offsets(const Array& text) {
  const Array bytes = detail::bgzf::contiguous_bytes("bgzf.line_offsets", text);
  if (bytes.size() == 0) return zeros({1}, DType::int64, detail::device_of(bytes));
  return detail::falling_back_to_cpu(detail::device_of(bytes), [&](Device device) {
    detail::bgzf::CountedText counted(bytes, device);
    return counted.derive("line offsets of", detail::bgzf::Kernel::line_offsets,
                          counted.line_count() + 1);
  });
}

Array bgzf::line_numbers(const Array& text) {
  detail::checked_size("bgzf.line_numbers", text.shape(), item_size(DType::int64));
  const Array bytes = detail::bgzf::contiguous_bytes("bgzf.line_numbers", text);
  if (bytes.size() == 0) return zeros({0}, DType::int64, detail::device_of(bytes));
  return detail::falling_back_to_cpu(detail::device_of(bytes), [&](Device device) {
    return detail::bgzf::CountedText(bytes, device)
        .derive("line numbers of", detail::bgzf::Kernel::line_numbers, bytes.size());
  });
}

}  // namespace breakeven
