#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace breakeven {

/// `simulated` serves breakeven's own tests, and may change.
enum class DeviceKind : std::uint8_t { automatic, cpu, cuda, webgpu, simulated };

/// A choice of where work runs. The default, "auto", leaves it to the planner.
class Device {
 public:
  constexpr Device() = default;
  constexpr explicit Device(DeviceKind kind, std::uint8_t index = 0) : kind_(kind), index_(index) {}

  /// Reads "auto", "cpu", "cuda", "cuda:N", "webgpu" or "webgpu:N", in any letter case.
  /// @throws ValueError for any other name. Whether the device exists is checked when it is used.
  explicit Device(std::string_view name);

  static constexpr Device cpu() { return Device(DeviceKind::cpu); }

  [[nodiscard]] constexpr DeviceKind kind() const { return kind_; }
  [[nodiscard]] constexpr int index() const { return index_; }
  [[nodiscard]] constexpr bool is_auto() const { return kind_ == DeviceKind::automatic; }
  [[nodiscard]] constexpr bool is_cpu() const { return kind_ == DeviceKind::cpu; }

  friend constexpr bool operator==(Device, Device) = default;

 private:
  DeviceKind kind_ = DeviceKind::automatic;
  std::uint8_t index_ = 0;
};

/// Returns "auto", "cpu" or a name such as "cuda:0".
[[nodiscard]] std::string to_string(Device device);

/// Returns the devices that this machine can use, the CPU first. Loads the GPU driver.
[[nodiscard]] std::vector<Device> devices();

/// Returns the device that a new array gets on this thread: that of the innermost `UseDevice`, else
/// `BREAKEVEN_DEVICE`, else "auto".
[[nodiscard]] Device default_device();

/// While it lives, this thread's operations run on `device` and their results belong to it.
class UseDevice {
 public:
  /// @throws DeviceError if the device cannot serve.
  explicit UseDevice(Device device);
  explicit UseDevice(std::string_view name) : UseDevice(Device(name)) {}
  ~UseDevice();
  UseDevice(const UseDevice&) = delete;
  UseDevice& operator=(const UseDevice&) = delete;

 private:
  std::optional<Device> outer_;
};

/// Returns a guard: `const auto guard = use_device("cuda");`.
[[nodiscard]] inline UseDevice use_device(std::string_view name) { return UseDevice(name); }

}  // namespace breakeven
