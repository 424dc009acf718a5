#include "core/shared_library.hpp"

#include <dlfcn.h>

namespace breakeven::detail {

SharedLibrary::SharedLibrary(std::span<const std::filesystem::path> candidates) {
  for (const auto& candidate : candidates) {
    std::error_code ignored;
    if (candidate.has_parent_path() && !std::filesystem::exists(candidate, ignored)) continue;
    handle_ = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) {
      path_ = candidate;
      problem_.clear();
      return;
    }
    const char* message = dlerror();
    if (problem_.empty() && message != nullptr) problem_ = message;
  }
  if (problem_.empty()) problem_ = "the library was not found";
}

void* SharedLibrary::find(const std::string& name) {
  void* symbol = handle_ == nullptr ? nullptr : dlsym(handle_, name.c_str());
  if (symbol == nullptr && problem_.empty()) problem_ = "the library has no " + name;
  return symbol;
}

}  // namespace breakeven::detail
