#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <future>

#include "lookup_ways.hpp"
#include "runtime/worker.hpp"

namespace breakeven::test::lookups {
namespace {

using paths::FormatError;
using paths::Index;
using paths::PackedPaths;
using ::testing::ElementsAre;

class LookupBatch : public WithSimulatedDevice {
 protected:
  /// Returns an index in which the block that holds the record of `listed[5000]` is damaged.
  [[nodiscard]] Index damaged_in_the_middle() const {
    return edited(index, false,
                  [&](char* bytes) { bytes[name_offset(index, index.lookup(listed[5000]))] ^= 1; });
  }

  /// Returns enough of the listed paths to travel in chunks.
  [[nodiscard]] Paths large_batch() const {
    Paths paths;
    for (std::size_t at = 0; at < 280'001; ++at) paths.push_back(listed[at * 7919 % listed.size()]);
    return paths;
  }

  const Paths listed = numbered_paths(10'000);
  const Index index = Index::from_paths(views_of(listed));
};

TEST_F(LookupBatch, SmallOnesAreNotPlanned) {
  const Paths paths(listed.begin(), listed.begin() + 500);
  const PackedPaths batch = packed<std::int32_t>(paths);
  const std::int64_t task_count = counter("tasks");
  const Report report;
  expect_found(index, paths, answers_of(index.lookup(views_of(paths))));
  expect_found(index, paths, answers_of(index.lookup(batch)));
  EXPECT_EQ(counter("tasks"), task_count);
  EXPECT_EQ(detail::backend_for(simulated).state(), detail::DeviceState::idle);
  EXPECT_EQ(report.steps().at(0).name, "look up 500 paths");
}

TEST_F(LookupBatch, ALoopOfSmallOnesStartsNoDevice) {
  const Paths paths(listed.begin(), listed.begin() + 600);
  const PackedPaths batch = packed<std::int32_t>(paths);
  const Answers expected = answers_of(index.lookup(batch));
  const std::vector<std::string_view> views = views_of(paths);
  for (std::size_t size = 1; size <= views.size(); ++size) {
    const Answers start(expected.begin(), expected.begin() + static_cast<std::ptrdiff_t>(size));
    ASSERT_EQ(answers_of(index.lookup(std::span(views).first(size))), start);
    ASSERT_EQ(answers_of(index.lookup({batch.bytes, batch.offsets[{Slice{.stop = size + 1}}]})),
              start);
  }
  detail::purchase_worker().drain();
  EXPECT_EQ(detail::backend_for(simulated).state(), detail::DeviceState::idle);
}

TEST_F(LookupBatch, AFewPathsCheckOnlyTheirBlocks) {
  const Index damaged = damaged_in_the_middle();
  const Paths few{listed[0], "./some//directory1/file10/..", "nope"};
  EXPECT_EQ(damaged.lookup(listed[0]), index.lookup(listed[0]));
  EXPECT_THAT(answers_of(damaged.lookup(views_of(few))),
              ElementsAre(index.lookup(listed[0]), -ENOTDIR, -ENOENT));
  EXPECT_THROW(static_cast<void>(damaged.lookup(listed[5000])), FormatError);
}

TEST_F(LookupBatch, TakesArraysOfAnyLayout) {
  const Index small = Index::from_paths(views_of({"a", "b"}));
  const Array bytes = asarray(std::vector<std::uint8_t>{'b', '?', 'a', '?'})[{Slice{{}, {}, 2}}];
  const Array none = empty({0}, DType::uint8);
  for (const Device device : {Device(), Device::cpu(), simulated}) {
    EXPECT_THAT(answers_of(small.lookup({bytes, arange(0, 3)}, {true, device})), ElementsAre(2, 1));
    EXPECT_THAT(answers_of(small.lookup({bytes, arange(1, 3)}, {true, device})), ElementsAre(1));
    EXPECT_THAT(answers_of(small.lookup({none, zeros({2}, DType::int32)}, {true, device})),
                ElementsAre(-ENOENT));
    EXPECT_EQ(small.lookup({none, arange(0, 1)}, {true, device}).shape(), Shape{0});
    EXPECT_EQ(small.lookup(views_of({}), {true, device}).shape(), Shape{0});
    EXPECT_EQ(small.lookup(views_of({"a"}), {true, device}).device(), device);
    EXPECT_EQ(small.lookup({bytes.to_device(device), arange(0, 3)}).device(), device);
  }
  const auto look_up = [&](const Array& text, const Array& offsets) {
    return small.lookup({text, offsets});
  };
  EXPECT_THROW(look_up(arange(0, 3), arange(0, 3)), TypeError);
  EXPECT_THROW(look_up(bytes, zeros({2})), TypeError);
  EXPECT_THROW(look_up(bytes, zeros({2, 2}, DType::int64)), ShapeError);
  EXPECT_THROW(look_up(bytes, zeros({0}, DType::int64)), ValueError);
}

TEST_F(LookupBatch, TheIndexMovesOnceThatHasPaid) {
  if (thread_count() > 16) GTEST_SKIP() << "So many threads outrun the simulated device.";
  // The CPU takes equally long on any machine.
  Paths paths;
  for (int at = 0; at < 2000 * thread_count(); ++at) paths.push_back(listed[at % listed.size()]);
  const PackedPaths batch = packed<std::int32_t>(paths);
  // Starting the device and loading the kernel are paid for by another index.
  static_cast<void>(edited(index, true, [](char*) {}).lookup(batch, {true, simulated}));
  const detail::Buffer& table = paths::IndexAccess::buffer(index, detail::paths::Section::table);
  const PackedPaths there{batch.bytes.to_device(simulated).to_device(Device()),
                          batch.offsets.to_device(simulated).to_device(Device())};
  const auto has_moved = [&] { return table.is_valid_on(detail::backend_for(simulated)); };
  expect_found(index, paths, answers_of(index.lookup(there)));
  EXPECT_FALSE(has_moved());
  for (int round = 0; round < 500 && !has_moved(); ++round) static_cast<void>(index.lookup(there));
  EXPECT_TRUE(has_moved());
  const std::int64_t upload_count = counter("uploads");
  expect_found(index, paths, answers_of(index.lookup(there, {true, simulated})));
  EXPECT_EQ(counter("uploads"), upload_count);
}

TEST_F(LookupBatch, AFailureAtAnyPointCostsOnlyTime) {
  const PackedPaths batch = packed<std::int32_t>(listed);
  const Answers expected = answers_of(index.lookup(batch, {true, simulated}));
  for (const char* operation : {"launch", "copy"}) {
    // With the index there, and the bytes nowhere else, the device wins on any machine.
    const Array bytes = (batch.bytes.to_device(simulated) + 0).to_device(Device());
    eval(bytes);
    ASSERT_THAT(bytes.resident_on(), ElementsAre(simulated));
    detail::inject_fault(operation, 0);
    const Array answers = index.lookup({bytes, batch.offsets});
    EXPECT_THAT(answers.resident_on(), ElementsAre(Device::cpu()));
    EXPECT_EQ(answers_of(answers), expected);
  }
  detail::inject_fault("copy", 0);
  EXPECT_THROW(static_cast<void>(index.lookup(batch, {true, simulated})), DeviceError);
}

TEST_F(LookupBatch, LargeOnesTravelInChunks) {
  const Paths paths = large_batch();
  const Answers expected = answers_of(index.lookup(views_of(paths), {true, Device::cpu()}));
  EXPECT_TRUE(answers_of(index.lookup(packed<std::int64_t>(paths, Device(), 5),
                                      {true, simulated})) == expected);
  EXPECT_TRUE(answers_of(index.lookup(views_of(paths))) == expected);

  PackedPaths batch = packed<std::int32_t>(paths);
  detail::inject_fault("launch", 0);
  EXPECT_TRUE(answers_of(index.lookup(batch)) == expected);
  detail::inject_fault("reset", 0);
  batch.offsets.set({Slice{100'000, 200'000}}, INT32_MAX);
  EXPECT_THROW(static_cast<void>(index.lookup(batch, {true, simulated})), ValueError);
}

/// Keeps the evaluation thread busy, so that requests wait.
class Gate {
 public:
  Gate() {
    detail::evaluation_worker().post([opened = opened_.get_future().share()] { opened.wait(); });
  }
  ~Gate() { opened_.set_value(); }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

 private:
  std::promise<void> opened_;
};

TEST_F(LookupBatch, WaitingRequestsBecomeOneDispatch) {
  for (const Device device : {Device::cpu(), simulated}) {
    std::vector<paths::Future> pending;
    const auto paths_of = [&](std::ptrdiff_t size) {
      return Paths(listed.begin() + size, listed.begin() + 2 * size);
    };
    const Report report;
    {
      const Gate gate;
      for (int size = 0; size < 50; ++size) {
        pending.push_back(index.lookup_async(views_of(paths_of(size)), {size != 7, device}));
      }
      EXPECT_FALSE(pending[1].done());
      EXPECT_FALSE(pending[1].wait_for(0.001));
    }
    for (int size = 0; size < 50; ++size) {
      EXPECT_EQ(pending[size].result().device(), device);
      expect_found(index, paths_of(size), answers_of(pending[size].result()));
    }
    Paths names;
    for (const Step& step : report.steps()) {
      if (step.name.starts_with("look up")) names.push_back(step.name);
    }
    EXPECT_THAT(names, ElementsAre("look up 1218 paths", "look up 7 paths"));
  }
}

TEST_F(LookupBatch, OnlyTheRequestThatMeetsDamageFails) {
  std::vector<paths::Future> pending;
  {
    const Gate gate;
    const Index damaged = damaged_in_the_middle();
    pending = {damaged.lookup_async(views_of({listed[5000]})),
               damaged.lookup_async(views_of({listed[0]}))};
  }
  EXPECT_THROW(static_cast<void>(pending[0].result()), FormatError);
  EXPECT_THAT(answers_of(pending[1].result()), ElementsAre(index.lookup(listed[0])));
}

TEST_F(LookupBatch, AForkedChildFinishesWhatWasWaiting) {
  const Paths paths(listed.begin(), listed.begin() + 1000);
  const Answers expected = answers_of(index.lookup(views_of(paths)));
  std::optional<paths::Future> pending;
  {
    const Gate gate;
    pending = index.lookup_async(views_of(paths));
    const pid_t child = fork();
    if (child == 0) {
      _exit(answers_of(index.lookup_async(views_of(paths)).result()) == expected &&
                    answers_of(pending->result()) == expected
                ? 0
                : 1);
    }
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
  }
  EXPECT_EQ(answers_of(pending->result()), expected);
}

}  // namespace
}  // namespace breakeven::test::lookups
