#include <algorithm>
#include <cerrno>

#include "bgzf/locator.hpp"
#include "bgzf/stream.hpp"
#include "breakeven/bgzf.hpp"
#include "core/blocking.hpp"
#include "core/fail.hpp"

namespace breakeven::bgzf {

using namespace detail::bgzf;
using detail::BlockingScope;
using detail::fail;

namespace {

constexpr std::string_view kOp = "bgzf.open";

}  // namespace

/// After a seek to a virtual offset the plain offset is unknown, and costly to find. So positions
/// here count from where the stream started.
class Reader::State {
 public:
  State(const Input& input, const ReadOptions& options)
      : options_(resolve(kOp, options)), input_(kOp, input), locator_(input_, options_) {
    restart(0, 0);
  }

  [[nodiscard]] bool can_seek() const { return input_.can_seek(); }

  ByteSpan peek() {
    if (!reach(position_ + 1)) return {};
    return piece_->host.bytes.last(static_cast<std::size_t>(end_.plain - position_));
  }

  void advance(std::size_t byte_count) { position_ += static_cast<std::int64_t>(byte_count); }

  std::int64_t tell() {
    if (!plain_origin_) {
      const BlockingScope blocking;
      plain_origin_ = locator_.plain_offset_of(packed_origin_);
    }
    return *plain_origin_ + position_;
  }

  std::int64_t seek(std::int64_t offset) {
    if (offset < 0) fail<ValueError>("{}: cannot seek to the negative offset {}.", kOp, offset);
    const bool has_passed = !plain_origin_ || offset - *plain_origin_ < first_at_hand();
    if (has_passed) require_seeking();
    if (has_passed || (can_seek() && offset - *plain_origin_ > end_.plain)) {
      const BlockingScope blocking;
      const Place place = locator_.place_before(offset);
      // In plain gzip, or just before the block, going on is quicker.
      if (has_passed || place.packed > end_.packed || has_failed_)
        restart(place.packed, place.plain);
    }
    const std::int64_t target = offset - *plain_origin_;
    position_ = end_.plain;
    reach(target);
    position_ = std::min(target, end_.plain);
    return tell();
  }

  std::uint64_t tell_virtual() const {
    if (is_in_gzip_) {
      fail<ValueError>("{}: {} is plain gzip here, which has no virtual offsets.", kOp,
                       input_.subject().label());
    }
    if (position_ >= end_.plain) return virtual_offset(data_end_, position_ - end_.plain);
    const std::int64_t offset = position_ - piece_->start.plain;
    auto block = std::ranges::lower_bound(piece_->blocks, offset, {}, &Block::plain_offset);
    if (block == piece_->blocks.end() || block->plain_offset > offset) --block;
    return virtual_offset(piece_->start.packed + block->start(), offset - block->plain_offset);
  }

  void seek_virtual(std::uint64_t offset) {
    if (seek_within_piece(offset)) return;
    if (!can_seek() && offset == tell_virtual()) return;
    require_seeking();
    const BlockingScope blocking;
    HeaderWalker(input_).check_virtual_offset(offset);
    restart(block_offset_of(offset), std::nullopt);
    position_ = offset_in_block_of(offset);
  }

 private:
  [[nodiscard]] std::int64_t first_at_hand() const {
    return end_.plain - (piece_ ? piece_->plain.size() : 0);
  }

  void require_seeking() const {
    if (!can_seek()) detail::fail_on_file(kOp, "seek in", input_.subject().name, ESPIPE);
  }

  void restart(std::int64_t packed_offset, std::optional<std::int64_t> plain_offset) {
    piece_.reset();
    end_ = {packed_offset, 0};
    stream_.emplace(input_, options_,
                    Demand{.start = end_, .first_batch_bytes = 1, .needs_host_view = true});
    packed_origin_ = data_end_ = packed_offset;
    plain_origin_ = plain_offset;
    position_ = 0;
    is_in_gzip_ = has_failed_ = false;
  }

  /// Takes pieces until they reach `offset`. Returns false if the data ends first.
  bool reach(std::int64_t offset) {
    while (end_.plain < offset) {
      piece_.reset();
      position_ = std::max(position_, end_.plain);
      has_failed_ = true;
      piece_ = stream_->next();
      has_failed_ = false;
      if (!piece_) return false;
      // After a fork, a stream may go over plain gzip again.
      if (piece_->end.plain < end_.plain) continue;
      end_ = piece_->end;
      is_in_gzip_ = piece_->blocks.empty();
      const auto last = std::find_if(piece_->blocks.rbegin(), piece_->blocks.rend(),
                                     [](const Block& block) { return block.plain_bytes > 0; });
      if (last != piece_->blocks.rend()) data_end_ = piece_->start.packed + last->end();
      if (is_in_gzip_) data_end_ = end_.packed;
    }
    return true;
  }

  bool seek_within_piece(std::uint64_t offset) {
    if (!piece_) return false;
    const std::int64_t start = block_offset_of(offset) - piece_->start.packed;
    const auto block = std::ranges::lower_bound(piece_->blocks, start, {}, &Block::start);
    if (block == piece_->blocks.end() || block->start() != start ||
        offset_in_block_of(offset) > block->plain_bytes) {
      return false;
    }
    position_ = piece_->start.plain + block->plain_offset + offset_in_block_of(offset);
    return true;
  }

  ReadOptions options_;
  InputFile input_;
  Locator locator_;
  std::optional<Stream> stream_;
  std::int64_t packed_origin_ = 0;
  std::optional<std::int64_t> plain_origin_;
  std::optional<Piece> piece_;
  Place end_;                  ///< Of the pieces so far.
  std::int64_t data_end_ = 0;  ///< The same in the file, but before any empty blocks.
  std::int64_t position_ = 0;
  bool is_in_gzip_ = false;
  bool has_failed_ = false;
};

Reader::Reader(const Input& input, const ReadOptions& options) {
  const BlockingScope blocking;
  state_ = std::make_unique<State>(input, options);
}

Reader::Reader(Reader&&) noexcept = default;
Reader& Reader::operator=(Reader&&) noexcept = default;
Reader::~Reader() = default;

std::size_t Reader::read(std::span<std::uint8_t> target) {
  std::optional<BlockingScope> blocking;
  if (std::ssize(target) > detail::kMebibyte) blocking.emplace();
  std::size_t filled = 0;
  while (filled < target.size()) {
    const ByteSpan next = state_->peek();
    if (next.empty()) break;
    const std::size_t count = std::min(next.size(), target.size() - filled);
    std::copy_n(next.data(), count, target.data() + filled);
    state_->advance(count);
    filled += count;
  }
  return filled;
}

std::string Reader::read_line(std::size_t max_bytes) {
  std::string line;
  while (line.size() < max_bytes && !line.ends_with('\n')) {
    std::string_view next = as_text(state_->peek()).substr(0, max_bytes - line.size());
    if (next.empty()) break;
    if (const std::size_t end = next.find('\n'); end != std::string_view::npos) {
      next = next.substr(0, end + 1);
    }
    line += next;
    state_->advance(next.size());
  }
  return line;
}

std::span<const std::uint8_t> Reader::peek() { return state_->peek(); }
bool Reader::can_seek() const { return state_->can_seek(); }
std::int64_t Reader::seek(std::int64_t offset) { return state_->seek(offset); }
std::int64_t Reader::tell() { return state_->tell(); }
void Reader::seek_virtual(std::uint64_t offset) { state_->seek_virtual(offset); }
std::uint64_t Reader::tell_virtual() { return state_->tell_virtual(); }

}  // namespace breakeven::bgzf
