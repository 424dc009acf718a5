#include "devices/webgpu/shader_template.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

#include "core/fail.hpp"
#include "core/hash.hpp"

namespace breakeven::detail::webgpu {
namespace {

/// Removes and returns what comes before `separator`.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at)) {
    text.replace(at, from.size(), to);
  }
  return text;
}

class Expander {
 public:
  explicit Expander(std::span<const Definition> definitions) : definitions_(definitions) {}

  /// Consumes `text` to its end, or to that of the block which it is in.
  std::string expand(std::string_view& text) {
    std::string result;
    while (!text.empty()) {
      std::string_view line = take_until(text, '\n');
      if (!line.starts_with('#')) {
        result.append(line).push_back('\n');
        continue;
      }
      const std::string_view directive = take_until(line, ' ');
      if (directive == "#end" || directive == "#else") {
        has_met_else_ = directive == "#else";
        break;
      }
      if (directive == "#include") {
        std::string_view included = wgsl_file(line);
        result += expand(included);
      } else if (directive == "#if") {
        const std::string first = expand(text);
        const std::string second = has_met_else_ ? expand(text) : "";
        result += value_of(line) != 0 ? first : second;
      } else {
        const std::string name = fmt::format("${}", take_until(line, ' '));
        const std::string body = expand(text);
        for (int index = 0; index < value_of(line); ++index) {
          result += replaced(body, name, std::to_string(index));
        }
      }
    }
    return result;
  }

 private:
  [[nodiscard]] int value_of(std::string_view name) const {
    const auto found = std::ranges::find(definitions_, name, &Definition::name);
    if (found == definitions_.end()) fail<DeviceError>("a shader uses the undefined {}.", name);
    return found->value;
  }

  std::span<const Definition> definitions_;
  bool has_met_else_ = false;
};

}  // namespace

Shader shader_from(std::string_view path, int read_count, int write_count,
                   std::vector<Definition> definitions) {
  std::uint64_t key = hash_bytes(path);
  for (const Definition& definition : definitions) key = hash_values(key, definition.value);
  return {key, read_count, write_count, [path, definitions = std::move(definitions)] {
            std::string source;
            for (const auto& [name, value] : definitions) {
              source += fmt::format("const {} = {};\n", name, value);
            }
            std::string_view text = wgsl_file(path);
            return source + Expander(definitions).expand(text);
          }};
}

}  // namespace breakeven::detail::webgpu
