#include "core/system.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>

#include "core/arithmetic.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace breakeven::detail {
namespace {

constexpr std::int64_t kHugePageBytes = 2 * kMebibyte;

constinit std::atomic<int> generation{0};
[[maybe_unused]] const int kCountsForks = pthread_atfork(nullptr, nullptr, [] { ++generation; });

/// Reads the quota of one cgroup, in the files of either version.
std::optional<int> quota_in(const std::filesystem::path& group) {
  std::istringstream words(read_file(group / "cpu.max")
                               .value_or(read_file(group / "cpu.cfs_quota_us").value_or("") + " " +
                                         read_file(group / "cpu.cfs_period_us").value_or("")));
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(words >> quota >> period) || quota <= 0 || period <= 0) return {};
  return static_cast<int>(std::min<std::int64_t>(divide_up(quota, period), INT32_MAX));
}

int affinity_core_count() {
#if defined(__linux__)
  cpu_set_t allowed[8];
  if (sched_getaffinity(0, sizeof allowed, allowed) == 0) {
    return CPU_COUNT_S(sizeof allowed, allowed);
  }
#endif
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

}  // namespace

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || trim(value).empty()) return {};
  return value;
}

std::optional<int> cgroup_core_limit(std::string_view membership,
                                     const std::filesystem::path& mount) {
  std::optional<int> limit;
  std::istringstream lines{std::string(membership)};
  for (std::string number, controllers, group; std::getline(lines, number, ':') &&
                                               std::getline(lines, controllers, ':') &&
                                               std::getline(lines, group);) {
    if (!controllers.empty() && controllers.find("cpu") == std::string::npos) continue;
    // Every ancestor's quota binds too, and a container sees its own group as the root.
    for (auto path = std::filesystem::path(group).relative_path();; path = path.parent_path()) {
      if (const auto quota = quota_in(mount / controllers / path)) {
        limit = std::min(*quota, limit.value_or(*quota));
      }
      if (path.empty()) break;
    }
  }
  return limit;
}

int usable_core_count() {
  const int count = affinity_core_count();
  const auto membership = read_file("/proc/self/cgroup").value_or("");
  return std::min(count, cgroup_core_limit(membership, "/sys/fs/cgroup").value_or(count));
}

std::int64_t host_memory_bytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

std::string processor_name() {
  std::ifstream lines("/proc/cpuinfo");
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("model name")) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return "CPU";
}

std::filesystem::path library_directory() {
  Dl_info info{};
  if (dladdr(&generation, &info) == 0 || info.dli_fname == nullptr) return {};
  return std::filesystem::path(info.dli_fname).parent_path();
}

void* map_pages(std::int64_t size_bytes) {
  // Huge pages need an aligned start, so map more and give back both ends.
  const std::int64_t slack_bytes = size_bytes >= kHugePageBytes ? kHugePageBytes : 0;
  void* mapped = mmap(nullptr, static_cast<std::size_t>(size_bytes + slack_bytes),
                      PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  if (slack_bytes == 0) return mapped;
  const auto address = reinterpret_cast<std::intptr_t>(mapped);
  const std::int64_t head_bytes = round_up(address, kHugePageBytes) - address;
  char* pages = static_cast<char*>(mapped) + head_bytes;
  if (head_bytes > 0) unmap_pages(mapped, head_bytes);
  unmap_pages(pages + size_bytes, slack_bytes - head_bytes);
#if defined(MADV_HUGEPAGE)
  madvise(pages, static_cast<std::size_t>(size_bytes), MADV_HUGEPAGE);
#endif
  return pages;
}

void unmap_pages(void* pages, std::int64_t size_bytes) {
  munmap(pages, static_cast<std::size_t>(size_bytes));
}

void populate_pages([[maybe_unused]] void* pages, [[maybe_unused]] std::int64_t size_bytes) {
#if defined(MADV_POPULATE_WRITE)
  madvise(pages, static_cast<std::size_t>(size_bytes), MADV_POPULATE_WRITE);
#endif
}

void keep_pages_across_fork([[maybe_unused]] void* pages,
                            [[maybe_unused]] std::int64_t size_bytes) {
#if defined(MADV_DOFORK)
  madvise(pages, static_cast<std::size_t>(size_bytes), MADV_DOFORK);
#endif
}

void widen_pipe([[maybe_unused]] int descriptor) {
#if defined(F_SETPIPE_SZ)
  if (fcntl(descriptor, F_GETPIPE_SZ) < kMebibyte) {
    fcntl(descriptor, F_SETPIPE_SZ, static_cast<int>(kMebibyte));
  }
#endif
}

bool is_main_thread() {
#if defined(__APPLE__)
  return pthread_main_np() != 0;
#else
  return syscall(SYS_gettid) == getpid();  // glibc has `gettid` only from 2.30.
#endif
}

int fork_generation() { return generation.load(std::memory_order_relaxed); }

}  // namespace breakeven::detail
