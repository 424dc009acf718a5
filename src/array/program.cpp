#include "array/program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/hash.hpp"

namespace breakeven::detail {

std::uint64_t Expression::signature() const {
  static_assert(std::has_unique_object_representations_v<Instruction>);
  std::uint64_t generated = 0;
  for (const Input& input : inputs) generated = 2 * generated + (input.port < 0 ? 1 : 0);
  return hash_bytes(
      {reinterpret_cast<const char*>(program.data()), program.size() * sizeof(Instruction)},
      generated);
}

double Expression::weight() const {
  double total = 0;
  for (const Instruction& instruction : program) {
    if (instruction.code == Code::cast) total += 1;
    if (instruction.code == Code::op)
      total += weight_of(instruction.op, operand_dtype(instruction));
  }
  return total;
}

std::string Expression::op_names() const {
  constexpr std::size_t kMostNames = 8;
  std::vector<std::string_view> names;
  for (const Instruction& instruction : program) {
    if (instruction.code == Code::op) names.push_back(row_of(instruction.op).name);
  }
  if (names.size() <= kMostNames) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{}, {} more ops, {}", fmt::join(names.begin(), names.begin() + 4, ", "),
                     names.size() - 5, names.back());
}

}  // namespace breakeven::detail
