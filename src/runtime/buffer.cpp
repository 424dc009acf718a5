#include "runtime/buffer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <unordered_set>

#include "devices/registry.hpp"
#include "runtime/locks.hpp"

namespace breakeven::detail {
namespace {

/// The weight of the latest result in a `ReadRate`.
constexpr float kReadWeight = 0.25F;

constinit std::uint64_t use_clock = 0;

/// The buffers that have, or once had, memory on a device.
std::unordered_set<Buffer*>& listed_buffers() {
  static auto& buffers = *new std::unordered_set<Buffer*>;
  return buffers;
}

}  // namespace

Buffer::~Buffer() {
  if (is_listed_) {
    const StateLock lock;
    listed_buffers().erase(this);
  }
  if (foreign_owner_) release_outside_locks(std::move(foreign_owner_));
}

Buffer::Copy* Buffer::find(const Backend& backend) {
  const auto found = std::find_if(copies_.begin(), copies_.end(),
                                  [&](const Copy& copy) { return copy.backend == &backend; });
  return found == copies_.end() ? nullptr : &*found;
}

bool Buffer::is_valid_on(const Backend& backend) const {
  if (backend.shares_host_memory()) return is_host_valid_;
  return std::any_of(copies_.begin(), copies_.end(), [&](const Copy& copy) {
    return copy.backend == &backend && copy.valid_epoch == backend.epoch();
  });
}

std::vector<Backend*> Buffer::holders() const {
  std::vector<Backend*> backends;
  if (is_host_valid_) backends.push_back(&cpu_backend());
  for (const Copy& copy : copies_) {
    if (is_valid_on(*copy.backend)) backends.push_back(copy.backend);
  }
  return backends;
}

std::string Buffer::loss() const {
  if (copies_.empty()) return "the array was lost in a write that failed.";
  const Backend& holder = *copies_.front().backend;
  const std::string problem = holder.problem();
  return fmt::format("the array was held only by {}, and is lost: {}", to_string(holder.id()),
                     problem.empty() ? "the device was reset." : problem);
}

void* Buffer::reserve(Backend& backend) {
  if (backend.shares_host_memory()) {
    reserve_on_host();
    return host_.handle();
  }
  Copy* copy = find(backend);
  if (copy == nullptr) {
    Block block = Block::try_allocate(backend, size_bytes_);
    if (block.handle() == nullptr) return nullptr;
    if (!is_listed_) is_listed_ = listed_buffers().insert(this).second;
    copy = &copies_.emplace_back(Copy{&backend, std::move(block)});
  }
  copy->used_at = ++use_clock;
  return copy->block.handle();
}

void Buffer::mark_valid(Backend& backend) {
  if (backend.shares_host_memory()) {
    is_host_valid_ = true;
  } else {
    find(backend)->valid_epoch = backend.epoch();
  }
}

void Buffer::mark_written(Backend& backend) {
  mark_valid(backend);
  keep_only(backend);
}

void Buffer::drop(const Backend& backend) {
  if (backend.shares_host_memory()) {
    is_host_valid_ = false;
    if (home_ == nullptr || !home_->shares_host_memory()) host_ = {};
  } else if (home_ == &backend) {
    find(backend)->valid_epoch = -1;
  } else {
    std::erase_if(copies_, [&](const Copy& copy) { return copy.backend == &backend; });
  }
}

void Buffer::keep_only(const Backend& backend) {
  if (!backend.shares_host_memory()) drop(cpu_backend());
  for (std::size_t index = copies_.size(); index-- > 0;) {
    if (copies_[index].backend != &backend) drop(*copies_[index].backend);
  }
}

void Buffer::adopt(Backend& backend, void* memory, std::shared_ptr<void> owner) {
  if (backend.shares_host_memory()) {
    host_.borrow(memory);
  } else {
    copies_.emplace_back(Copy{&backend, {}}).block.borrow(memory);
  }
  foreign_owner_ = std::move(owner);
  mark_valid(backend);
  begin_sharing(backend);
}

void Buffer::begin_sharing(Backend& backend) {
  // Memory that is shared already has other copies only while another thread's task uses them.
  if (++share_count_ > 1) return;
  home_ = &backend;
  keep_only(backend);
}

void Buffer::end_sharing() {
  // The borrower lets go as soon as its last kernel is queued, not when that has run.
  home_->expect_foreign_work();
  if (--share_count_ == 0) home_ = nullptr;
}

void Buffer::take_over(Buffer& other) {
  copies_ = std::exchange(other.copies_, {});
  if (!copies_.empty() && !is_listed_) is_listed_ = listed_buffers().insert(this).second;
  is_host_valid_ = std::exchange(other.is_host_valid_, false);
  host_ = std::move(other.host_);
  foreign_owner_ = std::move(other.foreign_owner_);
  if (host_.handle() == other.inline_) {
    host_.borrow(std::memcpy(inline_, other.inline_, sizeof inline_));
  }
  read_rate_ = other.read_rate_;
  regrets_ = other.regrets_;
}

std::vector<Buffer*> Buffer::all_on(const Backend& backend) {
  std::vector<Buffer*> buffers;
  std::copy_if(listed_buffers().begin(), listed_buffers().end(), std::back_inserter(buffers),
               [&](Buffer* buffer) { return buffer->find(backend) != nullptr; });
  std::sort(buffers.begin(), buffers.end(), [&](Buffer* first, Buffer* second) {
    return first->find(backend)->used_at < second->find(backend)->used_at;
  });
  return buffers;
}

void Buffer::count_read_in(ReadRate& rate) {
  rate = rate * (1 - kReadWeight);
  read_rate_ = &rate;
}

void Buffer::note_read() {
  if (ReadRate* rate = std::exchange(read_rate_, nullptr)) {
    *rate = std::min(1.0F, *rate + kReadWeight);
  }
}

}  // namespace breakeven::detail
