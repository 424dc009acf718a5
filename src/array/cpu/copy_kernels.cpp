#include <array>
#include <cstring>

#include "array/cpu/element_types.hpp"
#include "array/cpu/instruction_set.hpp"
#include "array/cpu/kernels.hpp"

namespace breakeven::detail::cpu {
namespace {

/// Moves elements as plain words, whatever their type and alignment.
template <class Word, std::int64_t word_count>
struct Copier {
  static constexpr std::int64_t kWordBytes = sizeof(Word);
  static constexpr std::int64_t kElementBytes = kWordBytes * word_count;

  static void strided(const std::byte* source, std::int64_t source_stride, std::byte* target,
                      std::int64_t target_stride, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i) {
      std::array<Word, word_count> element;
      std::memcpy(element.data(), source + i * source_stride * kElementBytes, kElementBytes);
      std::memcpy(target + i * target_stride * kElementBytes, element.data(), kElementBytes);
    }
  }

  static void repeat(const std::byte* source, std::byte* target, std::int64_t count) {
    std::array<Word, word_count> element;
    std::memcpy(element.data(), source, kElementBytes);
    for (std::int64_t i = 0; i < count; ++i) {
      std::memcpy(target + i * kElementBytes, element.data(), kElementBytes);
    }
  }

  /// The strides of scalars, reversals, complex parts and colour channels are spelled out, since
  /// only a constant stride is vectorised.
  static void copy(const void* source, std::int64_t source_stride, void* target,
                   std::int64_t target_stride, std::size_t count) {
    if (count == 0) return;
    const auto* from = static_cast<const std::byte*>(source);
    auto* to = static_cast<std::byte*>(target);
    const auto length = static_cast<std::int64_t>(count);
    if (target_stride != 1) return strided(from, source_stride, to, target_stride, length);
    switch (source_stride) {
      case -1:
        return strided(from, -1, to, 1, length);
      case 0:
        return repeat(from, to, length);
      case 1:
        return strided(from, 1, to, 1, length);
      case 2:
        return strided(from, 2, to, 1, length);
      case 3:
        return strided(from, 3, to, 1, length);
      case 4:
        return strided(from, 4, to, 1, length);
      default:
        return strided(from, source_stride, to, 1, length);
    }
  }
};

std::array<CopyKernel, kDTypeCount> make_copies(InstructionSet set) {
  std::array<CopyKernel, kDTypeCount> copies{};
  for_each_dtype([&]<DType dtype>() {
    using Word = portable::Bits<Element<dtype>>;
    constexpr std::int64_t kWordCount = item_size(dtype) / std::int64_t{sizeof(Word)};
    copies[static_cast<std::size_t>(dtype)] =
        Vectorized<Copier<Word, kWordCount>::copy>::choose(set);
  });
  return copies;
}

}  // namespace

CopyKernel find_copy(DType dtype) {
  static const auto copies = make_copies(chosen_instruction_set());
  return copies[static_cast<std::size_t>(dtype)];
}

}  // namespace breakeven::detail::cpu
