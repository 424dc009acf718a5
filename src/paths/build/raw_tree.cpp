#include "paths/build/raw_tree.hpp"

#include <sys/stat.h>

#include "core/fail.hpp"

namespace breakeven::detail::paths {

void Attributes::set_mtime(std::int64_t seconds, std::int64_t nanoseconds) {
  std::int64_t total = 0;
  // The least value is how a column says that a time is unknown.
  if (!__builtin_mul_overflow(seconds, 1'000'000'000, &total) &&
      !__builtin_add_overflow(total, nanoseconds, &total) && total != INT64_MIN) {
    set(Field::mtime, total);
  }
}

Type type_of_mode(unsigned mode) {
  switch (mode & S_IFMT) {
    case S_IFREG:
      return Type::file;
    case S_IFDIR:
      return Type::directory;
    case S_IFLNK:
      return Type::symlink;
    case S_IFIFO:
      return Type::fifo;
    case S_IFSOCK:
      return Type::socket;
    case S_IFCHR:
      return Type::character_device;
    case S_IFBLK:
      return Type::block_device;
    default:
      return Type::unknown;
  }
}

void fail_too_many_entries(std::string_view op) {
  fail<ValueError>("{}: an index holds at most {} entries. Split the tree among several.", op,
                   kMostEntries);
}

}  // namespace breakeven::detail::paths
