#pragma once

#include <cstdint>

#include "runtime/pool.hpp"

namespace breakeven::detail::fft::cpu {

/// Memory for one scope on one thread, aligned to 64 bytes. Little of it costs no allocation and no
/// lock, so the pool's threads may ask while their caller holds the state lock.
class Workspace {
 public:
  /// @throws MemoryError
  explicit Workspace(std::int64_t size_bytes);
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(memory_);
  }

 private:
  void* memory_ = nullptr;
  std::int64_t stacked_bytes_ = 0;
  Block block_;
};

}  // namespace breakeven::detail::fft::cpu
