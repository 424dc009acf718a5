// Compiles the GPU's interpreter as part of the build, and prints it as a row of a C++ table.
//
// usage: compile_interpreter SOURCE_FOLDER ARCHITECTURE OUTPUT

#include <nvrtc.h>

#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

#include "devices/cuda/compiler_options.hpp"

namespace {

/// Returns nothing after printing the compiler's log, if it fails.
std::string compile(const std::string& root, const std::string& architecture) {
  const auto& shared = breakeven::detail::cuda::kCompilerOptions;
  const std::string own[] = {"-arch=sm_" + architecture, "-I" + root + "/src",
                             "-I" + root + "/include", "--jump-table-density=20"};
  std::vector<const char*> options(shared.begin(), shared.end());
  for (const std::string& option : own) options.push_back(option.c_str());
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, "#include \"array/cuda/interpreter/kernel.cuh\"\n", "interpreter.cu",
                     0, nullptr, nullptr);
  const nvrtcResult result =
      nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  std::size_t size_bytes = 0;
  (result == NVRTC_SUCCESS ? nvrtcGetCUBINSize : nvrtcGetProgramLogSize)(program, &size_bytes);
  std::string bytes(size_bytes, '\0');
  (result == NVRTC_SUCCESS ? nvrtcGetCUBIN : nvrtcGetProgramLog)(program, bytes.data());
  nvrtcDestroyProgram(&program);
  if (result == NVRTC_SUCCESS) return bytes;
  std::fprintf(stderr, "%s\n%s\n", nvrtcGetErrorString(result), bytes.c_str());
  return {};
}

/// Octal escapes, which end by themselves, in a literal that compiles far faster than a list.
std::string as_literal(const std::string& bytes) {
  constexpr std::size_t kBytesPerLine = 64;
  std::string text = "\"";
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    const auto byte = static_cast<unsigned char>(bytes[index]);
    text += '\\';
    for (const int shift : {6, 3, 0}) text += static_cast<char>('0' + (byte >> shift & 7));
    if (index % kBytesPerLine == kBytesPerLine - 1) text += "\"\n\"";
  }
  return text + '"';
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) {
    std::fputs("usage: compile_interpreter SOURCE_FOLDER ARCHITECTURE OUTPUT\n", stderr);
    return 2;
  }
  const std::string image = compile(arguments[1], arguments[2]);
  if (image.empty()) return 1;
  std::ofstream output(arguments[3]);
  output << "BREAKEVEN_IMAGE(" << arguments[2] << ",\n" << as_literal(image) << ")\n";
  output.close();
  if (output) return 0;
  std::perror(arguments[3]);
  std::remove(arguments[3]);
  return 1;
}
