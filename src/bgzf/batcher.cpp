#include "bgzf/batcher.hpp"

#include <bit>

#include "bgzf/byte_arrays.hpp"
#include "core/system.hpp"

namespace breakeven::detail::bgzf {
namespace {

using Kind = Member::Kind;

/// Holds most blocks, and is little to read for one.
constexpr std::int64_t kSmallReadBytes = 32 * kKibibyte;
/// What is read beyond a batch is kept for the next, up to this much.
constexpr std::int64_t kMostKeptBytes = kMebibyte;
constexpr std::int64_t kMostGzipBatchBytes = kMebibyte;
/// A pipe that trickles without a pause still has its bytes passed on.
constexpr double kMostGatheringSeconds = 0.1;

}  // namespace

Batcher::Batcher(InputFile& input, Place start, std::int64_t plain_stop)
    : input_(input), place_(start), plain_stop_(plain_stop) {}

bool Batcher::is_exhausted() const {
  if (error_ || gzip_) return false;
  return place_.plain >= plain_stop_ || (unused_.empty() && place_.packed == input_.size());
}

std::optional<Batch> Batcher::next(std::int64_t plain_bytes) {
  if (error_) std::rethrow_exception(error_);
  if (place_.plain >= plain_stop_) return {};
  const std::optional<Kind> kind = gzip_ ? Kind::plain_gzip : await_member();
  if (!kind) return {};
  return kind == Kind::block ? next_blocks(plain_bytes) : next_of_gzip(plain_bytes);
}

/// Reads until a whole block or a header of plain gzip is at hand, or the input ends.
std::optional<Kind> Batcher::await_member() {
  Member member = parse_member(unused_);
  while (member.kind == Kind::incomplete && read_more()) member = parse_member(unused_);
  if (member.kind == Kind::block || member.kind == Kind::plain_gzip) return member.kind;
  if (unused_.empty() && place_.packed > 0) return {};
  throw bad_member(input_.subject(), place_.packed, member, std::ssize(unused_));
}

bool Batcher::read_more() {
  if (has_ended_) return false;
  const std::int64_t kept = std::ssize(unused_);
  storage_.erase(storage_.begin(), storage_.end() - kept);
  storage_.resize(static_cast<std::size_t>(kept + kSmallReadBytes));
  const std::int64_t count =
      input_.read_some(place_.packed + kept, from(WritableSpan(storage_), kept));
  storage_.resize(static_cast<std::size_t>(kept + count));
  unused_ = storage_;
  has_ended_ = count == 0;
  return count > 0;
}

void Batcher::use(std::int64_t byte_count) {
  unused_ = from(unused_, byte_count);
  place_.packed += byte_count;
}

/// The sizes are few, so that the pool has the memory ready and pinned.
std::int64_t Batcher::buffer_bytes_for(std::int64_t plain_bytes) const {
  const double expected = 1.1 * packed_per_plain_byte_ * static_cast<double>(plain_bytes);
  const auto rounded =
      static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(expected)));
  const std::int64_t remaining = input_.size().value_or(kUnlimited) - place_.packed;
  return std::max<std::int64_t>(std::min({rounded, plain_bytes, remaining}), std::ssize(unused_));
}

Batch Batcher::next_blocks(std::int64_t plain_bytes) {
  // The block that reaches this size is the last, so the batch stays within `plain_bytes`.
  const std::int64_t enough_bytes =
      std::clamp(plain_bytes - kMostBlockBytes + 1, std::int64_t{1}, plain_stop_ - place_.plain);
  const HostBuffer buffer(buffer_bytes_for(plain_bytes));
  std::ranges::copy(unused_, buffer.bytes.begin());
  std::int64_t filled = std::ssize(unused_);
  const double deadline = now_seconds() + kMostGatheringSeconds;
  std::vector<Block> blocks;
  while (scan_blocks(between(buffer.bytes, 0, filled), blocks, enough_bytes) == Kind::incomplete &&
         filled < std::ssize(buffer.bytes) && !has_ended_ && input_.is_flowing() &&
         (input_.can_seek() || now_seconds() < deadline)) {
    const auto missing_plain = static_cast<double>(enough_bytes - end_of(blocks).plain);
    std::int64_t wanted =
        static_cast<std::int64_t>(missing_plain * packed_per_plain_byte_) + kSmallReadBytes;
    if (!input_.size()) wanted = std::min(wanted, kMostKeptBytes);
    const std::int64_t last = std::min<std::int64_t>(filled + wanted, std::ssize(buffer.bytes));
    const std::int64_t count =
        input_.read_some(place_.packed + filled, between(buffer.bytes, filled, last));
    has_ended_ = count == 0;
    filled += count;
  }

  const Place size = end_of(blocks);
  // A file can be read again, which costs less than copying much twice.
  if (input_.size() && filled - size.packed > kMostKeptBytes) {
    filled = size.packed;
    has_ended_ = false;
  }
  const ByteSpan rest = between(buffer.bytes, size.packed, filled);
  storage_.assign(rest.begin(), rest.end());
  unused_ = storage_;
  if (size.plain > 0) {
    packed_per_plain_byte_ =
        std::min(1.1, static_cast<double>(size.packed) / static_cast<double>(size.plain));
  }
  needs_eof_block_ = !is_eof_block(blocks.back());
  const Place start = place_;
  place_ = {start.packed + size.packed, start.plain + size.plain};
  return {slice(buffer.array, {0, size.packed}), std::move(blocks), start, place_};
}

Batch Batcher::next_of_gzip(std::int64_t plain_bytes) {
  needs_eof_block_ = false;
  const Place start = place_;
  // One byte of room to spare lets zlib check a member that ends right at the stop.
  const HostBuffer buffer(std::min({plain_bytes, kMostGzipBatchBytes, plain_stop_ - place_.plain}) +
                          1);
  WritableSpan room = buffer.bytes;
  try {
    inflate_gzip(room);
  } catch (const FormatError&) {
    error_ = std::current_exception();
  }
  const std::int64_t size_bytes = std::ssize(buffer.bytes) - std::ssize(room);
  place_.plain += size_bytes;
  if (room.size() < buffer.bytes.size() / 2) {
    return {slice(buffer.array, {0, size_bytes}), {}, start, place_};
  }
  // Whoever keeps many small batches should not keep a large buffer for each.
  const HostBuffer fitted(size_bytes);
  std::copy_n(buffer.bytes.begin(), size_bytes, fitted.bytes.begin());
  return {fitted.array, {}, start, place_};
}

void Batcher::inflate_gzip(WritableSpan& room) {
  const std::size_t capacity = room.size();
  const double deadline = now_seconds() + kMostGatheringSeconds;
  while (!room.empty()) {
    if (!gzip_) {
      if (parse_member(unused_).kind != Kind::plain_gzip) return;
      gzip_.emplace(input_.subject(), place_.packed);
    }
    ByteSpan rest = unused_;
    const bool has_member_ended = gzip_->inflate(rest, room);
    use(std::ssize(unused_) - std::ssize(rest));
    if (has_member_ended) {
      gzip_.reset();
    } else if (!room.empty()) {
      if (room.size() < capacity && (!input_.is_flowing() || now_seconds() > deadline)) return;
      if (!read_more()) throw gzip_->truncated();
    }
  }
}

}  // namespace breakeven::detail::bgzf
