#include "devices/webgpu/command_stream.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "devices/cpu/thread_pool.hpp"

namespace breakeven::detail::webgpu {
namespace {

/// A batch ends when this is full of parameters, or at its most dispatches.
constexpr std::int64_t kUniformBytes = 64 * kKibibyte;
constexpr int kMostDispatches = 256;
/// Buffers that were freed stay until their submissions end, so the host must not run far ahead.
constexpr std::uint64_t kMostSubmissionsInFlight = 64;

constexpr std::int64_t kSmallStageBytes = 64 * kKibibyte;
constexpr std::int64_t kStageBytes = 8 * kMebibyte;
constexpr std::size_t kMostStages = 4;
/// Below this, the implementation's own staging is as fast.
constexpr std::int64_t kLeastStagedBytes = kMebibyte;
constexpr std::int64_t kWordBytes = 4;

std::int64_t stage_bytes_for(std::int64_t size_bytes) {
  return size_bytes <= kSmallStageBytes ? kSmallStageBytes : kStageBytes;
}

}  // namespace

CommandStream::CommandStream(Driver& driver)
    : driver_(driver),
      uniforms_(make_buffer(Usage::uniform, kUniformBytes)),
      spares_{make_buffer(Usage::storage, 64 * kBindingAlignment),
              make_buffer(Usage::storage, 64 * kBindingAlignment)} {
  parameters_.reserve(kUniformBytes);
}

BufferObject* CommandStream::make_buffer(Usage usage, std::int64_t size_bytes) {
  BufferObject* buffer = driver_.make_buffer(usage, size_bytes);
  if (buffer == nullptr) fail<DeviceError>("it has no memory left for staging.");
  return buffer;
}

Slice CommandStream::uniform_of(std::span<const std::byte> parameters) {
  const std::int64_t size_bytes =
      round_up(std::max<std::int64_t>(std::ssize(parameters), 1), kBindingAlignment);
  const std::string_view bytes(reinterpret_cast<const char*>(parameters.data()), parameters.size());
  if (const auto found = offsets_.find(bytes); found != offsets_.end()) {
    return {uniforms_, found->second, size_bytes};
  }
  if (std::ssize(parameters_) + size_bytes > kUniformBytes) {
    submit();
    offsets_.clear();
    parameters_.clear();
    written_bytes_ = 0;
  }
  const std::int64_t offset_bytes = std::ssize(parameters_);
  parameters_.insert(parameters_.end(), bytes.begin(), bytes.end());
  parameters_.resize(static_cast<std::size_t>(offset_bytes + size_bytes));
  offsets_.emplace(std::string_view(parameters_.data() + offset_bytes, bytes.size()), offset_bytes);
  return {uniforms_, offset_bytes, size_bytes};
}

void CommandStream::dispatch(PipelineObject* pipeline, std::span<Slice> bindings, int read_count,
                             std::span<const std::byte> parameters, Workgroups workgroups) {
  if (dispatch_count_ == kMostDispatches) submit();
  bindings[0] = uniform_of(parameters);
  for (int index = 0; Slice & slice : bindings) {
    if (slice.buffer == nullptr) {
      slice = {spares_[index > read_count ? 1 : 0], index % 64 * kBindingAlignment,
               kBindingAlignment};
    }
    ++index;
  }
  has_commands_ = true;
  ++dispatch_count_;
  driver_.dispatch(pipeline, bindings, workgroups);
}

void CommandStream::copy(Slice target, Slice source) {
  has_commands_ = true;
  driver_.copy(target, source);
}

void CommandStream::zero(Slice target) {
  has_commands_ = true;
  driver_.zero(target);
}

void CommandStream::upload(Slice target, const char* host) {
  for (std::int64_t done = 0; done < target.size_bytes; done += kStageBytes) {
    const Slice piece{target.buffer, target.offset_bytes + done,
                      std::min(kStageBytes, target.size_bytes - done)};
    if (piece.size_bytes < kLeastStagedBytes) {
      if (has_commands_) submit();  // The write would overtake them.
      has_writes_ = true;
      return driver_.write(piece, host + done);
    }
    Stage stage;
    if (uploads_.size() < kMostStages) {
      stage.buffer = make_buffer(Usage::upload, kStageBytes);
    } else {
      stage = uploads_.front();
      uploads_.pop_front();
    }
    parallel_copy(await_mapping(stage), host + done, piece.size_bytes);
    driver_.unmap(stage.buffer);
    copy(piece, {stage.buffer, 0, piece.size_bytes});
    uploads_.push_back({stage.buffer, submit()});
    driver_.map(stage.buffer);
  }
}

void CommandStream::download(char* host, Slice source) {
  const std::int64_t end = source.offset_bytes + source.size_bytes;
  for (std::int64_t at = source.offset_bytes; at < end;) {
    if (downloads_.size() == kMostStages) finish_download();
    const std::int64_t first = at - at % kWordBytes;
    const std::int64_t last = std::min(end, first + kStageBytes);
    const std::int64_t size_bytes = round_up(last - first, kWordBytes);
    std::vector<BufferObject*>& spares = spare_stages(size_bytes);
    if (spares.empty()) spares.push_back(make_buffer(Usage::download, stage_bytes_for(size_bytes)));
    BufferObject* buffer = spares.back();
    spares.pop_back();
    copy({buffer, 0, size_bytes}, {source.buffer, first, size_bytes});
    const std::uint64_t submission = submit();
    driver_.map(buffer);
    downloads_.push_back(
        {buffer, submission, host + (at - source.offset_bytes), {buffer, at - first, last - at}});
    at = last;
  }
}

std::vector<BufferObject*>& CommandStream::spare_stages(std::int64_t size_bytes) {
  return spare_stages_[size_bytes <= kSmallStageBytes ? 0 : 1];
}

void* CommandStream::await_mapping(const Stage& stage) {
  void* memory = driver_.mapping(stage.buffer);
  for (; memory == nullptr; memory = driver_.mapping(stage.buffer)) driver_.wait(stage.submission);
  return memory;
}

void CommandStream::finish_download() {
  const Stage stage = downloads_.front();
  downloads_.pop_front();
  const auto [buffer, offset_bytes, size_bytes] = stage.bytes;
  parallel_copy(stage.target, static_cast<char*>(await_mapping(stage)) + offset_bytes, size_bytes);
  driver_.unmap(buffer);
  spare_stages(offset_bytes + size_bytes).push_back(buffer);
}

std::uint64_t CommandStream::submit() {
  if (!has_commands_ && !has_writes_) return submission_count_;
  if (written_bytes_ < std::ssize(parameters_)) {
    driver_.write({uniforms_, written_bytes_, std::ssize(parameters_) - written_bytes_},
                  parameters_.data() + written_bytes_);
    written_bytes_ = std::ssize(parameters_);
  }
  has_commands_ = has_writes_ = false;
  dispatch_count_ = 0;
  driver_.submit();
  if (++submission_count_ % kMostSubmissionsInFlight == 0) {
    driver_.wait(submission_count_ - kMostSubmissionsInFlight / 2);
  }
  return submission_count_;
}

bool CommandStream::has_passed(std::uint64_t submission) {
  if (driver_.poll() < submission) return false;
  wait_for(submission);
  return true;
}

void CommandStream::wait_for(std::uint64_t submission) {
  while (!downloads_.empty() && downloads_.front().submission <= submission) finish_download();
  driver_.wait(submission);
}

}  // namespace breakeven::detail::webgpu
