#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "paths/shortcut.hpp"

// The CPU's ways to read text, for `Shortcut`. None reads beyond a path, whose memory is the
// user's.

namespace breakeven::detail::paths::cpu {

struct PlainBytes {
  static std::uint64_t sum(const std::uint32_t* keys, const char* text, int length) {
    if (length < 8) return sum_of(keys, 0, text, length);
    const auto sum_of_pair = [keys](std::uint64_t pair, int at) {
      return (pair & UINT32_MAX) * keys[at / 4] + (pair >> 32) * keys[at / 4 + 1];
    };
    std::uint64_t sum = 0;
    int at = 0;
    for (; at + 8 < length; at += 8)
      sum += sum_of_pair(load_unaligned<std::uint64_t>(text + at), at);
    const auto last = load_unaligned<std::uint64_t>(text + length - 8);
    return sum + sum_of_pair(last >> 8 * (at + 8 - length), at);
  }

  static bool are_equal(const char* left, const char* right, int length) {
    return paths::are_equal(left, right, length);
  }

  static int last_slash(const char* text, int length) {
    return static_cast<int>(std::string_view(text, static_cast<std::size_t>(length)).rfind('/'));
  }

  static bool has_nul(const char* text, int length) {
    return std::memchr(text, 0, static_cast<std::size_t>(length)) != nullptr;
  }

  static int slot_of(const Bucket& bucket, std::uint32_t tag) {
    using Tags = std::uint16_t __attribute__((vector_size(16)));
    using Flags = std::int8_t __attribute__((vector_size(8)));
    Tags tags;
    std::memcpy(&tags, bucket.tags, sizeof tags);
    const Flags flags = __builtin_convertvector(tags == static_cast<std::uint16_t>(tag), Flags);
    return std::countr_zero(std::bit_cast<std::uint64_t>(flags)) / 8;
  }

  static RecordHead head_of(const char* record) { return read_head(record); }
};

#ifdef __x86_64__

#define BREAKEVEN_AVX512 gnu::target("avx512f,avx512vl,avx512dq,avx512bw,bmi,bmi2")

/// Masked loads take most texts whole, with no branch on their length to mispredict.
struct MaskedBytes : PlainBytes {
  [[BREAKEVEN_AVX512]] static std::uint64_t sum(const std::uint32_t* keys, const char* text,
                                                int length) {
    // Paths are about as often over 64 bytes as under, but seldom over 128.
    __m512i sums = _mm512_add_epi64(products(keys, text, length),
                                    products(keys + 16, text + 64, std::max(length - 64, 0)));
    for (int at = 128; at < length; at += 64) {
      sums = _mm512_add_epi64(sums, products(keys + at / 4, text + at, length - at));
    }
    using Half = std::uint64_t __attribute__((vector_size(32)));
    Half halves[2];
    std::memcpy(halves, &sums, sizeof halves);
    const Half half = halves[0] + halves[1];
    return (half[0] + half[2]) + (half[1] + half[3]);
  }

  [[BREAKEVEN_AVX512]] static bool are_equal(const char* left, const char* right, int length) {
    for (int at = 0;; at += 64) {
      if (differences(left + at, right + at, mask_of(length - at)) != 0) return false;
      if (length - at <= 64) return true;
    }
  }

  [[BREAKEVEN_AVX512]] static int last_slash(const char* text, int length) {
    for (int end = length; end > 0; end -= 64) {
      const int at = std::max(end - 64, 0);
      const std::uint64_t slashes =
          _mm512_cmpeq_epi8_mask(load(text + at, end - at), _mm512_set1_epi8('/'));
      if (slashes != 0) return at + 63 - std::countl_zero(slashes);
    }
    return -1;
  }

 protected:
  [[BREAKEVEN_AVX512]] static std::uint64_t mask_of(int length) {
    return _bzhi_u64(UINT64_MAX, std::min(length, 64));
  }

  [[BREAKEVEN_AVX512]] static std::uint64_t differences(const char* left, const char* right,
                                                        std::uint64_t mask) {
    return _mm512_cmpneq_epi8_mask(_mm512_maskz_loadu_epi8(mask, left),
                                   _mm512_maskz_loadu_epi8(mask, right));
  }

  /// Returns up to 64 bytes, and zeros after them.
  [[BREAKEVEN_AVX512]] static __m512i load(const char* text, int length) {
    return _mm512_maskz_loadu_epi8(mask_of(length), text);
  }

  [[BREAKEVEN_AVX512]] static __m512i products(const std::uint32_t* keys, const char* text,
                                               int length) {
    // The forms with a mask, since g++ 12 warns of the undefined vector inside the others.
    constexpr __mmask8 kAll = 0xFF;
    const __m512i words = load(text, length);
    const __m512i factors = _mm512_loadu_si512(keys);
    return _mm512_add_epi64(_mm512_maskz_mul_epu32(kAll, words, factors),
                            _mm512_maskz_mul_epu32(kAll, _mm512_maskz_srli_epi64(kAll, words, 32),
                                                   _mm512_maskz_srli_epi64(kAll, factors, 32)));
  }
};

/// A load waits for all the lines that it spans, masked or not. So in a group, these keep to the
/// lines that hold the index's text, which are the ones that were prefetched.
struct PrefetchedBytes : MaskedBytes {
  [[BREAKEVEN_AVX512]] static bool are_equal(const char* left, const char* right, int length) {
    const int skipped = static_cast<int>(reinterpret_cast<std::uintptr_t>(right) % 64);
    const int end = skipped + length;
    const int last = std::max(end - 1, 0) / 64 * 64;
    left -= skipped;
    right -= skipped;
    std::uint64_t found =
        differences(left, right, mask_of(end) >> skipped << skipped) |
        differences(left + last, right + last, mask_of(last > 0 ? end - last : 0));
    for (int at = 64; at < last; at += 64) found |= differences(left + at, right + at, UINT64_MAX);
    return found == 0;
  }
};

#endif

}  // namespace breakeven::detail::paths::cpu
