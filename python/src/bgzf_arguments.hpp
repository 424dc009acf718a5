#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "breakeven/bgzf.hpp"
#include "errors.hpp"

// Readers of the arguments that the package `breakeven.bgzf` hands to the library.

namespace breakeven::python {

/// The memory of a contiguous bytes-like object, which stays put while this lives.
class BorrowedBytes {
 public:
  BorrowedBytes(std::string_view operation, nb::handle object, bool writable = false);
  ~BorrowedBytes() { PyBuffer_Release(&buffer_); }
  BorrowedBytes(const BorrowedBytes&) = delete;
  BorrowedBytes& operator=(const BorrowedBytes&) = delete;

  [[nodiscard]] std::span<std::uint8_t> span() const {
    return {static_cast<std::uint8_t*>(buffer_.buf), static_cast<std::size_t>(buffer_.len)};
  }

 private:
  Py_buffer buffer_{};
};

nb::bytes to_bytes(std::span<const std::uint8_t> content);

std::optional<std::int64_t> to_optional_integer(std::string_view operation, const char* parameter,
                                                nb::handle object);
std::uint64_t to_virtual_offset(std::string_view operation, const char* parameter,
                                nb::handle object);
std::filesystem::path to_path(std::string_view operation, const char* parameter, nb::handle object);

/// Read a path, or else the package's `Source` or `Sink`.
bgzf::Input to_input(std::string_view operation, nb::handle object);
bgzf::Output to_output(std::string_view operation, nb::handle object);

/// Read keyword arguments named as the fields are. One that is absent or None keeps its default.
bgzf::ReadOptions to_read_options(std::string_view operation, const nb::kwargs& options);
bgzf::WriteOptions to_write_options(std::string_view operation, const nb::kwargs& options);

}  // namespace breakeven::python
