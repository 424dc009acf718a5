// The BGZF kernels against zlib and plain loops: in an emulator everywhere, and on a GPU if any.

#include <gtest/gtest.h>
#include <zlib.h>

#include <algorithm>
#include <random>

#include "inflate_kernel_cases.hpp"
#include "inflate_kernel_machine.hpp"

namespace breakeven::test {
namespace {

using detail::bgzf::Block;
using Bytes = std::vector<std::uint8_t>;
using Offsets = std::vector<std::int64_t>;

constexpr std::uint8_t kUntouched = 0xcd;
constexpr std::int64_t kTileBytes = 16384;

/// A copy of a vector in the machine's memory. It has no slack, so sanitizers see any overrun.
template <class T>
class Buffer {
 public:
  Buffer(KernelMachine& machine, const std::vector<T>& values)
      : machine_(machine), count_(values.size()), memory_(machine.allocate(count_ * sizeof(T))) {
    if (count_ > 0) machine.copy(data(), values.data(), count_ * sizeof(T));
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }

  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values(count_);
    if (count_ > 0) machine_.copy(values.data(), data(), count_ * sizeof(T));
    return values;
  }

 private:
  KernelMachine& machine_;
  std::size_t count_;
  std::shared_ptr<void> memory_;
};

class InflateKernel : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    machine = GetParam() == "cuda"     ? cuda_machine()
              : GetParam() == "webgpu" ? webgpu_machine()
                                       : emulated_machine();
    if (!machine) GTEST_SKIP() << "needs a " << GetParam() << " device";
  }

  /// --gtest_shuffle with --gtest_repeat turns the seeded tests into a fuzzer.
  static unsigned seed() {
    return GTEST_FLAG_GET(shuffle) ? ::testing::UnitTest::GetInstance()->random_seed() : 1;
  }

  void check(const std::vector<InflateCase>& cases) {
    constexpr std::size_t kBatch = 50;
    for (std::size_t first = 0; first < cases.size(); first += kBatch) {
      check_batch(cases, first, std::min(kBatch, cases.size() - first));
    }
  }

  std::unique_ptr<KernelMachine> machine;
  std::mt19937 engine{seed()};
  bool may_give_up = false;

 private:
  void check_batch(const std::vector<InflateCase>& cases, std::size_t first, std::size_t count) {
    Bytes packed;
    std::vector<Block> blocks;
    std::int64_t plain_size = 0;
    for (std::size_t index = first; index < first + count; ++index) {
      const InflateCase& one = cases[index];
      ASSERT_EQ(one.is_valid, inflate_with_zlib(one.packed) == one.plain && one.crc_error == 0)
          << "zlib disagrees with case " << index << ", " << one.name;
      // Gaps give every alignment, and show writes outside a block.
      packed.resize(packed.size() + 18 + engine() % 8, engine());
      plain_size += static_cast<std::int64_t>(engine() % 32);
      blocks.push_back({std::ssize(packed), plain_size, 18,
                        static_cast<std::uint32_t>(one.packed.size()),
                        static_cast<std::uint32_t>(one.plain.size()),
                        static_cast<std::uint32_t>(crc32(0, one.plain.data(), one.plain.size())) ^
                            one.crc_error});
      packed.insert(packed.end(), one.packed.begin(), one.packed.end());
      packed.resize(packed.size() + 8, engine() % 2 == 0 ? 0 : engine());
      plain_size += std::ssize(one.plain);
    }
    const Buffer plain_buffer(*machine, Bytes(plain_size, kUntouched));
    const Buffer is_bad_buffer(*machine, Bytes(count, kUntouched));
    machine->inflate(Buffer(*machine, packed).data(), Buffer(*machine, blocks).data(),
                     std::ssize(blocks), plain_buffer.data(), is_bad_buffer.data());

    Bytes plain = plain_buffer.read();
    const Bytes is_bad = is_bad_buffer.read();
    for (std::size_t index = 0; index < count; ++index) {
      const InflateCase& one = cases[first + index];
      const auto own = plain.begin() + blocks[index].plain_offset;
      const bool is_good = one.is_valid && !(may_give_up && is_bad[index] == 1);
      EXPECT_EQ(is_bad[index], is_good ? 0 : 1) << first + index << ", " << one.name;
      EXPECT_TRUE(!is_good || std::equal(one.plain.begin(), one.plain.end(), own))
          << first + index << ", " << one.name;
      std::fill_n(own, one.plain.size(), kUntouched);
    }
    EXPECT_EQ(std::count(plain.begin(), plain.end(), kUntouched), plain_size);
  }
};

TEST_P(InflateKernel, IsAsStrictAsZlib) { check(edge_cases()); }

TEST_P(InflateKernel, InflatesLaboriousBlocks) {
  may_give_up = machine->gives_up_early();
  check(laborious_cases());
}

TEST_P(InflateKernel, InflatesWhatCompressorsWrite) { check(compressed_cases()); }

TEST_P(InflateKernel, InflatesRandomCodes) { check(random_cases(seed(), 100)); }

TEST_P(InflateKernel, JudgesMutatedBlocksAsZlibDoes) {
  const std::vector<InflateCase> cases = mutated_cases(seed(), 1000);
  const auto valid_count = std::ranges::count(cases, true, &InflateCase::is_valid);
  EXPECT_GT(valid_count, 50);
  EXPECT_LT(valid_count, 950);
  check(cases);
}

TEST_P(InflateKernel, FindsLines) {
  for (const std::int64_t size : {0, 1, 31, 1025, 16383, 16384, 16385, 65536, 200001}) {
    for (const unsigned rarity : {1, 3, 90, 50000}) {
      // Line feeds before the text, and bytes that nearly are one, must not count.
      const std::int64_t skew = rarity == 3 ? 0 : static_cast<std::int64_t>(engine() % 16);
      Bytes text(skew, '\n');
      Offsets offsets{0};
      Offsets counts;
      for (std::int64_t index = 0; index < size; ++index) {
        if (index % kTileBytes == 0) counts.push_back(std::ssize(offsets) - 1);
        text.push_back(engine() % rarity == 0 ? '\n' : '\n' ^ 1 << engine() % 8);
        if (text.back() == '\n') offsets.push_back(index + 1);
      }
      counts.push_back(std::ssize(offsets) - 1);
      if (offsets.back() != size) offsets.push_back(size);

      const Buffer text_buffer(*machine, text);
      const Buffer found_counts(*machine, Offsets(counts.size(), -1));
      const Buffer found_offsets(*machine, Offsets(offsets.size(), -1));
      machine->count_lines(text_buffer.data() + skew, size, found_counts.data());
      ASSERT_EQ(found_counts.read(), counts) << size << " bytes";
      machine->write_line_offsets(text_buffer.data() + skew, size, found_counts.data(),
                                  found_offsets.data());
      ASSERT_EQ(found_offsets.read(), offsets) << size << " bytes";
    }
  }
}

TEST_P(InflateKernel, CountsLinesInMoreTilesThanOneStepSums) {
  Offsets counts{0};
  Bytes text(8200 * kTileBytes);
  for (std::size_t first = 0; first < text.size(); first += kTileBytes) {
    const int count = static_cast<int>(engine() % 100);
    std::fill_n(&text[first], count, '\n');
    counts.push_back(counts.back() + count);
  }
  const Buffer found_counts(*machine, Offsets(counts.size(), -1));
  machine->count_lines(Buffer(*machine, text).data(), std::ssize(text), found_counts.data());
  EXPECT_EQ(found_counts.read(), counts);
}

TEST_P(InflateKernel, FindsHeaders) {
  const Bytes header{0x1f, 0x8b, 8, 4, 1, 2, 3, 4, 5, 6, 6, 0, 'B', 'C', 2, 0};
  for (const std::int64_t skew : {0, 5}) {
    Bytes packed(skew);
    Offsets expected;  // For each block, its start, end, CRC and plain size.
    for (int index = 0; index < 600; ++index) {
      const std::size_t start = packed.size();
      const int size = index % 50 == 7 ? 25 : 26 + static_cast<int>(engine() % 400);
      packed.insert(packed.end(), header.begin(), header.end());
      packed.push_back((size - 1) % 256);
      packed.push_back((size - 1) / 256);
      packed.resize(start + size - 8, 0x1f);
      packed.insert(packed.end(), {static_cast<std::uint8_t>(index), 0, 0, 0xff, 1, 2, 0, 0});
      if (size == 25) packed[start + 17] = 0;
      // The time, the extra flags and the system may be anything; the other bytes may not.
      const std::size_t changed = index % 3 == 1 ? engine() % header.size() : 4;
      packed[start + changed] ^= 0x10;
      const bool is_cut = index == 599 && skew != 0;
      if (is_cut) packed.pop_back();
      if (size == 25 || changed < 4 || changed >= 10 || is_cut) continue;
      const auto offset = static_cast<std::int64_t>(start) - skew;
      expected.insert(expected.end(), {offset, offset + size, 0xff000000 + index % 256, 0x201});
    }

    const Buffer packed_buffer(*machine, packed);
    const std::int64_t count = std::ssize(expected) / 4;
    for (const std::int64_t capacity : {count, std::int64_t{3}}) {
      const Buffer found(*machine, std::vector<Block>(capacity + 1));
      const Buffer found_count(*machine, Offsets{-1});
      machine->find_headers(packed_buffer.data() + skew, std::ssize(packed) - skew, found.data(),
                            capacity, found_count.data());
      EXPECT_EQ(found_count.read().front(), count);
      std::vector<Block> blocks = found.read();
      EXPECT_EQ(blocks.back().header_bytes, 0u);
      blocks.pop_back();
      if (capacity < count) continue;
      if (GetParam() == "webgpu") std::ranges::sort(blocks, {}, &Block::packed_offset);
      Offsets actual;
      for (const Block& block : blocks) {
        actual.insert(actual.end(), {block.start(), block.end(), block.crc, block.plain_bytes});
      }
      EXPECT_EQ(actual, expected);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Bgzf, InflateKernel, ::testing::Values("emulated", "cuda", "webgpu"),
                         [](const auto& machine) { return machine.param; });

}  // namespace
}  // namespace breakeven::test
