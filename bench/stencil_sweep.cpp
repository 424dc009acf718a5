// Times every tiling of the diffusion kernels on a GPU, and checks each result. See README.md.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <random>
#include <string_view>
#include <vector>

#include "core/fail.hpp"
#include "devices/registry.hpp"
#include "grid/cpu/diffuse.hpp"
#include "grid/cuda/cuda_executor.hpp"
#include "runtime/pool.hpp"

namespace breakeven::detail::grid {
namespace {

using detail::cuda::CudaDevice;

constexpr std::array kMethodNames{"one step", "streaming", "on chip"};

struct Case {
  std::string_view name;
  gpu::Problem problem;
};

Case case_of(std::string_view name, std::int64_t grid_count, std::int64_t height,
             std::int64_t width, std::int64_t steps, CellType type = CellType::float32) {
  return {name, {{{height}, {width}, type, false, true, 0.7F, 0.0625}, grid_count, steps}};
}

template <class Cell>
void fill_randomly(std::vector<char>& bytes) {
  std::minstd_rand engine;
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Cell)) {
    const Cell cell = std::uniform_real_distribution<Cell>()(engine);
    std::memcpy(&bytes[at], &cell, sizeof cell);
  }
}

class Sweep {
 public:
  explicit Sweep(CudaDevice& device) : device_(device), executor_(device) {}

  /// Returns whether all tilings gave the CPU's bits.
  bool run(const Case& item) {
    const gpu::Problem& problem = item.problem;
    const std::int64_t size_bytes = problem.size_bytes();
    std::vector<char> input(static_cast<std::size_t>(size_bytes));
    std::vector<char> expected(input.size());
    std::vector<char> actual(input.size());
    problem.stencil.type == CellType::float64 ? fill_randomly<double>(input)
                                              : fill_randomly<float>(input);
    cpu::diffuse(
        {problem.stencil, problem.grid_count, problem.steps, input.data(), expected.data()});

    const Block source = allocate(size_bytes);
    const Block target = allocate(size_bytes);
    const Block scratch = allocate(size_bytes);
    device_.upload(Lane::compute, source.handle(), 0, input.data(), size_bytes);
    const auto copy = [&] { executor_.copy(target.handle(), source.handle(), size_bytes); };
    const double gigacells = 1e-9 * size_bytes / cell_bytes(problem.stencil.type);
    const double copy_rate = gigacells / median_seconds(copy);
    fmt::print("\n{}, {} steps; a copy reaches {:.0f} Gcell/s\n", item.name, problem.steps,
               copy_rate);
    fmt::print("method     cells  depth  blocks  Gcell/s  of a copy  of the model  bits\n");

    bool are_equal = true;
    for (const gpu::Tiling tiling : gpu::ranked_tilings(problem, executor_.processor_count())) {
      const gpu::Plan plan(problem, tiling, executor_.processor_count());
      copy();  // So that the last result cannot pass for this one.
      executor_.copy(scratch.handle(), source.handle(), size_bytes);
      const double seconds = median_seconds(
          [&] { executor_.run(plan, source.handle(), target.handle(), scratch.handle()); });
      device_.download(Lane::compute, actual.data(), target.handle(), 0, size_bytes);
      device_.wait(Lane::compute);
      const bool is_equal = actual == expected;
      are_equal &= is_equal;
      const double rate = gigacells * problem.steps / seconds;
      fmt::print("{:<9}  {:>5}  {:>5}  {:>6}  {:>7.0f}  {:>9.2f}  {:>12}  {}\n",
                 kMethodNames[static_cast<std::size_t>(tiling.method)], tiling.cells_per_lane,
                 tiling.most_depth, tiling.blocks_per_processor, rate, rate / copy_rate,
                 plan.alternates() ? fmt::format("{:.2f}", plan.predicted_seconds() / seconds) : "",
                 is_equal ? "same" : "DIFFERENT");
    }
    return are_equal;
  }

 private:
  Block allocate(std::int64_t size_bytes) {
    Block block = Block::try_allocate(device_, size_bytes);
    if (block.handle() == nullptr) fail<MemoryError>("cannot allocate {} bytes.", size_bytes);
    return block;
  }

  template <class Work>
  double median_seconds(const Work& work) {
    std::array<double, 7> times{};
    for (double& seconds : times) {
      work();  // Compiles, and keeps the GPU busy while the timed run is queued.
      executor_.start_clock();
      work();
      executor_.stop_clock();
      device_.wait(Lane::compute);
      seconds = executor_.clock_seconds().value();
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
  }

  CudaDevice& device_;
  cuda::CudaExecutor executor_;
};

bool sweep(const std::vector<std::string_view>& names) {
  const Case cases[] = {case_of("8192", 1, 8192, 8192, 100),
                        case_of("8191x8209", 1, 8191, 8209, 100),
                        case_of("2048", 1, 2048, 2048, 100),
                        case_of("100x512", 100, 512, 512, 100),
                        case_of("float64", 1, 8192, 8192, 100, CellType::float64),
                        case_of("single", 1, 8192, 8192, 1),
                        case_of("10000x64", 10000, 64, 64, 100)};
  for (const std::string_view name : names) {
    if (std::ranges::count(cases, name, &Case::name) == 0)
      fail<ValueError>("no case is called {}.", name);
  }
  Backend& backend = backend_for(Device("cuda"));
  backend.start();
  fmt::print("{}\n", backend.timing_key());
  Sweep sweep(static_cast<CudaDevice&>(backend));
  bool are_equal = true;
  for (const Case& item : cases) {
    if (names.empty() || std::ranges::count(names, item.name) > 0) are_equal &= sweep.run(item);
  }
  return are_equal;
}

}  // namespace
}  // namespace breakeven::detail::grid

int main(int argument_count, char** arguments) {
  try {
    return breakeven::detail::grid::sweep({arguments + 1, arguments + argument_count}) ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "stencil_sweep: {}\n", error.what());
    return 2;
  }
}
