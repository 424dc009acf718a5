#pragma once

#include "core/host_device.hpp"

// The mapped memory through which the host feeds a kernel that is already running. The host
// compiler, nvcc and NVRTC all compile this file.
//
// Commands are numbered by tickets, and lie in a ring. One run of the kernel is a shift. Shifts are
// launched on the compute stream, so a command comes after all that was queued before its shift.
//
// - A shift ends at its own `stop` command, which the host posts before any other use of the
//   stream. So later work comes after the commands.
// - It also ends by itself, when it is old or idle. It then sets `leaving_shift`, and runs what it
//   still finds. The host posts a command and then reads `leaving_shift`. With a full fence on each
//   side, one of them sees the other: the command is run, or the host starts another shift.
// - So every command gets run with no further help from the host, and `done_ticket` tells the next
//   shift where to start.
// - Workloads have kernels of their own for shifts. The host stops one before it posts another's
// work.

namespace breakeven::detail::cuda {

inline constexpr unsigned kSlotCount = 32;
inline constexpr unsigned kHeadWordCount = 32;
inline constexpr unsigned kMostCommandWords = 512;
inline constexpr unsigned kStagingBytes = 16384;

/// A thread's share of shared memory is some registers, of 8 bytes each.
inline constexpr int kMostRegisters = 32;
inline constexpr int kResidentRegisters = 8;
inline constexpr int kResidentThreads = 1024;

inline constexpr unsigned kShiftNanoseconds = 1000000;
inline constexpr unsigned kIdleNanoseconds = 200000;

/// A command's first word holds its kind in the low byte, and its number of words above that.
enum class CommandKind : unsigned char {
  none,
  stop,      ///< Then the shift.
  upload,    ///< Then a number of bytes, and their address in two words.
  download,  ///< The same.
  work,
};

BREAKEVEN_HOST_DEVICE constexpr unsigned command_header(CommandKind kind, unsigned word_count) {
  return static_cast<unsigned>(kind) | word_count << 8;
}
BREAKEVEN_HOST_DEVICE constexpr CommandKind kind_in(unsigned header) {
  return static_cast<CommandKind>(header & 0xff);
}
BREAKEVEN_HOST_DEVICE constexpr unsigned word_count_in(unsigned header) { return header >> 8; }

struct Slot {
  /// Each has the ticket in its high half, so the read that finds a command also brings it.
  unsigned long long head[kHeadWordCount];
  /// Written before the head.
  unsigned rest[kMostCommandWords - kHeadWordCount];
};

struct Mailbox {
  Slot slots[kSlotCount];
  alignas(128) unsigned done_ticket;
  alignas(128) unsigned leaving_shift;
  alignas(128) unsigned char staging[kStagingBytes];  ///< The host's end of small copies.
};

struct ShiftArguments {
  Mailbox* mailbox;
  unsigned long long shift;
};

/// With no mailbox to serve, the interpreter runs this one command on the whole grid.
struct KernelArguments : ShiftArguments {
  unsigned words[kMostCommandWords];
};

}  // namespace breakeven::detail::cuda
