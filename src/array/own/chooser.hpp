#pragma once

#include <string>
#include <vector>

#include "breakeven/array.hpp"
#include "runtime/cost_model.hpp"

// Placement for functions that make their own results, and run with no lock held: `be.choose`.

namespace breakeven::detail {

/// One call, from its placement until its results are there.
struct Choice {
  Backend* backend = nullptr;  ///< Where the function is to run.
  Device owner;                ///< Whom the results are to belong to.
  /// The inputs, which are on that device now and belong to it.
  std::vector<Array> inputs;

  std::string name;
  std::string reason;
  Activity run;
  std::uint64_t result_kind = 0;
  double input_bytes = 1;
  double predicted_seconds = 0;
  double start_seconds = 0;
  double run_start_seconds = 0;
  std::vector<std::pair<const Backend*, float>> regrets;  ///< What the results inherit.
};

/// What is known of one pair of functions. Any thread may use it.
class Chooser {
 public:
  /// `identity` tells its timings from those of other functions of that name.
  Chooser(std::string name, std::string_view identity);

  /// `failure` says why the GPU's function is not to be called, if it has failed.
  /// @throws ValueError, DeviceError
  Choice begin(std::span<const Array> inputs, double size, const std::string& failure);

  /// Waits for the results, learns from the time, and reports the step.
  void end(const Choice& choice, std::span<const Array> results);

 private:
  std::string name_;
  std::uint64_t identity_;

  // The engine lock guards these.
  bool is_warm_ = false;        ///< The GPU's function has had its first call.
  double forgone_seconds_ = 0;  ///< By putting that off.
  double result_share_ = 1;     ///< The last results' bytes, for each byte of the inputs.
};

}  // namespace breakeven::detail
