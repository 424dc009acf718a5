// What an index says of single entries and directories.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <sys/stat.h>

#include <cerrno>
#include <tuple>
#include <utility>

#include "arguments.hpp"
#include "conversion.hpp"
#include "paths.hpp"

namespace breakeven::python {
namespace {

using namespace nb::literals;
using paths::Type;

constexpr std::int64_t kNanosecondsPerSecond = 1'000'000'000;
constexpr std::int64_t kSectorBytes = 512;

struct Stat : paths::Stat {
  bool is_bytes = false;  ///< Whether it was asked for by a bytes path.
};

std::int64_t type_bits(Type type) {
  switch (type) {
    case Type::directory:
      return S_IFDIR;
    case Type::symlink:
      return S_IFLNK;
    case Type::fifo:
      return S_IFIFO;
    case Type::socket:
      return S_IFSOCK;
    case Type::character_device:
      return S_IFCHR;
    case Type::block_device:
      return S_IFBLK;
    default:
      return S_IFREG;
  }
}

/// Rounds as `os.stat` does, so that the two compare equal.
std::optional<double> mtime_seconds(const Stat& stat) {
  if (!stat.mtime_nanoseconds) return {};
  std::int64_t seconds = *stat.mtime_nanoseconds / kNanosecondsPerSecond;
  std::int64_t rest = *stat.mtime_nanoseconds % kNanosecondsPerSecond;
  if (rest < 0) {
    --seconds;
    rest += kNanosecondsPerSecond;
  }
  return static_cast<double>(seconds) + 1e-9 * static_cast<double>(rest);
}

std::optional<std::int64_t> sector_count(const Stat& stat) {
  if (!stat.disk_bytes) return {};
  return *stat.disk_bytes / kSectorBytes;
}

nb::object link_target(const Stat& stat) {
  return stat.type == Type::symlink ? to_name(stat.link_target, stat.is_bytes) : nb::none();
}

auto state_of(const Stat& stat) {
  return std::tuple(stat.id, to_string(stat.type), stat.size_bytes, stat.disk_bytes,
                    stat.permissions, stat.uid, stat.gid, stat.mtime_nanoseconds, link_target(stat),
                    stat.is_unreadable);
}

using StatState = decltype(state_of(Stat()));

void restore(Stat* self, const StatState& state) {
  Stat stat;
  std::string type;
  nb::object target;
  std::tie(stat.id, type, stat.size_bytes, stat.disk_bytes, stat.permissions, stat.uid, stat.gid,
           stat.mtime_nanoseconds, target, stat.is_unreadable) = state;
  stat.type = paths::parse_type(type);
  if (!target.is_none()) {
    const PathText text("Stat", target);
    stat.link_target = text.view();
    stat.is_bytes = text.is_bytes();
  }
  new (self) Stat(std::move(stat));
}

nb::object equals(const Stat& self, nb::handle other) {
  if (!nb::isinstance<Stat>(other)) return nb::borrow(Py_NotImplemented);
  const nb::object theirs = nb::cast(state_of(nb::cast<const Stat&>(other)));
  return nb::bool_(nb::cast(state_of(self)).equal(theirs));
}

void bind_stat(nb::module_& module) {
  nb::class_<Stat>(module, "Stat", nb::is_final(),
                   "What an index knows of an entry, named as in `os.stat_result`. What it does "
                   "not know is None.")
      .def_ro("id", &Stat::id)
      .def_prop_ro("type", [](const Stat& self) { return to_string(self.type); })
      .def_ro("permissions", &Stat::permissions, "The low 12 bits of the mode.")
      .def_prop_ro(
          "st_mode",
          [](const Stat& self) { return type_bits(self.type) | self.permissions.value_or(0); },
          "For the `stat` module. An unknown type counts as a file, and unknown permissions as "
          "none.")
      .def_ro("st_size", &Stat::size_bytes)
      .def_prop_ro("st_blocks", sector_count)
      .def_ro("st_uid", &Stat::uid)
      .def_ro("st_gid", &Stat::gid)
      .def_prop_ro("st_mtime", mtime_seconds)
      .def_ro("st_mtime_ns", &Stat::mtime_nanoseconds)
      .def_prop_ro("link_target", link_target, "What `os.readlink` gives, or None.")
      .def_ro("is_unreadable", &Stat::is_unreadable, "A directory whose contents are unknown.")
      .def("__eq__", equals, "other"_a.none())
      .def("__hash__", [](const Stat& self) { return self.id; })
      .def("__getstate__", state_of)
      .def("__setstate__", restore)
      .def("__repr__",
           [](nb::handle self) {
             return nb::str(
                        "Stat(id={0.id}, type={0.type!r}, st_mode={0.st_mode:#o}, "
                        "st_size={0.st_size}, st_uid={0.st_uid}, st_gid={0.st_gid}, "
                        "st_mtime={0.st_mtime})")
                 .format(self);
           })
      .attr("__module__") = "breakeven.paths";
}

Stat stat(const paths::Index& index, nb::handle entry, nb::handle follow_symlinks) {
  constexpr std::string_view kStat = "paths.stat";
  const bool follows = to_flag(kStat, "follow_symlinks", follow_symlinks);
  if (const auto id = to_entry_id(kStat, entry)) return {index.stat_of(*id)};
  const PathText path(kStat, entry);
  return {index.stat_of(resolve(index, path, follows)), path.is_bytes()};
}

nb::object path_of(const paths::Index& index, nb::handle entry) {
  constexpr std::string_view kPath = "paths.path";
  const std::optional<std::int64_t> id = to_entry_id(kPath, entry);
  return to_name(index.path(id ? *id : to_integer(kPath, "entry_id", entry)));
}

nb::list paths_of(const paths::Index& index, nb::handle ids) {
  constexpr std::string_view kPaths = "paths.paths";
  const Array array =
      to_array(kPaths, is_array_like(ids) ? nb::borrow(ids) : nb::list(ids), Device::cpu());
  const DTypeKind kind = kind_of(array.dtype());
  const bool is_integer = kind == DTypeKind::signed_integer || kind == DTypeKind::unsigned_integer;
  if (array.ndim() != 1 || (!is_integer && array.size() != 0)) {
    throw TypeError(message(kPaths, "the ids must be integers along one axis, not " +
                                        std::string(name_of(array.dtype())) + " of shape " +
                                        to_string(array.shape()) + "."));
  }
  nb::list paths;
  for (const std::int64_t id : array.to_vector<std::int64_t>()) {
    paths.append(to_name(index.path(id)));
  }
  return paths;
}

/// Returns the ids in a directory, or raises what `os.listdir` would for `path`.
std::pair<std::int64_t, std::int64_t> contents(const paths::Index& index, std::int64_t id,
                                               const PathText& path) {
  try {
    return index.children(id);
  } catch (const FileError& error) {
    raise_for_path(error.error_number(), path);
  }
}

nb::list listdir(const paths::Index& index, nb::handle object) {
  constexpr std::string_view kListdir = "paths.listdir";
  const std::optional<std::int64_t> known_id = to_entry_id(kListdir, object);
  const PathText path(kListdir, known_id ? to_name(index.path(*known_id)) : object);
  nb::list names;
  const auto [first, end] = contents(index, known_id ? *known_id : resolve(index, path), path);
  for (std::int64_t id = first; id < end; ++id) {
    names.append(to_name(index.name(id), path.is_bytes()));
  }
  return names;
}

bool leads_to_directory(const paths::Index& index, std::string_view parent, std::string_view name) {
  return index.lookup(std::string(parent).append("/").append(name).append("/")) >= 0;
}

/// One step of `walk`. Returns the names of directories and links to them, all other names, and
/// the directories' ids by name, which reach deeper than a path can.
nb::tuple split_directory(const paths::Index& index, nb::handle object,
                          std::optional<std::int64_t> known_id) {
  const PathText path("paths.walk", object);
  nb::list directories;
  nb::list others;
  nb::dict ids;
  const auto [first, end] = contents(index, known_id ? *known_id : resolve(index, path), path);
  for (std::int64_t id = first; id < end; ++id) {
    const std::string bytes = index.name(id);
    const nb::object name = to_name(bytes, path.is_bytes());
    const Type type = index.stat_of(id).type;
    if (type == Type::directory) ids[name] = id;
    const bool is_directory =
        type == Type::directory ||
        (type == Type::symlink && leads_to_directory(index, path.view(), bytes));
    (is_directory ? directories : others).append(name);
  }
  return nb::make_tuple(directories, others, ids);
}

}  // namespace

std::optional<std::int64_t> to_entry_id(std::string_view operation, nb::handle object) {
  if (PyIndex_Check(object.ptr()) == 0 || is_one_path(object)) return {};
  if (is_array(object) && array_in(object).ndim() != 0) {
    throw TypeError(
        message(operation, "expected one entry, not an array. For many, use paths or column."));
  }
  return to_integer(operation, "an entry id", object);
}

void bind_paths_entries(nb::module_& module, IndexClass& index) {
  bind_stat(module);
  index
      .def("stat", stat, "path"_a.none(), "follow_symlinks"_a.none() = true,
           "Returns what is known of a path or an entry id, or raises OSError as `os.stat` does.")
      .def("path", path_of, "entry_id"_a.none(), R"(Returns an entry's path from "/".)")
      .def("paths", paths_of, "entry_ids"_a.none(),
           "Returns a list of the paths of many entries, such as those that `find` gives.")
      .def("listdir", listdir, "path"_a.none() = "/",
           "Returns the names in a directory, sorted as bytes. They are bytes if `path` is.")
      .def("_split_directory", split_directory, "path"_a, "entry_id"_a.none());
}

}  // namespace breakeven::python
