#pragma once

#include <string>
#include <type_traits>

namespace breakeven::detail {

/// True if a profiler that takes NVTX ranges started this process, and the build has NVTX.
bool is_profiled();

/// Marks a scope on the profiler's timeline, in the NVTX domain "breakeven".
class ProfilerRange {
 public:
  explicit ProfilerRange(const char* name) {
    if (is_open_) open(name);
  }

  /// Calls `name` only under a profiler.
  template <class Function>
  requires std::is_invocable_r_v<std::string, Function>
  explicit ProfilerRange(const Function& name) {
    if (is_open_) open(name().c_str());
  }

  ~ProfilerRange() {
    if (is_open_) close();
  }
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;

 private:
  static void open(const char* name);
  static void close();

  bool is_open_ = is_profiled();
};

}  // namespace breakeven::detail
