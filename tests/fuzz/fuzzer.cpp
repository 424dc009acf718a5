// What libFuzzer calls.

#include "fuzzer.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

namespace breakeven::test::fuzzing {

void require(bool holds, std::source_location place) {
  if (holds) return;
  fmt::print(stderr, "{}:{}: this requirement fails\n", place.file_name(), place.line());
  std::abort();
}

MemoryFile::MemoryFile(std::string_view bytes) : file_(memfd_create("fuzz", 0)) {
  detail::write_all("fuzz", "memory", descriptor(), bytes);
}

std::filesystem::path MemoryFile::path() const {
  return fmt::format("/proc/self/fd/{}", descriptor());
}

/// Puts the seeds in the corpus, if the last argument names one.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  if (!is_directory(corpus)) return 0;
  int number = 0;
  for (const std::string& seed : make_seeds()) {
    for (const char repairs : {'\0', '\1'}) {
      detail::write_atomically("fuzz", corpus / fmt::format("seed-{}", number++),
                               std::string(Case::kChoiceBytes, repairs) + seed,
                               detail::Durability::disposable);
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size_bytes) {
  if (size_bytes < Case::kChoiceBytes) return -1;
  std::uint32_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  run({word % 2 == 1, word / 2, {bytes + Case::kChoiceBytes, bytes + size_bytes}});
  return 0;
}

}  // namespace breakeven::test::fuzzing
