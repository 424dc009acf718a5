#pragma once

#include <cstdint>

// The ABI of Arrow's C data and stream interfaces.

namespace breakeven::python {

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t child_count;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;  ///< Or -1 if they have not been counted.
  std::int64_t offset;
  std::int64_t buffer_count;
  std::int64_t child_count;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

/// An element of a string view or binary view array. Short ones lie within it, from `prefix` on.
struct ArrowView {
  static constexpr std::int32_t kLongestInline = 12;

  std::int32_t length;
  char prefix[4];
  std::int32_t buffer;
  std::int32_t offset;
};

}  // namespace breakeven::python
