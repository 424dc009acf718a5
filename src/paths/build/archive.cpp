// Builds an index from the members of a tar or zip archive.

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "breakeven/paths.hpp"
#include "core/text.hpp"
#include "paths/build/libarchive.hpp"
#include "paths/build/path_collector.hpp"
#include "paths/record.hpp"

namespace breakeven::detail::paths {
namespace {

constexpr std::int64_t kTarBlockBytes = 512;
constexpr char kEmptyZipBytes[22] = "PK\5\6";
constexpr std::string_view kEmptyZip(kEmptyZipBytes, sizeof kEmptyZipBytes);

/// libarchive converts names to the thread's locale, and on the way to UTF-8 composes their
/// accents. In the C locale it gives up on all but ASCII, which leaves the bytes as they are.
class PlainLocale {
 public:
  PlainLocale() : previous_(uselocale(plain())) {}
  ~PlainLocale() { uselocale(previous_); }
  PlainLocale(const PlainLocale&) = delete;
  PlainLocale& operator=(const PlainLocale&) = delete;

 private:
  static locale_t plain() {
    static const locale_t kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
    return kPlain;
  }

  locale_t previous_;
};

class MemberReader {
 public:
  MemberReader(const std::filesystem::path& file, Reporter& reporter)
      : reporter_(reporter),
        source_(decompressed(std::make_shared<FileSource>(file, reporter))),
        reader_(source_),
        library_(reader_.library()),
        collector_(Origin::archive, reporter) {}

  Index read() {
    // libarchive does not know a zip of nothing but the record that ends it.
    if (source_->peek(kEmptyZip.size() + 1) == kEmptyZip) return collector_.finish();
    open();
    while (archive_entry* entry = next()) {
      add(entry);
      reporter_.advance(collector_.count());
    }
    return collector_.finish();
  }

 private:
  void open() {
    if (source_->peek(1).empty()) source_->refuse("is empty, so it is not an archive.");
    const bool starts_as_zip = source_->starts_with("PK\3\4") || source_->starts_with("PK\5\6");
    // Only the directory at a zip's end has the modes, and says which members are links.
    if (starts_as_zip && reader_.file() == nullptr) {
      source_->refuse(
          "is a zip archive, which cannot be read through a pipe or further compression. Save it "
          "as a plain file.");
    }
    const std::string_view start = source_->peek(kTarBlockBytes);
    const bool starts_as_tar = start.size() >= 262 && start.substr(257, 5) == "ustar";
    library_.read_support_format_tar(reader_.handle());
    if (!starts_as_tar) library_.read_support_format_zip_seekable(reader_.handle());
    // Else a header that was zeroed would pass for the end, and hide all after it.
    library_.read_set_options(reader_.handle(), "tar:read_concatenated_archives");
    library_.read_set_options(reader_.handle(), "mac-ext=");
    if (reader_.open() == ARCHIVE_OK) return;
    if (starts_as_zip || starts_as_tar) reader_.fail_damaged();
    source_->refuse(
        "is not a tar or zip archive, or its start is damaged. For a list of paths, use from_list, "
        "or --list.");
  }

  [[nodiscard]] bool is_zip() const {
    return (library_.format(reader_.handle()) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
  }

  [[nodiscard]] std::int64_t position() const { return library_.filter_bytes(reader_.handle(), 0); }

  archive_entry* next() {
    const PlainLocale locale;
    archive_entry* entry = nullptr;
    const int status = library_.read_next_header(reader_.handle(), &entry);
    reader_.rethrow();
    if (status == ARCHIVE_EOF) {
      if (!is_zip() &&
          position() - library_.read_header_position(reader_.handle()) < kTarBlockBytes) {
        source_->refuse(
            "is truncated: it lacks the zeros that end a tar archive. Copy or download the file "
            "again.");
      }
      return nullptr;
    }
    if (status == ARCHIVE_OK) return entry;
    const char* reason = library_.error_string(reader_.handle());
    if (status != ARCHIVE_WARN || reason == nullptr ||
        std::string_view(reason).find("converted") == std::string_view::npos) {
      reader_.fail_damaged();
    }
    return entry;
  }

  /// libarchive drops a zip's name that it cannot convert. That lies in the header that it has just
  /// read, which ends where it stands, or for a link where the target starts.
  std::string read_zip_name(bool is_link) const {
    constexpr std::size_t kFixedBytes = 30;
    for (const std::int64_t reach : {std::int64_t{1024}, 4 * std::int64_t{UINT16_MAX}}) {
      std::string bytes(static_cast<std::size_t>(std::min(reach, position())), '\0');
      bytes.resize(reader_.file()->read_at(position() - std::ssize(bytes), bytes));
      for (std::size_t at = bytes.size();
           at > 0 && (at = bytes.rfind("PK\3\4", at - 1)) != std::string::npos;) {
        if (at + kFixedBytes > bytes.size()) continue;
        const std::size_t name_length = load_unaligned<std::uint16_t>(&bytes[at + 26]);
        const std::size_t end =
            at + kFixedBytes + name_length + load_unaligned<std::uint16_t>(&bytes[at + 28]);
        if (is_link ? end <= bytes.size() : end == bytes.size())
          return bytes.substr(at + kFixedBytes, name_length);
      }
    }
    source_->refuse("is damaged: a member has no name. Copy or download the file again.");
  }

  void add(archive_entry* entry) {
    const auto text_of = [&](const char* (*get)(archive_entry*)) {
      const PlainLocale locale;
      const char* text = get(entry);
      return std::string_view(text == nullptr ? "" : text);
    };
    Type type = type_of_mode(library_.entry_mode(entry));
    path_ = text_of(library_.entry_pathname);
    if (path_.empty() && is_zip()) {
      path_ = read_zip_name(type == Type::symlink);
      // libarchive does the same to the names that it can convert.
      if (path_.find('/') == std::string::npos) std::ranges::replace(path_, '\\', '/');
      if (path_.ends_with('/')) type = Type::directory;
    }
    if (const Flaw flaw = normalize(path_, normal_); flaw != Flaw::none) {
      const bool is_long = flaw == Flaw::long_name || flaw == Flaw::long_path;
      report(is_long ? ENAMETOOLONG : EINVAL, describe(flaw) + ". It is left out");
    } else if (normal_.empty() && type != Type::directory) {
      report(EINVAL, "has no name. It is left out");
    } else if (const std::string_view target = text_of(library_.entry_hardlink); !target.empty()) {
      add_hard_link(entry, target);
    } else {
      Attributes& attributes = add_member(entry, type).attributes();
      if (type == Type::symlink) {
        const std::string_view link_target = collector_.keep(text_of(library_.entry_symlink));
        attributes.set_link_target(link_target);
        attributes.set(Field::size, std::ssize(link_target));
      } else if (library_.entry_size_is_set(entry) != 0 && library_.entry_size(entry) >= 0) {
        attributes.set(Field::size, library_.entry_size(entry));
      }
    }
  }

  Node& add_member(archive_entry* entry, Type type) {
    if (type != Type::directory && collector_.drop_below(normal_)) {
      report(ENOTDIR, "replaces a directory. The earlier members below it are left out");
    }
    Node& node = collector_.add_member(normal_, type);
    Attributes& attributes = node.attributes();
    attributes.set(Field::permissions, library_.entry_mode(entry) & 07777U);
    const std::int64_t uid = library_.entry_uid(entry);
    const std::int64_t gid = library_.entry_gid(entry);
    // Most zips name no owner, which libarchive gives as root.
    if (uid >= 0 && gid >= 0 && (uid != 0 || gid != 0 || !is_zip())) {
      attributes.set(Field::uid, uid);
      attributes.set(Field::gid, gid);
    }
    if (library_.entry_mtime_is_set(entry) != 0)
      attributes.set_mtime(library_.entry_mtime(entry), library_.entry_mtime_nsec(entry));
    if (type != Type::directory) members_.emplace_back(paths_.copy(normal_), &node);
    return node;
  }

  void add_hard_link(archive_entry* entry, std::string_view target) {
    // Most archives have no hard link, and need no table.
    for (const auto& [path, node] : members_) by_path_[path] = node;
    members_.clear();
    std::string normal;
    const auto found =
        normalize(target, normal) == Flaw::none ? by_path_.find(normal) : by_path_.end();
    if (found == by_path_.end()) {
      report(ENOENT,
             fmt::format("is a hard link to {}, which no earlier file is. Its size is unknown",
                         quote_path(target)));
      add_member(entry, Type::file);
      return;
    }
    Node& original = *found->second;
    if (!original.attributes().has(Field::link_group))
      original.attributes().set(Field::link_group, collector_.count());
    add_member(entry, original.type()).attributes() = original.attributes();
  }

  void report(int error_number, std::string_view what) const {
    reporter_.report({path_, error_number,
                      fmt::format("{}: the member {} of {} {}.", reporter_.op(), quote_path(path_),
                                  quote_path(source_->name()), what)});
  }

  Reporter& reporter_;
  std::shared_ptr<Source> source_;
  ArchiveReader reader_;
  const Libarchive& library_;
  PathCollector collector_;
  std::string path_;
  std::string normal_;

  Arena paths_;
  std::vector<std::pair<std::string_view, Node*>> members_;  ///< Those not yet in `by_path_`.
  std::unordered_map<std::string_view, Node*> by_path_;
};

}  // namespace
}  // namespace breakeven::detail::paths

namespace breakeven::paths {

Index Index::from_tar(const std::filesystem::path& file, const BuildOptions& options) {
  detail::paths::Reporter reporter("paths.from_tar", options);
  return detail::paths::MemberReader(file, reporter).read();
}

}  // namespace breakeven::paths
