// The WebGPU device's driver in a browser. It passes each call to web/api/driver.js.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "core/fail.hpp"
#include "devices/webgpu/driver.hpp"

// bridge.js defines these. The first two return NaN if the method failed, and only the second can
// wait for a promise.
extern "C" {
double call_driver(const char* method, const double* numbers, std::size_t count);
double await_driver(const char* method, const double* numbers, std::size_t count);
char* read_driver_text(const char* property);
}

namespace breakeven::detail::webgpu {

struct BufferObject {
  double id = 0;
  /// Stands in for a stage's mapping, as a browser cannot map into the module's memory.
  std::vector<char> mirror;
};

struct PipelineObject {
  double id = 0;
};

namespace {

std::string text_of(const char* property) {
  const std::unique_ptr<char, decltype(&std::free)> text(read_driver_text(property), &std::free);
  return text.get();
}

double checked(double result) {
  if (std::isnan(result)) fail<DeviceError>("{}", text_of("fault"));
  return result;
}

template <class Value>
double to_number(Value value) {
  if constexpr (std::is_pointer_v<Value>) {
    return static_cast<double>(reinterpret_cast<std::uintptr_t>(value));
  } else {
    return static_cast<double>(value);
  }
}

template <auto invoke = call_driver, class... Values>
double call(const char* method, Values... values) {
  const std::array<double, sizeof...(Values)> numbers{to_number(values)...};
  return checked(invoke(method, numbers.data(), numbers.size()));
}

template <class... Values>
double await(const char* method, Values... values) {
  return call<await_driver>(method, values...);
}

class BrowserDriver final : public Driver {
 public:
  [[nodiscard]] Limits limits() const override {
    const auto binding_bytes = static_cast<std::int64_t>(call("bindingBytes"));
    return {.binding_bytes = binding_bytes / kBindingAlignment * kBindingAlignment,
            .binding_count = static_cast<int>(call("bindingCount")),
            .workgroup_bytes = static_cast<int>(call("workgroupBytes")),
            .workgroup_size = static_cast<int>(call("workgroupSize")),
            .is_software = adapters().list[0].is_software};
  }

  [[nodiscard]] std::int64_t most_buffer_bytes() const override { return most_buffer_bytes_; }
  [[nodiscard]] std::string loss() const override { return text_of("loss"); }
  void destroy() override { await("destroy"); }

  BufferObject* make_buffer(Usage usage, std::int64_t size_bytes) override {
    auto buffer = std::make_unique<BufferObject>();
    if (usage == Usage::upload || usage == Usage::download) {
      buffer->mirror.resize(static_cast<std::size_t>(size_bytes));
    }
    buffer->id = await("makeBuffer", static_cast<int>(usage), size_bytes, buffer->mirror.data());
    return buffer->id == 0 ? nullptr : buffer.release();
  }

  void release(BufferObject* buffer) noexcept override {
    call_driver("release", &buffer->id, 1);
    delete buffer;
  }

  PipelineObject* compile(const Shader& shader) override {
    const std::string text = shader.source();
    return new PipelineObject{
        await("compile", text.data(), text.size(), shader.read_count, shader.write_count)};
  }

  void dispatch(PipelineObject* pipeline, std::span<const Slice> bindings,
                Workgroups workgroups) override {
    numbers_.assign(1, pipeline->id);
    for (const std::int64_t count : workgroups) numbers_.push_back(to_number(count));
    for (const auto& [buffer, offset_bytes, size_bytes] : bindings) {
      numbers_.insert(numbers_.end(), {buffer->id, to_number(offset_bytes), to_number(size_bytes)});
    }
    checked(call_driver("dispatch", numbers_.data(), numbers_.size()));
  }

  void copy(Slice target, Slice source) override {
    call("copy", target.buffer->id, target.offset_bytes, source.buffer->id, source.offset_bytes,
         source.size_bytes);
  }

  void zero(Slice target) override {
    call("zero", target.buffer->id, target.offset_bytes, target.size_bytes);
  }

  void write(Slice target, const void* host) override {
    call("write", target.buffer->id, target.offset_bytes, host, target.size_bytes);
  }

  void submit() override { call("submit"); }
  std::uint64_t poll() override { return static_cast<std::uint64_t>(await("poll")); }
  void wait(std::uint64_t submission) override { await("wait", submission); }

  void map(BufferObject* buffer) override { call("map", buffer->id); }

  void* mapping(BufferObject* buffer) override {
    return call("isMapped", buffer->id) != 0 ? buffer->mirror.data() : nullptr;
  }

  void unmap(BufferObject* /*buffer*/) override {}

 private:
  std::int64_t most_buffer_bytes_ = static_cast<std::int64_t>(call("bufferBytes"));
  std::vector<double> numbers_;
};

}  // namespace

const Adapters& adapters() {
  static const Adapters found = [] {
    Adapters result{{}, text_of("problem")};
    if (result.problem.empty()) {
      result.list.push_back({text_of("description"), call("isSoftware") != 0});
    }
    return result;
  }();
  return found;
}

bool were_adapters_loaded() { return true; }

bool hardware_may_exist() { return !std::ranges::all_of(adapters().list, &Adapter::is_software); }

std::unique_ptr<Driver> open_driver(int /*index*/) { return std::make_unique<BrowserDriver>(); }

}  // namespace breakeven::detail::webgpu
