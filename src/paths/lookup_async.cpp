#include <algorithm>
#include <exception>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "array/value.hpp"
#include "breakeven/paths.hpp"
#include "core/system.hpp"
#include "paths/index_state.hpp"
#include "paths/packing.hpp"
#include "runtime/completion.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/locks.hpp"
#include "runtime/recorder.hpp"
#include "runtime/worker.hpp"

// Requests wait in one list. The evaluation thread takes all that are there, so those that come
// while it is busy make the next batch, and none is ever held back for company.

namespace breakeven::paths {
namespace {

using namespace detail;
using detail::paths::host_array;

struct Question {
  Index index;
  PackedPaths paths;  ///< Of our own making, so they stay on the host.
  bool follows;
  Device device;
  Recorders recorders;

  [[nodiscard]] std::int64_t count() const { return paths.offsets.size() - 1; }
  [[nodiscard]] bool can_join(const Question& other) const {
    return &IndexAccess::image(index) == &IndexAccess::image(other.index) &&
           follows == other.follows && device == other.device;
  }
};

struct Outcome {
  std::optional<Array> answers;
  std::exception_ptr error;
};

template <class Element>
const Element* elements_of(const Array& array) {
  const StateLock lock;
  return reinterpret_cast<const Element*>(Access::on_host(array));
}

PackedPaths join(std::span<const Question* const> questions) {
  if (questions.size() == 1) return questions[0]->paths;
  std::int64_t size_bytes = 0;
  std::int64_t path_count = 0;
  for (const Question* question : questions) {
    size_bytes += question->paths.bytes.size();
    path_count += question->count();
  }
  std::uint8_t* bytes = nullptr;
  std::int64_t* offsets = nullptr;
  PackedPaths all{host_array(size_bytes, Device(), bytes),
                  host_array(path_count + 1, Device(), offsets)};
  *offsets = 0;
  for (const Question* question : questions) {
    const PackedPaths& part = question->paths;
    bytes = std::copy_n(elements_of<std::uint8_t>(part.bytes), part.bytes.size(), bytes);
    const auto* const ends = elements_of<std::int64_t>(part.offsets) + 1;
    std::transform(ends, ends + question->count(), offsets + 1,
                   [start = *offsets](std::int64_t end) { return start + end; });
    offsets += question->count();
  }
  return all;
}

/// On the host each caller gets memory of its own. On a GPU that would take a dispatch each.
Array part_of_answers(const Array& all, Range part) {
  if (part.size() == all.size()) return all;
  const auto* const on_host = allows_host(all.device()) ? elements_of<std::int64_t>(all) : nullptr;
  if (on_host == nullptr) return Access::view(all, {part.size()}, {1}, part.first);
  std::int64_t* answers = nullptr;
  Array result = host_array(part.size(), all.device(), answers);
  std::copy_n(on_host + part.first, part.size(), answers);
  return result;
}

/// Answers questions that can join, in one batch.
std::vector<Outcome> answer(std::span<const Question* const> questions) {
  std::vector<Outcome> outcomes;
  try {
    const Question& first = *questions[0];
    const Array all = first.index.lookup(join(questions), {first.follows, first.device});
    std::int64_t start = 0;
    for (const Question* question : questions) {
      outcomes.push_back({part_of_answers(all, {start, start + question->count()}), nullptr});
      start += question->count();
    }
  } catch (...) {
    if (questions.size() == 1) return {{{}, std::current_exception()}};
    // One caller's damaged block is not the others' error.
    outcomes.clear();
    for (const Question* question : questions) outcomes.push_back(answer({&question, 1})[0]);
  }
  return outcomes;
}

}  // namespace

struct Future::State {
  using List = std::vector<std::shared_ptr<State>>;

  /// Guarded by the state lock, which a fork waits for.
  struct Waiting {
    List requests;
    int generation = fork_generation();
  };

  static Waiting& waiting() {
    static constinit Waiting* all = nullptr;
    // What a parent left waiting is for `wait_for` to finish.
    if (all == nullptr || all->generation != fork_generation()) all = new Waiting;
    return *all;
  }

  static void submit(const std::shared_ptr<State>& request) {
    const StateLock lock;
    List& requests = waiting().requests;
    if (requests.empty()) evaluation_worker().post(serve_waiting);
    requests.push_back(request);
  }

  static void serve_waiting() {
    List requests;
    {
      const StateLock lock;
      requests.swap(waiting().requests);
    }
    for (auto first = requests.begin(); first != requests.end();) {
      const auto last = std::stable_partition(first, requests.end(),
                                              [&like = *(*first)->question](const auto& other) {
                                                return like.can_join(*other->question);
                                              });
      serve_together({first, last});
      first = last;
    }
  }

  static void serve_together(std::span<const std::shared_ptr<State>> requests) {
    std::vector<const Question*> questions;
    Recorders recorders;
    for (const auto& request : requests) {
      questions.push_back(request->question.get());
      for (const auto& recorder : request->question->recorders) {
        if (std::ranges::count(recorders, recorder) == 0) recorders.push_back(recorder);
      }
    }
    set_open_recorders(std::move(recorders));
    std::vector<Outcome> outcomes = answer(questions);
    set_open_recorders({});
    for (std::size_t at = 0; at < requests.size(); ++at) {
      requests[at]->settle(std::move(outcomes[at]));
    }
  }

  /// Keeps the first outcome, and lets go of the paths and the index.
  void settle(Outcome first_outcome) {
    std::shared_ptr<const Question> answered;
    const StateLock lock;
    if (completion.is_done()) return;
    answered.swap(question);
    outcome = std::move(first_outcome);
    completion.finish();
  }

  /// An orphaned request falls to whoever asks.
  void settle_after_fork() {
    std::shared_ptr<const Question> open;
    {
      const StateLock lock;
      open = question;
    }
    if (const Question* const one = open.get()) settle(answer({&one, 1})[0]);
  }

  std::shared_ptr<const Question> question;
  Outcome outcome;
  Completion completion;
};

Future Index::lookup_async(std::span<const std::string_view> paths,
                           const LookupOptions& options) const {
  const Device device = device_for_new_array(options.device);
  auto state = std::make_shared<Future::State>();
  state->question = std::make_shared<const Question>(Question{
      *this, detail::paths::pack(paths), options.follow_symlinks, device, open_recorders()});
  Future::State::submit(state);
  return Future(std::move(state));
}

bool Future::done() const { return wait_for(0); }

bool Future::wait_for(double seconds) const {
  Completion& completion = state_->completion;
  if (!completion.is_done() && completion.is_orphaned()) state_->settle_after_fork();
  return completion.wait_for(seconds);
}

Array Future::result() const {
  while (!wait_for(std::numeric_limits<double>::infinity())) {
  }
  const Outcome& outcome = state_->outcome;
  if (!outcome.answers) std::rethrow_exception(outcome.error);
  return *outcome.answers;
}

}  // namespace breakeven::paths
