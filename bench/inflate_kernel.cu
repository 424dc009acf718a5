// Times the inflate kernels on data that is already on the GPU, beside nvCOMP and libdeflate, and
// checks every result. bench/README.md says how to build and run it.

#include <libdeflate.h>
#include <nvcomp/deflate.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "bgzf/cuda/kernels.hpp"

namespace {

namespace bgzf = breakeven::detail::bgzf;
using Bytes = std::vector<std::uint8_t>;

void require(bool holds, const std::string& problem) {
  if (!holds) throw std::runtime_error(problem);
}

void check(cudaError_t error) { require(error == cudaSuccess, cudaGetErrorString(error)); }

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(std::size_t count) : count_(count) {
    check(cudaMalloc(&data_, count * sizeof(T)));
    check(cudaMemset(data_, 0xa5, count * sizeof(T)));
  }
  explicit DeviceArray(const std::vector<T>& values) : DeviceArray(values.size()) {
    check(cudaMemcpy(data_, values.data(), count_ * sizeof(T), cudaMemcpyDefault));
  }
  DeviceArray(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data_); }

  T* data() const { return data_; }

  bool is_repetition_of(const std::vector<T>& expected) const {
    std::vector<T> part(expected.size());
    for (std::size_t first = 0; first < count_; first += part.size()) {
      check(cudaMemcpy(part.data(), data_ + first, part.size() * sizeof(T), cudaMemcpyDefault));
      if (part != expected) return false;
    }
    return true;
  }

 private:
  T* data_ = nullptr;
  std::size_t count_;
};

/// A file, repeated.
struct Workload {
  Bytes packed;
  std::vector<bgzf::Block> blocks;  ///< Without the empty ones.
  std::int64_t plain_bytes = 0;
  Bytes plain_once;
};

/// Returns whether every block was right.
bool inflate_on_cpu(const Workload& work, std::size_t block_count, unsigned thread_count,
                    std::uint8_t* plain) {
  std::atomic<std::size_t> next{0};
  std::atomic<bool> is_right{true};
  const auto take_blocks = [&] {
    libdeflate_decompressor* decompressor = libdeflate_alloc_decompressor();
    for (std::size_t index = next++; index < block_count; index = next++) {
      const bgzf::Block& block = work.blocks[index];
      std::uint8_t* target = plain + block.plain_offset;
      if (libdeflate_deflate_decompress(decompressor, &work.packed[block.packed_offset],
                                        block.packed_bytes, target, block.plain_bytes,
                                        nullptr) != LIBDEFLATE_SUCCESS ||
          libdeflate_crc32(0, target, block.plain_bytes) != block.crc) {
        is_right = false;
      }
    }
    libdeflate_free_decompressor(decompressor);
  };
  std::vector<std::thread> threads;
  while (threads.size() < thread_count) threads.emplace_back(take_blocks);
  for (std::thread& thread : threads) thread.join();
  return is_right;
}

void append_file(const Bytes& file, Workload& work) {
  constexpr std::size_t kHeaderBytes = 18;
  for (std::size_t start = 0, size = 0; start < file.size(); start += size) {
    require(start + kHeaderBytes <= file.size() && std::memcmp(&file[start + 12], "BC", 2) == 0,
            "not BGZF with the usual headers");
    size = (file[start + 16] | file[start + 17] << 8) + 1;
    require(size >= kHeaderBytes + bgzf::kTrailerBytes && start + size <= file.size(),
            "a block is cut short");
    bgzf::Block block{};
    block.packed_offset = work.packed.size() + start + kHeaderBytes;
    block.plain_offset = work.plain_bytes;
    block.header_bytes = kHeaderBytes;
    block.packed_bytes = size - kHeaderBytes - bgzf::kTrailerBytes;
    std::memcpy(&block.crc, &file[start + size - 8], 4);
    std::memcpy(&block.plain_bytes, &file[start + size - 4], 4);
    if (block.plain_bytes > 0) work.blocks.push_back(block);
    work.plain_bytes += block.plain_bytes;
  }
  work.packed.insert(work.packed.end(), file.begin(), file.end());
}

Workload load(const std::string& path, double fewest_plain_bytes) {
  std::ifstream stream(path, std::ios::binary);
  require(stream.is_open(), "cannot open the file");
  const Bytes file(std::istreambuf_iterator<char>(stream), {});
  Workload work;
  append_file(file, work);
  require(work.plain_bytes > 0, "the file holds no data");
  work.plain_once.resize(work.plain_bytes);
  require(inflate_on_cpu(work, work.blocks.size(), 1, work.plain_once.data()), "a block is bad");
  work.packed.reserve(file.size() * (fewest_plain_bytes / work.plain_bytes + 1));
  while (work.plain_bytes < fewest_plain_bytes) append_file(file, work);
  return work;
}

template <class Run>
double median_seconds(int run_count, Run run) {
  std::vector<double> seconds;
  for (int index = 0; index < run_count; ++index) {
    const auto start = std::chrono::steady_clock::now();
    run();
    seconds.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(seconds.begin(), seconds.end());
  return seconds[run_count / 2];
}

constexpr int kGpuRuns = 7;

double time_breakeven(const Workload& work) {
  const std::size_t count = work.blocks.size();
  const DeviceArray<bgzf::Block> blocks(work.blocks);
  const DeviceArray<std::uint8_t> packed(work.packed), plain(work.plain_bytes), is_bad(count),
      scratch(count * bgzf::cuda::scratch_bytes_per_block());
  const double seconds = median_seconds(kGpuRuns, [&] {
    check(bgzf::cuda::launch_inflate(packed.data(), blocks.data(), count, plain.data(),
                                     is_bad.data(), scratch.data(), nullptr));
    check(cudaDeviceSynchronize());
  });
  require(is_bad.is_repetition_of(Bytes(count, 0)) && plain.is_repetition_of(work.plain_once),
          "breakeven's result is wrong");
  return seconds;
}

/// nvCOMP checks no CRC, and needs its input aligned, which is done before the timing.
double time_nvcomp(const Workload& work) {
  const std::size_t count = work.blocks.size();
  Bytes aligned(work.packed.size());
  const DeviceArray<std::uint8_t> packed(aligned.size()), plain(work.plain_bytes);
  std::vector<void*> sources, targets;
  std::vector<std::size_t> source_sizes, target_sizes;
  for (const bgzf::Block& block : work.blocks) {
    const std::int64_t offset = block.packed_offset / 8 * 8;
    std::memcpy(&aligned[offset], &work.packed[block.packed_offset], block.packed_bytes);
    sources.push_back(packed.data() + offset);
    targets.push_back(plain.data() + block.plain_offset);
    source_sizes.push_back(block.packed_bytes);
    target_sizes.push_back(block.plain_bytes);
  }
  check(cudaMemcpy(packed.data(), aligned.data(), aligned.size(), cudaMemcpyDefault));

  const auto options = nvcompBatchedDeflateDecompressDefaultOpts;
  std::size_t scratch_bytes = 0;
  require(
      nvcompBatchedDeflateDecompressGetTempSizeAsync(
          count, bgzf::kMostBlockBytes, options, &scratch_bytes, work.plain_bytes) == nvcompSuccess,
      "nvCOMP refused the work");
  const DeviceArray<std::uint8_t> scratch(scratch_bytes + 1);
  const DeviceArray<void*> from(sources), to(targets);
  const DeviceArray<std::size_t> from_sizes(source_sizes), to_sizes(target_sizes), made(count);
  const DeviceArray<nvcompStatus_t> statuses(count);
  const double seconds = median_seconds(kGpuRuns, [&] {
    require(nvcompBatchedDeflateDecompressAsync(
                from.data(), from_sizes.data(), to_sizes.data(), made.data(), count, scratch.data(),
                scratch_bytes, to.data(), options, statuses.data(), nullptr) == nvcompSuccess,
            "nvCOMP failed");
    check(cudaDeviceSynchronize());
  });
  require(plain.is_repetition_of(work.plain_once), "nvCOMP's result is wrong");
  return seconds;
}

/// To save time, one thread does only the first blocks, and its figure is scaled to the whole.
double time_libdeflate(const Workload& work, unsigned thread_count) {
  const std::size_t count =
      thread_count == 1 ? std::min<std::size_t>(work.blocks.size(), 1024) : work.blocks.size();
  const std::size_t size = work.blocks[count - 1].plain_offset + work.blocks[count - 1].plain_bytes;
  // The first run takes the page faults, and the median leaves it out.
  const std::unique_ptr<std::uint8_t[]> plain(new std::uint8_t[size]);
  const double seconds = median_seconds(3, [&] {
    require(inflate_on_cpu(work, count, thread_count, plain.get()), "libdeflate failed");
  });
  return seconds * work.plain_bytes / size;
}

void measure(const std::string& path, double fewest_plain_bytes, bool as_json) {
  const Workload work = load(path, fewest_plain_bytes);
  const std::pair<const char*, double> timings[] = {
      {"breakeven_kernel", time_breakeven(work)},
      {"nvcomp", time_nvcomp(work)},
      {"libdeflate", time_libdeflate(work, std::max(std::thread::hardware_concurrency(), 1u))},
      {"libdeflate_one_thread", time_libdeflate(work, 1)},
  };
  if (as_json) {
    std::cout << "{\"file\": " << std::quoted(path) << ", \"plain_bytes\": " << work.plain_bytes;
    for (const auto& [name, seconds] : timings) {
      std::cout << ", \"" << name << "_seconds\": " << seconds;
    }
    std::cout << "}" << std::endl;
  } else {
    std::printf("%s, %zu blocks\n", path.c_str(), work.blocks.size());
    for (const auto& [name, seconds] : timings) {
      std::printf("  %-22s %7.1f GB/s\n", name, work.plain_bytes / seconds / 1e9);
    }
  }
}

}  // namespace

int main(int argument_count, char** arguments) {
  bool as_json = false;
  double fewest_plain_bytes = 2e9;
  std::vector<std::string> paths;
  for (int index = 1; index < argument_count; ++index) {
    const std::string argument = arguments[index];
    if (argument == "--json") {
      as_json = true;
    } else if (argument == "--bytes" && index + 1 < argument_count) {
      fewest_plain_bytes = std::atof(arguments[++index]);
    } else {
      paths.push_back(argument);
    }
  }
  if (paths.empty()) {
    std::cerr << "usage: inflate_kernel [--json] [--bytes PLAIN_BYTES] FILE...\n";
    return 2;
  }
  for (const std::string& path : paths) {
    try {
      check(bgzf::cuda::prepare_kernels());
      measure(path, fewest_plain_bytes, as_json);
    } catch (const std::exception& error) {
      std::cerr << "inflate_kernel: " << std::quoted(path) << ": " << error.what() << "\n";
      return 1;
    }
  }
}
