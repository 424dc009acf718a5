#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "devices/webgpu/address_space.hpp"
#include "devices/webgpu/command_stream.hpp"
#include "devices/webgpu/gpu.hpp"

namespace breakeven::detail::webgpu {

/// One adapter. Its events are numbers of submissions.
class WebGpuDevice final : public Gpu {
 public:
  explicit WebGpuDevice(Device id) : Gpu(id) {}

  [[nodiscard]] DeviceInfo describe() const override;
  [[nodiscard]] bool is_software() const override;
  [[nodiscard]] std::string timing_key() const override;
  [[nodiscard]] Priors priors() const override;
  [[nodiscard]] std::int64_t memory_bytes() const override;
  void* allocate(std::int64_t size_bytes) override;
  void free(void* block, std::int64_t size_bytes) noexcept override;
  /// The device stages all copies itself, so the runtime need not.
  bool pin(void* /*pages*/, std::int64_t /*size_bytes*/) override { return true; }
  void upload(Lane lane, void* block, std::int64_t offset_bytes, const void* host,
              std::int64_t size_bytes) override;
  void download(Lane lane, void* host, const void* block, std::int64_t offset_bytes,
                std::int64_t size_bytes) override;
  Event mark(Lane lane) override;
  bool has_passed(const Event& event) override;
  void wait_for(const Event& event) override;
  void wait(Lane lane) override;
  void after_fork_in_child() override;

  [[nodiscard]] Limits limits() const override;
  [[nodiscard]] bool is_compiled(const Shader& shader) const override;
  void compile(const Shader& shader) override;
  void dispatch_bytes(const Shader& shader, std::span<const Binding> bindings,
                      std::span<const std::byte> parameters, Workgroups workgroups) override;
  void copy(void* target, const void* source, std::int64_t size_bytes) override;
  void zero(void* target, std::int64_t size_bytes) override;
  void note_work(double seconds) override;
  void note_unfinished_work(double seconds) override { batch_seconds_ += seconds; }

  // For tests. Each needs a started device.
  void destroy() { driver_->destroy(); }
  /// Lowers the limits to these, or restores them.
  void narrow_limits(std::int64_t binding_bytes, int binding_count);

 private:
  std::string open() override;

  /// Calls the driver, names the device in its errors, and notices a loss.
  template <class Function>
  auto guarded(const Function& function);

  [[nodiscard]] PipelineObject* find_pipeline(std::uint64_t key) const;
  [[nodiscard]] Slice slice_to_bind(const Binding& binding) const;
  [[nodiscard]] Slice words_at(const void* address, std::int64_t size_bytes) const;
  void patch_word(char* address, const char* host, std::int64_t size_bytes);

  std::unique_ptr<Driver> driver_;
  std::optional<CommandStream> stream_;
  Limits limits_;
  AddressSpace addresses_;
  std::vector<Slice> slices_;
  double batch_seconds_ = 0;
  mutable std::mutex pipelines_mutex_;
  std::unordered_map<std::uint64_t, PipelineObject*> pipelines_;
};

}  // namespace breakeven::detail::webgpu
