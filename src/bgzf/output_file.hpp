#pragma once

#include "bgzf/bytes.hpp"
#include "breakeven/bgzf.hpp"
#include "core/files.hpp"

namespace breakeven::detail::bgzf {

using breakeven::bgzf::Output;

/// Takes bytes for a file, a pipe or the caller's callback.
class OutputFile {
 public:
  OutputFile(std::string_view op, const Output& output, bool append);

  /// The bytes that the output held before.
  [[nodiscard]] std::int64_t start_offset() const { return sink_.start_offset; }

  void write(ByteSpan bytes);

  /// Syncs a file that was opened here, and gives a draft its name.
  void commit();

 private:
  std::string op_;
  breakeven::bgzf::Sink sink_;
  std::optional<AtomicFile> draft_;
  OpenFile appended_;
  int descriptor_ = -1;
};

}  // namespace breakeven::detail::bgzf
