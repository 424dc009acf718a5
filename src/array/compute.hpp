#pragma once

#include "array/fusion.hpp"

// Turns pending values into tasks for the runtime.

namespace breakeven::detail {

/// What the caller will do with a value next.
enum class Purpose : std::uint8_t { none, await, read_on_host, continue_graph };

/// Computes `value` if it is pending, perhaps without waiting. Needs the engine lock. If it throws,
/// the value stays pending.
void compute(Value& value, Purpose purpose = Purpose::none);

/// Computes values that the user has not asked for yet, and returns whether all went well. Their
/// errors are left for those who read them. Needs the engine lock.
bool try_to_compute(std::span<const std::shared_ptr<Value>> values);

/// Computes a value for which `can_run_at_once` holds. Needs the state lock.
void compute_at_once(Value& value);

/// Computes whatever `node` reads and cannot fuse, and returns its fusion. Needs the engine lock,
/// unless nothing that it reads is pending.
Fusion fuse_after_dependencies(const Node& node);

}  // namespace breakeven::detail
