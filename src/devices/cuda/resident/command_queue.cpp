#include "devices/cuda/resident/command_queue.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "core/system.hpp"

namespace breakeven::detail::cuda {
namespace {

/// For the command, the stop of a shift that it races, and the stop of the next one.
constexpr Ticket kSlotsNeeded = 3;
/// A ring that stays full for longer is behind other work on the stream.
constexpr double kRoomSeconds = 100e-6;

std::uint32_t load(unsigned& word) { return std::atomic_ref(word).load(std::memory_order_acquire); }

/// Tickets wrap around.
bool has_reached(Ticket done, Ticket wanted) {
  return static_cast<std::int32_t>(done - wanted) >= 0;
}

void write_head(Slot& slot, Ticket ticket, Command words) {
  const auto tag = static_cast<unsigned long long>(ticket) << 32;
  for (std::size_t word = 0; word < kHeadWordCount; ++word) {
    std::atomic_ref(slot.head[word])
        .store(tag | (word < words.size() ? words[word] : 0), std::memory_order_relaxed);
  }
}

}  // namespace

CommandQueue::CommandQueue(Mailbox& mailbox, ShiftStream& stream)
    : mailbox_(mailbox),
      stream_(stream),
      posted_(mailbox.done_ticket),
      known_done_(posted_),
      shift_(mailbox.leaving_shift) {
  for (Slot& slot : mailbox.slots) write_head(slot, posted_, {});
}

std::optional<Ticket> CommandQueue::submit(Command command) {
  if (!make_room()) {
    close();
    return {};
  }
  post(command);
  last_command_ = posted_;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (is_open_ && load(mailbox_.leaving_shift) == shift_) close();
  if (is_open_ || start_shift()) return last_command_;
  withdraw_unread();
  // The shift that was leaving may have run it after all.
  return has_reached(posted_, last_command_) ? std::optional(last_command_) : std::nullopt;
}

void CommandQueue::close() {
  // Even a shift that is leaving needs its stop, or it might run the next shift's commands.
  if (is_open_) post(std::array{command_header(CommandKind::stop, 2), shift_});
  is_open_ = false;
}

std::optional<Ticket> CommandQueue::open_ticket() const {
  return is_open_ ? std::optional(last_command_) : std::nullopt;
}

bool CommandQueue::spin_until_done(Ticket ticket, double seconds) const {
  constexpr int kPollsPerClockReading = 256;
  std::optional<double> deadline;
  for (;;) {
    for (int poll = 0; poll < kPollsPerClockReading; ++poll) {
      if (has_reached(load(mailbox_.done_ticket), ticket)) return true;
    }
    const double now = now_seconds();
    if (!deadline) deadline = now + seconds;
    if (now >= *deadline) return false;
  }
}

bool CommandQueue::make_room() {
  const Ticket needed = posted_ + kSlotsNeeded - kSlotCount;
  if (has_reached(known_done_, needed)) return true;
  if (!spin_until_done(needed, is_open_ ? kRoomSeconds : 0)) return false;
  known_done_ = load(mailbox_.done_ticket);
  return true;
}

void CommandQueue::post(Command command) {
  Slot& slot = mailbox_.slots[++posted_ % kSlotCount];
  if (command.size() > kHeadWordCount)
    std::ranges::copy(command.subspan(kHeadWordCount), slot.rest);
  std::atomic_thread_fence(std::memory_order_release);
  write_head(slot, posted_, command);
}

bool CommandQueue::start_shift() {
  is_open_ = stream_.start_shift(++shift_);
  return is_open_;
}

void CommandQueue::withdraw_unread() {
  stream_.wait_for_shifts();
  known_done_ = load(mailbox_.done_ticket);
  for (; posted_ != known_done_; --posted_) {
    write_head(mailbox_.slots[posted_ % kSlotCount], known_done_, {});
  }
}

}  // namespace breakeven::detail::cuda
