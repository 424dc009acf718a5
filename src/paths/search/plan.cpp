#include "paths/search/plan.hpp"

#include <algorithm>
#include <bit>
#include <string>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "paths/entry_ranges.hpp"
#include "paths/index_state.hpp"
#include "paths/search/compile.hpp"
#include "paths/search/glob.hpp"

namespace breakeven::detail::paths::search {
namespace {

using breakeven::paths::Index;
using breakeven::paths::IndexAccess;
using breakeven::paths::Query;
using breakeven::paths::Type;

// What an entry costs, in the units of a `Load`.
constexpr double kEntryOperations = 40;
constexpr double kPathOperations = 100;
constexpr double kOperationsPerStateWord = 300;

/// Calls `function(text, directory)` for each directory with entries among `ids`, depth first.
template <class Function>
void for_each_directory(const Image& image, Range ids, const Function& function) {
  for (std::int64_t id = ids.first; id < ids.last;) {
    const std::uint32_t text = image.record(id).directory;
    const Directory directory = image.directory(text);
    if (directory.children_end <= id) image.fail_damaged("an entry lies outside its directory");
    function(text, directory);
    id = directory.children_end;
  }
}

bool asks_about_fields(const Query& query) {
  return query.min_size_bytes || query.max_size_bytes || query.newer_than_nanoseconds ||
         query.older_than_nanoseconds || query.uid || query.gid;
}

unsigned mask_of(const std::vector<Type>& types, bool is_of_list) {
  const auto bit_of = [](Type type) { return 1U << (static_cast<int>(type) & kTypeMask); };
  unsigned mask = types.empty() ? Search::kAllTypes : 0;
  for (const Type type : types) mask |= bit_of(type);
  // A list does not say what its leaves are, and lookups take them for files too.
  if (is_of_list && (mask & bit_of(Type::file)) != 0) mask |= bit_of(Type::unknown);
  return mask;
}

}  // namespace

Plan::Plan(std::string_view op, const Index& index, const Query& query)
    : image_(IndexAccess::image(index)) {
  const bool is_of_list = image_.header().origin == Origin::list;
  if (is_of_list && asks_about_fields(query)) {
    // No entry would match, which would pass for an answer.
    fail<ValueError>(
        "{}: the index was made from a list, so it knows no sizes, times or owners. Index the "
        "directory instead.",
        op);
  }
  search_.has_pattern = !query.pattern.empty();
  if (search_.has_pattern) search_.pattern = compile(read_glob(op, query), tables_);
  const Directory top = resolve_directory(op, index, query.under);
  search_.first_id = top.first_child;
  search_.last_id = top.descendants_end;
  search_.entries = view_entries(image_);
  search_.types = mask_of(query.types, is_of_list);
  if (search_.reads_records()) {
    sections_ = {Section::records, Section::group_starts, Section::record_starts};
  }
  if (search_.pattern.is_for_path) sections_.push_back(Section::texts);
  add_bounds(query);
}

void Plan::add_bound(Field field, std::int64_t least, std::int64_t most) {
  const FieldView view = image_.unchecked_field(field);
  search_.bounds[search_.bound_count++] = {field, view, least, most};
  if (view.coding.width_bytes > 0) sections_.push_back(section_of(field));
}

void Plan::add_bounds(const Query& query) {
  if (query.min_size_bytes || query.max_size_bytes) {
    add_bound(Field::size, query.min_size_bytes.value_or(INT64_MIN),
              query.max_size_bytes.value_or(INT64_MAX));
  }
  const auto& newer = query.newer_than_nanoseconds;
  const auto& older = query.older_than_nanoseconds;
  if (newer == INT64_MAX || older == INT64_MIN) {
    search_.last_id = search_.first_id;
  } else if (newer || older) {
    add_bound(Field::mtime, newer ? *newer + 1 : INT64_MIN, older ? *older - 1 : INT64_MAX);
  }
  if (query.uid) add_bound(Field::uid, *query.uid, *query.uid);
  if (query.gid) add_bound(Field::gid, *query.gid, *query.gid);
}

Load Plan::load() const {
  const auto count = static_cast<double>(ids().size());
  const double share = count / static_cast<double>(image_.header().entry_count);
  Load load{.operations = kEntryOperations * count};
  for (const Section section : sections_) {
    load.bytes += share * static_cast<double>(image_.extent(section).size());
  }
  if (search_.pattern.is_for_path) load.operations += kPathOperations * count;
  if (search_.has_pattern && search_.pattern.literal.size_bytes == 0) {
    load.operations += kOperationsPerStateWord * search_.pattern.word_count * count;
  }
  return load;
}

std::uint64_t Plan::signature() const {
  const Pattern& pattern = search_.pattern;
  const Literal& literal = pattern.literal;
  return hash_values(0, search_.bound_count, search_.reads_records(), pattern.is_for_path,
                     std::bit_width(static_cast<unsigned>(pattern.word_count)),
                     std::min(literal.size_bytes, 3), literal.is_decisive,
                     literal.starts_name || literal.ends_name);
}

Search Plan::search_at(void* const* memory) const {
  const auto address_of = [&](Section section) -> const void* {
    const auto found = std::ranges::find(sections_, section);
    return found == sections_.end() ? nullptr : memory[found - sections_.begin()];
  };
  Search search = search_;
  EntryView& entries = search.entries;
  entries.records = static_cast<const char*>(address_of(Section::records));
  entries.group_starts = static_cast<const std::uint64_t*>(address_of(Section::group_starts));
  entries.record_starts = static_cast<const std::uint16_t*>(address_of(Section::record_starts));
  entries.texts = static_cast<const char*>(address_of(Section::texts));
  for (int index = 0; index < search.bound_count; ++index) {
    Bound& bound = search.bounds[index];
    bound.view.codes = static_cast<const char*>(address_of(section_of(bound.field)));
  }
  if (search.has_pattern) {
    search.pattern.tables = static_cast<const std::uint64_t*>(memory[sections_.size()]);
  }
  return search;
}

void Plan::check_parts() const {
  if (search_.reads_records()) check_records(image_, ids());
  if (search_.pattern.is_for_path && !image_.is_checked(Section::texts)) {
    for_each_directory(image_, ids(), [](std::uint32_t, const Directory&) {});
  }
  for (int index = 0; index < search_.bound_count; ++index) {
    check_field(image_, search_.bounds[index].field, ids());
  }
}

void Plan::add_deep_directories() {
  Pattern& pattern = search_.pattern;
  const auto word_count = static_cast<std::size_t>(pattern.word_count);
  std::vector<std::uint64_t> texts;
  std::vector<std::uint64_t> words;
  States<kMostStateWords> states{};
  const auto take_directory = [&](std::string_view name) {
    states.take(pattern, name.data(), static_cast<int>(name.size()));
    states.take(pattern, '/');
  };
  // The top's parent is the only deep directory that a sound index has not shown by its turn.
  const auto enter_from_root = [&](std::uint32_t id) {
    if (!texts.empty()) image_.fail_damaged("the directories are out of order");
    std::string path;
    image_.append_path(id, path);
    states.start(pattern);
    for (std::size_t first = 0; first < path.size();) {
      const std::size_t last = std::min(path.find('/', first), path.size());
      take_directory(std::string_view(path).substr(first, last - first));
      first = last + 1;
    }
  };
  for_each_directory(image_, ids(), [&](std::uint32_t text, const Directory& directory) {
    if (directory.path) return;
    const Record own = image_.record(directory.id);
    const Directory parent = image_.directory(own.directory);
    if (parent.path) {
      states.start_in(pattern, parent.path->data(), static_cast<int>(parent.path->size()));
    } else if (const std::size_t index = find_key(texts.data(), texts.size(), own.directory);
               !texts.empty() && texts[index] == own.directory) {
      states.assign(pattern, &words[index * word_count]);
    } else {
      enter_from_root(parent.id);
    }
    take_directory(own.name);
    texts.push_back(text);
    words.insert(words.end(), states.words, states.words + word_count);
  });
  tables_.insert(tables_.end(), texts.begin(), texts.end());
  tables_.insert(tables_.end(), words.begin(), words.end());
  pattern.tables = tables_.data();
  pattern.deep_directory_count = static_cast<std::uint32_t>(texts.size());
}

}  // namespace breakeven::detail::paths::search
