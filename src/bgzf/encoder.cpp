#include "bgzf/encoder.hpp"

#include <atomic>
#include <bit>
#include <cstring>
#include <utility>

#include "bgzf/locator.hpp"
#include "core/blocking.hpp"
#include "core/fail.hpp"
#include "core/interruption.hpp"

namespace breakeven::detail::bgzf {
namespace {

constexpr int kDefaultLevel = 6;
constexpr std::int64_t kLeastBatchBytes = 256 * kKibibyte;
/// Threads idle for half a block at the end of each batch, which is little beside 32 blocks.
constexpr std::int64_t kMostBatchBytesPerThread = 2 * kMebibyte;

std::vector<BlockCompressor> make_compressors(std::string_view op, const WriteOptions& options) {
  if (options.level < -1 || options.level > 9) {
    fail<ValueError>("{}: level is {}, but must be from 0 to 9, or -1 for the default.", op,
                     options.level);
  }
  std::vector<BlockCompressor> compressors;
  for (int count = allowed_threads(op, options.threads); count > 0; --count) {
    compressors.emplace_back(options.level < 0 ? kDefaultLevel : options.level);
  }
  return compressors;
}

/// A new EOF block would hide that the file was cut, or is not gzip at all.
void check_appendable(std::string_view op, const std::filesystem::path& path) {
  InputFile input(op, path);
  auto tail = kEofBlock;
  const std::int64_t tail_offset = input.size().value_or(0) - std::ssize(tail);
  if (tail_offset >= 0 && input.read_fully(tail_offset, tail) == std::ssize(tail) &&
      tail == kEofBlock)
    return;
  HeaderWalker walker(input);
  const std::int64_t end = walker.walk({}, {kUnlimited, kUnlimited}).packed;
  std::int64_t remaining_bytes = 0;
  const Member member = walker.member_at(end, remaining_bytes);
  if (remaining_bytes > 0 && member.kind != Member::Kind::plain_gzip) {
    throw bad_member(input.subject(), end, member, remaining_bytes);
  }
}

}  // namespace

Encoder::Encoder(std::string_view op, const Output& output, const WriteOptions& options)
    : op_(op),
      compressors_(make_compressors(op, options)),
      cutter_(op, options),
      output_(op, output, options.append),
      written_{output_.start_offset(), 0} {
  const auto* path = std::get_if<std::filesystem::path>(&output);
  if (path != nullptr && written_.packed > 0) check_appendable(op, *path);
  if (options.index) start_index(output, *options.index);
}

void Encoder::start_index(const Output& output, const std::filesystem::path& path) {
  const auto* existing = std::get_if<std::filesystem::path>(&output);
  if (existing != nullptr) check_index_path(op_, path, *existing);
  index_name_ = path;
  index_file_.emplace(op_, path);
  if (written_.packed == 0) return;
  if (existing == nullptr) {
    fail<ValueError>("{}: to index what is appended to, name the file by its path.", op_);
  }
  InputFile input(op_, *existing);
  // The EOF block that it may lack is about to be added.
  written_ = index_.add_all(input, {.on_warning = [](const std::string& /*message*/) {}});
}

/// Batches start small, since a program may have hundreds of writers that get little.
HostBuffer Encoder::new_buffer() const {
  const std::int64_t most_bytes = std::ssize(compressors_) * kMostBatchBytesPerThread;
  const std::int64_t wanted =
      std::clamp(std::max(expected_bytes_ + 1, taken_bytes() / 2), kLeastBatchBytes, most_bytes);
  const auto rounded = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(wanted)));
  return HostBuffer(std::min(rounded, most_bytes));
}

WritableSpan Encoder::room() {
  if (!gathered_) gathered_ = new_buffer();
  return from(gathered_->bytes, gathered_bytes_);
}

void Encoder::advance(std::int64_t byte_count) {
  gathered_bytes_ += byte_count;
  if (gathered_bytes_ == std::ssize(gathered_->bytes)) dispatch(Reach::nothing);
}

void Encoder::write(ByteSpan plain) {
  std::optional<BlockingScope> blocking;
  if (std::ssize(plain) > kLeastBatchBytes) {
    blocking.emplace();
    expected_bytes_ = std::max<std::int64_t>(expected_bytes_, std::ssize(plain));
  }
  // Being stopped spoils a file, which only a long wait justifies.
  const bool may_stop = std::ssize(plain) > 2 * kMostBatchBytesPerThread;
  while (!plain.empty()) {
    if (may_stop) stop_between_steps();
    const WritableSpan target = room();
    const std::size_t count = std::min(target.size(), plain.size());
    std::memcpy(target.data(), plain.data(), count);
    advance(static_cast<std::int64_t>(count));
    plain = plain.subspan(count);
  }
}

std::optional<Encoder::Job> Encoder::cut_job(bool includes_rest) {
  std::vector<Slot> slots;
  Place end;
  while (end.plain < gathered_bytes_) {
    const ByteSpan rest = between(gathered_->bytes, end.plain, gathered_bytes_);
    std::int64_t size = cutter_.next_size(rest, gathered_offset_ + end.plain);
    if (size == 0 && !includes_rest) break;
    if (size == 0) size = std::ssize(rest);
    const Place next{end.packed + BlockCompressor::room_for(size), end.plain + size};
    slots.push_back({{end.plain, next.plain}, {end.packed, next.packed}});
    end = next;
  }
  if (slots.empty()) return {};
  Job job{*gathered_, HostBuffer(end.packed), gathered_offset_, std::move(slots)};
  const ByteSpan rest = between(job.plain.bytes, end.plain, gathered_bytes_);
  gathered_.reset();
  gathered_offset_ += end.plain;
  gathered_bytes_ = 0;
  if (!rest.empty()) std::ranges::copy(rest, room().begin());
  gathered_bytes_ = std::ssize(rest);
  return job;
}

void Encoder::dispatch(Reach reach) {
  std::optional<Job> job = cut_job(reach == Reach::everything);
  if (!job && !running_) return;
  const BlockingScope blocking;
  background_.finish();
  std::optional<Job> done = std::exchange(running_, std::nullopt);
  if (job && (done || reach == Reach::nothing)) {
    running_ = std::exchange(job, std::nullopt);
    background_.start([this] { compress(*running_); });
  }
  if (done) emit(*done);
  if (reach == Reach::nothing) return;
  if (job) {
    compress(*job);
  } else {
    background_.finish();
    job = std::exchange(running_, std::nullopt);
  }
  if (job) emit(*job);
}

void Encoder::compress(Job& job) {
  std::atomic<std::size_t> next{0};
  const auto thread_count = static_cast<int>(std::min(compressors_.size(), job.slots.size()));
  run_on_new_threads(thread_count, [&](int thread) {
    BlockCompressor& compressor = compressors_[static_cast<std::size_t>(thread)];
    for (std::size_t index = next++; index < job.slots.size(); index = next++) {
      auto& [plain, packed] = job.slots[index];
      const std::int64_t size =
          compressor.compress(between(job.plain.bytes, plain.first, plain.last),
                              between(job.packed.bytes, packed.first, packed.last));
      packed.last = packed.first + size;
    }
  });
}

void Encoder::emit(const Job& job) {
  std::uint8_t* const packed = job.packed.bytes.data();
  std::int64_t size_bytes = 0;
  for (const Slot& slot : job.slots) {
    if (slot.packed.size() == 0) cutter_.refuse_block(job.plain_offset + slot.plain.first);
    std::memmove(packed + size_bytes, packed + slot.packed.first,
                 static_cast<std::size_t>(slot.packed.size()));
    size_bytes += slot.packed.size();
    if (index_file_) index_.add(written_);
    written_ = {written_.packed + slot.packed.size(), written_.plain + slot.plain.size()};
  }
  output_.write(between(job.packed.bytes, 0, size_bytes));
}

std::uint64_t Encoder::tell_virtual() {
  drain();
  cutter_.keep_until(taken_bytes());
  return virtual_offset(written_.packed, gathered_bytes_);
}

void Encoder::close(const std::function<void()>& on_complete) {
  const BlockingScope blocking;
  cutter_.check_total(taken_bytes());
  flush();
  if (index_file_) write_all(op_, index_name_, index_file_->descriptor(), index_.serialize());
  output_.write(kEofBlock);
  output_.commit();
  if (on_complete) on_complete();
  if (index_file_) index_file_->commit(Durability::disposable);
}

}  // namespace breakeven::detail::bgzf
