// Highway compiles this file once for each instruction set, by including it from itself. Its sort
// comes from its headers, since its library takes milliseconds to load and a system call to seed
// each sort.

#include "array/sorting/cpu/quicksort.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>

#include "array/cpu/instruction_set.hpp"

#define VQSORT_ONLY_STATIC 1
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_AVX3 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "array/sorting/cpu/quicksort.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// These need the two above.
#include <hwy/contrib/sort/traits-inl.h>
#include <hwy/contrib/sort/vqsort-inl.h>

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON
HWY_BEFORE_NAMESPACE();
namespace breakeven::detail::sorting::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Word>
using Order = hn::detail::SharedTraits<hn::detail::TraitsLane<hn::detail::OrderAscending<Word>>>;

/// More words than any version of Highway asks for as a buffer.
constexpr std::size_t kBufferLength = 1024;

template <class Word>
void sort_words(Word* words, std::int64_t count) {
  const auto size = static_cast<std::size_t>(count);
#if HWY_MAJOR == 1 && HWY_MINOR == 0 && HWY_PATCH < 5
  HWY_ALIGN Word buffer[kBufferLength];
  hn::detail::Generator generator(reinterpret_cast<std::uintptr_t>(words) * 0x9e3779b97f4a7c15);
  // After so many levels it turns to heapsort.
  const std::size_t level_count = 2 * std::bit_width(size) + 4;
  hn::detail::Recurse(hn::SortTag<Word>(), Order<Word>(), words, words + size, size, buffer,
                      generator, level_count);
#else
  hn::VQSortStatic(words, size, hwy::SortAscending());
#endif
}

template <class Word>
std::int64_t partition_words(Word* words, std::int64_t count, Word pivot) {
  const hn::SortTag<Word> tag;
  HWY_ALIGN Word buffer[kBufferLength];
  return static_cast<std::int64_t>(hn::detail::Partition(
      tag, Order<Word>(), words, static_cast<std::size_t>(count), hn::Set(tag, pivot), buffer));
}

}  // namespace breakeven::detail::sorting::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace breakeven::detail::sorting {
namespace {

template <class Word>
void sort_plainly(Word* words, std::int64_t count) {
  std::sort(words, words + count);
}

template <class Word>
std::int64_t partition_plainly(Word* words, std::int64_t count, Word pivot) {
  return std::partition(words, words + count, [pivot](Word word) { return word <= pivot; }) - words;
}

/// Zen 4 runs AVX-512's compressing store, which partitions 32-bit words, in microcode.
bool has_slow_compressing_store() {
#ifdef __x86_64__
  return __builtin_cpu_is("amdfam19h");
#else
  return false;
#endif
}

template <class Word>
Quicksort<Word> choose_quicksort() {
  using cpu::InstructionSet;
  InstructionSet set = cpu::chosen_instruction_set();
  if (sizeof(Word) == 4 && has_slow_compressing_store()) set = std::min(set, InstructionSet::avx2);
  Quicksort<Word> chosen{};
  if (set == InstructionSet::neon) {
    chosen = {HWY_CHOOSE_NEON(sort_words<Word>), HWY_CHOOSE_NEON(partition_words<Word>)};
  } else if (set == InstructionSet::avx2) {
    chosen = {HWY_CHOOSE_AVX2(sort_words<Word>), HWY_CHOOSE_AVX2(partition_words<Word>)};
  } else if (set == InstructionSet::avx512) {
    chosen = {HWY_CHOOSE_AVX3(sort_words<Word>), HWY_CHOOSE_AVX3(partition_words<Word>)};
  }
  return chosen.sort != nullptr ? chosen : Quicksort<Word>{sort_plainly, partition_plainly};
}

}  // namespace

template <class Word>
Quicksort<Word> quicksort() {
  static const Quicksort<Word> chosen = choose_quicksort<Word>();
  return chosen;
}

template Quicksort<std::uint32_t> quicksort();
template Quicksort<std::uint64_t> quicksort();

}  // namespace breakeven::detail::sorting
#endif
