#include "bgzf/small_file.hpp"

#include <algorithm>
#include <atomic>

#include "bgzf/cpu/inflate_block.hpp"
#include "bgzf/locator.hpp"
#include "bgzf/threads.hpp"

namespace breakeven::detail::bgzf {
namespace {

constexpr std::int64_t kMostPackedBytes = 8 * kMebibyte;
constexpr std::size_t kMostBlocks = 1024;
/// Either takes a thread about ten times as long to inflate as to start.
constexpr std::int64_t kPackedBytesPerThread = 192 * kKibibyte;
constexpr std::int64_t kPlainBytesPerThread = 2 * kMebibyte;

/// Lets threads write their blocks in the order of the file.
class Turns {
 public:
  /// Returns false if an earlier block ended the turns.
  bool wait_for(int index) {
    for (int turn = turn_; turn != index; turn = turn_) {
      if (turn < 0) return false;
      turn_.wait(turn);
    }
    return true;
  }

  void pass() { set(turn_ + 1); }
  void end() { set(~turn_); }
  [[nodiscard]] int passed_count() const { return turn_ < 0 ? ~turn_ : turn_.load(); }

 private:
  void set(int turn) {
    turn_ = turn;
    turn_.notify_all();
  }

  std::atomic<int> turn_{0};  ///< Inverted once the turns have ended.
};

struct Buffers {
  std::array<std::uint8_t, kMostBlockBytes> packed;
  std::array<std::uint8_t, kMostBlockBytes> plain;
};

/// Returns nothing if the block fails in any way. The stream then meets that again, and says why.
std::optional<ByteSpan> try_to_inflate(InputFile& input, Range range, Buffers& buffers) try {
  const WritableSpan room = between(WritableSpan(buffers.packed), 0, range.size());
  const Member member = parse_member(between(room, 0, input.read_fully(range.first, room)));
  const Block& block = member.block;
  if (member.kind != Member::Kind::block || inflate_block(block, room.data() + block.packed_offset,
                                                          buffers.plain.data()) != Fault::none) {
    return {};
  }
  return ByteSpan(buffers.plain).first(block.plain_bytes);
} catch (const std::exception&) {
  return {};
}

/// Returns how many of the blocks between `places` were good, and so written.
int inflate_in_turns(InputFile& input, std::span<const Place> places, OutputFile* output,
                     int thread_count) {
  std::atomic<int> next{0};
  Turns turns;
  const auto buffers =
      std::make_unique_for_overwrite<Buffers[]>(static_cast<std::size_t>(thread_count));
  run_on_new_threads(thread_count, [&](int thread) {
    for (int index = next++; index + 1 < std::ssize(places); index = next++) {
      const auto ends = from(places, index);
      const auto plain = try_to_inflate(input, {ends[0].packed, ends[1].packed}, buffers[thread]);
      if (!turns.wait_for(index)) return;
      if (!plain) return turns.end();
      try {
        if (output != nullptr) output->write(*plain);
      } catch (...) {
        turns.end();
        throw;
      }
      turns.pass();
    }
  });
  return turns.passed_count();
}

}  // namespace

std::optional<Place> inflate_small_file(InputFile& input, OutputFile* output, int most_threads) {
  if (input.size().value_or(kUnlimited) > kMostPackedBytes) return Place{};
  std::vector<Place> places{Place{}};
  HeaderWalker walker(input);
  while (places.back().packed < *input.size()) {
    const std::optional<Place> next = walker.step(places.back());
    if (!next || places.size() > kMostBlocks) return Place{};
    places.push_back(*next);
  }
  if (places.size() == 1) return Place{};
  const Place end = places.back();
  const bool has_eof_block =
      places.end()[-2] == Place{end.packed - std::ssize(kEofBlock), end.plain};
  if (!has_eof_block) return Place{};
  const auto thread_count = std::clamp<std::int64_t>(
      end.packed / kPackedBytesPerThread + end.plain / kPlainBytesPerThread, 1, most_threads);
  const int good_count = inflate_in_turns(input, places, output, static_cast<int>(thread_count));
  if (good_count + 1 == std::ssize(places)) return {};
  return places[static_cast<std::size_t>(good_count)];
}

}  // namespace breakeven::detail::bgzf
