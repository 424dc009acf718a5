#include "breakeven/machine.hpp"
#include "core/config.hpp"
#include "core/fail.hpp"
#include "core/system.hpp"
#include "core/text.hpp"

namespace breakeven {
namespace {

constexpr std::int64_t kMaxThreads = 1024;

int choose_thread_count() {
  if (const auto text = detail::environment("BREAKEVEN_THREADS")) {
    const std::int64_t count = detail::parse_integer(*text).value_or(0);
    if (count < 1 || count > kMaxThreads) {
      detail::fail<ValueError>("BREAKEVEN_THREADS is {}. Set it to a number from 1 to {}.",
                               detail::quote(*text), kMaxThreads);
    }
    return static_cast<int>(count);
  }
  // This one belongs to OpenMP, so it may be a list, and a bad value is not our error to raise.
  const std::string levels = detail::environment("OMP_NUM_THREADS").value_or("");
  const std::string_view outermost = std::string_view(levels).substr(0, levels.find(','));
  std::int64_t count = detail::parse_integer(outermost).value_or(0);
  if (count < 1) count = detail::usable_core_count();
  return static_cast<int>(std::min(count, kMaxThreads));
}

}  // namespace

std::string version() { return BREAKEVEN_VERSION; }

int thread_count() {
  static const int count = choose_thread_count();
  return count;
}

std::filesystem::path cache_directory() {
  using Path = std::filesystem::path;
  if (const auto chosen = detail::environment("BREAKEVEN_CACHE_DIR")) return *chosen;
  if (const auto base = detail::environment("XDG_CACHE_HOME")) return Path(*base) / "breakeven";
  if (const auto home = detail::environment("HOME")) return Path(*home) / ".cache" / "breakeven";
  // A shared temporary folder would let other users plant kernels, so there is no cache.
  return {};
}

}  // namespace breakeven
