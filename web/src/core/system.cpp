// A browser gives the library one thread, one heap, and no files, variables or processes.

#include "core/system.hpp"

#include <emscripten/heap.h>

#include <cstdlib>

namespace breakeven::detail {

std::optional<std::string> environment(const char* /*name*/) { return {}; }

int usable_core_count() { return 1; }

std::int64_t host_memory_bytes() { return static_cast<std::int64_t>(emscripten_get_heap_max()); }

std::string processor_name() { return "WebAssembly"; }

std::filesystem::path library_directory() { return {}; }

void* map_pages(std::int64_t size_bytes) {
  constexpr std::size_t kPageBytes = 4096;
  if (size_bytes > host_memory_bytes()) return nullptr;  // It might not even fit a size_t.
  void* pages = nullptr;
  const int error = posix_memalign(&pages, kPageBytes, static_cast<std::size_t>(size_bytes));
  return error == 0 ? pages : nullptr;
}

void unmap_pages(void* pages, std::int64_t /*size_bytes*/) { std::free(pages); }

void populate_pages(void* /*pages*/, std::int64_t /*size_bytes*/) {}

void keep_pages_across_fork(void* /*pages*/, std::int64_t /*size_bytes*/) {}

bool is_main_thread() { return true; }

int fork_generation() { return 0; }

}  // namespace breakeven::detail
