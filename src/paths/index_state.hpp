#pragma once

#include <memory>

#include "breakeven/paths.hpp"
#include "paths/image.hpp"

namespace breakeven::detail {
class Buffer;
namespace paths::cpu {
class Resolver;
}
}  // namespace breakeven::detail

namespace breakeven::paths {

/// The inside of an `Index`.
struct IndexAccess {
  static Index make(std::shared_ptr<const detail::paths::Image> image);
  static const detail::paths::Image& image(const Index& index);

  /// Checks a section, and returns it as a buffer that tasks may read. It borrows the image's bytes
  /// and the zeros after them, and a copy on a GPU lasts as long as the index.
  static detail::Buffer& buffer(const Index& index, detail::paths::Section section);
  /// The same buffer, for a task that checks the blocks as it reads them.
  static detail::Buffer& unchecked_buffer(const Index& index, detail::paths::Section section);

  /// Is made on first use. @throws FormatError
  static const detail::paths::cpu::Resolver& resolver(const Index& index);
};

}  // namespace breakeven::paths
