#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "core/hash.hpp"
#include "paths/lookup_task.hpp"
#include "runtime/webgpu/launcher.hpp"

namespace breakeven::detail::paths::webgpu {
namespace {

using namespace detail::webgpu;

constexpr int kThreads = 128;
constexpr int kReadCount = kLookupSectionCount + 2;
constexpr int kWriteCount = 2;
/// The keys of a path's first kibibyte are sent, and the shader computes any others.
constexpr int kSentKeyUnits = 64;
/// With the bytes that may precede them, their answers fit any adapter's binding.
constexpr std::int64_t kMostLaunchPaths = kMostWorkgroups * kThreads;

/// As in look_up_paths.wgsl.
struct Launch {
  std::int64_t batch_bytes;
  std::int64_t window_start;
  std::uint64_t mixed_seed;
  std::uint32_t window_bytes;
  std::uint32_t batch_lead;
  std::uint32_t offsets_lead;
  std::uint32_t answers_lead;
  std::uint32_t faults_lead;
  std::uint32_t path_count;
  std::uint32_t has_wide_offsets;
  std::uint32_t follows;
  std::uint32_t texts_bytes;
  std::uint32_t records_bytes;
  std::uint32_t bucket_count;
  std::uint32_t entry_count;
  std::int32_t location_length;
  std::int32_t location_head_length;
  std::uint32_t is_location_ambiguous;
  std::uint32_t is_scan;
  std::uint32_t root_kind;
  std::uint32_t root_text;
  alignas(16) std::array<std::uint32_t, std::size_t{4} * kSentKeyUnits> keys;
};

std::string source() {
  const std::pair<const char*, int> constants[] = {
      {"kThreads", kThreads},
      {"kSentKeyUnits", kSentKeyUnits},
      {"kTilePaths", kTilePaths},
      {"kBadOffsetsFault", kBadOffsetsFault},
      {"kDamageFault", kDamageFault},
      {"kUnfinishedFault", kUnfinishedFault},
      {"kLongestName", kLongestName},
      {"kLongestPath", kLongestPath},
      {"kMostLinksFollowed", kMostLinksFollowed},
      {"kMostProbes", kMostProbes},
      {"kGroupSize", kGroupSize},
      {"kRecordNameAt", kRecordNameAt},
      {"kDirectoryBytes", sizeof(DirectoryRecord)},
      {"kTypeMask", kTypeMask},
      {"kDirectoryType", kDirectoryType},
      {"kSymlinkType", kSymlinkType},
      {"kUnreadable", kUnreadable},
      {"kOtherFileSystem", kOtherFileSystem},
      {"EACCES", EACCES},
      {"EINVAL", EINVAL},
      {"ELOOP", ELOOP},
      {"ENAMETOOLONG", ENAMETOOLONG},
      {"ENOENT", ENOENT},
      {"ENOTDIR", ENOTDIR},
      {"EXDEV", EXDEV},
  };
  std::string text;
  for (const auto& [name, value] : constants) text += fmt::format("const {} = {}u;\n", name, value);
  for (const char* name : {"texts", "hash", "tree", "shortcut", "walker", "look_up_paths"}) {
    text += wgsl_file(fmt::format("paths/webgpu/{}.wgsl", name));
  }
  return text;
}

Shader lookup_shader() { return {hash_bytes("look_up_paths"), kReadCount, kWriteCount, source}; }

Launch launch_for(const cuda::LookupArguments& work) {
  const Tree& tree = work.tree;
  Launch launch{};
  launch.batch_bytes = work.batch.size_bytes;
  launch.mixed_seed = mix(work.hash_seed);
  launch.has_wide_offsets = work.batch.has_wide_offsets ? 1 : 0;
  launch.follows = work.follows ? 1 : 0;
  launch.texts_bytes = static_cast<std::uint32_t>(tree.texts_bytes);
  launch.records_bytes = static_cast<std::uint32_t>(tree.records_bytes);
  launch.bucket_count = tree.bucket_count;
  launch.entry_count = tree.entry_count;
  launch.location_length = tree.location_length;
  launch.location_head_length = tree.location_head_length;
  launch.is_location_ambiguous = tree.is_location_ambiguous ? 1 : 0;
  launch.is_scan = tree.is_scan ? 1 : 0;
  launch.root_kind = tree.root_kind;
  launch.root_text = tree.root_text;
  std::copy_n(tree.keys, launch.keys.size(), launch.keys.begin());
  return launch;
}

/// Looks up `paths`, which start a tile, in each window on the batch's bytes.
void dispatch_windows(Gpu& gpu, std::vector<Binding> bindings, const cuda::LookupArguments& work,
                      Range paths) {
  const PackedBatch& batch = work.batch;
  const std::uint32_t offset_bytes = batch.has_wide_offsets ? 8 : 4;
  const char* offsets = static_cast<const char*>(batch.offsets) + paths.first * offset_bytes;
  const std::int64_t* answers = work.answers + paths.first;
  const std::uint8_t* faults = work.faults + paths.first / kTilePaths;
  bindings.insert(bindings.end(), {{},
                                   {offsets, (paths.size() + 1) * offset_bytes},
                                   {answers, paths.size() * 8},
                                   {faults, divide_up(paths.size(), kTilePaths)}});
  Launch launch = launch_for(work);
  launch.offsets_lead = lead_bytes(offsets) / offset_bytes;
  launch.answers_lead = lead_bytes(answers) / 8;
  launch.faults_lead = lead_bytes(faults);
  launch.path_count = static_cast<std::uint32_t>(paths.size());

  const std::int64_t step = gpu.limits().binding_bytes - 2 * kBindingAlignment - kLongestPath;
  launch.window_bytes = static_cast<std::uint32_t>(step);
  // An empty path may start at the very end.
  for (std::int64_t start = 0; start <= batch.size_bytes; start += step) {
    const std::int64_t size_bytes = std::min(step + kLongestPath, batch.size_bytes - start);
    bindings[kLookupSectionCount] = {size_bytes > 0 ? batch.bytes + start : nullptr, size_bytes};
    launch.window_start = start;
    launch.batch_lead = lead_bytes(batch.bytes + start);
    gpu.dispatch(lookup_shader(), bindings, launch, {divide_up(paths.size(), kThreads), 1, 1});
  }
}

void queue_lookup(const LookupTask& task, Gpu& gpu, Memory memory, Range tiles) {
  const cuda::LookupArguments work = task.kernel_arguments(memory, tiles);
  // Ranges come in order, so an earlier one has cleared any word that it shares with this one.
  const Range cleared{round_up(tiles.first, 4), round_up(tiles.last, 4)};
  if (cleared.size() > 0) gpu.zero(work.faults + cleared.first, cleared.size());
  std::vector<Binding> sections;
  for (std::size_t section = 0; section < kLookupSectionCount; ++section) {
    sections.push_back({memory[section], task.ports[section].buffer->size_bytes()});
  }
  for (auto first = work.first_path; first < work.last_path; first += kMostLaunchPaths) {
    dispatch_windows(gpu, sections, work,
                     {first, std::min(first + kMostLaunchPaths, work.last_path)});
  }
}

}  // namespace

std::unique_ptr<Launcher> make_lookup_launcher(const LookupTask& task, Backend& backend) {
  const Limits limits = gpu_of(backend).limits();
  if (backend.state() == DeviceState::ready && limits.binding_count < kReadCount + kWriteCount) {
    throw Unsupported(fmt::format("it binds {} buffers at once, and a lookup needs {}.",
                                  limits.binding_count, kReadCount + kWriteCount));
  }
  for (std::size_t section = 0; section < kLookupSectionCount; ++section) {
    require_binding(limits, task.ports[section].buffer->size_bytes());
  }
  return make_launcher(
      task, backend, {lookup_shader()},
      [&task](Gpu& gpu, Memory memory, Range tiles) { queue_lookup(task, gpu, memory, tiles); });
}

}  // namespace breakeven::detail::paths::webgpu
