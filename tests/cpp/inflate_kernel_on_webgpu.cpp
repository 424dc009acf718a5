#include "core/config.hpp"
#include "inflate_kernel_machine.hpp"

#if BREAKEVEN_WITH_WEBGPU

#include <array>
#include <set>
#include <vector>

#include "bgzf/webgpu/kernels.hpp"
#include "devices/registry.hpp"
#include "runtime/locks.hpp"

namespace breakeven::test {
namespace {

namespace kernels = detail::bgzf::webgpu;
using detail::Lane;
using detail::Range;
using detail::bgzf::Job;
using detail::bgzf::Kernel;
using detail::webgpu::Gpu;

class WebGpuMachine : public KernelMachine {
 public:
  explicit WebGpuMachine(Gpu& gpu) : gpu_(gpu) {}

  std::shared_ptr<void> allocate(std::size_t size_bytes) override {
    const auto size = detail::round_up(static_cast<std::int64_t>(size_bytes) + 1, 16);
    return {*blocks_.insert(gpu_.allocate(size)).first, [this, size](void* block) {
              blocks_.erase(block);
              gpu_.free(block, size);
            }};
  }

  void copy(void* target, const void* source, std::size_t size_bytes) override {
    const auto size = static_cast<std::int64_t>(size_bytes);
    if (blocks_.contains(target)) return gpu_.upload(Lane::compute, target, 0, source, size);
    gpu_.download(Lane::compute, target, source, 0, size);
    gpu_.wait(Lane::compute);
  }

  void inflate(const std::uint8_t* packed, const Block* blocks, std::int64_t block_count,
               std::uint8_t* plain, std::uint8_t* is_bad) override {
    std::vector<Block> table(block_count);
    copy(table.data(), blocks, table.size() * sizeof(Block));
    const auto packed_bytes_of = [&](Range some) {
      return Range{table[some.first].start(), table[some.last - 1].end()};
    };
    const auto plain_bytes_of = [&](Range some) {
      const Block& last = table[some.last - 1];
      return Range{table[some.first].plain_offset, last.plain_offset + last.plain_bytes};
    };
    // In two parts, the later first, so that one starts within a word and must keep its neighbours.
    const std::int64_t middle = block_count / 3;
    for (const Range some : {Range{middle, block_count}, Range{0, middle}}) {
      if (some.size() == 0) continue;
      kernels::queue_inflate(gpu_, {packed, blocks, plain, is_bad, packed_bytes_of, plain_bytes_of},
                             some);
    }
  }

  void find_headers(const std::uint8_t* packed, std::int64_t size_bytes, Block* found,
                    std::int64_t capacity, std::int64_t* found_count) override {
    search({Kernel::find_headers, {0, size_bytes}, capacity}, packed, found, found_count);
  }

  void count_lines(const std::uint8_t* text, std::int64_t size_bytes,
                   std::int64_t* counts) override {
    search({Kernel::count_lines, {0, size_bytes}}, text, counts, nullptr);
  }

  void write_line_offsets(const std::uint8_t* text, std::int64_t size_bytes,
                          const std::int64_t* counts, std::int64_t* offsets) override {
    std::int64_t count = 0;
    char last = '\n';
    copy(&count, counts + detail::divide_up(size_bytes, detail::bgzf::kTextTileBytes), 8);
    if (size_bytes > 0) copy(&last, text + size_bytes - 1, 1);
    search({Kernel::line_offsets, {0, size_bytes}, count + (last == '\n' ? 1 : 2)}, text, counts,
           offsets);
  }

  // Mesa's software adapter ends a shader's loops after 65,535 iterations.
  [[nodiscard]] bool gives_up_early() const override { return gpu_.limits().is_software; }

 private:
  void search(const Job& job, const void* bytes, const void* second, void* third) {
    const std::array memory{const_cast<void*>(bytes), const_cast<void*>(second), third};
    kernels::queue_search(gpu_, job, memory);
  }

  detail::EngineLock lock_;
  Gpu& gpu_;
  std::set<void*> blocks_;
};

}  // namespace

std::unique_ptr<KernelMachine> webgpu_machine() {
  detail::Backend& backend = detail::backend_for(Device(DeviceKind::webgpu));
  if (!backend.describe().problem.empty()) return nullptr;
  backend.start();
  return std::make_unique<WebGpuMachine>(detail::webgpu::gpu_of(backend));
}

}  // namespace breakeven::test

#else

std::unique_ptr<breakeven::test::KernelMachine> breakeven::test::webgpu_machine() {
  return nullptr;
}

#endif
