#pragma once

#include <memory>

#include "bgzf/messages.hpp"

struct z_stream_s;

namespace breakeven::detail::bgzf {

/// Inflates one member of plain gzip, bit by bit, and checks its CRC and size.
class GzipMember {
 public:
  /// `offset` is where it starts in the file.
  GzipMember(const Subject& subject, std::int64_t offset);
  ~GzipMember();

  /// Inflates until one of the two is used up or the member ends, and drops what it used from both,
  /// even if it then throws a `FormatError`. Returns whether the member has ended.
  bool inflate(ByteSpan& packed, WritableSpan& plain);

  /// The error for an input that ends before the member does.
  [[nodiscard]] FormatError truncated() const;

 private:
  const Subject& subject_;
  std::int64_t offset_;
  std::unique_ptr<z_stream_s> state_;
};

}  // namespace breakeven::detail::bgzf
