#pragma once

#include "bgzf/cuda/collectives.cuh"

// gzip's CRC-32 by a whole thread block. A word is a polynomial over GF(2), with x^0 in its top
// bit, and the CRC is a sum of the message's words times powers of x, so it splits freely.

namespace breakeven::detail::bgzf::cuda {

inline constexpr std::uint32_t kCrcPolynomial = 0xedb88320;
inline constexpr std::uint32_t kCrcOne = 0x80000000;

__host__ __device__ constexpr std::uint32_t times_x(std::uint32_t value, int times = 1) {
  for (int step = 0; step < times; ++step) value = value >> 1 ^ (value & 1 ? kCrcPolynomial : 0);
  return value;
}

__host__ __device__ constexpr std::uint32_t crc_product(std::uint32_t left, std::uint32_t right) {
  std::uint32_t product = 0;
  for (int power = 0; power < 32; ++power, right = times_x(right)) {
    if (left & kCrcOne >> power) product ^= right;
  }
  return product;
}

/// Four bytes that take the CRC's register from zero to its initial value. With them in front, a
/// message may be padded with leading zeros.
inline constexpr std::uint32_t kCrcPreamble = 0x9226f562;
static_assert(times_x(kCrcPreamble, 32) == 0xffffffff);

/// A word is multiplied in pieces of five bits, so that a warp's registers can hold the table.
inline constexpr int kCrcPieces = 7;

template <int kThreads>
struct CrcTables {
  std::uint32_t to_end[kThreads];  ///< Moves a thread's last word past the end of the message.
  std::uint32_t to_next_word[kCrcPieces][kWarpLanes];

  constexpr CrcTables() : to_end(), to_next_word() {
    std::uint32_t power = kCrcOne;
    for (int thread = kThreads - 1; thread >= 0; --thread) {
      to_end[thread] = power = times_x(power, 32);
    }
    for (int piece = 0; piece < kCrcPieces; ++piece) {
      for (std::uint32_t bits = 0; bits < kWarpLanes; ++bits) {
        to_next_word[piece][bits] = crc_product(bits << 5 * piece, power);
      }
    }
  }
};

/// Returns, to thread 0 alone, the CRC of a message that follows zeros and `kCrcPreamble` in the
/// first `size_bytes` of `words`.
template <int kThreads>
__device__ std::uint32_t compute_crc(const std::uint32_t* words, int size_bytes,
                                     const CrcTables<kThreads>& tables,
                                     std::uint32_t (&warp_sums)[kThreads / kWarpLanes]) {
  std::uint32_t products[kCrcPieces];
  for (int piece = 0; piece < kCrcPieces; ++piece) {
    products[piece] = tables.to_next_word[piece][lane_index()];
  }
  const int word_count = size_bytes / 4;
  int index = word_count % kThreads - kThreads + thread_index();
  std::uint32_t sum = index >= 0 ? words[index] : 0;
  for (int row = 0; row < word_count / kThreads; ++row) {
    index += kThreads;
    std::uint32_t next = words[index];
    for (int piece = 0; piece < kCrcPieces; ++piece) {
      // A shuffle takes the lane modulo 32.
      next ^= __shfl_sync(kAllLanes, products[piece], static_cast<int>(sum >> 5 * piece));
    }
    sum = next;
  }
  sum = __reduce_xor_sync(kAllLanes, crc_product(sum, tables.to_end[thread_index()]));
  if (lane_index() == 0) warp_sums[warp_index()] = sum;
  __syncthreads();
  if (thread_index() != 0) return 0;

  std::uint32_t crc = 0;
  for (const std::uint32_t warp_sum : warp_sums) crc ^= warp_sum;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(words);
  for (int byte = 4 * word_count; byte < size_bytes; ++byte) crc = times_x(crc ^ bytes[byte], 8);
  return ~crc;
}

}  // namespace breakeven::detail::bgzf::cuda
