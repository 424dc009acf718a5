#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

// What differs between operating systems and processors.

namespace breakeven::detail {

inline double now_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Tells the processor that this thread is spinning.
inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Returns an environment variable, unless it is unset or blank.
std::optional<std::string> environment(const char* name);

/// Returns the cores that affinity and cgroups let this process use.
int usable_core_count();

/// Returns the tightest CPU quota, in cores, of a process whose /proc/self/cgroup is `membership`.
std::optional<int> cgroup_core_limit(std::string_view membership,
                                     const std::filesystem::path& mount);

std::int64_t host_memory_bytes();
std::string processor_name();

/// Returns the folder that holds this library.
std::filesystem::path library_directory();

/// Maps fresh memory, on huge pages if it is large enough. Returns null if the system refuses.
void* map_pages(std::int64_t size_bytes);
void unmap_pages(void* pages, std::int64_t size_bytes);

/// Faults pages in, if the system can do so without changing them.
void populate_pages(void* pages, std::int64_t size_bytes);

/// Lets a child of `fork` see pages that a driver may have hidden from it.
void keep_pages_across_fork(void* pages, std::int64_t size_bytes);

/// Gives a pipe a larger buffer if the system allows it, so that its ends take turns less often.
void widen_pipe(int descriptor);

bool is_main_thread();

/// Counts the forks that led to this process. Threads started under another count are gone.
int fork_generation();

}  // namespace breakeven::detail
