#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace breakeven {

/// The base of every error that breakeven throws. Each maps to the Python error of the same name.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument has the right type and an unusable value.
class ValueError : public Error {
 public:
  using Error::Error;
};

/// Shapes do not fit together, or a shape is too large.
class ShapeError : public ValueError {
 public:
  using ValueError::ValueError;
};

/// An axis does not exist. In Python it is an `IndexError` too, as NumPy's is.
class AxisError : public ValueError {
 public:
  using ValueError::ValueError;
};

/// An operation is not defined for a dtype.
class TypeError : public Error {
 public:
  using Error::Error;
};

/// An index is out of bounds, or there are too many.
class IndexError : public Error {
 public:
  using Error::Error;
};

/// An integer scalar does not fit the dtype that it has to take.
class OverflowError : public Error {
 public:
  using Error::Error;
};

/// Host or device memory ran out, even after the pools were emptied.
class MemoryError : public Error {
 public:
  using Error::Error;
};

/// The operating system refused, or a library is missing.
class OSError : public Error {
 public:
  using Error::Error;
};

/// The operating system refused to open, read or write a file. In Python it is the `OSError` for
/// its errno, such as `FileNotFoundError`.
class FileError : public OSError {
 public:
  FileError(const std::string& message, int error_number, std::string path)
      : OSError(message), error_number_(error_number), path_(std::move(path)) {}

  [[nodiscard]] int error_number() const { return error_number_; }
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  int error_number_;
  std::string path_;
};

/// A named device cannot serve, or the only copy of some data was lost with its device.
class DeviceError : public OSError {
 public:
  using OSError::OSError;
};

}  // namespace breakeven
