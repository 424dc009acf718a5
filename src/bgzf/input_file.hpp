#pragma once

#include <atomic>

#include "bgzf/messages.hpp"
#include "core/files.hpp"

namespace breakeven::detail::bgzf {

using breakeven::bgzf::Input;

/// Bytes from a file, a pipe, the caller's callbacks or memory.
class InputFile {
 public:
  InputFile(std::string_view op, const Input& input);
  InputFile(std::string_view op, ByteSpan memory);

  [[nodiscard]] const Subject& subject() const { return subject_; }

  /// Says whether the name is a path, beside which an index may lie.
  [[nodiscard]] bool has_path() const { return file_.descriptor() >= 0; }

  /// The size at opening, of a regular file or memory. Several threads may read those at once.
  [[nodiscard]] std::optional<std::int64_t> size() const { return size_; }

  [[nodiscard]] bool can_seek() const { return size_ || source_.seek; }

  /// Callbacks must run on the thread of the caller.
  [[nodiscard]] bool has_callbacks() const { return static_cast<bool>(source_.read); }

  /// Waits for some bytes, and returns how many it got: zero at the end.
  std::int64_t read_some(std::int64_t offset, WritableSpan target);

  /// Fills `target`, unless the input ends first, and returns how many bytes it got.
  std::int64_t read_fully(std::int64_t offset, WritableSpan target);

  /// Says whether more is likely to come soon. If not, what has come should be passed on.
  [[nodiscard]] bool is_flowing(int milliseconds = 2) const;

  /// Makes a read that waits for a pipe, on any thread, throw.
  void cancel() { is_cancelled_ = true; }

 private:
  void attach(int descriptor);
  std::int64_t read_regular(std::int64_t offset, WritableSpan target) const;
  std::int64_t read_pipe(WritableSpan target) const;
  std::int64_t read_source(WritableSpan target);
  [[nodiscard]] bool wait_for_pipe(int milliseconds) const;
  [[noreturn]] void refuse(std::string_view verb, int error_number) const;

  Subject subject_;
  OpenFile file_;
  int descriptor_ = -1;
  breakeven::bgzf::Source source_;
  ByteSpan memory_;
  std::optional<std::int64_t> size_;
  std::int64_t origin_ = 0;    ///< Where the descriptor of a regular file stood.
  std::int64_t position_ = 0;  ///< Of a pipe or callbacks.
  bool was_source_slow_ = false;
  std::atomic<bool> is_cancelled_{false};
};

}  // namespace breakeven::detail::bgzf
