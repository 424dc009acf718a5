#pragma once

#include <memory>
#include <string>
#include <vector>

#include "array/value.hpp"
#include "runtime/task.hpp"

namespace breakeven::detail {

/// What the planner sees of a user's work, of which it knows only a name, the inputs and a size.
class OwnTask : public Task {
 public:
  /// `name` has to outlive it. @throws ValueError
  OwnTask(const std::string& name, std::span<const Array> inputs, double size);

  [[nodiscard]] std::string name() const override;

  /// Needs the engine lock.
  void compute_inputs() const;

  /// Whom the results belong to.
  Device device;

 protected:
  /// Returns a launcher that calls `work` with the device current, or null if that is not CUDA.
  static std::unique_ptr<Launcher> cuda_launcher(Backend& backend,
                                                 std::function<void(Memory)> work);

  [[nodiscard]] std::size_t port_of(const Value& value) const;

  std::span<const Array> inputs_;
  /// Those of the inputs. While they are held, writers make a copy.
  std::vector<std::shared_ptr<Value>> values_;
};

}  // namespace breakeven::detail
