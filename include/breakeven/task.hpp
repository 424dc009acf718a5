#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "breakeven/array.hpp"

struct CUstream_st;  // NOLINT(readability-identifier-naming): `cudaStream_t` points to one.

namespace breakeven {

namespace detail {
class KernelTask;
}

/// Your own work, as a function for the CPU and one for CUDA. Each run is placed like any other
/// step: its inputs are brought to the device, its outputs stay there, and `explain` reports it.
class Task {
 public:
  struct Output {
    DType dtype;
    Shape shape;
  };

  /// What a function works on. The elements are in row-major order, in the memory of the device
  /// that runs it, and aligned as `T` is. They are lent until the function's work is done.
  class Memory {
   public:
    /// `T` has the array's dtype, or is `std::byte`.
    /// @throws TypeError if it does not. @throws IndexError if there is no such array.
    template <class T>
    [[nodiscard]] std::span<const T> input(std::size_t index) const {
      return as<const T>(find(inputs_, "input", index, dtype_if_any<T>()));
    }
    template <class T>
    [[nodiscard]] std::span<T> output(std::size_t index) const {
      return as<T>(find(outputs_, "output", index, dtype_if_any<T>()));
    }

    /// The `cudaStream_t` to queue work on. It is null on the CPU.
    [[nodiscard]] CUstream_st* stream() const { return stream_; }

   private:
    friend class detail::KernelTask;
    struct Block {
      DType dtype;
      std::span<std::byte> bytes;
    };

    Memory() = default;

    template <class T>
    static constexpr std::optional<DType> dtype_if_any() {
      if constexpr (std::is_same_v<T, std::byte>) {
        return {};
      } else {
        return dtype_of<T>();
      }
    }
    template <class T>
    static std::span<T> as(std::span<std::byte> bytes) {
      return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
    }
    [[nodiscard]] std::span<std::byte> find(const std::vector<Block>& blocks, const char* role,
                                            std::size_t index, std::optional<DType> dtype) const;

    const std::string* name_ = nullptr;
    std::vector<Block> inputs_;
    std::vector<Block> outputs_;
    CUstream_st* stream_ = nullptr;
  };

  /// It writes every element of the outputs, and calls nothing else of breakeven's. The CUDA one
  /// queues its work and need not wait for it. If it throws one of breakeven's errors, such as a
  /// `DeviceError`, automatic placement calls the CPU's instead.
  using Function = std::function<void(const Memory&)>;

  /// Timings are kept under `name`, between runs of the program too.
  /// @throws ValueError if `on_cpu` is empty.
  Task(std::string name, Function on_cpu, Function on_cuda = {});

  /// Calls one of the functions on this thread, unless all outputs are empty, and returns those.
  ///
  /// @param size  What the time is proportional to; best, the number of arithmetic operations.
  /// @throws ValueError if there is no output, or `size` is negative or not finite.
  /// @throws DeviceError if a device is named that has no function or cannot serve.
  [[nodiscard]] std::vector<Array> run(const std::vector<Array>& inputs,
                                       const std::vector<Output>& outputs, double size) const;

 private:
  friend class detail::KernelTask;

  std::string name_;
  Function on_cpu_;
  Function on_cuda_;
};

}  // namespace breakeven
