#include "array/sorting/cpu/key_loops.hpp"

#include <type_traits>

#include "array/cpu/instruction_set.hpp"

namespace breakeven::detail::sorting {
namespace {

enum class Conversion : std::uint8_t { to_key, to_element, to_rank };

template <Conversion conversion, class Item>
void convert(const KeyCode<std::uint64_t>* wide, const void* source, std::int64_t count,
             void* target) {
  using Word = std::conditional_t<sizeof(Item) == 8, std::uint64_t, std::uint32_t>;
  const auto narrow = [](std::uint64_t field) { return static_cast<Word>(field); };
  const KeyCode<Word> code{narrow(wide->mask),       narrow(wide->most),
                           narrow(wide->flip),       narrow(wide->first_flip),
                           narrow(wide->rotation),   narrow(wide->first_zero),
                           narrow(wide->last_number)};
  BREAKEVEN_INDEPENDENT_ITERATIONS
  for (std::int64_t index = 0; index < count; ++index) {
    if constexpr (conversion == Conversion::to_element) {
      static_cast<Item*>(target)[index] =
          static_cast<Item>(code.bits(static_cast<const Word*>(source)[index]));
    } else if constexpr (conversion == Conversion::to_key) {
      static_cast<Word*>(target)[index] = code.key(static_cast<const Item*>(source)[index]);
    } else {
      static_cast<std::uint64_t*>(target)[index] =
          code.rank(code.key(static_cast<const Item*>(source)[index]));
    }
  }
}

template <Conversion conversion>
auto loop_for(const Keys& keys) {
  const cpu::InstructionSet set = cpu::chosen_instruction_set();
  if (keys.part_bytes == 8) return cpu::Vectorized<convert<conversion, std::uint64_t>>::choose(set);
  if (keys.part_bytes == 4) return cpu::Vectorized<convert<conversion, std::uint32_t>>::choose(set);
  return keys.part_bytes == 2 ? convert<conversion, std::uint16_t>
                              : convert<conversion, std::uint8_t>;
}

const void* element_at(const Keys& keys, std::int64_t index) {
  return static_cast<const char*>(keys.elements) + index * keys.part_bytes;
}

}  // namespace

void write_keys(const Keys& keys, std::int64_t first, std::int64_t count, void* words) {
  loop_for<Conversion::to_key>(keys)(&keys.code, element_at(keys, first), count, words);
}

void write_elements(const Keys& keys, const void* words, std::int64_t count, void* sorted) {
  loop_for<Conversion::to_element>(keys)(&keys.code, words, count, sorted);
}

void write_ranks(const Keys& keys, std::int64_t first, std::int64_t count, std::uint64_t* ranks) {
  if (keys.is_complex) {
    for (std::int64_t index = 0; index < count; ++index)
      ranks[index] = keys.rank(first + index).major;
  } else {
    loop_for<Conversion::to_rank>(keys)(&keys.code, element_at(keys, first), count, ranks);
  }
}

}  // namespace breakeven::detail::sorting
