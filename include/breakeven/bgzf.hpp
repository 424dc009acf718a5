#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "breakeven/array.hpp"
#include "breakeven/errors.hpp"

// BGZF, the blocked gzip of BAM, BCF, .vcf.gz and .fastq.gz.
//
// A plain offset counts decompressed bytes. A virtual offset is a block's offset in the file times
// 65536, plus a plain offset within that block. Plain gzip is read too, alone or mixed with BGZF,
// but on one thread and without virtual offsets.
//
// Whatever reads checks the size and CRC of every block that it uses, and throws `FormatError` for
// the first damage. What the system refuses is a `FileError`. An object serves one thread at a
// time, and callbacks run only on that thread, during its calls.

namespace breakeven::bgzf {

/// The data, or its .gzi index, is damaged or of another format.
class FormatError : public OSError {
 public:
  using OSError::OSError;
};

/// An open file or pipe, which stays the caller's to close. Offsets count from where it stands.
struct Descriptor {
  int number = -1;
  std::string name = {};  ///< For messages.
};

/// Packed bytes that the caller supplies.
struct Source {
  /// Fills the start of a buffer and returns how many bytes, which is zero only at the end.
  std::function<std::size_t(std::span<std::uint8_t>)> read;
  /// Moves to an offset, counted from the first byte that `read` gave. It may be empty.
  std::function<void(std::int64_t)> seek = {};
  std::string name = {};
};

/// Takes packed bytes for the caller.
struct Sink {
  std::function<void(std::span<const std::uint8_t>)> write;  ///< Takes all of them, or throws.
  std::string name = {};
  std::int64_t start_offset = 0;  ///< The bytes that it already holds, for virtual offsets.
};

using Input = std::variant<std::filesystem::path, Descriptor, Source>;
using Output = std::variant<std::filesystem::path, Descriptor, Sink>;

/// The plain bytes from `start` up to `stop` or the end of the data, whichever comes first.
struct PlainRange {
  std::int64_t start = 0;
  std::optional<std::int64_t> stop = {};
};

/// The bytes between two virtual offsets, as BAI, CSI and tabix indexes give them.
struct VirtualRange {
  std::uint64_t start = 0;
  std::optional<std::uint64_t> stop = {};
};

struct ReadOptions {
  /// Where blocks are inflated and results belong: by default that of an input array, else
  /// `default_device()`.
  std::optional<Device> device = {};
  /// More plain bytes than this are a `ValueError`, raised before memory is taken for them.
  /// `Reader` and `ChunkReader` ignore it.
  std::optional<std::int64_t> max_bytes = {};
  /// Limits the CPU threads that inflate; zero means `thread_count()`.
  int threads = 0;
  /// The .gzi index for plain offsets: by default the path plus ".gzi", if that exists. Without one
  /// the blocks' headers are scanned.
  std::optional<std::filesystem::path> index = {};
  /// Is told if the data ends without an EOF block, as a cut download may. It may throw. By default
  /// the message goes to standard error.
  std::function<void(const std::string&)> on_warning = {};
};

struct WriteOptions {
  /// From 0 (stored) to 9 (smallest), or -1 for 6. The levels are bgzip's.
  int level = -1;
  /// Limits the threads that compress; zero means `thread_count()`. The output is the same.
  int threads = 0;
  /// Fills every block. Otherwise data that starts as text has its blocks cut at line ends.
  bool binary = false;
  /// Adds to the end of the file at a path, in place.
  bool append = false;
  /// Where to write a .gzi index.
  std::optional<std::filesystem::path> index = {};
  /// A .gzi index whose blocks to reproduce, as `bgzip --rebgzip` does.
  std::optional<std::filesystem::path> blocks_from = {};
};

/// Returns the plain bytes of a file, or of a part of it, as uint8.
/// @throws ValueError if a range is reversed or negative, or a virtual offset is in no block.
[[nodiscard]] Array read(const Input& input, const ReadOptions& options = {});
[[nodiscard]] Array read(const Input& input, PlainRange range, const ReadOptions& options = {});
[[nodiscard]] Array read(const Input& input, VirtualRange range, const ReadOptions& options = {});

/// Returns the plain bytes of data in memory. An array that a GPU holds need not leave it.
/// @throws TypeError unless the array is uint8, and ShapeError unless it has one axis.
[[nodiscard]] Array decompress(const Array& packed, const ReadOptions& options = {});
[[nodiscard]] Array decompress(std::span<const std::uint8_t> packed,
                               const ReadOptions& options = {});

/// Returns a whole BGZF file, compressed on the CPU. An array must be uint8, of one axis.
[[nodiscard]] std::vector<std::uint8_t> compress(std::span<const std::uint8_t> plain,
                                                 const WriteOptions& options = {});
[[nodiscard]] std::vector<std::uint8_t> compress(const Array& plain,
                                                 const WriteOptions& options = {});

/// Returns, as int64, where each line of `text` (uint8, one axis) starts and the last one ends: 0,
/// the position after each line feed, and the size if the last line has none. It is computed where
/// the text lives.
[[nodiscard]] Array line_offsets(const Array& text);

/// Returns, as int64, the number of line feeds before each byte of `text`, computed where it lives.
[[nodiscard]] Array line_numbers(const Array& text);

/// Writes the .gzi index of a BGZF file, from its blocks' headers; nothing is inflated.
/// @throws FormatError if the file holds plain gzip.
void write_index(const Input& input, const std::filesystem::path& index,
                 const ReadOptions& options = {});

struct ChunkOptions {
  /// The size of every chunk but the last; by default 16 MiB for each thread, or less.
  std::optional<std::int64_t> size_bytes = {};
  /// Ends each chunk at its last line end. One that has none grows to the next.
  bool whole_lines = false;
};

/// Reads a file of any size as a series of uint8 arrays, inflating ahead in the background.
class ChunkReader {
 public:
  explicit ChunkReader(const Input& input, const ChunkOptions& chunks = {},
                       const ReadOptions& options = {});
  ChunkReader(ChunkReader&&) noexcept;
  ChunkReader& operator=(ChunkReader&&) noexcept;
  ~ChunkReader();

  /// Returns the next chunk, which is never empty, or nothing at the end.
  [[nodiscard]] std::optional<Array> next();

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Reads and seeks in the plain bytes. A seek inflates one block; the longer reading then goes on,
/// the more is inflated ahead. All bytes before any damage can be read.
class Reader {
 public:
  explicit Reader(const Input& input, const ReadOptions& options = {});
  Reader(Reader&&) noexcept;
  Reader& operator=(Reader&&) noexcept;
  ~Reader();

  /// Fills `target`, unless the data ends first, and returns how many bytes it got.
  std::size_t read(std::span<std::uint8_t> target);

  /// Returns the next line with its line feed, or its first `max_bytes`; empty at the end.
  [[nodiscard]] std::string read_line(std::size_t max_bytes = SIZE_MAX);

  /// Returns the next bytes without moving: at least one, unless the data has ended. They stay
  /// valid until the next call.
  [[nodiscard]] std::span<const std::uint8_t> peek();

  /// An input that cannot seek, such as a pipe, still moves forward to a plain offset.
  [[nodiscard]] bool can_seek() const;

  /// Moves to a plain offset, or to the end if that comes first, and returns where it is.
  std::int64_t seek(std::int64_t offset);
  [[nodiscard]] std::int64_t tell();

  /// @throws ValueError if the offset is in no block, or the position is in plain gzip.
  void seek_virtual(std::uint64_t offset);
  [[nodiscard]] std::uint64_t tell_virtual();

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Compresses on all threads while the caller goes on.
///
/// Only `close` writes the EOF block, and never after an error. A file at a path, unless it is
/// appended to, has a temporary name until then: a writer that is destroyed first leaves nothing.
class Writer {
 public:
  explicit Writer(const Output& output, const WriteOptions& options = {});
  Writer(Writer&&) noexcept;
  Writer& operator=(Writer&&) noexcept;
  ~Writer();

  void write(std::span<const std::uint8_t> plain);

  /// Ends the current block, and hands every block to the output.
  void flush();

  /// Returns how many plain bytes this writer has taken.
  [[nodiscard]] std::int64_t tell() const;

  /// Returns the virtual offset of the next byte. It waits for all earlier blocks to be compressed.
  [[nodiscard]] std::uint64_t tell_virtual();

  /// Completes the file and its index. Later calls do nothing.
  void close();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace breakeven::bgzf
