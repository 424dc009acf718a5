#include <algorithm>
#include <array>

#include "breakeven/device.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace breakeven {
namespace {

constexpr std::array<std::string_view, 5> kKindNames{"auto", "cpu", "cuda", "webgpu", "simulated"};

bool is_numbered(DeviceKind kind) { return kind > DeviceKind::cpu; }

}  // namespace

Device::Device(std::string_view name) {
  const std::size_t colon = name.find(':');
  std::string word(detail::trim(name.substr(0, colon)));
  for (char& letter : word) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  const auto found = std::find(kKindNames.begin(), kKindNames.end(), word);
  kind_ = static_cast<DeviceKind>(found - kKindNames.begin());
  std::int64_t index = 0;
  if (colon != std::string_view::npos) {
    index = is_numbered(kind_) ? detail::parse_integer(name.substr(colon + 1)).value_or(-1) : -1;
  }
  if (found == kKindNames.end() || index < 0 || index > UINT8_MAX) {
    detail::fail<ValueError>(
        R"(device: {} is not a device name. Use "auto", "cpu", "cuda[:N]" or "webgpu[:N]".)",
        detail::quote(name));
  }
  index_ = static_cast<std::uint8_t>(index);
}

std::string to_string(Device device) {
  const std::string_view kind = kKindNames.at(static_cast<std::size_t>(device.kind()));
  return is_numbered(device.kind()) ? fmt::format("{}:{}", kind, device.index())
                                    : std::string(kind);
}

}  // namespace breakeven
