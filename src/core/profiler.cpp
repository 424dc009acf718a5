#include "core/profiler.hpp"

// NVTX is headers alone: its first call opens the library that the profiler has named.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

#include "core/system.hpp"

namespace breakeven::detail {
namespace {

nvtxDomainHandle_t domain() {
  static auto* const handle = nvtxDomainCreateA("breakeven");
  return handle;
}

}  // namespace

bool is_profiled() {
  static const bool is_attached = environment("NVTX_INJECTION64_PATH").has_value();
  return is_attached;
}

void ProfilerRange::open(const char* name) {
  nvtxEventAttributes_t event{};
  event.version = NVTX_VERSION;
  event.size = sizeof event;
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = name;
  nvtxDomainRangePushEx(domain(), &event);
}

void ProfilerRange::close() { nvtxDomainRangePop(domain()); }

}  // namespace breakeven::detail

#else

namespace breakeven::detail {

bool is_profiled() { return false; }
void ProfilerRange::open(const char* /*name*/) {}
void ProfilerRange::close() {}

}  // namespace breakeven::detail

#endif
