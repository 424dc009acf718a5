// The wheel's program is a module beside the library, and this finds it. A search path would do so
// too, but the loader would then probe each of its folders for the system's libraries, which takes
// a third of a short run. For the same reason this uses only the C library.

#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstring>

int main(int argument_count, char** arguments) {
  constexpr int kCannotRun = 127;  // As the loader has it.
  std::array<char, 1024> problem{};
  for (const char* place : {BREAKEVEN_PROGRAM_PLACES}) {
    void* module = dlopen(place, RTLD_LAZY | RTLD_GLOBAL);
    if (void* entry = module != nullptr ? dlsym(module, "main") : nullptr) {
      return reinterpret_cast<int (*)(int, char**)>(entry)(argument_count, arguments);
    }
    const char* error = dlerror();  // NOLINT(concurrency-mt-unsafe): there is one thread.
    const bool is_absent =
        error == nullptr || (std::strstr(error, BREAKEVEN_PROGRAM_FILE) != nullptr &&
                             std::strstr(error, "o such file") != nullptr);
    if (!is_absent && problem[0] == '\0')
      std::snprintf(problem.data(), problem.size(), "%s", error);
  }
  if (problem[0] != '\0') {
    std::fprintf(stderr, "breakeven: cannot load the program: %s\n", problem.data());
  } else {
    std::fputs(
        "breakeven: cannot find the package that was installed with this program. Run it from "
        "where it was installed, or name the package's lib folder in LD_LIBRARY_PATH.\n",
        stderr);
  }
  return kCannotRun;
}
