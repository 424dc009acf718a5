#include <deque>

#include "bgzf/pacing.hpp"
#include "bgzf/stream.hpp"
#include "breakeven/bgzf.hpp"
#include "core/blocking.hpp"
#include "core/fail.hpp"

namespace breakeven::bgzf {

using namespace detail::bgzf;
using detail::Range;

namespace {

constexpr std::string_view kOp = "bgzf.chunks";
/// Most lines are shorter, and a GPU hands this much over in its latency alone.
constexpr std::int64_t kFirstPeekBytes = 16 * detail::kKibibyte;

enum class Which { first, last };

/// Returns the position after the first or last line feed in `range`, looking at little else.
std::optional<std::int64_t> find_line_end(const Array& text, Range range, Which which) {
  for (std::int64_t step = kFirstPeekBytes; range.size() > 0; step *= 4) {
    const std::int64_t size = std::min(step, range.size());
    const std::int64_t first = which == Which::first ? range.first : range.last - size;
    const HostView view = peek_at(text, {first, first + size});
    const std::string_view window = as_text(view.bytes);
    const std::size_t found = which == Which::first ? window.find('\n') : window.rfind('\n');
    if (found != std::string_view::npos) return first + static_cast<std::int64_t>(found) + 1;
    range = which == Which::first ? Range{first + size, range.last} : Range{range.first, first};
  }
  return {};
}

std::int64_t chunk_bytes(const ChunkOptions& chunks, const ReadOptions& options) {
  const std::int64_t size_bytes = chunks.size_bytes.value_or(largest_batch_bytes(options.threads));
  if (size_bytes < 1) {
    detail::fail<ValueError>("{}: the size of a chunk is {}, but must be positive.", kOp,
                             size_bytes);
  }
  return size_bytes;
}

}  // namespace

class ChunkReader::State {
 public:
  State(const Input& input, const ChunkOptions& chunks, const ReadOptions& options)
      : options_(resolve(kOp, options)),
        size_bytes_(chunk_bytes(chunks, options_)),
        whole_lines_(chunks.whole_lines),
        input_(kOp, input),
        stream_(input_, options_, {.most_batch_bytes = size_bytes_}) {}

  std::optional<Array> next() {
    try {
      while (held_bytes_ < size_bytes_) {
        if (!hold_more()) return held_bytes_ == 0 ? std::nullopt : std::optional(take(held_bytes_));
      }
    } catch (const FormatError&) {
      // What precedes the damage is handed over first; the stream will throw again.
      const std::int64_t good_bytes = whole_lines_ ? last_line_end().value_or(0) : held_bytes_;
      if (good_bytes == 0) throw;
      return take(good_bytes);
    }
    if (!whole_lines_) return take(size_bytes_);
    const std::optional<std::int64_t> end = last_line_end();
    return take(end ? *end : end_of_long_line());
  }

 private:
  bool hold_more() {
    while (std::optional<Piece> piece = stream_.next()) {
      if (piece->plain.size() == 0) continue;
      held_bytes_ += piece->plain.size();
      held_.push_back(std::move(piece->plain));
      return true;
    }
    return false;
  }

  /// Looks within the size of a chunk.
  [[nodiscard]] std::optional<std::int64_t> last_line_end() const {
    std::int64_t offset = held_bytes_;
    for (auto part = held_.rbegin(); part != held_.rend(); ++part) {
      offset -= part->size();
      const Range range{0, std::min(part->size(), size_bytes_ - offset)};
      if (const auto end = find_line_end(*part, range, Which::last)) return offset + *end;
    }
    return {};
  }

  std::int64_t end_of_long_line() {
    std::int64_t offset = 0;
    for (std::size_t index = 0; index < held_.size() || hold_more(); ++index) {
      const Array& part = held_[index];
      const Range range{std::max<std::int64_t>(size_bytes_ - offset, 0), part.size()};
      if (const auto end = find_line_end(part, range, Which::first)) return offset + *end;
      offset += part.size();
    }
    return held_bytes_;
  }

  Array take(std::int64_t size_bytes) {
    std::vector<Array> parts;
    for (std::int64_t missing = size_bytes; missing > 0; missing -= parts.back().size()) {
      const Array& part = held_[parts.size()];
      parts.push_back(slice(part, {0, std::min(missing, part.size())}));
    }
    Array chunk = join(parts, *options_.device);
    for (const Array& part : parts) {
      held_.front() = slice(held_.front(), {part.size(), held_.front().size()});
      if (held_.front().size() == 0) held_.pop_front();
    }
    held_bytes_ -= size_bytes;
    return chunk;
  }

  ReadOptions options_;
  std::int64_t size_bytes_;
  bool whole_lines_;
  InputFile input_;
  Stream stream_;
  std::deque<Array> held_;
  std::int64_t held_bytes_ = 0;
};

ChunkReader::ChunkReader(const Input& input, const ChunkOptions& chunks,
                         const ReadOptions& options) {
  const detail::BlockingScope blocking;
  state_ = std::make_unique<State>(input, chunks, options);
}

ChunkReader::ChunkReader(ChunkReader&&) noexcept = default;
ChunkReader& ChunkReader::operator=(ChunkReader&&) noexcept = default;
ChunkReader::~ChunkReader() = default;

std::optional<Array> ChunkReader::next() {
  const detail::BlockingScope blocking;
  return state_->next();
}

}  // namespace breakeven::bgzf
