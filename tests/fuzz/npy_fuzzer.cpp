// A .npy file must give the same array from memory and from a file, and once more when rewritten.

#include <fmt/format.h>
#include <unistd.h>

#include "array/npy.hpp"
#include "bgzf_support.hpp"
#include "fuzzer.hpp"

namespace breakeven::test::fuzzing {
namespace {

using detail::kNpyMagic;

std::string npy_file(int version, const std::string& header, std::size_t element_bytes) {
  return std::string(kNpyMagic) + little_endian(version, 2) +
         little_endian(header.size() + 1, version == 1 ? 2 : 4) + header + '\n' +
         random_bytes(element_bytes);
}

/// Makes the header end at its line feed.
void repair_length(std::string& bytes) {
  const std::size_t length_at = kNpyMagic.size() + 2;
  if (bytes.size() < length_at) return;
  const int width = bytes[kNpyMagic.size()] == 1 ? 2 : 4;
  const std::size_t end = bytes.find('\n', length_at + width);
  if (end == std::string::npos) return;
  bytes.replace(length_at, width, little_endian(end + 1 - length_at - width, width));
}

std::string written(const Array& array) {
  const MemoryFile file;
  detail::write_npy("fuzz", "copy", file.descriptor(), array);
  return file.bytes();
}

std::string rewritten(int descriptor, std::string_view start) {
  return written(detail::read_npy("fuzz", "input", descriptor, start));
}

}  // namespace

std::vector<std::string> make_seeds() {
  std::vector<std::string> seeds;
  const std::pair<std::string_view, std::size_t> shapes[] = {
      {"()", 1}, {"(5,)", 5}, {"(2L, 3L)", 6}, {"(3, 1, 2, 2)", 12}, {"(0, 4294967296, 7)", 0}};
  for (const std::string code : {"|b1", "|u1", ">i2", "<i8", "<f2", ">f4", "=f8", "<f16"}) {
    for (const auto& [shape, count] : shapes) {
      const std::string header =
          fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}", code,
                      seeds.size() % 2 == 0 ? "False" : "True", shape);
      seeds.push_back(npy_file(static_cast<int>(1 + seeds.size() % 3), header,
                               count * std::stoul(code.substr(2))));
    }
  }
  return seeds;
}

void run(Case input) {
  std::string& bytes = input.bytes;
  if (input.repairs) repair_length(bytes);
  const auto copy = unless_refused<ValueError>([&] { return rewritten(-1, bytes); });
  if (copy) require(rewritten(-1, *copy) == copy);

  const MemoryFile file(bytes);
  const std::string start = bytes.substr(0, input.choice % 128);
  lseek(file.descriptor(), std::ssize(start), SEEK_SET);
  require(copy == unless_refused<ValueError>([&] { return rewritten(file.descriptor(), start); }));
}

}  // namespace breakeven::test::fuzzing
