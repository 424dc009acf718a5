#include "array/webgpu/access.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/hash.hpp"

namespace breakeven::detail::webgpu {
namespace {

using Mode = Access::Mode;

/// Joins `print(index)` for each index below `count`.
template <class Print>
std::string list_of(int count, const Print& print, std::string_view separator = ", ") {
  std::string text;
  for (int index = 0; index < count; ++index)
    text.append(index > 0 ? separator : "") += print(index);
  return text;
}

/// The words that one load or store of an operand moves.
int words_moved(const Access& access) {
  return std::clamp(access.item_bytes * (access.mode == Mode::packed ? kPackWidth : 1) / 4, 1, 4);
}

class Printer {
 public:
  explicit Printer(const std::vector<Access>& accesses)
      : accesses_(accesses), target_(accesses.back()) {}

  [[nodiscard]] std::string bindings() const {
    return list_of(
        target_.binding + 1,
        [&](int binding) {
          return fmt::format(
              "@group(0) @binding({}) var<storage, {}> memory{}: array<{}>;\n", binding + 1,
              binding == target_.binding ? "read_write" : "read", binding,
              is_atomic(binding) ? "atomic<u32>" : words_type(4L * words_of(binding)));
        },
        "");
  }

  [[nodiscard]] std::string load(std::size_t index) const {
    const Access& access = accesses_[index];
    const std::string type =
        fmt::format("array<{}, {}>", words_type(access.item_bytes), access.width);
    std::string preface;
    if (access.mode == Mode::repeated)
      preface = fmt::format("  let first = {};\n", item(access, "at"));
    if (access.mode == Mode::packed) {
      preface = list_of(
          vector_count(access),
          [&](int vector) {
            return fmt::format(
                "  let pack{} = {};\n", vector,
                words(access.binding, words_moved(access), vector_index(access, vector)));
          },
          "");
    }
    const auto lane_of = [&](int lane) -> std::string {
      if (access.mode == Mode::repeated) return "first";
      if (access.mode == Mode::packed) return lane_of_pack(access, lane);
      if (lane == 0) return item(access, "at");
      return item(access,
                  fmt::format("(at + {}u * stride_of({}u, {}u))", lane, index, access.axis));
    };
    return fmt::format("fn load{}(at: u32) -> {} {{\n{}  return {}({});\n}}\n", index, type,
                       preface, type, list_of(access.width, lane_of));
  }

  /// `count` says how many lanes lie within the loops.
  [[nodiscard]] std::string store() const {
    return fmt::format("fn store(at: u32, given: array<{}, {}>, count: u32) {{\n{}}}\n",
                       words_type(target_.item_bytes), target_.width,
                       target_.mode == Mode::packed ? store_pack() : store_lanes());
  }

 private:
  [[nodiscard]] bool is_atomic(int binding) const {
    return binding == target_.binding && target_.mode != Mode::packed && target_.item_bytes < 4;
  }

  /// The target's binding has to suit its stores, as storing a part of a vector may rewrite all.
  [[nodiscard]] int words_of(int binding) const {
    if (binding == target_.binding) return words_moved(target_);
    int most = 1;
    for (const Access& access : accesses_) {
      if (access.binding == binding) most = std::max(most, words_moved(access));
    }
    return most;
  }

  [[nodiscard]] std::string word(int binding, const std::string& index) const {
    if (is_atomic(binding)) return fmt::format("atomicLoad(&memory{}[{}])", binding, index);
    if (words_of(binding) == 1) return fmt::format("memory{}[{}]", binding, index);
    return fmt::format("memory{0}[{1} / {2}u][{1} % {2}u]", binding, index, words_of(binding));
  }

  /// Reads the `index`-th vector of `count` words.
  [[nodiscard]] std::string words(int binding, int count, const std::string& index) const {
    if (count == 1) return word(binding, index);
    if (count == words_of(binding)) return fmt::format("memory{}[{}]", binding, index);
    return fmt::format("vec{}({})", count, list_of(count, [&](int part) {
                         return word(binding, fmt::format("({} * {}u + {}u)", index, count, part));
                       }));
  }

  [[nodiscard]] std::string item(const Access& access, const std::string& at) const {
    if (access.item_bytes >= 4) return words(access.binding, access.item_bytes / 4, at);
    const int per_word = 4 / access.item_bytes;
    return fmt::format("extractBits({}, {} % {}u * {}u, {}u)",
                       word(access.binding, fmt::format("({} / {}u)", at, per_word)), at, per_word,
                       8 * access.item_bytes, 8 * access.item_bytes);
  }

  static int vector_count(const Access& access) { return access.item_bytes == 8 ? 2 : 1; }

  static std::string vector_index(const Access& access, int vector) {
    return fmt::format("(at / {}u + {}u)", kPackWidth / vector_count(access), vector);
  }

  static std::string lane_of_pack(const Access& access, int lane) {
    switch (access.item_bytes) {
      case 1:
        return fmt::format("extractBits(pack0, {}u, 8u)", 8 * lane);
      case 2:
        return fmt::format("extractBits(pack0[{}], {}u, 16u)", lane / 2, lane % 2 * 16);
      case 4:
        return fmt::format("pack0[{}]", lane);
      default:
        return fmt::format("pack{}.{}", lane / 2, lane % 2 == 0 ? "xy" : "zw");
    }
  }

  [[nodiscard]] std::string vector_of_lanes(int vector) const {
    switch (target_.item_bytes) {
      case 1:
        return "insertBits(insertBits(insertBits(a, b, 8u, 8u), c, 16u, 8u), d, 24u, 8u)";
      case 2:
        return "vec2(insertBits(a, b, 16u, 16u), insertBits(c, d, 16u, 16u))";
      case 4:
        return "vec4(a, b, c, d)";
      default:
        return vector == 0 ? "vec4(a, b)" : "vec4(c, d)";
    }
  }

  /// The last pack of a row is its thread's alone, so that can write back what lies past the end.
  [[nodiscard]] std::string store_pack() const {
    return fmt::format(R"(  let a = given[0];
  var b = given[1];
  var c = given[2];
  var d = given[3];
  if count < 4u {{
    let kept = load{}(at);
    b = select(kept[1], b, count > 1u);
    c = select(kept[2], c, count > 2u);
    d = kept[3];
  }}
)",
                       accesses_.size() - 1) +
           list_of(
               vector_count(target_),
               [&](int vector) {
                 return fmt::format("  memory{}[{}] = {};\n", target_.binding,
                                    vector_index(target_, vector), vector_of_lanes(vector));
               },
               "");
  }

  [[nodiscard]] std::string store_lanes() const {
    return list_of(
        target_.width,
        [&](int lane) {
          const std::string writing =
              is_atomic(target_.binding)
                  ? fmt::format(R"(let place = &memory{0}[own / {1}u];
    let before = atomicLoad(place);
    atomicXor(place, before ^ insertBits(before, given[{2}], own % {1}u * {3}u, {3}u));)",
                                target_.binding, 4 / target_.item_bytes, lane,
                                8 * target_.item_bytes)
                  : fmt::format("memory{}[own] = given[{}];", target_.binding, lane);
          return fmt::format(
              "  if count > {0}u {{\n    let own = at + {0}u * stride_of({1}u, {2}u);\n    {3}\n  "
              "}}\n",
              lane, accesses_.size() - 1, target_.axis, writing);
        },
        "");
  }

  const std::vector<Access>& accesses_;
  const Access& target_;
};

}  // namespace

bool has_packs(const Loops& piece, std::size_t operand, std::size_t axis) {
  const Shape& strides = piece.space.strides[operand];
  for (std::size_t other = 0; other < strides.size(); ++other) {
    if (other != axis && piece.space.lengths[other] > 1 && strides[other] % kPackWidth != 0)
      return false;
  }
  const Operand& own = piece.operands[operand];
  return strides[axis] == 1 && own.offset % kPackWidth == 0 && own.item_bytes <= 8;
}

std::string words_type(std::int64_t item_bytes) {
  return item_bytes <= 4 ? "u32" : fmt::format("vec{}<u32>", item_bytes / 4);
}

void Layout::add(const Loops& piece, int width, std::size_t axis) {
  const std::size_t index = accesses.size();
  const Operand& operand = piece.operands[index];
  Mode mode = Mode::single;
  if (width > 1 && has_packs(piece, index, axis)) mode = Mode::packed;
  if (width > 1 && piece.space.strides[index][axis] == 0) mode = Mode::repeated;
  accesses.push_back(
      {operand.binding, static_cast<int>(operand.item_bytes), width, static_cast<int>(axis), mode});
}

std::uint64_t Layout::signature() const {
  std::uint64_t signature = rank;
  for (const auto& [binding, item_bytes, width, axis, mode] : accesses) {
    signature = hash_values(signature, binding, item_bytes, width, axis, mode);
  }
  return signature;
}

std::string Layout::print(std::size_t constant_count) const {
  const Printer printer(accesses);
  const auto count = static_cast<int>(accesses.size());
  const std::size_t word_count = 8 + rank + accesses.size() * (rank + 3) + 4 * constant_count;
  std::string text =
      fmt::format(R"(const RANK = {}u;
const OPERAND_COUNT = {}u;
alias Offsets = array<u32, OPERAND_COUNT>;
@group(0) @binding(0) var<uniform> parameters: array<vec4<u32>, {}>;
{}fn starts() -> Offsets {{ return Offsets({}); }}
fn moved(at: Offsets, axis: u32, steps: u32) -> Offsets {{ return Offsets({}); }}
)",
                  rank, count, (word_count + 3) / 4, printer.bindings(),
                  list_of(count, [](int index) { return fmt::format("start_of({}u)", index); }),
                  list_of(count, [](int index) {
                    return fmt::format("at[{0}] + steps * stride_of({0}u, axis)", index);
                  }));
  for (std::size_t index = 0; index < accesses.size(); ++index) {
    if (accesses[index].binding >= 0) text += printer.load(index);
  }
  return text + printer.store();
}

}  // namespace breakeven::detail::webgpu
