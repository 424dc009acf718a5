#include "core/cache.hpp"

#include "breakeven/machine.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"

namespace breakeven::detail {
namespace {

constexpr std::size_t kChecksumBytes = 16;

std::string checksum(const std::string& name, std::string_view bytes) {
  return fmt::format("{:016x}", hash_bytes(bytes, hash_bytes(name)));
}

}  // namespace

bool is_cached(const std::string& name) {
  const auto directory = cache_directory();
  std::error_code ignored;
  return !directory.empty() && std::filesystem::exists(directory / name, ignored);
}

std::optional<std::string> read_cached(const std::string& name) {
  auto bytes = is_cached(name) ? read_file(cache_directory() / name) : std::nullopt;
  if (!bytes || bytes->size() < kChecksumBytes) return {};
  const std::string stored = bytes->substr(bytes->size() - kChecksumBytes);
  bytes->resize(bytes->size() - kChecksumBytes);
  if (stored != checksum(name, *bytes)) return {};
  return bytes;
}

void write_cached(const std::string& name, std::string bytes) {
  const auto directory = cache_directory();
  if (directory.empty()) fail<OSError>("cache: HOME is not set. Set BREAKEVEN_CACHE_DIR.");
  const auto path = directory / name;
  std::error_code error;
  std::filesystem::create_directories(path.parent_path(), error);
  if (error) {
    fail<OSError>("cache: cannot create {}: {}. Set BREAKEVEN_CACHE_DIR to a writable folder.",
                  quote(path.parent_path().native()), error.message());
  }
  // Writing to a pipe of this name would wait for a reader.
  if (std::filesystem::is_other(path, error)) std::filesystem::remove(path, error);
  bytes += checksum(name, bytes);
  write_atomically("cache", path, bytes, Durability::disposable);
}

}  // namespace breakeven::detail
