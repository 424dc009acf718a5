#include "runtime/copier.hpp"

#include "breakeven/errors.hpp"
#include "core/counters.hpp"
#include "devices/cpu/thread_pool.hpp"

namespace breakeven::detail {
namespace {

/// Below this, the driver's own staging is as fast.
constexpr std::int64_t kLeastStagedBytes = 512 * kKibibyte;
constexpr std::int64_t kStageBytes = 8 * kMebibyte;
constexpr std::size_t kMostStages = 6;

constexpr Lane kLanes[] = {Lane::upload, Lane::compute, Lane::download};

constexpr unsigned bit_of(Lane lane) { return 1U << static_cast<unsigned>(lane); }

}  // namespace

Copier::~Copier() {
  for (const Lane lane : kLanes) {
    try {
      if ((used_lanes_ & bit_of(lane)) != 0) backend_.wait(lane);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): an earlier error is on its way.
    }
  }
}

bool Copier::goes_directly(Lane lane, Block& host, Range bytes) {
  used_lanes_ |= bit_of(lane);
  return host.pin_for(backend_) || bytes.size() < kLeastStagedBytes;
}

void Copier::upload(Lane lane, Block& host, void* block, Range bytes) {
  const char* source = static_cast<const char*>(host.handle());
  if (goes_directly(lane, host, bytes)) {
    backend_.upload(lane, block, bytes.first, source + bytes.first, bytes.size());
    return;
  }
  for (std::int64_t at = bytes.first; at < bytes.last; at += kStageBytes) {
    Stage& stage = next_stage(bytes.last - at);
    parallel_copy(stage.block.handle(), source + at, stage.size_bytes);
    backend_.upload(lane, block, at, stage.block.handle(), stage.size_bytes);
    stage.copied = backend_.mark(lane);
  }
}

void Copier::download(Lane lane, Block& host, const void* block, Range bytes) {
  totals.downloaded_bytes += bytes.size();
  char* target = static_cast<char*>(host.handle());
  if (goes_directly(lane, host, bytes)) {
    backend_.download(lane, target + bytes.first, block, bytes.first, bytes.size());
    return;
  }
  for (std::int64_t at = bytes.first; at < bytes.last; at += kStageBytes) {
    Stage& stage = next_stage(bytes.last - at);
    stage.target = target + at;
    backend_.download(lane, stage.block.handle(), block, at, stage.size_bytes);
    stage.copied = backend_.mark(lane);
  }
}

Copier::Stage& Copier::next_stage(std::int64_t size_bytes) {
  if (stages_.size() == kMostStages) retire_oldest();
  Block block = Block::on_host(kStageBytes);
  block.pin_for(backend_);
  return stages_.emplace_back(
      Stage{std::move(block), std::min(size_bytes, kStageBytes), nullptr, {}});
}

void Copier::retire_oldest() {
  const Stage& stage = stages_.front();
  backend_.wait_for(stage.copied);
  if (stage.target != nullptr) parallel_copy(stage.target, stage.block.handle(), stage.size_bytes);
  stages_.pop_front();
}

void Copier::finish() {
  while (!stages_.empty()) retire_oldest();
  for (const Lane lane : kLanes) {
    if ((used_lanes_ & bit_of(lane)) != 0) backend_.wait(lane);
  }
  used_lanes_ = 0;
}

}  // namespace breakeven::detail
