#include "array/cpu/rows.hpp"

#include <cstring>

#include "array/cpu/interpreter.hpp"
#include "array/cpu/reduce.hpp"
#include "array/cpu/tiling.hpp"
#include "devices/cpu/cpu_device.hpp"
#include "devices/cpu/thread_pool.hpp"

// A row program is cut into passes, each an ordinary expression. A thread takes a block of rows
// through all of them while it is in cache, and keeps what they hand on in scratch memory.

namespace breakeven::detail::cpu {
namespace {

constexpr std::int64_t kBlockElements = 8192;
/// What a pass keeps of a longer row would leave the cache, so the next one computes it again.
constexpr std::int64_t kLongestKeptRow = 262144;

/// Where a block finds the elements of an operand, or of a result in scratch memory.
struct Place {
  Input input;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;
};

struct Pass {
  Expression expression;
  std::vector<std::size_t> sources;  ///< The place of each input.
  std::size_t target = 0;
  std::int64_t column_count = 1;
  bool runs_across_rows = true;
  const ReduceKernels* reducer = nullptr;
  double divisor = 1;
};

class Plan {
 public:
  Plan(const RowLoop& loop, std::size_t port_count)
      : rows(loop.rows()),
        block_axis(choose_run_axis(rows)),
        run_length(run_length_for(loop.expression)),
        height(std::clamp<std::int64_t>(kBlockElements / loop.row_length(), 1,
                                        std::min(run_length, rows.lengths[block_axis]))),
        loop_(loop),
        port_count_(port_count),
        has_short_rows_(loop.row_length() < std::min(kLeastRunLength, height)),
        place_of_(loop.roles.size()) {
    for (std::size_t operand = 0; operand < rows.strides.size(); ++operand) {
      places.push_back(
          {loop.operand(operand), rows.strides[operand][block_axis], loop.row_stride(operand)});
    }
    const std::vector<bool> is_kept = choose_kept();
    for (std::size_t result = 0; result < is_kept.size(); ++result) {
      if (is_kept[result]) keep(result);
    }
    for (std::size_t index = 0; index < loop.targets.size(); ++index) {
      const std::size_t target = loop.expression.inputs.size() + index;
      add_pass(loop.results[index], target, loop.row_stride(target) == 0);
    }
  }

  Space rows;
  std::size_t block_axis;
  std::int64_t run_length;
  std::int64_t height;                      ///< Of a block.
  std::vector<Place> places;                ///< The loop's operands come first.
  std::vector<std::int64_t> scratch_bytes;  ///< Of the ports that follow the task's.
  std::vector<Pass> passes;

 private:
  /// Returns which results get a pass of their own: reductions, and what would be computed again.
  [[nodiscard]] std::vector<bool> choose_kept() const {
    constexpr int kNone = -1;
    constexpr int kSeveral = -2;
    const std::vector<Instruction>& program = loop_.expression.program;
    std::vector<int> readers(program.size(), kNone);
    const auto add_reader = [&](std::size_t result, int pass, bool is_per_row) {
      const bool is_only = readers[result] == kNone || readers[result] == pass;
      readers[result] = is_only && is_per_row == loop_.roles[result].is_per_row ? pass : kSeveral;
    };
    int pass_count = 0;
    for (std::size_t index = 0; index < loop_.results.size(); ++index) {
      add_reader(loop_.results[index], pass_count++,
                 loop_.row_stride(loop_.expression.inputs.size() + index) == 0);
    }
    std::vector<bool> is_kept(program.size());
    for (std::size_t result = program.size(); result-- > 0;) {
      const Instruction& instruction = program[result];
      const RowRole& role = loop_.roles[result];
      // Short rows are read a column at a time, which takes gathering.
      const bool takes_work =
          instruction.operand_count > 0 || (has_short_rows_ && !role.is_per_row);
      const bool fits = role.is_per_row || loop_.row_length() <= kLongestKeptRow;
      is_kept[result] = role.reducer || (readers[result] == kSeveral && takes_work && fits);
      const int pass = is_kept[result] ? pass_count++ : readers[result];
      for (const auto operand : std::span(instruction.arguments).first(instruction.operand_count)) {
        add_reader(operand, pass, role.is_per_row && !role.reducer);
      }
    }
    return is_kept;
  }

  void keep(std::size_t result) {
    const Instruction& instruction = loop_.expression.program[result];
    const RowRole& role = loop_.roles[result];
    const std::int64_t width = role.is_per_row ? 1 : loop_.row_length();
    const Input input{static_cast<int>(port_count_ + scratch_bytes.size()), instruction.dtype};
    scratch_bytes.push_back(height * width * item_size(input.dtype));
    const std::size_t place = places.size();
    places.push_back(role.is_per_row   ? Place{input, 1, 0}
                     : has_short_rows_ ? Place{input, 1, height}
                                       : Place{input, width, 1});
    if (role.reducer) {
      Pass& pass = add_pass(instruction.arguments[0], place, false);
      pass.reducer = &find_reducer(*role.reducer, pass.expression.dtype());
      std::memcpy(&pass.divisor, loop_.expression.constants[instruction.arguments[1]].bytes,
                  sizeof pass.divisor);
    } else {
      add_pass(result, place, role.is_per_row);
    }
    place_of_[result] = place;
  }

  Pass& add_pass(std::size_t result, std::size_t target, bool is_per_row) {
    Pass& pass = passes.emplace_back();
    pass.target = target;
    pass.column_count = is_per_row ? 1 : loop_.row_length();
    pass.runs_across_rows = is_per_row || has_short_rows_;
    pass.expression.constants = loop_.expression.constants;
    std::vector<std::optional<std::uint16_t>> copies(place_of_.size());
    copy_into(pass, result, copies);
    return pass;
  }

  /// Appends an instruction with all that it needs, short of what earlier passes have kept.
  std::uint16_t copy_into(Pass& pass, std::size_t result,
                          std::vector<std::optional<std::uint16_t>>& copies) const {
    if (const auto copy = copies[result]) return *copy;
    Instruction instruction = loop_.expression.program[result];
    if (place_of_[result] || instruction.code == Code::input) {
      const std::size_t place = place_of_[result].value_or(instruction.arguments[0]);
      instruction = {
          Code::input, {}, instruction.dtype, 0, {static_cast<std::uint16_t>(pass.sources.size())}};
      pass.sources.push_back(place);
      pass.expression.inputs.push_back(places[place].input);
    }
    for (auto& operand : std::span(instruction.arguments).first(instruction.operand_count)) {
      operand = copy_into(pass, operand, copies);
    }
    pass.expression.program.push_back(instruction);
    return copies[result].emplace(pass.expression.program.size() - 1);
  }

  const RowLoop& loop_;
  std::size_t port_count_;
  bool has_short_rows_;
  std::vector<std::optional<std::size_t>> place_of_;
};

/// Runs blocks on one thread.
class Runner {
 public:
  Runner(const Plan& plan, Memory memory)
      : plan_(plan),
        memory_(memory.begin(), memory.end()),
        states_(plan.height * kLargestStateBytes),
        starts_(plan.places.size()),
        offsets_(plan.places.size()) {
    for (const std::int64_t size_bytes : plan.scratch_bytes) {
      memory_.push_back(scratch_.emplace_back(size_bytes).data());
    }
    for (const Pass& pass : plan.passes) {
      interpreters_.emplace_back(
          pass.expression, memory_,
          pass.runs_across_rows ? plan.height : std::min(plan.run_length, pass.column_count),
          [&](std::size_t input) { return run_stride(pass, pass.sources[input]); });
    }
  }

  void run(const Tiling& blocks, std::int64_t block) {
    std::ranges::fill(starts_, 0);
    const std::int64_t row_count =
        blocks.locate(block, std::span(starts_).first(plan_.rows.strides.size())).length;
    for (std::size_t index = 0; index < interpreters_.size(); ++index) {
      run_pass(plan_.passes[index], interpreters_[index], row_count);
    }
  }

 private:
  [[nodiscard]] std::int64_t run_stride(const Pass& pass, std::size_t place) const {
    return pass.runs_across_rows ? plan_.places[place].row_stride
                                 : plan_.places[place].column_stride;
  }

  [[nodiscard]] std::int64_t offset_of(std::size_t place, std::int64_t row,
                                       std::int64_t column) const {
    return starts_[place] + row * plan_.places[place].row_stride +
           column * plan_.places[place].column_stride;
  }

  [[nodiscard]] char* address_of(std::size_t place, std::int64_t row, std::int64_t column) const {
    const Input& input = plan_.places[place].input;
    return static_cast<char*>(memory_[static_cast<std::size_t>(input.port)]) +
           (input.offset + offset_of(place, row, column)) * item_size(input.dtype);
  }

  void run_pass(const Pass& pass, Interpreter& interpreter, std::int64_t row_count) {
    const auto state_count = static_cast<std::size_t>(row_count);
    if (pass.reducer != nullptr) pass.reducer->reset(states_.data(), state_count);
    if (pass.runs_across_rows) {
      for (std::int64_t column = 0; column < pass.column_count; ++column) {
        run_at(pass, interpreter, 0, column, row_count);
      }
    } else {
      for (std::int64_t row = 0; row < row_count; ++row) {
        for (std::int64_t column = 0; column < pass.column_count; column += plan_.run_length) {
          run_at(pass, interpreter, row, column,
                 std::min(plan_.run_length, pass.column_count - column));
        }
      }
    }
    if (pass.reducer != nullptr) {
      pass.reducer->finish(states_.data(), address_of(pass.target, 0, 0), state_count,
                           pass.divisor);
    }
  }

  void run_at(const Pass& pass, Interpreter& interpreter, std::int64_t row, std::int64_t column,
              std::int64_t length) {
    for (std::size_t input = 0; input < pass.sources.size(); ++input) {
      offsets_[input] = offset_of(pass.sources[input], row, column);
    }
    const auto count = static_cast<std::size_t>(length);
    if (const ReduceKernels* reducer = pass.reducer) {
      char* state = states_.data() + static_cast<std::size_t>(row) * reducer->state_bytes;
      (pass.runs_across_rows ? reducer->update : reducer->fold)(
          state, interpreter.run(offsets_, length), count, column);
      return;
    }
    char* target = address_of(pass.target, row, column);
    const std::int64_t stride = run_stride(pass, pass.target);
    const void* results = interpreter.run(offsets_, length, stride == 1 ? target : nullptr);
    if (results != target) find_copy(pass.expression.dtype())(results, 1, target, stride, count);
  }

  const Plan& plan_;
  std::vector<void*> memory_;
  std::vector<Scratch> scratch_;
  Scratch states_;
  std::vector<Interpreter> interpreters_;
  std::vector<std::int64_t> starts_;  ///< Of the block, in each place.
  std::vector<std::int64_t> offsets_;
};

}  // namespace

void run_rows(const RowLoop& loop, Memory memory, const Load& load) {
  const Plan plan(loop, memory.size());
  const Tiling blocks(plan.rows, plan.block_axis, plan.height);
  parallel_for(blocks.count(), spread_for(core_seconds(load)), [&](Range range) {
    Runner runner(plan, memory);
    for (std::int64_t block = range.first; block < range.last; ++block) runner.run(blocks, block);
  });
}

}  // namespace breakeven::detail::cpu
