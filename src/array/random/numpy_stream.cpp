#include "array/random/numpy_stream.hpp"

#include "array/routine/routine.hpp"
#include "core/shapes.hpp"

namespace breakeven::detail {
namespace {

// Each run starts with a skip, which takes as long as some tens of numbers.
constexpr std::int64_t kHostRunLength = 4096;
constexpr std::int64_t kGpuRunLength = 16;
constexpr double kAdditionsPerNumber = 24;

}  // namespace

Array draw_as_numpy(const Pcg64& generator, const Shape& shape) {
  constexpr std::string_view kName = "random";
  const std::int64_t count = checked_size(kName, shape, sizeof(double));
  const auto size = static_cast<double>(count);
  const auto work = [&](Queue& queue) {
    const std::int64_t length = queue.takes_host_path() ? kHostRunLength : kGpuRunLength;
    queue.for_each(divide_up(count, length),
                   DrawPcg64{generator, queue.output<double>(0), count, length},
                   kAdditionsPerNumber * static_cast<double>(length));
  };
  return run({.name = kName,
              .inputs = {},
              .outputs = {{DType::float64, shape}},
              .load = {.bytes = size * sizeof(double), .operations = size * kAdditionsPerNumber},
              .work = work})[0];
}

}  // namespace breakeven::detail
