#include "array/fft/cuda/cufft.hpp"

#include <cufft.h>

#include <algorithm>
#include <array>
#include <memory>

#include "array/fft/plan_cache.hpp"
#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "devices/cuda/cuda_device.hpp"
#include "runtime/caches.hpp"
#include "runtime/pool.hpp"

namespace breakeven::detail::cuda {
namespace {

using fft::Kind;

constexpr int kFileVersion = 12;
constexpr std::size_t kMostPlans = 32;
constexpr std::int64_t kMostPlanBytes = 256 * kMebibyte;

struct Cufft {
  Cufft() {
    library.bind(create, "cufftCreate");
    library.bind(destroy, "cufftDestroy");
    library.bind(set_auto_allocation, "cufftSetAutoAllocation");
    library.bind(make_plan, "cufftMakePlanMany64");
    library.bind(set_stream, "cufftSetStream");
    library.bind(set_work_area, "cufftSetWorkArea");
    library.bind(complex_single, "cufftExecC2C");
    library.bind(from_single, "cufftExecR2C");
    library.bind(to_single, "cufftExecC2R");
    library.bind(complex_double, "cufftExecZ2Z");
    library.bind(from_double, "cufftExecD2Z");
    library.bind(to_double, "cufftExecZ2D");
  }

  SharedLibrary library = open_library("cufft", kFileVersion);
  decltype(&cufftCreate) create = nullptr;
  decltype(&cufftDestroy) destroy = nullptr;
  decltype(&cufftSetAutoAllocation) set_auto_allocation = nullptr;
  decltype(&cufftMakePlanMany64) make_plan = nullptr;
  decltype(&cufftSetStream) set_stream = nullptr;
  decltype(&cufftSetWorkArea) set_work_area = nullptr;
  decltype(&cufftExecC2C) complex_single = nullptr;
  decltype(&cufftExecR2C) from_single = nullptr;
  decltype(&cufftExecC2R) to_single = nullptr;
  decltype(&cufftExecZ2Z) complex_double = nullptr;
  decltype(&cufftExecD2Z) from_double = nullptr;
  decltype(&cufftExecZ2D) to_double = nullptr;
};

const Cufft& cufft() {
  static const Cufft& loaded = *new Cufft();
  return loaded;
}

void check(CudaDevice& device, cufftResult result) {
  if (result == CUFFT_SUCCESS) return;
  device.wait(Lane::compute);  // Notices a lost context.
  if (result == CUFFT_ALLOC_FAILED) {
    fail<MemoryError>("fft: {} has no memory left for cuFFT's plan.", to_string(device.id()));
  }
  fail<DeviceError>("{}: cuFFT failed with cufftResult {}.", to_string(device.id()),
                    static_cast<int>(result));
}

struct Layout {
  cufftType type = CUFFT_C2C;
  Shape lengths;
  std::int64_t step = 1;
  std::int64_t distance = 0;
  std::int64_t count = 1;

  bool operator==(const Layout&) const = default;
};

cufftType type_of(const fft::Stage& stage) {
  const bool is_double = stage.real_dtype == DType::float64;
  if (stage.kind == Kind::from_real) return is_double ? CUFFT_D2Z : CUFFT_R2C;
  if (stage.kind == Kind::to_real) return is_double ? CUFFT_Z2D : CUFFT_C2R;
  return is_double ? CUFFT_Z2Z : CUFFT_C2C;
}

/// Holds tables, but no work area.
class Plan {
 public:
  explicit Plan(CudaDevice& device) : device_(device) { check(device, cufft().create(&handle_)); }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  ~Plan() {
    if (device_.state() != DeviceState::ready) return;
    const CudaDevice::Current current(device_);
    // Queued work may still read the tables. An error shows again at the next call.
    cudaStreamSynchronize(device_.stream(Lane::compute));
    cufft().destroy(handle_);
  }

  cufftResult make(const Layout& layout) {
    std::array<long long, 3> lengths{};
    std::ranges::copy(layout.lengths, lengths.begin());
    // Null asks for the packed layout, in which cuFFT works out the distances of real kinds.
    long long* embedding = layout.step == 1 ? nullptr : lengths.data();
    check(device_, cufft().set_auto_allocation(handle_, 0));
    // A guess: the chirp of an awkward length is the largest table.
    for (const std::int64_t length : layout.lengths) table_bytes_ += 32 * length;
    const cufftResult result =
        cufft().make_plan(handle_, static_cast<int>(layout.lengths.size()), lengths.data(),
                          embedding, layout.step, layout.distance, embedding, layout.step,
                          layout.distance, layout.type, layout.count, &work_bytes_);
    if (result != CUFFT_SUCCESS) return result;
    return cufft().set_stream(handle_, device_.stream(Lane::compute));
  }

  [[nodiscard]] cufftHandle handle() const { return handle_; }
  [[nodiscard]] std::int64_t size_bytes() const { return table_bytes_; }
  [[nodiscard]] std::int64_t work_bytes() const { return static_cast<std::int64_t>(work_bytes_); }

 private:
  CudaDevice& device_;
  cufftHandle handle_ = 0;
  std::size_t work_bytes_ = 0;
  std::int64_t table_bytes_ = 0;
};

using Cache = fft::PlanCache<Layout, Plan>;

std::shared_ptr<Plan> make_plan(CudaDevice& device, const Layout& layout) {
  auto plan = std::make_shared<Plan>(device);
  cufftResult result = plan->make(layout);
  // cuFFT reports some failed allocations as internal errors.
  if (result == CUFFT_ALLOC_FAILED || result == CUFFT_INTERNAL_ERROR) {
    plan.reset();
    trim_pools();
    plan = std::make_shared<Plan>(device);
    result = plan->make(layout);
  }
  check(device, result);
  return plan;
}

/// Calls one of cuFFT's functions with the pointers that it declares.
template <class Source, class Target, class... Direction>
cufftResult call(cufftResult (*function)(cufftHandle, Source*, Target*, Direction...),
                 cufftHandle plan, void* source, void* target, Direction... direction) {
  return function(plan, static_cast<Source*>(source), static_cast<Target*>(target), direction...);
}

cufftResult launch(cufftHandle plan, cufftType type, int direction, void* source, void* target) {
  switch (type) {
    case CUFFT_R2C:
      return call(cufft().from_single, plan, source, target);
    case CUFFT_C2R:
      return call(cufft().to_single, plan, source, target);
    case CUFFT_D2Z:
      return call(cufft().from_double, plan, source, target);
    case CUFFT_Z2D:
      return call(cufft().to_double, plan, source, target);
    case CUFFT_C2C:
      return call(cufft().complex_single, plan, source, target, direction);
    default:
      return call(cufft().complex_double, plan, source, target, direction);
  }
}

}  // namespace

std::string cufft_problem() {
  return cufft().library.problem().empty() ? "" : missing_library("cuFFT", cufft().library);
}

void* start_cufft(Backend& backend) {
  if (const std::string problem = cufft_problem(); !problem.empty()) {
    fail<DeviceError>("fft: {}", problem);
  }
  // The first plan loads much more of the library, so it is made here, where no one waits.
  auto& device = static_cast<CudaDevice&>(backend);
  check(device, Plan(device).make({CUFFT_C2C, {1024}, 1, 1024, 1}));
  auto* cache = new Cache(kMostPlans, kMostPlanBytes);
  on_trim([cache, &backend](Backend& trimmed) {
    if (&trimmed == &backend) cache->clear();
  });
  return cache;
}

void execute_fft(Queue& queue, const fft::Stage& stage, const void* source, void* target) {
  auto& device = static_cast<CudaDevice&>(queue.backend());
  const fft::Batches batches = fft::batches_of(stage);
  const Layout layout{type_of(stage), stage.lengths, stage.inner_count, batches.distance,
                      batches.count};
  const auto plan =
      static_cast<Cache*>(queue.library())->get(layout, [&] { return make_plan(device, layout); });
  check(device, cufft().set_work_area(plan->handle(), queue.scratch(plan->work_bytes())));
  const int direction = fft::is_backward(stage.kind) ? CUFFT_INVERSE : CUFFT_FORWARD;
  // cuFFT declares no source as constant.
  auto* from = static_cast<char*>(const_cast<void*>(source));
  for (std::int64_t index = 0; index < batches.call_count; ++index) {
    const std::int64_t offset_bytes = index * batches.call_step * 2 * item_size(stage.real_dtype);
    check(device, launch(plan->handle(), layout.type, direction, from + offset_bytes,
                         static_cast<char*>(target) + offset_bytes));
  }
}

}  // namespace breakeven::detail::cuda
