// The fortified longjmp refuses to jump between stacks.
#undef _FORTIFY_SOURCE

#include "warp_emulator.hpp"

#include <ucontext.h>

#include <csetjmp>
#include <deque>
#include <memory>
#include <random>
#include <stdexcept>
#include <vector>

// Sanitizers intercept longjmp, and take all of a thread's jumps to be on one stack. They do not
// see the compiler's own jumps, which Clang lacks on arm64.
#if defined(BREAKEVEN_SANITIZED) && defined(__x86_64__)
#define BREAKEVEN_SET_JUMP(point) __builtin_setjmp(reinterpret_cast<void**>(point))
#define BREAKEVEN_JUMP(point) __builtin_longjmp(reinterpret_cast<void**>(point), 1)
#else
#define BREAKEVEN_SET_JUMP(point) _setjmp(point)
#define BREAKEVEN_JUMP(point) _longjmp(point, 1)
#endif

namespace breakeven::test::emulator {
namespace {

constexpr unsigned kLanes = 32;
constexpr std::size_t kStackBytes = 64 << 10;

// Only a fiber's first turn uses ucontext, which makes a system call for every switch.
struct Fiber {
  std::unique_ptr<char[]> stack{new char[kStackBytes]};
  std::jmp_buf resume_point;
  bool has_started = false;
};

/// Two results, since one thread may reach the next meeting before another has read the last.
template <class Result>
struct Meeting {
  unsigned arrived = 0;
  unsigned generation = 0;
  Result results[2] = {};
};

struct Scheduler {
  std::deque<Fiber> fibers;
  std::vector<unsigned> ready;
  std::vector<Meeting<LaneValues>> warps;
  Meeting<bool> block;
  std::jmp_buf resume_point;
  std::minstd_rand engine;
  const std::function<void()>* kernel = nullptr;
  unsigned thread_count = 0;
  unsigned finished_count = 0;
} scheduler;

void suspend() {
  if (BREAKEVEN_SET_JUMP(scheduler.fibers[thread_index.x].resume_point) == 0) {
    BREAKEVEN_JUMP(scheduler.resume_point);
  }
}

void run_kernels() {
  for (;;) {
    (*scheduler.kernel)();
    ++scheduler.finished_count;
    suspend();
  }
}

[[noreturn]] void start(Fiber& fiber) {
  static ucontext_t context;
  fiber.has_started = true;
  getcontext(&context);
  context.uc_stack.ss_sp = fiber.stack.get();
  context.uc_stack.ss_size = kStackBytes;
  makecontext(&context, run_kernels, 0);
  setcontext(&context);
  throw std::runtime_error("cannot start a fiber");
}

void resume(unsigned thread) {
  thread_index.x = thread;
  if (BREAKEVEN_SET_JUMP(scheduler.resume_point) != 0) return;
  Fiber& fiber = scheduler.fibers[thread_index.x];
  if (!fiber.has_started) start(fiber);
  BREAKEVEN_JUMP(fiber.resume_point);
}

void make_ready(unsigned first, unsigned count) {
  const unsigned turn = scheduler.engine() % count;
  const bool is_reversed = scheduler.engine() % 2 == 0;
  for (unsigned step = 0; step < count; ++step) {
    scheduler.ready.push_back(first + (turn + (is_reversed ? count - step : step)) % count);
  }
}

template <class Result>
void meet(Meeting<Result>& meeting, unsigned first, unsigned count) {
  if (++meeting.arrived == count) {
    meeting.arrived = 0;
    ++meeting.generation;
    make_ready(first, count);
  }
  suspend();
}

}  // namespace

const LaneValues& exchange_in_warp(std::uint64_t value) {
  Meeting<LaneValues>& warp = scheduler.warps[thread_index.x / kLanes];
  LaneValues& values = warp.results[warp.generation % 2];
  values[thread_index.x % kLanes] = value;
  meet(warp, thread_index.x / kLanes * kLanes, kLanes);
  return values;
}

bool any_in_block(bool value) {
  Meeting<bool>& block = scheduler.block;
  bool& result = block.results[block.generation % 2];
  result = value || (block.arrived > 0 && result);
  meet(block, 0, scheduler.thread_count);
  return result;
}

void launch(unsigned grid_size, unsigned thread_count, const std::function<void()>& kernel) {
  if (scheduler.fibers.size() < thread_count) scheduler.fibers.resize(thread_count);
  scheduler.warps.assign(thread_count / kLanes, {});
  scheduler.block = {};
  threads_per_block.x = thread_count;
  blocks_per_grid.x = grid_size;
  scheduler.kernel = &kernel;
  scheduler.thread_count = thread_count;
  for (block_index.x = 0; block_index.x < grid_size; ++block_index.x) {
    scheduler.finished_count = 0;
    make_ready(0, thread_count);
    while (!scheduler.ready.empty()) {
      const unsigned thread = scheduler.ready.back();
      scheduler.ready.pop_back();
      resume(thread);
    }
    if (scheduler.finished_count != thread_count) {
      scheduler.fibers.clear();
      throw std::runtime_error("threads wait for others that never come");
    }
  }
}

}  // namespace breakeven::test::emulator
