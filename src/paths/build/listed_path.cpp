#include "paths/build/listed_path.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "paths/layout.hpp"

namespace breakeven::detail::paths {

std::string describe(Flaw flaw) {
  switch (flaw) {
    case Flaw::parent_component:
      return "has a \"..\" component";
    case Flaw::long_name:
      return fmt::format("has a name of more than {} bytes", kLongestName);
    case Flaw::long_path:
      return fmt::format("is longer than {} bytes", kLongestListedPath);
    case Flaw::nul:
      return "holds a NUL";
    case Flaw::none:
      break;
  }
  return {};
}

Flaw normalize(std::string_view path, std::string& normal) {
  if (path.size() > kLongestListedPath) return Flaw::long_path;
  if (path.find('\0') != std::string_view::npos) return Flaw::nul;
  normal.resize(path.size() + 1);
  char* end = normal.data();
  for (std::size_t first = 0, last = 0; first < path.size(); first = last + 1) {
    last = std::min(path.find('/', first), path.size());
    const std::string_view name = path.substr(first, last - first);
    if (name.empty() || name == ".") continue;
    if (name == "..") return Flaw::parent_component;
    if (name.size() > kLongestName) return Flaw::long_name;
    if (end != normal.data()) *end++ = '/';
    end += name.copy(end, name.size());
  }
  normal.resize(static_cast<std::size_t>(end - normal.data()));
  return Flaw::none;
}

}  // namespace breakeven::detail::paths
