// The kernels of sorting, searching and running totals. CUB takes seconds to compile for each type,
// so it only ever sorts plain words of two sizes.

#include <cub/device/device_radix_sort.cuh>

#include "array/routine/launch.hpp"
#include "array/routine/scan_bodies.hpp"
#include "array/sorting/cuda/radix_sort.hpp"
#include "array/sorting/search_bodies.hpp"
#include "array/sorting/sort_bodies.hpp"

namespace breakeven::detail {
namespace {

template <class Word>
int sort_words(sorting::Words& words, int first_bit, int last_bit, void* memory,
               std::size_t& size_bytes, void* stream) {
  cub::DoubleBuffer<Word> buffers(static_cast<Word*>(words.current),
                                  static_cast<Word*>(words.spare));
  const cudaError_t error =
      cub::DeviceRadixSort::SortKeys(memory, size_bytes, buffers, words.count, first_bit, last_bit,
                                     static_cast<cudaStream_t>(stream));
  words.current = buffers.Current();
  words.spare = buffers.Alternate();
  return error;
}

}  // namespace

int sorting::queue_radix_sort(Words& words, int first_bit, int last_bit, void* memory,
                              std::size_t& size_bytes, void* stream) {
  const auto sort = words.word_bytes == 4 ? sort_words<std::uint32_t> : sort_words<std::uint64_t>;
  return sort(words, first_bit, last_bit, memory, size_bytes, stream);
}

BREAKEVEN_CUDA_BODY(sorting::WriteKeys);
BREAKEVEN_CUDA_BODY(sorting::WriteElements);
BREAKEVEN_CUDA_BODY(sorting::PackWords);
BREAKEVEN_CUDA_BODY(sorting::UnpackPositions);
BREAKEVEN_CUDA_BODY(sorting::WriteRanks);
BREAKEVEN_CUDA_BODY(sorting::PlaceByCounting);
BREAKEVEN_CUDA_BODY(sorting::TakeInOrder);
BREAKEVEN_CUDA_BODY(sorting::Search);
BREAKEVEN_CUDA_BODY(sorting::MarkMembers);
BREAKEVEN_CUDA_BODY(sorting::LookUpMembers);
BREAKEVEN_CUDA_BODY(sorting::NumberGroups);

#define BREAKEVEN_SCAN(...)                            \
  BREAKEVEN_CUDA_BODY(scan::TotalBlocks<__VA_ARGS__>); \
  BREAKEVEN_CUDA_BODY(scan::ScanBlocks<__VA_ARGS__>)
BREAKEVEN_SCAN(scan::Sum<std::uint64_t>, scan::Typed<std::uint64_t>);
BREAKEVEN_SCAN(scan::Sum<std::uint64_t>, scan::Integers);
BREAKEVEN_SCAN(scan::Sum<double>, scan::Typed<float>);
BREAKEVEN_SCAN(scan::Sum<double>, scan::Typed<double>);
BREAKEVEN_SCAN(scan::Product<std::uint64_t>, scan::Typed<std::uint64_t>);
BREAKEVEN_SCAN(scan::Product<std::uint64_t>, scan::Integers);
BREAKEVEN_SCAN(scan::Product<scan::Scaled<double>>, scan::Typed<float>);
BREAKEVEN_SCAN(scan::Product<scan::Scaled<double>>, scan::Typed<double>);
BREAKEVEN_SCAN(scan::Product<scan::Scaled<double>>, scan::Typed<scan::Scaled<double>>);
BREAKEVEN_SCAN(scan::Product<scan::Scaled<scan::Complex>>, scan::Typed<scan::Complex>);
BREAKEVEN_SCAN(scan::Product<scan::Scaled<scan::Complex>>,
               scan::Typed<scan::Scaled<scan::Complex>>);

}  // namespace breakeven::detail
