#include <atomic>
#include <fstream>
#include <thread>

#include "core/files.hpp"
#include "core/system.hpp"
#include "core/text.hpp"
#include "devices/cpu/thread_pool.hpp"
#include "support.hpp"

namespace breakeven::detail {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Files : public test::WithEmptyCache {
 protected:
  void put(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((folder / name).parent_path());
    std::ofstream(folder / name) << text;
  }
};

TEST_F(Files, TheTightestCgroupQuotaCounts) {
  put("jobs/cpu.max", "150000 100000\n");
  put("jobs/mine/cpu.max", "max 100000\n");
  put("cpu,cpuacct/cpu.cfs_quota_us", "400000\n");
  put("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  put("cpu,cpuacct/free/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cgroup_core_limit("0::/jobs/mine\n", folder), 2);
  EXPECT_EQ(cgroup_core_limit("5:memory:/x\n3:cpu,cpuacct:/free\n", folder), 4);
  EXPECT_EQ(cgroup_core_limit("0::/other\n", folder), std::nullopt);
  EXPECT_EQ(cgroup_core_limit("", folder), std::nullopt);
}

TEST_F(Files, AReplacedFileKeepsItsLinkAndMode) {
  using std::filesystem::perms;
  put("real", "old");
  std::filesystem::permissions(folder / "real", perms::owner_read | perms::owner_write);
  std::filesystem::create_symlink("real", folder / "link");
  write_atomically("save", folder / "link", "new", Durability::synced);
  EXPECT_EQ(read_file(folder / "real"), "new");
  EXPECT_TRUE(std::filesystem::is_symlink(folder / "link"));
  EXPECT_EQ(std::filesystem::status(folder / "real").permissions(),
            perms::owner_read | perms::owner_write);
}

TEST_F(Files, AFailedWriteNamesItsCauseAndLeavesNothing) {
  EXPECT_THAT([&] { write_atomically("save", folder / "no" / "file", "x", Durability::synced); },
              ThrowsMessage<OSError>(HasSubstr("No such file")));
  EXPECT_THAT([&] { write_atomically("save", folder, "x", Durability::synced); },
              ThrowsMessage<OSError>(HasSubstr("directory")));
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

TEST(DeviceNames, AreReadAsPeopleTypeThem) {
  EXPECT_EQ(to_string(Device(" CUDA : 1\r\n")), "cuda:1");
  EXPECT_EQ(Device("Auto"), Device());
  for (const char* name : {"", "gpu", "cuda:", "cuda:-1", "cuda:256", "cuda:1x", "cpu:1"}) {
    EXPECT_THAT([&] { return Device(name); }, ThrowsMessage<ValueError>(HasSubstr(quote(name))));
  }
}

TEST(Text, NumbersHaveThreeDigitsAndAUnit) {
  EXPECT_EQ(format_seconds(1.234e-6), "1.23 us");
  EXPECT_EQ(format_seconds(0.9999e-3), "1.00 ms");
  EXPECT_EQ(format_seconds(4000), "4000 s");
  EXPECT_EQ(format_bytes(12), "12 B");
  EXPECT_EQ(format_bytes(45.6e9), "45.6 GB");
}

TEST(ThreadPool, CoversEachItemOnceEvenFromSeveralCallers) {
  const auto cover = [] {
    for (std::int64_t count = 0; count < 300; ++count) {
      std::vector<std::atomic<int>> visits(static_cast<std::size_t>(count));
      parallel_for(count, 1 + static_cast<int>(count % 8), [&](Range items) {
        for (auto item = items.first; item < items.last; ++item) ++visits[item];
      });
      ASSERT_EQ(std::ranges::count_if(visits, [](auto& visit) { return visit == 1; }), count);
    }
  };
  const std::jthread other(cover);
  cover();
}

TEST(ThreadPool, PassesOnAnExceptionAndWorksAfterwards) {
  const auto throw_at_end = [](Range items) {
    if (items.last == 100) throw ValueError("the last part");
  };
  EXPECT_THROW(parallel_for(100, 4, throw_at_end), ValueError);
  std::atomic<std::int64_t> total = 0;
  parallel_for(100, 4, [&](Range items) { total += items.size(); });
  EXPECT_EQ(total, 100);
}

}  // namespace
}  // namespace breakeven::detail
