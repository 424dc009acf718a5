#include "core/config.hpp"

#if BREAKEVEN_WITH_CUDA

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>
#include <memory>
#include <mutex>
#include <numeric>
#include <random>
#include <thread>

#include "devices/cuda/resident/command_queue.hpp"

// The kernel needs the intrinsics first.
#include "mapped_on_host.hpp"

#include "devices/cuda/resident/shift.cuh"

namespace breakeven::detail::cuda {
namespace {

/// A stream whose shifts are the kernel's own source, on the emulator. Work is numbered, and only
/// notes its number, so the log shows what ran and in which order.
class EmulatedStream final : public ShiftStream {
 public:
  explicit EmulatedStream(Ticket first_ticket = 0) {
    mailbox->done_ticket = first_ticket;
    queue.emplace(*mailbox, *this);
    clock_step_nanoseconds = kIdleNanoseconds / 2;
  }
  ~EmulatedStream() override { before_mapped_access = nullptr; }

  /// Submits the next number, as a command of `word_count` words that all depend on it.
  std::optional<Ticket> submit(unsigned word_count = 2) {
    std::vector<std::uint32_t> words(word_count);
    std::iota(words.begin() + 1, words.end(), next_number_);
    words[0] = command_header(CommandKind::work, word_count);
    const std::optional<Ticket> ticket = queue->submit(words);
    if (ticket) ++next_number_;
    return ticket;
  }

  /// Queues the next number as ordinary work on the stream.
  void launch() {
    queue->close();
    push([this, number = next_number_++] { log_.push_back(number); });
  }

  bool start_shift(std::uint32_t shift) override {
    if (refuses_shifts) return false;
    ++shift_count;
    push([this, shift] {
      test::emulator::launch(1, 2 * kWarpThreads,
                             [&] { Shift(*mailbox, shift).serve([&] { note_work(); }); });
    });
    return true;
  }

  /// Runs all that is on the stream.
  void wait_for_shifts() override {
    for (std::unique_lock lock(mutex_); !work_.empty(); lock.lock()) {
      const std::function<void()> next = std::move(work_.front());
      work_.pop_front();
      lock.unlock();
      next();
    }
  }

  void expect_all_once_in_order() {
    wait_for_shifts();
    std::vector<unsigned> expected(next_number_);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(log_, expected);
  }

  std::unique_ptr<Mailbox> mailbox = std::make_unique<Mailbox>();
  std::optional<CommandQueue> queue;
  int shift_count = 0;
  bool refuses_shifts = false;

 private:
  void push(std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    work_.push_back(std::move(work));
  }

  void note_work() {
    if (threadIdx.x != kWarpThreads + 1) return;
    const unsigned* words = command_words();
    bool is_whole = true;
    for (unsigned word = 2; word < word_count_in(words[0]); ++word) {
      is_whole &= words[word] == words[word - 1] + 1;
    }
    log_.push_back(is_whole ? words[1] : ~0U);
  }

  std::mutex mutex_;
  std::deque<std::function<void()>> work_;
  std::vector<unsigned> log_;
  unsigned next_number_ = 0;
};

/// Has the host `act` just before each of a shift's accesses to the mailbox in turn.
void at_every_moment_of_a_shift(const std::function<void(EmulatedStream&)>& act) {
  for (int moment = 0;; ++moment) {
    EmulatedStream stream;
    int access_count = 0;
    before_mapped_access = [&] {
      if (access_count++ == moment) act(stream);
    };
    ASSERT_TRUE(stream.submit());
    stream.expect_all_once_in_order();
    ASSERT_FALSE(::testing::Test::HasFailure()) << "at access " << moment;
    if (access_count <= moment) return;
  }
}

TEST(CommandQueue, ManyCommandsShareOneShift) {
  EmulatedStream stream;
  clock_step_nanoseconds = 0;
  for (const unsigned word_count : {2U, kHeadWordCount, kHeadWordCount + 1, kMostCommandWords}) {
    ASSERT_TRUE(stream.submit(word_count));
  }
  const Ticket last = stream.queue->open_ticket().value();
  stream.queue->close();
  EXPECT_FALSE(stream.queue->spin_until_done(last, 0));
  stream.expect_all_once_in_order();
  EXPECT_TRUE(stream.queue->spin_until_done(last, 0));
  EXPECT_EQ(stream.shift_count, 1);
}

TEST(CommandQueue, ASubmissionThatRacesTheExitRunsOnce) {
  at_every_moment_of_a_shift([](EmulatedStream& stream) { ASSERT_TRUE(stream.submit()); });
}

TEST(CommandQueue, NoCommandOvertakesWorkOnTheStream) {
  at_every_moment_of_a_shift([](EmulatedStream& stream) {
    stream.launch();
    ASSERT_TRUE(stream.submit());
    stream.launch();
  });
}

TEST(CommandQueue, AShiftThatIsNeverIdleEndsToo) {
  EmulatedStream stream;
  int left = 100;
  before_mapped_access = [&] {
    const bool has_caught_up = stream.queue->spin_until_done(*stream.queue->open_ticket() - 1, 0);
    if (threadIdx.x == 0 && left > 0 && has_caught_up && stream.submit()) --left;
  };
  clock_step_nanoseconds = kShiftNanoseconds / 10;
  ASSERT_TRUE(stream.submit());
  stream.expect_all_once_in_order();
  EXPECT_EQ(left, 0);
  EXPECT_GE(stream.shift_count, 5);
}

TEST(CommandQueue, AFullRingDeclines) {
  EmulatedStream stream;
  unsigned count = 0;
  while (stream.submit()) ASSERT_LT(++count, kSlotCount);
  EXPECT_FALSE(stream.queue->open_ticket());
  stream.launch();
  stream.expect_all_once_in_order();
  EXPECT_TRUE(stream.submit());
  stream.expect_all_once_in_order();
}

TEST(CommandQueue, ACommandWithNoShiftIsWithdrawn) {
  EmulatedStream stream;
  for (int round = 0; round < 3; ++round) {
    stream.refuses_shifts = true;
    EXPECT_FALSE(stream.submit(40));
    stream.refuses_shifts = false;
    EXPECT_TRUE(stream.submit());
    stream.expect_all_once_in_order();
  }
}

TEST(CommandQueue, CopiesMoveExactlyTheirBytes) {
  EmulatedStream stream;
  const auto copy = [&](CommandKind kind, const unsigned char* on_device, unsigned size_bytes) {
    const auto address = reinterpret_cast<std::uint64_t>(on_device);
    ASSERT_TRUE(stream.queue->submit(std::array{command_header(kind, 4), size_bytes,
                                                static_cast<unsigned>(address),
                                                static_cast<unsigned>(address >> 32)}));
    stream.wait_for_shifts();
  };
  for (const unsigned offset : {0U, 3U, 8U}) {
    for (const unsigned size_bytes : {0U, 1U, 8U, 1001U, kStagingBytes}) {
      std::vector<unsigned char> bytes(size_bytes);
      std::iota(bytes.begin(), bytes.end(), 1);
      std::vector<unsigned char> memory(offset + size_bytes + 9);
      std::vector<unsigned char> expected = memory;
      std::ranges::copy(bytes, expected.begin() + offset);
      std::ranges::copy(bytes, stream.mailbox->staging);
      copy(CommandKind::upload, &memory[offset], size_bytes);
      EXPECT_EQ(memory, expected);
      std::ranges::fill(stream.mailbox->staging, 0);
      copy(CommandKind::download, &memory[offset], size_bytes);
      EXPECT_TRUE(std::equal(bytes.begin(), bytes.end(), stream.mailbox->staging));
    }
  }
}

TEST(CommandQueue, TwoThreadsKeepTheOrderWhileTicketsWrapAround) {
  EmulatedStream stream(~Ticket{0} - 500);
  {
    const std::jthread gpu([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::yield()) stream.wait_for_shifts();
    });
    std::minstd_rand engine(1);
    for (int count = 0; count < 3000;) {
      const auto word_count = static_cast<unsigned>(2 + engine() % 100);
      if (engine() % 16 == 0) {
        stream.launch();
      } else if (const auto ticket = stream.submit(word_count)) {
        ++count;
        // Waiting makes the next submission meet a shift that is about to leave.
        if (engine() % 64 == 0) {
          ASSERT_TRUE(stream.queue->spin_until_done(*ticket, 60));
        }
      } else {
        std::this_thread::yield();
      }
    }
  }
  stream.expect_all_once_in_order();
}

}  // namespace
}  // namespace breakeven::detail::cuda

#endif
