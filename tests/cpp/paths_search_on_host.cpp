#include <cstdint>
#include <string_view>
#include <vector>

#include "paths/entry_ranges.hpp"
#include "paths/index_state.hpp"
#include "paths/search/plan.hpp"
#include "paths/search/tasks.hpp"
#include "paths_search_support.hpp"

// The kernels need the intrinsics first.
#include "warp_intrinsics.hpp"

#include "paths/cuda/search_kernels.cuh"

namespace breakeven::test {
namespace {

namespace search = detail::paths::search;

/// The sections are copies with no more slack than a GPU's, so that sanitizers see any overrun.
std::vector<search::Report> mark(const detail::paths::Image& image, const search::Plan& plan,
                                 std::vector<std::uint32_t>& marks) {
  std::vector<std::vector<char>> copies;
  std::vector<void*> memory;
  for (const detail::paths::Section section : plan.sections()) {
    const std::string_view bytes = image.section(section);
    copies.emplace_back(bytes.data(),
                        bytes.data() + bytes.size() + detail::paths::kSectionAlignment);
    memory.push_back(copies.back().data());
  }
  std::vector<std::uint64_t> tables = plan.tables();
  memory.push_back(tables.data());
  std::vector<search::Report> reports(plan.search().tile_count(), UINT16_MAX);
  const search::Marking marking{plan.search_at(memory.data()), reports.data(), marks.data()};
  const auto kernel = marking.search.pattern.word_count > 1
                          ? search::mark_matches<search::kMostStateWords>
                          : search::mark_matches<1>;
  emulator::launch(search::block_count_for(std::ssize(reports)), search::kBlockThreads,
                   [&] { kernel(marking); });
  return reports;
}

}  // namespace

std::vector<std::int64_t> find_on_emulator(const paths::Index& index, const paths::Query& query) {
  const detail::paths::Image& image = paths::IndexAccess::image(index);
  search::Plan plan("paths.find", index, query);
  const std::int64_t tile_count = plan.search().tile_count();
  if (tile_count == 0) return {};
  std::vector<std::uint32_t> marks(tile_count * search::kTileMarkWords, UINT32_MAX);
  std::vector<std::uint32_t> starts(tile_count);
  search::Tally tally = search::add_up(mark(image, plan, marks), starts.data());
  if (tally.flags == search::kMetDeepDirectory) {
    plan.add_deep_directories();
    tally = search::add_up(mark(image, plan, marks), starts.data());
  }
  if (tally.flags != 0) detail::paths::fail_on_offset(image);
  std::vector<std::int64_t> ids(tally.match_count, -1);
  emulator::launch(search::block_count_for(tile_count), search::kBlockThreads, [&] {
    search::list_matches({plan.ids().first, tile_count, marks.data(), starts.data(), ids.data()});
  });
  return ids;
}

}  // namespace breakeven::test
