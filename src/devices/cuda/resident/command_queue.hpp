#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "devices/cuda/resident/mailbox.hpp"

namespace breakeven::detail::cuda {

using Ticket = std::uint32_t;
using Command = std::span<const std::uint32_t>;

/// The stream that shifts run on, one after another.
class ShiftStream {
 public:
  virtual ~ShiftStream() = default;

  /// Queues a shift, and returns whether that worked.
  virtual bool start_shift(std::uint32_t shift) = 0;
  virtual void wait_for_shifts() = 0;
};

/// The host's side of the mailbox. Only `spin_until_done` may overlap other calls.
class CommandQueue {
 public:
  CommandQueue(Mailbox& mailbox, ShiftStream& stream);

  /// Returns the command's ticket; or nothing, if it will not run because the ring stays full or no
  /// shift can start. The queue is then closed.
  std::optional<Ticket> submit(Command command);

  /// Ends the shift after the commands so far, so that the stream can take other work. Never waits.
  void close();

  /// The last command, unless the queue is closed.
  [[nodiscard]] std::optional<Ticket> open_ticket() const;

  /// Waits for at most `seconds`, and says whether the command has been run.
  [[nodiscard]] bool spin_until_done(Ticket ticket, double seconds) const;

 private:
  bool make_room();
  void post(Command command);
  bool start_shift();
  void withdraw_unread();

  Mailbox& mailbox_;
  ShiftStream& stream_;
  Ticket posted_;
  Ticket known_done_;  ///< Saves a cache miss for most commands.
  Ticket last_command_ = 0;
  std::uint32_t shift_;
  bool is_open_ = false;
};

}  // namespace breakeven::detail::cuda
