#include "array/webgpu/library.hpp"

#include <fmt/core.h>

#include <cctype>
#include <sstream>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "devices/webgpu/gpu.hpp"

namespace breakeven::detail::webgpu {
namespace {

using Definitions = std::unordered_map<std::string, std::string>;

bool is_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }
bool is_in_name(char letter) { return is_letter(letter) || letter == '_'; }

std::string name_at(const std::string& text, std::size_t first) {
  std::size_t last = first;
  while (last < text.size() && is_in_name(text[last])) ++last;
  return text.substr(first, last - first);
}

std::string name_of_definition(const std::string& text) {
  return name_at(text, text.find(' ') + 1);
}

/// Replaces `word` wherever it is a name, or a part of one between underscores.
std::string replaced(std::string text, std::string_view word, std::string_view replacement) {
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    if (!is_letter(text[at - 1]) && !is_letter(text[at + word.size()])) {
      text.replace(at, word.size(), replacement);
    }
  }
  return text;
}

void add_definition(Definitions& definitions, const std::string& text, const std::string& dtypes) {
  if (!name_of_definition(text).ends_with("_T")) {
    definitions.emplace(name_of_definition(text), text);
    return;
  }
  std::istringstream words(dtypes);
  for (std::string dtype; words >> dtype;) {
    const std::string instance =
        replaced(replaced(text, "T", dtype), "WORDS", dtype.ends_with("64") ? "vec2<u32>" : "u32");
    definitions.emplace(name_of_definition(instance), instance);
  }
}

/// A definition starts in the first column, and goes on while lines are indented or close it.
void add_file(Definitions& definitions, std::string_view file) {
  constexpr std::string_view kDtypesMark = "// T:";
  std::istringstream lines(std::string(file) + "\n");
  std::string dtypes;
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    if (!text.empty() && !line.starts_with(' ') && !line.starts_with('}')) {
      add_definition(definitions, text, dtypes);
      text.clear();
    }
    if (line.starts_with(kDtypesMark)) dtypes = line.substr(kDtypesMark.size());
    line = line.substr(0, line.find("//"));
    if (!line.empty()) text += line + '\n';
  }
}

const Definitions& definitions() {
  static const Definitions& all = *[] {
    auto* fresh = new Definitions;
    for (const char* name : {"angles", "complexes", "exponentials", "integers", "loops", "parts",
                             "random", "reals", "reducers", "types"}) {
      add_file(*fresh, wgsl_file(fmt::format("array/webgpu/library/{}.wgsl", name)));
    }
    return fresh;
  }();
  return all;
}

}  // namespace

bool is_in_library(const std::string& name) { return definitions().contains(name); }

std::string link(std::string text) {
  std::unordered_set<std::string> seen;
  // The scan goes on into what it appends.
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string name = name_at(text, at);
    at += name.size();
    const auto found = definitions().find(name);
    if (found != definitions().end() && seen.insert(name).second) text += found->second;
  }
  return text;
}

}  // namespace breakeven::detail::webgpu
