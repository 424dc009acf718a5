#include "paths/cpu/resolver.hpp"

#include <algorithm>

#include "paths/cpu/group.hpp"
#include "paths/cpu/text_reading.hpp"
#include "paths/shortcut.hpp"
#include "paths/walker.hpp"

namespace breakeven::detail::paths::cpu {

/// Tries the shortcut, and walks what that leaves.
template <class Bytes>
struct Loops {
  static std::int64_t one(const Resolver& resolver, std::string_view path, bool follows) {
    const auto attempt = [&]<class Guard>(const Guard& guard) {
      return Shortcut<Bytes, Guard>(resolver.tree_, guard, follows)
          .resolve(path.data(), std::ssize(path));
    };
    const std::int64_t answer =
        resolver.is_checked() ? attempt(NoGuard()) : attempt(resolver.guard_);
    return answer != kUndecided ? answer : resolver.walk(resolver.tree_, path, follows);
  }

  static void many(const Resolver& resolver, const Tree& tree,
                   std::span<const std::string_view> paths, bool follows, std::int64_t* answers) {
    const auto resolve_all = [&]<class Guard>(const Guard& guard) {
      // The compiler can see that no store changes a copy.
      const Tree copy = tree;
      Group<Bytes, Guard> group(copy, guard, follows);
      for (std::size_t first = 0; first < paths.size(); first += group.kMostPaths) {
        const std::size_t last = std::min(first + group.kMostPaths, paths.size());
        group.resolve(paths.subspan(first, last - first), answers + first);
        for (std::size_t path = first; path < last; ++path) {
          if (answers[path] == kUndecided)
            answers[path] = resolver.walk(tree, paths[path], follows);
        }
      }
    };
    resolver.is_checked() ? resolve_all(NoGuard()) : resolve_all(resolver.guard_);
  }
};

namespace {

using Paths = std::span<const std::string_view>;

[[gnu::flatten]] std::int64_t plain_one(const Resolver& resolver, std::string_view path,
                                        bool follows) {
  return Loops<PlainBytes>::one(resolver, path, follows);
}

[[gnu::flatten]] void plain_many(const Resolver& resolver, const Tree& tree, Paths paths,
                                 bool follows, std::int64_t* answers) {
  Loops<PlainBytes>::many(resolver, tree, paths, follows, answers);
}

#ifdef __x86_64__
[[gnu::flatten, BREAKEVEN_AVX512]] std::int64_t masked_one(const Resolver& resolver,
                                                           std::string_view path, bool follows) {
  return Loops<MaskedBytes>::one(resolver, path, follows);
}

[[gnu::flatten, BREAKEVEN_AVX512]] void masked_many(const Resolver& resolver, const Tree& tree,
                                                    Paths paths, bool follows,
                                                    std::int64_t* answers) {
  Loops<PrefetchedBytes>::many(resolver, tree, paths, follows, answers);
}
#endif

}  // namespace

Resolver::Resolver(const Image& image, [[maybe_unused]] InstructionSet set)
    : keys_(keys_for(image.header().hash_seed)),
      resolve_one_(plain_one),
      resolve_many_(plain_many) {
#ifdef __x86_64__
  if (set == InstructionSet::avx512) {
    resolve_one_ = masked_one;
    resolve_many_ = masked_many;
  }
#endif
  guard_.image = &image;
  for (std::size_t section = 0; section < kLookupSectionCount; ++section) {
    guard_.starts[section] = image.extent(static_cast<Section>(section)).first;
    tree_.sections[section] = image.bytes().data() + guard_.starts[section];
  }
  tree_.texts_bytes = static_cast<std::uint64_t>(image.extent(Section::texts).size());
  tree_.records_bytes = static_cast<std::uint64_t>(image.extent(Section::records).size());
  tree_.bucket_count =
      static_cast<std::uint32_t>(image.extent(Section::table).size() / sizeof(Bucket));
  tree_.entry_count = static_cast<std::uint32_t>(image.header().entry_count);
  tree_.keys = keys_.data();
  tree_.is_scan = image.header().origin == Origin::scan;
  const Record root = image.record(0);
  tree_.root_kind = root.kind;
  tree_.root_text = root.directory;

  const std::string_view location = image.section(Section::root);
  if (location.size() > INT32_MAX / 2) image.fail_damaged("its root is too long");
  if (location.size() > 1) {
    const std::string_view head = location.substr(0, location.find('/', 1));
    const std::int64_t answer = walk(tree_, head.substr(1), false);
    tree_.is_location_ambiguous = answer >= 0;
    tree_.location_length = static_cast<int>(location.size());
    tree_.location_head_length = static_cast<int>(head.size());
  }
  bool is_checked = true;
  for (int section = 0; section < kLookupSectionCount; ++section) {
    is_checked = is_checked && image.is_checked(static_cast<Section>(section));
  }
  is_checked_ = is_checked;
}

std::int64_t Resolver::size_bytes() const {
  return image().extent(Section::record_starts).last - image().extent(Section::root).first;
}

void Resolver::check_all() const {
  if (is_checked()) return;
  for (int section = 0; section < kLookupSectionCount; ++section) {
    static_cast<void>(image().section(static_cast<Section>(section)));
  }
  is_checked_ = true;
}

void Resolver::fail_damaged() const {
  image().fail_damaged("a lookup met an offset or an id that is out of range");
}

[[gnu::noinline]] std::int64_t Resolver::walk(const Tree& tree, std::string_view path,
                                              bool follows) const {
  const auto resolve_anew = [&] {
    const std::int64_t answer =
        Walker<BlockGuard>(tree, guard_).resolve(path.data(), std::ssize(path), follows);
    if (answer == kDamaged) fail_damaged();
    return answer;
  };
  if (path.size() > kLongestPath) return resolve_anew();
  const WalkCache::Key key(path, follows);
  if (const auto known = cache_.find(key)) return *known;
  const std::int64_t answer = resolve_anew();
  cache_.remember(key, answer);
  return answer;
}

}  // namespace breakeven::detail::paths::cpu
