#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "breakeven/device.hpp"

// Switches and counters for tests and benchmarks. None of this is public.

namespace breakeven::detail {

/// Sets the most elements that an op may have and still run at once; returns the old limit.
/// With -1, every op is recorded, fused and planned.
std::int64_t set_immediate_limit(std::int64_t element_count);

/// Returns the device "simulated:0": it has memory and costs of its own, like a GPU's, and runs the
/// CPU's kernels. The planner considers it only while `automatic` is true.
Device simulate_device(bool automatic);

/// Has these functions mean "simulated:`index`" from now on.
void select_simulated_device(std::uint8_t index);

/// Makes the simulated device fail once, after `successes` more calls of `operation`, which is
/// "start", "allocate", "copy", "compile" or "launch". "fill" is an allocation that finds the
/// device full, and "crash" a launch that loses its context. "lose" loses its context now, and
/// "reset" brings it back with no faults pending and its usual capacity.
void inject_fault(const std::string& operation, std::int64_t successes);

/// Limits the simulated device's memory.
void set_simulated_capacity(std::int64_t size_bytes);

/// Divides its predicted times by `factor`, until it is reset.
void set_simulated_speed(double factor);

/// Has the planner consider "webgpu:0", or not.
void offer_webgpu(bool automatic);

/// Has the CPU run what it lacks even when it is named, or not, so that it can take every case.
void excuse_webgpu(bool is_excused);

/// Lowers its limits on bindings to these. Larger ones restore its own.
void narrow_webgpu(std::int64_t binding_bytes, int binding_count);

/// Loses it for good, as a fault would.
void destroy_webgpu();

/// Returns totals since the process began: "gpu_starts", "kernels_loaded" (compiled, or read from
/// the cache), "faults", "tasks", "uploads", "downloads", "host_live_bytes", "host_peak_bytes" and
/// "device_live_bytes". Memory counts pooled blocks only, and each call restarts the peak.
std::map<std::string, std::int64_t> counters();

}  // namespace breakeven::detail
