// A kernel of your own, for the CPU and for CUDA: the steps that each number takes to reach 1.
// CMakeLists.txt has nvcc compile this file if it finds one.

#include <breakeven/creation.hpp>
#include <breakeven/errors.hpp>
#include <breakeven/explain.hpp>
#include <breakeven/reductions.hpp>
#include <breakeven/task.hpp>

#include <algorithm>
#include <cstdint>
#include <iostream>

namespace be = breakeven;

#ifdef __CUDACC__
__host__ __device__
#endif
    std::int32_t
    count_steps(std::int64_t n) {
  std::int32_t count = 0;
  for (; n > 1; ++count) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  return count;
}

void on_cpu(const be::Task::Memory& memory) {
  const auto numbers = memory.input<std::int64_t>(0);
  const auto steps = memory.output<std::int32_t>(0);
  std::transform(numbers.begin(), numbers.end(), steps.begin(), count_steps);
}

#ifdef __CUDACC__
__global__ void count_all(const std::int64_t* numbers, std::int32_t* steps, std::size_t size) {
  const std::size_t index = blockIdx.x * std::size_t{blockDim.x} + threadIdx.x;
  if (index < size) steps[index] = count_steps(numbers[index]);
}

void on_cuda(const be::Task::Memory& memory) {
  const auto numbers = memory.input<std::int64_t>(0);
  count_all<<<(numbers.size() + 255) / 256, 256, 0, memory.stream()>>>(
      numbers.data(), memory.output<std::int32_t>(0).data(), numbers.size());
  if (const cudaError_t error = cudaGetLastError())
    throw be::DeviceError(cudaGetErrorString(error));
}
#else
const be::Task::Function on_cuda;
#endif

int main() {
  const be::Task collatz("collatz", on_cpu, on_cuda);
  const be::Report report = be::explain();
  for (const std::int64_t limit : {10, 1000, 100'000}) {
    const be::Array numbers = be::arange(0, limit);
    // A number takes about 100 steps of 10 operations.
    const double size = 1000.0 * static_cast<double>(limit);
    const be::Array steps = collatz.run({numbers}, {{be::DType::int32, {limit}}}, size)[0];
    std::cout << "below " << limit << ", " << be::argmax(steps) << " takes the most steps\n";
  }
  std::cout << '\n' << be::to_string(report) << '\n';
}
