#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace breakeven::detail {

/// Returns a small file's bytes, or nothing if it cannot be read.
std::optional<std::string> read_file(const std::filesystem::path& path);

/// Throws a `FileError` such as `op: cannot write "name": No space left on device.`
[[noreturn]] void fail_on_file(std::string_view op, std::string_view verb, const std::string& name,
                               int error_number);

/// Says whether writing to one path would change what the other holds, or is going to hold.
bool is_same_file(const std::filesystem::path& first, const std::filesystem::path& second);

/// Closes a descriptor when it goes.
class OpenFile {
 public:
  OpenFile() = default;
  explicit OpenFile(int descriptor) : descriptor_(descriptor) {}
  /// Takes the flags and mode of `open`. @throws FileError naming `op`.
  OpenFile(std::string_view op, const std::filesystem::path& path, int flags, unsigned mode = 0666);
  OpenFile(OpenFile&& other) noexcept { std::swap(descriptor_, other.descriptor_); }
  OpenFile& operator=(OpenFile&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~OpenFile() { close(); }

  [[nodiscard]] int descriptor() const { return descriptor_; }

  /// Returns 0 or the errno.
  int close();

 private:
  int descriptor_ = -1;
};

/// Writes all of `bytes`, waiting for room if need be. @throws FileError naming `op` and `name`.
void write_all(std::string_view op, const std::string& name, int descriptor,
               std::string_view bytes);

enum class Durability { disposable, synced };

/// A file that is written as a draft under a temporary name, and takes its own only in `commit`.
/// A pipe, a device or a name such as /dev/stdout is written to directly. Errors are `FileError`s
/// that name `op`.
class AtomicFile {
 public:
  /// The file gets the permissions of the one that it replaces, else `mode` less the umask.
  AtomicFile(std::string_view op, std::filesystem::path path, unsigned mode = 0666);
  /// Removes the draft.
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  [[nodiscard]] int descriptor() const { return file_.descriptor(); }

  /// False if it is written to directly.
  [[nodiscard]] bool is_draft() const { return !draft_.empty(); }

  /// Closes and renames the draft. If `synced`, both its bytes and its name are then on the disk.
  void commit(Durability durability);

 private:
  void forget_draft();

  std::string op_;
  std::filesystem::path path_;
  std::filesystem::path target_;  ///< Where `path_` leads, if it is a link.
  std::filesystem::path draft_;
  OpenFile file_;
  int generation_;
};

/// Removes the draft of every `AtomicFile`. For a signal handler that then ends the process.
void remove_drafts() noexcept;

/// Replaces a file, so that readers see all of the old bytes or all of the new.
/// @throws FileError naming `op`; the old file is then unchanged.
void write_atomically(std::string_view op, const std::filesystem::path& path,
                      std::string_view bytes, Durability durability);

}  // namespace breakeven::detail
