#include "array/npy.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "array/host_elements.hpp"
#include "array/npy_header.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/views.hpp"
#include "core/blocking.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/reading.hpp"
#include "core/system.hpp"
#include "core/text.hpp"
#include "runtime/device_choice.hpp"

namespace breakeven::detail {
namespace {

/// A header of 64 axes takes under 2 KiB.
constexpr std::int64_t kMostHeaderBytes = 64 * kKibibyte;
/// Elements are put in order a piece at a time, while it is in cache.
constexpr std::int64_t kPieceBytes = 256 * kKibibyte;

template <std::int64_t kItemBytes>
void reverse_each(char* items, std::int64_t count) {
  for (std::int64_t index = 0; index < count; ++index) {
    std::reverse(items + index * kItemBytes, items + (index + 1) * kItemBytes);
  }
}

void swap_bytes(char* items, std::int64_t count, std::int64_t item_bytes) {
  if (item_bytes == 2) reverse_each<2>(items, count);
  if (item_bytes == 4) reverse_each<4>(items, count);
  if (item_bytes == 8) reverse_each<8>(items, count);
  if (item_bytes > 8) reverse_each<sizeof(long double)>(items, count);
}

class Reader {
 public:
  Reader(std::string_view op, const std::string& name, int descriptor, std::string_view start)
      : op_(op),
        name_(name),
        subject_(fmt::format("{}: {}", op, quote_path(name))),
        descriptor_(descriptor),
        start_(start) {}

  Array read() {
    const NpyHeader header = read_header();
    Shape shape = header.shape;
    const std::int64_t count = checked_size(subject_, shape, header.item_bytes);
    check_room(header, count * header.item_bytes);
    if (header.is_fortran_ordered) std::ranges::reverse(shape);
    const auto [array, elements] = make_on_host(shape, header.dtype, device_for_new_array({}));
    read_elements(header, count, elements);
    if (char extra = 0; read_some(&extra, 1) > 0) {
      fail<ValueError>("{} goes on after its array of shape {}: it is damaged, or holds several.",
                       subject_, to_string(header.shape));
    }
    if (!header.is_fortran_ordered) return array;
    Shape axes;
    for (auto axis = std::ssize(shape); axis-- > 0;) axes.push_back(axis);
    return permute_dims(array, axes);
  }

 private:
  /// Returns less than `size_bytes` only at the end.
  std::int64_t read_some(char* target, std::int64_t size_bytes) {
    const std::size_t taken_bytes = start_.copy(target, static_cast<std::size_t>(size_bytes));
    start_.remove_prefix(taken_bytes);
    const auto rest = std::span(target, static_cast<std::size_t>(size_bytes)).subspan(taken_bytes);
    const std::size_t read_bytes = descriptor_ < 0 ? 0 : read_fully(op_, name_, descriptor_, rest);
    return static_cast<std::int64_t>(taken_bytes + read_bytes);
  }

  std::string read_text(std::int64_t size_bytes) {
    std::string text(static_cast<std::size_t>(size_bytes), '\0');
    if (read_some(text.data(), size_bytes) < size_bytes) {
      fail<ValueError>("{} is truncated: it ends in its header.", subject_);
    }
    return text;
  }

  NpyHeader read_header() {
    std::string magic(kNpyMagic.size(), '\0');
    if (read_some(magic.data(), std::ssize(magic)) == 0) fail<ValueError>("{} is empty.", subject_);
    if (magic != kNpyMagic) {
      fail<ValueError>("{} is not a .npy file{}.", subject_,
                       magic.starts_with("PK") ? ", but a zip archive such as .npz" : "");
    }
    const std::string version = read_text(2);
    if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
      fail<ValueError>("{} has the format version {}.{}, but only 1.0 to 3.0 can be read.",
                       subject_, static_cast<std::uint8_t>(version[0]),
                       static_cast<std::uint8_t>(version[1]));
    }
    const std::string length = read_text(version[0] == 1 ? 2 : 4);
    std::int64_t size_bytes = 0;
    for (std::size_t index = length.size(); index-- > 0;) {
      size_bytes = size_bytes * 256 + static_cast<std::uint8_t>(length[index]);
    }
    if (size_bytes > kMostHeaderBytes) {
      fail<ValueError>("{} declares a header of {} bytes, but the limit is {}.", subject_,
                       size_bytes, kMostHeaderBytes);
    }
    return parse_npy_header(subject_, read_text(size_bytes));
  }

  /// Returns nothing for a pipe.
  [[nodiscard]] std::optional<std::int64_t> remaining_bytes() const {
    if (descriptor_ < 0) return std::ssize(start_);
    struct stat status {};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return {};
    return std::ssize(start_) + status.st_size - lseek(descriptor_, 0, SEEK_CUR);
  }

  /// Refuses a shape that cannot be right, before memory is taken for it.
  void check_room(const NpyHeader& header, std::int64_t size_bytes) const {
    const std::optional<std::int64_t> remaining = remaining_bytes();
    if (remaining && *remaining < size_bytes) refuse_as_truncated(header, *remaining);
    if (size_bytes > kPieceBytes && size_bytes > host_memory_bytes()) {
      fail<MemoryError>("{} declares shape {}, whose {} do not fit in memory.", subject_,
                        to_string(header.shape), format_bytes(static_cast<double>(size_bytes)));
    }
  }

  [[noreturn]] void refuse_as_truncated(const NpyHeader& header, std::int64_t found_bytes) const {
    fail<ValueError>("{} is truncated: shape {} takes {} bytes, but {} follow the header.",
                     subject_, to_string(header.shape), size_of(header.shape) * header.item_bytes,
                     found_bytes);
  }

  void read_elements(const NpyHeader& header, std::int64_t count, char* elements) {
    const std::int64_t item_bytes = header.item_bytes;
    const std::int64_t piece_count = std::min(count, kPieceBytes / item_bytes);
    const bool is_wide = item_bytes > item_size(header.dtype);
    std::vector<long double> wide(is_wide ? static_cast<std::size_t>(piece_count) : 0);
    for (std::int64_t first = 0; first < count; first += piece_count) {
      const std::int64_t length = std::min(piece_count, count - first);
      char* piece = is_wide ? reinterpret_cast<char*>(wide.data()) : elements + first * item_bytes;
      if (const auto found = read_some(piece, length * item_bytes); found < length * item_bytes) {
        refuse_as_truncated(header, first * item_bytes + found);
      }
      if (header.is_swapped) swap_bytes(piece, length, item_bytes);
      if (is_wide) std::copy_n(wide.data(), length, reinterpret_cast<double*>(elements) + first);
      if (header.dtype == DType::bool_) {
        std::transform(piece, piece + length, piece, [](char byte) { return byte != 0; });
      }
    }
  }

  std::string_view op_;
  const std::string& name_;
  std::string subject_;
  int descriptor_;
  std::string_view start_;
};

}  // namespace

Array read_npy(std::string_view op, const std::string& name, int descriptor,
               std::string_view start) {
  const BlockingScope blocking;
  return Reader(op, name, descriptor, start).read();
}

Array read_npy(std::string_view op, const std::filesystem::path& path) {
  const BlockingScope blocking;
  const OpenFile file(op, path, O_RDONLY);
  return read_npy(op, path.string(), file.descriptor());
}

void write_npy(std::string_view op, const std::string& name, int descriptor, const Array& array) {
  if (kind_of(array.dtype()) == DTypeKind::complex) {
    fail<TypeError>("{}: the array must be real, not {}.", op, name_of(array.dtype()));
  }
  const DType dtype = array.dtype() == DType::bfloat16 ? DType::float32 : array.dtype();
  const BlockingScope blocking;
  const HostElements elements(array, dtype);
  write_all(op, name, descriptor, format_npy_header(dtype, array.shape()));
  write_all(op, name, descriptor,
            {elements.data<char>(), static_cast<std::size_t>(array.size() * item_size(dtype))});
}

void write_npy(std::string_view op, const std::filesystem::path& path, const Array& array) {
  const BlockingScope blocking;
  AtomicFile file(op, path);
  write_npy(op, path.string(), file.descriptor(), array);
  file.commit(Durability::synced);
}

}  // namespace breakeven::detail
