#pragma once

#include <span>

#include "runtime/cost_model.hpp"
#include "runtime/task.hpp"

// Moving buffers between devices. Calls need the engine lock and started devices.

namespace breakeven::detail {

enum class Direction : std::uint8_t { upload, download };

/// Describes a copy of `size_bytes` between the host and `backend`, for the cost model. Another
/// library's host memory is slower to copy, because it has to be staged.
Activity copying(const Backend& backend, Direction direction, std::int64_t size_bytes,
                 bool is_foreign = false);

struct MoveCost {
  double seconds = 0;
  double prior_seconds = 0;
};

/// Returns the time that `bring` would take.
MoveCost cost_to_bring(const Port& port, const Backend& backend);

/// Returns the device on which `buffer` is shared with another library, or null.
Backend* home_of(const Buffer& buffer);

/// Says whether a copy of the port serves no later task, and so need hold only its extent.
bool is_copied_for_one_task(const Port& port);

/// Waits for the work that other libraries may have queued on `backend`, if it could touch `buffer`
/// or memory that was shared until lately.
void wait_for_other_libraries(const Buffer& buffer, Backend& backend);

/// Returns the buffer's memory on `backend`, valid or not. If the device is full, idle buffers are
/// moved to the host, though none of `in_use`. @throws MemoryError
void* reserve(Buffer& buffer, Backend& backend, std::span<const Port> in_use = {});

/// Returns memory on `backend` that holds what `port` reads. Nothing is in flight afterwards.
/// @throws DeviceError if the only copy was lost. @throws MemoryError
void* bring(const Port& port, Backend& backend, std::span<const Port> in_use = {});
inline void* bring(Buffer& buffer, Backend& backend) { return bring(Port{&buffer}, backend); }

/// Copies some bytes of a buffer to `target` without bringing all of it to the host.
void peek(Buffer& buffer, Range bytes, void* target);

/// Waits until the device that computes `buffer` has done so.
void await(Buffer& buffer);

}  // namespace breakeven::detail
