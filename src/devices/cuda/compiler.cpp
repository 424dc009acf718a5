#include "devices/cuda/compiler.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "devices/cuda/compiler_options.hpp"
#include "devices/cuda/driver.hpp"

namespace breakeven::detail::cuda {
namespace {

struct Nvrtc {
  Nvrtc() {
    library.bind(version, "nvrtcVersion");
    library.bind(count_architectures, "nvrtcGetNumSupportedArchs");
    library.bind(list_architectures, "nvrtcGetSupportedArchs");
    library.bind(create, "nvrtcCreateProgram");
    library.bind(destroy, "nvrtcDestroyProgram");
    library.bind(compile, "nvrtcCompileProgram");
    library.bind(error_text, "nvrtcGetErrorString");
    library.bind(log_size, "nvrtcGetProgramLogSize");
    library.bind(log, "nvrtcGetProgramLog");
    library.bind(cubin_size, "nvrtcGetCUBINSize");
    library.bind(cubin, "nvrtcGetCUBIN");
    library.bind(ptx_size, "nvrtcGetPTXSize");
    library.bind(ptx, "nvrtcGetPTX");
    if (!library.problem().empty()) return;
    int count = 0;
    version(&major, &minor);
    count_architectures(&count);
    architectures.resize(static_cast<std::size_t>(count));
    list_architectures(architectures.data());
  }

  SharedLibrary library = open_library("nvrtc");
  int major = 0;
  int minor = 0;
  std::vector<int> architectures;  ///< In ascending order.

  decltype(&nvrtcVersion) version = nullptr;
  decltype(&nvrtcGetNumSupportedArchs) count_architectures = nullptr;
  decltype(&nvrtcGetSupportedArchs) list_architectures = nullptr;
  decltype(&nvrtcCreateProgram) create = nullptr;
  decltype(&nvrtcDestroyProgram) destroy = nullptr;
  decltype(&nvrtcCompileProgram) compile = nullptr;
  decltype(&nvrtcGetErrorString) error_text = nullptr;
  decltype(&nvrtcGetProgramLogSize) log_size = nullptr;
  decltype(&nvrtcGetProgramLog) log = nullptr;
  decltype(&nvrtcGetCUBINSize) cubin_size = nullptr;
  decltype(&nvrtcGetCUBIN) cubin = nullptr;
  decltype(&nvrtcGetPTXSize) ptx_size = nullptr;
  decltype(&nvrtcGetPTX) ptx = nullptr;
};

const Nvrtc& nvrtc() {
  static const Nvrtc& loaded = *new Nvrtc();
  return loaded;
}

std::string read_output(nvrtcProgram program, decltype(&nvrtcGetPTXSize) get_size,
                        decltype(&nvrtcGetPTX) get_bytes) {
  std::size_t size_bytes = 0;
  get_size(program, &size_bytes);
  std::string bytes(size_bytes, '\0');
  get_bytes(program, bytes.data());
  return bytes;
}

}  // namespace

std::string compiler_problem(int architecture) {
  const Nvrtc& api = nvrtc();
  if (!api.library.problem().empty()) return missing_library("NVRTC", api.library);
  if (api.architectures.empty() || architecture < api.architectures.front()) {
    return fmt::format("its architecture, sm_{}, is too old for CUDA {}.{}.", architecture,
                       api.major, api.minor);
  }
  return {};
}

std::string cache_name(const KernelSource& source, int architecture) {
  std::uint64_t hash = hash_bytes(source.text, hash_values(0, nvrtc().major, nvrtc().minor));
  for (const char* option : kCompilerOptions) hash = hash_bytes(option, hash);
  for (const Header& header : source.headers) hash = hash_bytes(header.text, hash);
  return fmt::format("kernels/sm_{}-{:016x}", architecture, hash);
}

std::string compile(const KernelSource& source, int architecture) {
  if (const std::string problem = compiler_problem(architecture); !problem.empty()) {
    fail<DeviceError>("cuda: cannot compile a kernel: {}", problem);
  }
  const Nvrtc& api = nvrtc();
  // For a GPU that is newer than NVRTC, the driver finishes the work from PTX.
  const int nearest =
      *(std::upper_bound(api.architectures.begin(), api.architectures.end(), architecture) - 1);
  const bool is_native = nearest == architecture;
  const std::string target = fmt::format("-arch={}_{}", is_native ? "sm" : "compute", nearest);
  std::vector<const char*> options(kCompilerOptions.begin(), kCompilerOptions.end());
  options.push_back(target.c_str());
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const Header& header : source.headers) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }

  nvrtcProgram program = nullptr;
  nvrtcResult result = api.create(&program, source.text.c_str(), "kernel.cu",
                                  static_cast<int>(names.size()), texts.data(), names.data());
  if (result != NVRTC_SUCCESS) fail<DeviceError>("cuda: NVRTC: {}.", api.error_text(result));
  const std::unique_ptr<nvrtcProgram, decltype(api.destroy)> owner(&program, api.destroy);
  result = api.compile(program, static_cast<int>(options.size()), options.data());
  if (result != NVRTC_SUCCESS) {
    fail<DeviceError>("cuda: cannot compile a kernel ({}): {}", api.error_text(result),
                      read_output(program, api.log_size, api.log).c_str());
  }
  return is_native ? read_output(program, api.cubin_size, api.cubin)
                   : read_output(program, api.ptx_size, api.ptx);
}

}  // namespace breakeven::detail::cuda
