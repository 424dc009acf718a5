#pragma once

#include <exception>
#include <string>

#include "bgzf/format.hpp"
#include "breakeven/bgzf.hpp"

// What we say about bad input, the same whichever way it was read.

namespace breakeven::detail::bgzf {

using breakeven::bgzf::FormatError;
using breakeven::bgzf::ReadOptions;

/// The operation and the file that a message is about.
struct Subject {
  std::string op;
  std::string name;  ///< Empty for data that has none.

  /// Returns, for example, `"reads.bam"` or `the data`.
  [[nodiscard]] std::string label() const;
};

/// Says why `member`, of which `remaining_bytes` exist, is neither a block nor plain gzip.
FormatError bad_member(const Subject& subject, std::int64_t offset, const Member& member,
                       std::int64_t remaining_bytes);

/// Says why a block of `packed`, which starts at `packed_offset` in the file, failed to inflate.
FormatError bad_block(const Subject& subject, const Array& packed, std::int64_t packed_offset,
                      const Block& block);

/// @throws ValueError if `index` would replace `data`, which it is to describe.
void check_index_path(std::string_view op, const std::filesystem::path& index,
                      const std::filesystem::path& data);

ValueError too_many_bytes(const Subject& subject, std::int64_t max_bytes);

ValueError bad_virtual_offset(const Subject& subject, std::uint64_t offset);

/// Returns what later calls should throw, after the error that is being handled. A callback's own
/// error may be one that can be raised only once.
std::exception_ptr repeatable_error(std::string_view op);

void warn_of_missing_eof(const Subject& subject, const ReadOptions& options);

}  // namespace breakeven::detail::bgzf
