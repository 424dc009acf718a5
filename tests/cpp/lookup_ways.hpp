#pragma once

#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "breakeven/paths.hpp"
#include "paths/index_state.hpp"
#include "support.hpp"

// Every way to look up paths, so that one list of cases tests them all.

namespace breakeven::test::lookups {

using Paths = std::vector<std::string>;
using Answers = std::vector<std::int64_t>;

/// Runs the CUDA kernel's source on the host, with the arguments that a GPU would get.
Array emulate_lookup(const paths::Index& index, const paths::PackedPaths& paths, bool follows);

inline std::vector<std::string_view> views_of(const Paths& paths) {
  return {paths.begin(), paths.end()};
}

inline Paths numbered_paths(int count) {
  Paths paths;
  for (int number = 0; number < count; ++number) {
    paths.push_back("some/directory" + std::to_string(number / 10) + "/file" +
                    std::to_string(number));
  }
  return paths;
}

inline void expect_found(const paths::Index& index, const Paths& paths, const Answers& answers) {
  ASSERT_EQ(answers.size(), paths.size());
  for (std::size_t at = 0; at < paths.size(); ++at)
    ASSERT_EQ(index.path(answers[at]), "/" + paths[at]);
}

inline Answers answers_of(const Array& array) { return array.to_vector<std::int64_t>(); }

/// Both arrays are views that start `skipped` elements into their memory.
template <class Offset>
paths::PackedPaths packed(const Paths& paths, Device device = Device(), int skipped = 0) {
  std::vector<std::uint8_t> bytes(skipped, 'x');
  std::vector<Offset> offsets(skipped, -1);
  offsets.push_back(0);
  for (const std::string& path : paths) {
    bytes.insert(bytes.end(), path.begin(), path.end());
    offsets.push_back(static_cast<Offset>(offsets.back() + path.size()));
  }
  return {asarray(bytes, device)[{Slice{skipped}}], asarray(offsets, device)[{Slice{skipped}}]};
}

/// Returns a copy of `index` that `edit` has changed, with the checksums to match if `reseals`.
inline paths::Index edited(const paths::Index& index, bool reseals,
                           const std::function<void(char* bytes)>& edit) {
  const detail::paths::Image& image = paths::IndexAccess::image(index);
  const std::size_t size = image.bytes().size();
  const std::shared_ptr<void> memory(std::aligned_alloc(64, size), std::free);
  char* const bytes = static_cast<char*>(std::memcpy(memory.get(), image.bytes().data(), size));
  edit(bytes);
  if (reseals) detail::paths::seal(image.header(), bytes, 1);
  return paths::IndexAccess::make(
      std::make_shared<detail::paths::Image>(std::string_view(bytes, size), memory, "", false));
}

/// Where the name of an entry lies in the index's bytes.
inline std::ptrdiff_t name_offset(const paths::Index& index, std::int64_t id) {
  const detail::paths::Image& image = paths::IndexAccess::image(index);
  return image.record(id).name.data() - image.bytes().data();
}

}  // namespace breakeven::test::lookups
