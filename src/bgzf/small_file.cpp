#include "bgzf/small_file.hpp"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "bgzf/cpu/inflate_block.hpp"
#include "bgzf/locator.hpp"
#include "bgzf/threads.hpp"

namespace breakeven::detail::bgzf {
namespace {

constexpr std::int64_t kMostPackedBytes = 8 * kMebibyte;
constexpr std::size_t kMostBlocks = 1024;
/// Either takes a thread several times as long to inflate as to start.
constexpr std::int64_t kPackedBytesPerThread = 96 * kKibibyte;
constexpr std::int64_t kPlainBytesPerThread = 2 * kMebibyte;
constexpr int kBuffersPerThread = 3;

using BlockBuffer = std::array<std::uint8_t, kMostBlockBytes>;

/// Writes blocks in the order of the file. A thread that is early leaves its block to the one that
/// is writing and takes another, since waking it for its turn would take about as long.
class Outbox {
 public:
  struct Claim {
    int index;
    BlockBuffer* buffer;
  };

  Outbox(OutputFile* output, int block_count, int buffer_count)
      : output_(output),
        buffers_(
            std::make_unique_for_overwrite<BlockBuffer[]>(static_cast<std::size_t>(buffer_count))),
        parcels_(static_cast<std::size_t>(block_count)),
        end_(block_count) {
    for (int index = buffer_count; index-- > 0;) spares_.push_back(&buffers_[index]);
  }

  /// Returns the next block to inflate, and where to.
  std::optional<Claim> claim() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return claimed_count_ >= end_ || !spares_.empty(); });
    if (claimed_count_ >= end_) return {};
    // The last one back has its pages already.
    const Claim claim{claimed_count_++, spares_.back()};
    spares_.pop_back();
    if (claimed_count_ == end_) changed_.notify_all();
    return claim;
  }

  void post(Claim claim, ByteSpan plain) {
    std::unique_lock lock(mutex_);
    parcels_[claim.index] = {claim.buffer, plain};
    if (claim.index != written_count_) return;
    do {
      const Parcel parcel = parcels_[written_count_];
      lock.unlock();
      if (output_ != nullptr) output_->write(parcel.plain);
      lock.lock();
      spares_.push_back(parcel.buffer);
      changed_.notify_one();
    } while (++written_count_ < end_ && parcels_[written_count_].buffer != nullptr);
  }

  /// Gives out no more blocks from `index` on.
  void end_at(int index) {
    const std::scoped_lock lock(mutex_);
    end_ = std::min(end_, index);
    changed_.notify_all();
  }

  [[nodiscard]] int written_count() const { return written_count_; }

 private:
  struct Parcel {
    BlockBuffer* buffer = nullptr;
    ByteSpan plain;
  };

  OutputFile* output_;
  std::unique_ptr<BlockBuffer[]> buffers_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<BlockBuffer*> spares_;
  std::vector<Parcel> parcels_;
  int claimed_count_ = 0;
  int written_count_ = 0;
  int end_;
};

/// Returns nothing if the block fails in any way. The stream then meets that again, and says why.
std::optional<ByteSpan> try_to_inflate(InputFile& input, Range range, BlockBuffer& packed,
                                       BlockBuffer& plain) try {
  const WritableSpan room = between(WritableSpan(packed), 0, range.size());
  const Member member = parse_member(between(room, 0, input.read_fully(range.first, room)));
  const Block& block = member.block;
  if (member.kind != Member::Kind::block ||
      inflate_block(block, room.data() + block.packed_offset, plain.data()) != Fault::none) {
    return {};
  }
  return ByteSpan(plain).first(block.plain_bytes);
} catch (const std::exception&) {
  return {};
}

/// Returns how many of the blocks between `places` were good, and so written.
int inflate_in_order(InputFile& input, std::span<const Place> places, OutputFile* output,
                     int thread_count) {
  Outbox outbox(output, static_cast<int>(places.size()) - 1, kBuffersPerThread * thread_count);
  const auto packed =
      std::make_unique_for_overwrite<BlockBuffer[]>(static_cast<std::size_t>(thread_count));
  run_on_new_threads(thread_count, [&](int thread) {
    while (const std::optional<Outbox::Claim> claim = outbox.claim()) {
      const auto ends = from(places, claim->index);
      const auto plain =
          try_to_inflate(input, {ends[0].packed, ends[1].packed}, packed[thread], *claim->buffer);
      if (!plain) return outbox.end_at(claim->index);
      try {
        outbox.post(*claim, *plain);
      } catch (...) {
        outbox.end_at(0);
        throw;
      }
    }
  });
  return outbox.written_count();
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
  const int good_count = inflate_in_order(input, places, output, static_cast<int>(thread_count));
  if (good_count + 1 == std::ssize(places)) return {};
  return places[static_cast<std::size_t>(good_count)];
}

}  // namespace breakeven::detail::bgzf
