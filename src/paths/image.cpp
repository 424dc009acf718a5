#include "paths/image.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <utility>

#include "breakeven/machine.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "devices/cpu/thread_pool.hpp"
#include "paths/hash.hpp"

namespace breakeven::detail::paths {
namespace {

using breakeven::paths::FormatError;

static_assert(std::endian::native == std::endian::little);
static_assert(sizeof(Header) == 432 && std::has_unique_object_representations_v<Header>);

constexpr std::string_view kOp = "paths.open";
constexpr std::int64_t kHeaderBytes = sizeof(Header);
constexpr std::int64_t kLeastBlocksPerThread = 16;
constexpr int kChecksums = static_cast<int>(Section::checksums);

std::string label_of(const std::string& name) {
  return name.empty() ? "the index" : quote_path(name);
}

std::uint64_t checksum_of(const Header& header) {
  return hash_bytes({reinterpret_cast<const char*>(&header), offsetof(Header, checksum)});
}

std::int64_t checked_end(const Header& header) {
  return static_cast<std::int64_t>(header.sections[kChecksums].offset_bytes);
}

std::uint64_t checksum_of_block(const Header& header, const char* bytes, std::int64_t block) {
  const std::int64_t first = std::max(block * kBlockBytes, kHeaderBytes);
  const std::int64_t last = std::min((block + 1) * kBlockBytes, checked_end(header));
  return hash_bytes({bytes + first, bytes + last}, static_cast<std::uint64_t>(block));
}

int threads_for_blocks(std::int64_t block_count, int threads) {
  return static_cast<int>(std::min<std::int64_t>(block_count / kLeastBlocksPerThread, threads));
}

/// Says whether the counts, sizes and offsets are those that some index of this length could have.
bool is_consistent(const Header& header) {
  if (header.header_bytes != sizeof(Header) || header.entry_count > kMostEntries ||
      header.directory_count == 0 || header.directory_count > header.entry_count ||
      header.origin > Origin::archive || header.is_one_file_system > 1) {
    return false;
  }
  for (const Extent& extent : header.sections) {
    if (extent.size_bytes > header.file_bytes) return false;
  }
  const auto count = static_cast<std::int64_t>(header.entry_count);
  const auto size_of = [&](Section section) {
    return static_cast<std::int64_t>(header.sections[static_cast<int>(section)].size_bytes);
  };
  for (int field = 0; field < kFieldCount; ++field) {
    const int width = header.fields[field].width_bytes;
    if (width > 8 || size_of(section_of(static_cast<Field>(field))) != count * width) return false;
  }
  constexpr std::int64_t kBucketBytes = sizeof(Bucket);
  const std::int64_t table_bytes = size_of(Section::table);
  Header placed = header;
  place_sections(placed);
  return std::memcmp(&placed, &header, sizeof header) == 0 && table_bytes > 0 &&
         table_bytes % kBucketBytes == 0 && table_bytes / kBucketBytes <= UINT32_MAX &&
         size_of(Section::records) >= count * kRecordNameAt &&
         size_of(Section::group_starts) == divide_up(count, kGroupSize) * 8 &&
         size_of(Section::record_starts) == count * 2 &&
         (size_of(Section::root) != 0) == (header.origin == Origin::scan);
}

/// Returns the header of a whole file of this version.
Header read_header(std::string_view bytes, const std::string& name) {
  const std::string_view magic(kMagic, sizeof kMagic);
  if (bytes.empty()) {
    fail<FormatError>("{}: {} is empty, so it is not a path index.", kOp, label_of(name));
  }
  if (!magic.starts_with(bytes.substr(0, magic.size()))) {
    fail<FormatError>(
        "{}: {} is not a path index, or its start is damaged. `breakeven paths index` makes one "
        "from a directory, a list or an archive.",
        kOp, label_of(name));
  }
  Header header{};
  std::memcpy(&header, bytes.data(), std::min(bytes.size(), sizeof header));
  if (header.version > kFormatVersion) {
    fail<FormatError>(
        "{}: {} has format version {}, which is newer than this release's {}. Upgrade breakeven, "
        "or build the index again.",
        kOp, label_of(name), header.version, kFormatVersion);
  }
  return header;
}

}  // namespace

void place_sections(Header& header) {
  std::int64_t offset = round_up(kHeaderBytes, kSectionAlignment);
  for (Extent& extent : header.sections) {
    if (&extent == &header.sections[kChecksums]) {
      extent.size_bytes = static_cast<std::uint64_t>(divide_up(offset, kBlockBytes) * 8);
    }
    extent.offset_bytes = static_cast<std::uint64_t>(offset);
    offset += round_up(static_cast<std::int64_t>(extent.size_bytes), kSectionAlignment) +
              kSectionAlignment;
  }
  header.file_bytes = static_cast<std::uint64_t>(offset);
}

void seal(Header header, char* bytes, int threads) {
  const std::int64_t block_count = divide_up(checked_end(header), kBlockBytes);
  parallel_for(block_count, threads_for_blocks(block_count, threads), [&](Range blocks) {
    for (std::int64_t block = blocks.first; block < blocks.last; ++block) {
      const std::uint64_t checksum = checksum_of_block(header, bytes, block);
      std::memcpy(bytes + checked_end(header) + block * 8, &checksum, sizeof checksum);
    }
  });
  header.checksum = checksum_of(header);
  std::memcpy(bytes, &header, sizeof header);
}

Image::Image(std::string_view bytes, std::shared_ptr<void> owner, std::string name, bool is_trusted)
    : bytes_(bytes),
      owner_(std::move(owner)),
      name_(std::move(name)),
      header_(read_header(bytes, name_)) {
  const bool has_header = bytes.size() >= sizeof header_;
  if (has_header && !is_trusted && header_.checksum != checksum_of(header_)) {
    fail_damaged("its header fails its checksum");
  }
  if (!has_header || bytes.size() < header_.file_bytes) {
    fail<FormatError>(
        "{}: {} is truncated: it has {} of {} bytes. Copy or download the file again.", kOp,
        label_of(name_), bytes.size(),
        has_header ? std::to_string(header_.file_bytes) : fmt::format("at least {}", kHeaderBytes));
  }
  if (bytes.size() > header_.file_bytes) {
    fail_damaged(
        fmt::format("it has {} bytes, and should have {}", bytes.size(), header_.file_bytes));
  }
  if (header_.version != kFormatVersion || !is_consistent(header_)) {
    fail_damaged("its header contradicts itself");
  }
  // No checksum covers these.
  const auto padding = bytes.substr(static_cast<std::size_t>(extent(Section::checksums).last));
  if (padding.find_first_not_of('\0') != std::string_view::npos) {
    fail_damaged("it does not end with zeros");
  }
  checked_blocks_ = std::vector<std::atomic<std::uint64_t>>(bytes.size() / kBlockBytes / 64 + 1);
  if (!is_trusted) return;
  for (std::atomic<std::uint64_t>& word : checked_blocks_)
    word.store(UINT64_MAX, std::memory_order_relaxed);
  checked_sections_ = UINT32_MAX;
}

std::shared_ptr<Image> Image::map_file(const std::filesystem::path& file) {
  // Opening a pipe that has no writer would wait.
  const OpenFile opened(kOp, file, O_RDONLY | O_NONBLOCK);
  struct stat status {};
  if (fstat(opened.descriptor(), &status) != 0) fail_on_file(kOp, "read", file, errno);
  if (S_ISDIR(status.st_mode)) fail_on_file(kOp, "read", file, EISDIR);
  if (!S_ISREG(status.st_mode)) {
    fail<FormatError>(
        "{}: {} is a pipe or a device, which cannot be mapped. Copy the index to a file.", kOp,
        label_of(file));
  }
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return std::make_shared<Image>("", nullptr, file, false);
  void* pages = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, opened.descriptor(), 0);
  if (pages == MAP_FAILED) fail_on_file(kOp, "map", file, errno);
  std::shared_ptr<void> owner(pages, [size](void* mapped) { munmap(mapped, size); });
  return std::make_shared<Image>(std::string_view(static_cast<const char*>(pages), size),
                                 std::move(owner), file, false);
}

void Image::check_blocks(Range range) const {
  if (range.first < 0 || range.last > std::ssize(bytes_))
    fail_damaged("an offset leads outside it");
  const std::int64_t first = range.first / kBlockBytes;
  const std::int64_t count =
      divide_up(std::min(range.last, checked_end(header_)), kBlockBytes) - first;
  std::int64_t unchecked_count = 0;
  for (std::int64_t block = first; block < first + count; ++block) {
    unchecked_count += is_block_checked(block) ? 0 : 1;
  }
  parallel_for(count, threads_for_blocks(unchecked_count, thread_count()), [&](Range part) {
    for (std::int64_t block = first + part.first; block < first + part.last; ++block) {
      if (is_block_checked(block)) continue;
      if (checksum_of_block(header_, bytes_.data(), block) !=
          load_unaligned<std::uint64_t>(bytes_.data() + checked_end(header_) + block * 8)) {
        fail_damaged(fmt::format("the block at byte {} fails its checksum", block * kBlockBytes));
      }
      checked_blocks_[static_cast<std::size_t>(block >> 6)].fetch_or(std::uint64_t{1}
                                                                     << (block & 63));
    }
  });
  for (int section = 0; section < kSectionCount; ++section) {
    const Range whole = extent(static_cast<Section>(section));
    if (whole.first >= range.first && whole.last <= range.last) checked_sections_ |= 1U << section;
  }
}

std::string_view Image::section(Section section) const {
  const Range whole = extent(section);
  if (!is_checked(section)) check_blocks(whole);
  return {bytes_.data() + whole.first, bytes_.data() + whole.last};
}

void Image::fail_damaged(std::string_view what) const {
  fail<FormatError>("paths: {} is damaged: {}. Copy the file again, or build the index again.",
                    label_of(name_), what);
}

void Image::append_path(std::int64_t id, std::string& text) const {
  Record entry = record(id);
  std::vector<std::string_view> names_between;
  const std::string_view name = entry.name;
  for (;;) {
    const Directory above = directory(entry.directory);
    if (above.path) {
      if (!above.path->empty()) text.append(1, '/').append(*above.path);
      break;
    }
    if (above.id >= entry.id) fail_damaged("a directory lies below itself");
    entry = record(above.id);
    names_between.push_back(entry.name);
  }
  for (std::size_t index = names_between.size(); index-- > 0;) {
    text.append(1, '/').append(names_between[index]);
  }
  text.append(1, '/').append(name);
}

}  // namespace breakeven::detail::paths
