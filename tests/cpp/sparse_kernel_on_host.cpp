#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <cstring>
#include <vector>

#include "array/sparse/pattern.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/errors.hpp"
#include "breakeven/random.hpp"
#include "breakeven/sparse.hpp"

// The kernels need the intrinsics first.
#include "warp_intrinsics.hpp"

#include "array/sparse/cuda/vector_product.cuh"

namespace breakeven::detail::sparse {
namespace {

constexpr std::int64_t kColumnCount = 500;

/// Every array is a vector of its exact size, so that sanitizers see any overrun.
template <class T, class Index>
void expect_the_bits_of_the_body(const std::vector<std::int64_t>& row_lengths) {
  std::vector<std::int64_t> indptr{0};
  for (const std::int64_t length : row_lengths) indptr.push_back(indptr.back() + length);
  random::Generator generator(1);
  const Pattern pattern({std::ssize(row_lengths), kColumnCount},
                        generator.integers(0, kColumnCount, Shape{indptr.back()}), asarray(indptr));
  const auto numbers = [&](std::int64_t count) {
    std::vector<T> values(static_cast<std::size_t>(count));
    generator.standard_normal({count * std::int64_t{sizeof(T) / 4}})
        .copy_to(values.data(), DType::float32);
    return values;
  };
  const std::vector<T> values = numbers(indptr.back());
  const std::vector<T> x = numbers(kColumnCount);
  const auto columns = pattern.indices.to_vector<Index>();
  const auto starts = pattern.piece_starts.to_vector<Index>();
  const auto tiles = pattern.tiles.to_vector<std::int64_t>();
  std::vector<T> sums = numbers(std::ssize(starts) - 1);
  Product<T, Index> product{
      values.data(), columns.data(), starts.data(), tiles.data(), x.data(), sums.data(), 1};
  test::emulator::launch(static_cast<unsigned>(tiles.size() - 1), kThreadsPerTile,
                         [&] { multiply_tiles(product); });

  std::vector<T> expected(sums.size());
  product.sums = expected.data();
  for (std::int64_t piece = 0; piece < std::ssize(sums); ++piece) product(piece);
  EXPECT_EQ(std::memcmp(sums.data(), expected.data(), sums.size() * sizeof(T)), 0);
}

TEST(SparseKernel, GivesTheBitsOfTheBodyForAnyRows) {
  // A full piece that starts at the very end of a tile fills the most shared memory.
  std::vector<std::int64_t> fullest(8, kLongestPiece);
  fullest.insert(fullest.end(), {kTileWork - 8 * (kLongestPiece + 1) - 2, kLongestPiece});
  std::vector<std::int64_t> hollow(3 * kTileWork);
  hollow[kTileWork] = 20'000;
  random::Generator generator(2);
  const auto mixed = generator.integers(0, 9, Shape{1500}).to_vector<std::int64_t>();
  for (const auto& row_lengths : {std::vector<std::int64_t>{1}, fullest, hollow, mixed}) {
    expect_the_bits_of_the_body<float, std::int32_t>(row_lengths);
    expect_the_bits_of_the_body<Complex<float>, std::int64_t>(row_lengths);
  }
}

TEST(Sparse, WorksFromCpp) {
  using breakeven::sparse::CsrMatrix;
  const Array places = asarray(std::vector{1, 0, 1});
  const CsrMatrix matrix = 2 * CsrMatrix::from_coo(asarray(std::vector{1.0, 2.0, 4.0}), places,
                                                   asarray(std::vector{2, 0, 2}));
  EXPECT_THAT(matmul(matrix, arange(1, 4)).to_vector<double>(), ::testing::ElementsAre(4, 30));
  EXPECT_THAT(matmul(ones({2}), matrix).to_vector<double>(), ::testing::ElementsAre(4, 0, 10));
  EXPECT_THROW((void)matmul(matrix, ones({2})), ShapeError);
}

}  // namespace
}  // namespace breakeven::detail::sparse
