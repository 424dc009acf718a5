// The subcommands that describe and measure this machine.

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "breakeven/machine.hpp"
#include "cli/commands.hpp"

namespace breakeven::cli {
namespace {

using Json = nlohmann::ordered_json;

void print_json(const Json& document) {
  // A path need not be valid UTF-8.
  fmt::print("{}\n", document.dump(2, ' ', false, Json::error_handler_t::replace));
}

/// Writes a quantity with three digits and an SI prefix, such as "42 GB/s" or "5.6 us".
std::string with_prefix(double value, std::string_view unit) {
  constexpr std::array<std::string_view, 9> kPrefixes{"n", "u", "m", "", "k", "M", "G", "T", "P"};
  std::size_t prefix = 3;
  for (; value >= 999.5 && prefix + 1 < kPrefixes.size(); ++prefix) value /= 1000;
  for (; value > 0 && value < 0.9995 && prefix > 0; --prefix) value *= 1000;
  return fmt::format("{:.3g} {}{}", value, kPrefixes[prefix], unit);
}

void print_device(const DeviceInfo& info) {
  constexpr double kBytesPerGiB = 1 << 30;
  std::vector<std::string> lines;
  if (!info.description.empty()) lines.push_back(info.description);
  if (info.memory_bytes > 0) {
    lines.push_back(
        fmt::format("{:.1f} GiB of memory", static_cast<double>(info.memory_bytes) / kBytesPerGiB));
  }
  if (!info.problem.empty()) lines.push_back("cannot be used: " + info.problem);
  for (const std::string& note : info.notes) lines.push_back("note: " + note);

  std::string label = to_string(info.device);
  for (const std::string& line : lines) {
    fmt::print("{:<8} {}\n", label, line);
    label.clear();
  }
}

void show_info(bool as_json) {
  // Everything that can fail comes before the first line of output.
  const int threads = thread_count();
  const std::string choice = to_string(default_device());
  const std::string cache = cache_directory().string();
  const std::vector<DeviceInfo> infos = device_info();

  if (!as_json) {
    fmt::print("version  {}\ndevice   {}\nthreads  {}\ncache    {}\n\n", version(), choice, threads,
               cache);
    for (const DeviceInfo& info : infos) print_device(info);
    return;
  }
  Json rows = Json::array();
  for (const DeviceInfo& info : infos) {
    rows.push_back({{"device", to_string(info.device)},
                    {"description", info.description},
                    {"memory_bytes", info.memory_bytes},
                    {"usable", info.problem.empty()},
                    {"problem", info.problem},
                    {"notes", info.notes}});
  }
  print_json({{"version", version()},
              {"default_device", choice},
              {"thread_count", threads},
              {"cache_directory", cache},
              {"devices", rows}});
}

void show_calibration(bool as_json) {
  const std::vector<Rate> rates = calibrate();
  const std::string cache = cache_directory().string();

  if (!as_json) {
    for (const Rate& rate : rates) {
      fmt::print("{:<9}{:<32}{}\n", to_string(rate.device), rate.name,
                 with_prefix(rate.value, rate.unit));
    }
    fmt::print("\nSaved in {}\n", cache);
    return;
  }
  Json rows = Json::array();
  for (const Rate& rate : rates) {
    rows.push_back({{"device", to_string(rate.device)},
                    {"name", rate.name},
                    {"value", rate.value},
                    {"unit", rate.unit}});
  }
  print_json({{"cache_directory", cache}, {"rates", rows}});
}

void add_report(Command program, const char* name, const char* summary,
                void (*show)(bool as_json)) {
  const Command command = program.subcommand(name, summary);
  const auto as_json = std::make_shared<bool>(false);
  command.flag("--json", "Print JSON", *as_json);
  command.action([show, as_json] {
    show(*as_json);
    return 0;
  });
}

}  // namespace

void add_info(Command program) {
  add_report(program, "info", "List the devices, and say why a GPU cannot be used", show_info);
}

void add_calibrate(Command program) {
  add_report(program, "calibrate", "Measure the devices and store the rates", show_calibration);
}

}  // namespace breakeven::cli
