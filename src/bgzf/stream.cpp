#include "bgzf/stream.hpp"

#include <cerrno>
#include <utility>

#include "bgzf/batcher.hpp"
#include "bgzf/inflate.hpp"
#include "bgzf/pacing.hpp"
#include "bgzf/threads.hpp"
#include "core/blocking.hpp"
#include "core/fail.hpp"
#include "core/interruption.hpp"
#include "devices/registry.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/recorder.hpp"

namespace breakeven::detail::bgzf {
namespace {

/// Less than this is not worth a thread, and may be all that a seek was for.
constexpr std::int64_t kBytesBeforeRunningAhead = 4 * kMebibyte;

}  // namespace

ReadOptions resolve(std::string_view op, ReadOptions options) {
  if (options.max_bytes.value_or(0) < 0) {
    fail<ValueError>("{}: max_bytes is {}, but cannot be negative.", op, *options.max_bytes);
  }
  options.threads = allowed_threads(op, options.threads);
  options.device = device_for_new_array(options.device);
  return options;
}

/// Each stage asks the one before for its result, and has it start on the next.
class Stream::Stages {
 public:
  Stages(InputFile& input, const ReadOptions& options, const Demand& demand)
      : input_(input),
        device_(*options.device),
        thread_count_(options.threads),
        demand_(demand),
        batcher_(input, demand.start, demand.plain.last),
        sizes_(options.threads, first_batch_bytes(demand, device_), demand.most_batch_bytes) {}

  [[nodiscard]] bool is_lost() const { return inflater_.is_lost() || reader_.is_lost(); }

  /// Only once `take_piece` has returned nothing.
  [[nodiscard]] bool lacks_eof_block() const {
    return batcher_.lacks_eof_block() && read_end_ < demand_.plain.last;
  }

  std::optional<Piece> take_piece() {
    if (inflater_.has_job()) {
      inflater_.finish();
    } else {
      inflate_piece(false);
    }
    std::optional<Piece> piece = std::exchange(piece_, std::nullopt);
    if (piece && reader_.has_job()) {
      inflater_.start([this, recorders = open_recorders()] {
        set_open_recorders(recorders);
        inflate_piece(true);
      });
    }
    return piece;
  }

 private:
  static std::int64_t first_batch_bytes(const Demand& demand, Device device) {
    const bool is_for_gpu = demand.first_batch_bytes == 0 && !allows_host(device);
    return is_for_gpu ? kUnlimited : demand.first_batch_bytes;
  }

  [[nodiscard]] GpuOutlook gpu_outlook() const {
    if (!device_.is_auto()) return device_.is_cpu() ? GpuOutlook::none : GpuOutlook::started;
    GpuOutlook outlook = GpuOutlook::none;
    for (const Backend* backend : accelerators_) {
      const DeviceState state = backend->state();
      if (state == DeviceState::starting || state == DeviceState::ready) return GpuOutlook::started;
      if (state == DeviceState::idle) outlook = GpuOutlook::possible;
    }
    return outlook;
  }

  void read_batch() {
    const std::int64_t done_bytes = read_end_ - demand_.start.plain;
    const GpuOutlook gpu = bottleneck_.is_inflating() ? gpu_outlook() : GpuOutlook::none;
    batch_ = batcher_.next(sizes_.next(done_bytes, gpu));
    if (batch_) read_end_ = batch_->end.plain;
  }

  std::optional<Batch> take_batch() {
    if (reader_.has_job()) {
      reader_.finish();
    } else {
      read_batch();
    }
    std::optional<Batch> batch = std::exchange(batch_, std::nullopt);
    if (batch && !input_.has_callbacks() && !batcher_.is_exhausted() &&
        read_end_ - demand_.start.plain >= kBytesBeforeRunningAhead) {
      reader_.start([this] { read_batch(); });
    }
    return batch;
  }

  void inflate_piece(bool is_in_background) {
    if (damage_) throw FormatError(*damage_);
    std::optional<Batch> batch = take_batch();
    if (!batch) return;
    if (std::min(batch->end.plain, demand_.plain.last) - demand_.plain.first > demand_.max_bytes) {
      throw too_many_bytes(input_.subject(), demand_.max_bytes);
    }
    std::optional<ExitDelay> delay;
    if (is_in_background) delay.emplace();
    Array plain = batch->blocks.empty() ? batch->bytes : inflate_blocks(*batch);
    const auto within = [&](std::int64_t offset) {
      return std::clamp(offset, batch->start.plain, batch->end.plain) - batch->start.plain;
    };
    plain = slice(plain, {within(demand_.plain.first), within(demand_.plain.last)});
    HostView host;
    if (demand_.needs_host_view) {
      host = view_on_host(plain);
    } else {
      plain = give_to(std::move(plain), device_);
    }
    piece_ = {std::move(plain), std::move(host), std::move(batch->blocks), batch->start,
              batch->end};
  }

  /// Cuts the batch before its first bad block.
  Array inflate_blocks(Batch& batch) {
    const double start_seconds = now_seconds();
    // The planner would start a GPU to save time that the stream then spends waiting.
    const bool cpu_suffices = gpu_outlook() == GpuOutlook::possible && !bottleneck_.is_inflating();
    Inflated inflated = inflate(batch.bytes, batch.blocks,
                                {.device = cpu_suffices ? Device::cpu() : device_,
                                 .is_read_on_host = demand_.needs_host_view || allows_host(device_),
                                 .most_threads = thread_count_});
    const double end_seconds = now_seconds();
    bottleneck_.note(start_seconds - idle_since_seconds_.value_or(start_seconds),
                     end_seconds - start_seconds);
    idle_since_seconds_ = end_seconds;
    if (const auto index = inflated.first_bad_block) {
      const Block bad = batch.blocks[*index];
      damage_ = bad_block(input_.subject(), batch.bytes, batch.start.packed, bad);
      if (*index == 0) throw FormatError(*damage_);
      batch.blocks.resize(*index);
      batch.end = {batch.start.packed + bad.start(), batch.start.plain + bad.plain_offset};
    }
    return std::move(inflated.plain);
  }

  InputFile& input_;
  const Device device_;
  const int thread_count_;
  const Demand demand_;
  const std::vector<Backend*> accelerators_ = automatic_accelerators();
  Bottleneck bottleneck_;

  // The reading stage's.
  Batcher batcher_;
  BatchSizes sizes_;
  std::int64_t read_end_ = demand_.start.plain;
  std::optional<Batch> batch_;

  // The inflating stage's.
  std::optional<double> idle_since_seconds_;
  std::optional<FormatError> damage_;
  std::optional<Piece> piece_;

  // Last, so that the threads end first, and the inflater before the reader that it waits for.
  Background reader_;
  Background inflater_;
};

Stream::Stream(InputFile& input, const ReadOptions& options, const Demand& demand)
    : input_(input),
      options_(options),
      rest_(demand),
      stages_(std::make_unique<Stages>(input, options, demand)) {}

Stream::~Stream() {
  if (!input_.can_seek()) input_.cancel();
  if (stages_ && stages_->is_lost()) static_cast<void>(stages_.release());
}

std::optional<Piece> Stream::next() {
  if (error_) std::rethrow_exception(error_);
  if (has_ended_) return {};
  std::optional<Piece> piece;
  try {
    const BlockingScope blocking;
    const auto whole_piece = deaf();
    if (stages_->is_lost()) recover_from_fork();
    piece = stages_->take_piece();
  } catch (...) {
    error_ = repeatable_error(input_.subject().op);
    throw;
  }
  if (piece) {
    if (!piece->blocks.empty()) rest_.start = piece->end;
    rest_.plain.first = std::clamp(piece->end.plain, rest_.plain.first, rest_.plain.last);
  } else {
    has_ended_ = true;
    if (stages_->lacks_eof_block()) warn_of_missing_eof(input_.subject(), options_);
  }
  return piece;
}

/// The threads stopped at any point, so what they worked on can be neither used nor freed.
void Stream::recover_from_fork() {
  if (!input_.can_seek()) {
    fail_on_file(input_.subject().op, "go on after a fork with", input_.subject().name, ESPIPE);
  }
  static_cast<void>(stages_.release());
  stages_ = std::make_unique<Stages>(input_, options_, rest_);
}

}  // namespace breakeven::detail::bgzf
