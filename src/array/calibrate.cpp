#include <algorithm>
#include <cmath>

#include "array/switches.hpp"
#include "array/value.hpp"
#include "breakeven/breakeven.hpp"
#include "core/system.hpp"
#include "devices/registry.hpp"
#include "runtime/cost_model.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/locks.hpp"
#include "runtime/residency.hpp"

// The model learns from any work that is awaited, so calibrating is only running typical work at
// each size that the model tells apart.

namespace breakeven {
namespace {

/// Enough for a cost to settle, and then its family's.
constexpr int kRepeatCount = 6;
constexpr std::int64_t kLeastCount = 1 << 13;
constexpr std::int64_t kMostCount = 1 << 25;
constexpr double kMostSecondsPerRun = 0.03;

template <class Function>
double best_seconds(const Function& function) {
  double best = INFINITY;
  for (int repeat = 0; repeat < kRepeatCount; ++repeat) {
    const double start_seconds = detail::now_seconds();
    function();
    best = std::min(best, detail::now_seconds() - start_seconds);
    // Nothing is learnt from a run whose kernel is still compiling.
    if (repeat == 0) detail::finish_purchases();
  }
  return best;
}

Array sample(std::int64_t count) {
  Array values = linspace(-3, 3, count, true, DType::float32);
  eval(values);
  return values;
}

/// Calls `time(size)` at sizes that double, until one takes long. Returns the last size per second.
template <class Function>
double sweep(std::int64_t most, const Function& time) {
  for (std::int64_t size = kLeastCount;; size *= 2) {
    const double seconds = time(size);
    if (size >= most || seconds > kMostSecondsPerRun) return static_cast<double>(size) / seconds;
  }
}

template <class Function>
double elements_per_second(const Function& work) {
  return sweep(kMostCount, [&](std::int64_t count) {
    const Array x = sample(count);
    return best_seconds([&] { eval(work(x)); });
  });
}

double flops_per_second() {
  return sweep(std::int64_t{1} << 37, [](std::int64_t flops) {
    const auto length = 8 * std::llround(std::cbrt(static_cast<double>(flops) / 2) / 8);
    const Array x = reshape(sample(length * length), {length, length});
    const double done_flops = 2 * std::pow(static_cast<double>(length), 3);
    return best_seconds([&] { eval(matmul(x, x)); }) * static_cast<double>(flops) / done_flops;
  });
}

double copy_bytes_per_second(detail::Backend& from, detail::Backend& to) {
  return sweep(4 * kMostCount, [&](std::int64_t size_bytes) {
    const Array x = sample(size_bytes / 4);
    detail::Buffer& buffer = detail::Access::value(x)->buffer;
    const detail::EngineLock lock;
    detail::bring(buffer, from);
    return best_seconds([&] {
      {
        const detail::StateLock state_lock;
        buffer.keep_only(from);
      }
      detail::bring(buffer, to);
    });
  });
}

void calibrate_on(const DeviceInfo& info, std::vector<Rate>& rates) {
  const auto add = [&](const char* name, double value, const char* unit) {
    rates.push_back({info.device, name, value, unit});
  };
  detail::Backend& backend = detail::started_backend(info.device);
  const UseDevice scope(info.device);
  const Array one = sample(1);
  add("dispatch", best_seconds([&] { eval(one + one); }), "s");
  add("memory", 8 * elements_per_second([](const Array& x) { return x + x; }), "B/s");
  add("sin", elements_per_second([](const Array& x) { return sin(x); }), "elements/s");
  add("sum", elements_per_second([](const Array& x) { return sum(x); }), "elements/s");
  // A note says that the device's BLAS is missing.
  if (info.notes.empty()) add("matmul float32", flops_per_second(), "FLOP/s");
  if (backend.shares_host_memory()) return;
  add("upload", copy_bytes_per_second(detail::cpu_backend(), backend), "B/s");
  add("download", copy_bytes_per_second(backend, detail::cpu_backend()), "B/s");
}

/// WebGPU's adapters include software, which has a note, and the cards that CUDA serves.
bool is_worth_calibrating(const DeviceInfo& info) {
  if (info.device.kind() != DeviceKind::webgpu) return true;
  return info.notes.empty() && std::ranges::count(detail::automatic_accelerators(), info.device,
                                                  &detail::Backend::id) > 0;
}

}  // namespace

std::vector<Rate> calibrate() {
  const detail::BlockingScope blocking;
  std::vector<Rate> rates;
  for (const DeviceInfo& info : device_info()) {
    if (info.problem.empty() && is_worth_calibrating(info)) calibrate_on(info, rates);
  }
  detail::save_costs();
  release_memory();
  return rates;
}

}  // namespace breakeven
