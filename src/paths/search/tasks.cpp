#include "paths/search/tasks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/config.hpp"
#include "core/hash.hpp"
#include "devices/cpu/cpu_device.hpp"
#include "paths/cpu/search.hpp"
#include "paths/cuda/search_launcher.hpp"
#include "paths/index_state.hpp"

namespace breakeven::detail::paths::search {
namespace {

template <class SearchTask>
std::unique_ptr<Launcher> launcher_of([[maybe_unused]] const SearchTask& task,
                                      [[maybe_unused]] Backend& backend) {
#if BREAKEVEN_WITH_CUDA
  if (backend.id().kind() == DeviceKind::cuda) return make_cuda_launcher(task, backend);
#endif
  return nullptr;
}

}  // namespace

Tally add_up(std::span<const Report> reports, std::uint32_t* starts) {
  constexpr Report kFlags = kMetBadOffset | kMetDeepDirectory;
  Tally tally;
  for (const Report report : reports) {
    *starts++ = static_cast<std::uint32_t>(tally.match_count);
    tally.match_count += report & ~kFlags;
    tally.flags |= report & kFlags;
  }
  return tally;
}

std::string name_of(const Plan& plan) {
  return fmt::format("search {} entries", plan.ids().size());
}

MarkTask::MarkTask(const breakeven::paths::Index& index, const Plan& plan, Buffer& reports,
                   Buffer* marks)
    : plan_(plan), tables_(8 * std::ssize(plan.tables())), has_marks_(marks != nullptr) {
  for (const Section section : plan.sections()) {
    ports.push_back({&breakeven::paths::IndexAccess::buffer(index, section)});
  }
  if (plan.search().has_pattern) {
    std::ranges::copy(plan.tables(), reinterpret_cast<std::uint64_t*>(tables_.create_on_host()));
    ports.push_back({.buffer = &tables_, .is_read_once = true});
  }
  if (has_marks_) ports.push_back({marks, Use::write});
  ports.push_back({&reports, Use::write});
  load = plan.load();
  family = "search";
  signature = plan.signature();
  result_bytes = reports.size_bytes();
  result_kind = hash_bytes(family);
}

Marking MarkTask::arguments_at(Memory memory) const {
  return {plan_.search_at(memory.data()), static_cast<Report*>(memory.back()),
          has_marks_ ? static_cast<std::uint32_t*>(memory[memory.size() - 2]) : nullptr};
}

std::string MarkTask::name() const { return name_of(plan_); }

void MarkTask::run_on_cpu(Memory memory, Range /*items*/) const {
  mark_on_cpu(arguments_at(memory), core_seconds(load));
}

std::unique_ptr<Launcher> MarkTask::launcher_for(Backend& backend) const {
  return launcher_of(*this, backend);
}

ListTask::ListTask(const Search& search, Buffer& marks, Buffer& starts, Buffer& ids)
    : search_(search) {
  ports = {{.buffer = &marks, .is_read_once = true},
           {.buffer = &starts, .is_read_once = true},
           {&ids, Use::write}};
  load.bytes = static_cast<double>(marks.size_bytes() + ids.size_bytes());
  load.operations = 2 * load.bytes;
  family = "list matches";
  result_bytes = ids.size_bytes();
  result_kind = signature = hash_bytes(family);
}

Listing ListTask::arguments_at(Memory memory) const {
  return {search_.first_id, search_.tile_count(), static_cast<const std::uint32_t*>(memory[0]),
          static_cast<const std::uint32_t*>(memory[1]), static_cast<std::int64_t*>(memory[2])};
}

std::string ListTask::name() const { return fmt::format("list {} matches", result_bytes / 8); }

void ListTask::run_on_cpu(Memory memory, Range /*items*/) const {
  list_on_cpu(arguments_at(memory));
}

std::unique_ptr<Launcher> ListTask::launcher_for(Backend& backend) const {
  return launcher_of(*this, backend);
}

}  // namespace breakeven::detail::paths::search
