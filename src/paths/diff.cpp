// Compares two indexes by merging the sorted entries of the directories that both have.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "breakeven/paths.hpp"
#include "paths/image.hpp"
#include "paths/index_state.hpp"

namespace breakeven::paths {
namespace {

using namespace detail::paths;

constexpr std::int64_t kSecond = 1'000'000'000;
constexpr std::uint8_t kContentsUnknown = kUnreadable | kOtherFileSystem;

std::int64_t whole_seconds(std::int64_t nanoseconds) {
  return nanoseconds / kSecond - (nanoseconds % kSecond < 0 ? 1 : 0);
}

/// The entries of a directory, one by one. Anything else has none.
class Cursor {
 public:
  Cursor(const Image& image, const std::optional<Record>& directory) : image_(image) {
    if (!directory || !directory->is_directory()) return;
    const Directory contents = image.directory(directory->text);
    text_ = directory->text;
    ids_ = {contents.first_child, contents.children_end};
    take();
  }

  [[nodiscard]] const std::optional<Record>& entry() const { return entry_; }

  std::optional<Record> take() {
    return std::exchange(
        entry_, ids_.size() > 0 ? std::optional(image_.child(text_, ids_.first++)) : std::nullopt);
  }

 private:
  const Image& image_;
  std::uint32_t text_ = 0;
  detail::Range ids_;
  std::optional<Record> entry_;
};

class Comparison {
 public:
  Comparison(const Image& older, const Image& newer)
      : older_(older),
        newer_(newer),
        // A copy of a tree has other inodes and ctimes.
        compares_stamps_(older.section(Section::root) == newer.section(Section::root)) {}

  std::vector<Change> run() {
    compare(older_.record(0), newer_.record(0));
    while (!pending_.empty()) {
      Cursor older(older_, pending_.back().first);
      Cursor newer(newer_, pending_.back().second);
      pending_.pop_back();
      while (older.entry() || newer.entry()) {
        const int order = !older.entry()   ? 1
                          : !newer.entry() ? -1
                                           : older.entry()->name.compare(newer.entry()->name);
        compare(order <= 0 ? older.take() : std::nullopt, order >= 0 ? newer.take() : std::nullopt);
      }
    }
    // "a.b" comes between "a" and "a/b", so no walk gives this order.
    std::ranges::sort(changes_, {}, &Change::path);
    return std::move(changes_);
  }

 private:
  void compare(const std::optional<Record>& older, const std::optional<Record>& newer) {
    if (!newer) {
      note(Change::Kind::removed, older_, older.value());
    } else if (!older) {
      note(Change::Kind::added, newer_, *newer);
    } else if (differ(*older, *newer)) {
      note(Change::Kind::modified, newer_, *newer);
    }
    const auto is_directory = [](const std::optional<Record>& entry) {
      return entry && entry->is_directory();
    };
    const auto is_closed = [](const std::optional<Record>& entry) {
      return entry && (entry->kind & kContentsUnknown) != 0;
    };
    if ((is_directory(older) || is_directory(newer)) && !is_closed(older) && !is_closed(newer)) {
      pending_.emplace_back(older, newer);
    }
  }

  void note(Change::Kind kind, const Image& image, const Record& entry) {
    image.append_path(entry.id, changes_.emplace_back(Change{kind, {}}).path);
  }

  [[nodiscard]] bool differ(const Record& older, const Record& newer) const {
    if (older.type() == Type::unknown || newer.type() == Type::unknown) return false;
    if (older.type() != newer.type()) return true;
    const auto differ_in = [&](Field field) {
      const std::optional<std::int64_t> before = older_.field(field, older.id);
      const std::optional<std::int64_t> after = newer_.field(field, newer.id);
      if (!before || !after || *before == *after) return false;
      return field != Field::mtime || !is_rounding(*before, *after);
    };
    if (differ_in(Field::permissions) || differ_in(Field::uid) || differ_in(Field::gid))
      return true;
    // A directory's size and times only echo changes to its entries, which are listed themselves.
    if (older.is_directory()) return false;
    if (older.is_symlink() && older_.link_target(older.text) != newer_.link_target(newer.text))
      return true;
    return differ_in(Field::size) || differ_in(Field::mtime) ||
           (compares_stamps_ && differ_in(Field::change_stamp));
  }

  /// Archives keep whole seconds, or a fraction that may have passed through a double.
  [[nodiscard]] bool is_rounding(std::int64_t before, std::int64_t after) const {
    const auto rounds = [](const Image& image, std::int64_t kept, std::int64_t exact) {
      if (image.header().origin != Origin::archive) return false;
      if (kept % kSecond == 0 && whole_seconds(kept) == whole_seconds(exact)) return true;
      return static_cast<std::uint64_t>(std::max(kept, exact)) -
                 static_cast<std::uint64_t>(std::min(kept, exact)) <
             1000;
    };
    return rounds(older_, before, after) || rounds(newer_, after, before);
  }

  const Image& older_;
  const Image& newer_;
  bool compares_stamps_;
  std::vector<std::pair<std::optional<Record>, std::optional<Record>>> pending_;
  std::vector<Change> changes_;
};

}  // namespace

std::vector<Change> Index::diff(const Index& newer) const {
  return Comparison(IndexAccess::image(*this), IndexAccess::image(newer)).run();
}

}  // namespace breakeven::paths
