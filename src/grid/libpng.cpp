#include "grid/libpng.hpp"

#include <array>
#include <filesystem>

#include "core/fail.hpp"
#include "core/shared_library.hpp"
#include "core/system.hpp"

namespace breakeven::detail::grid {
namespace {

#ifdef __APPLE__
constexpr const char* kFileName = "libpng16.16.dylib";
#else
constexpr const char* kFileName = "libpng16.so.16";
#endif

struct Loaded {
  Loaded() {
#define BREAKEVEN_BIND(name) library.bind(functions.name, "png_" #name);
    BREAKEVEN_PNG_FUNCTIONS(BREAKEVEN_BIND)
#undef BREAKEVEN_BIND
  }

  // The system's comes first: a wheel's copy would stand in for it in all of the process.
  SharedLibrary library{std::array<std::filesystem::path, 2>{
      kFileName, library_directory() / "fallback" / kFileName}};
  Libpng functions;
};

}  // namespace

const Libpng& libpng(std::string_view op) {
  static const Loaded& loaded = *new Loaded();
  if (!loaded.library.problem().empty()) {
    fail<OSError>("{}: libpng is missing ({}). Install it, or reinstall breakeven.", op,
                  loaded.library.problem());
  }
  return loaded.functions;
}

}  // namespace breakeven::detail::grid
