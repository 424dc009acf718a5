#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "devices/webgpu/driver.hpp"

namespace breakeven::detail::webgpu {

/// Gathers commands into batches, and stages their parameters and their copies.
class CommandStream {
 public:
  explicit CommandStream(Driver& driver);

  /// The first of `bindings` is filled in here, and a null one is given a spare buffer.
  void dispatch(PipelineObject* pipeline, std::span<Slice> bindings, int read_count,
                std::span<const std::byte> parameters, Workgroups workgroups);
  void copy(Slice target, Slice source);
  void zero(Slice target);

  /// Takes whole words.
  void upload(Slice target, const char* host);
  /// The bytes have arrived once the next `submit` has passed.
  void download(char* host, Slice source);

  /// Submits what there is, and returns the number of the last submission.
  std::uint64_t submit();
  bool has_passed(std::uint64_t submission);
  void wait_for(std::uint64_t submission);

 private:
  /// A staging buffer that is being mapped.
  struct Stage {
    BufferObject* buffer = nullptr;
    std::uint64_t submission = 0;
    char* target = nullptr;  ///< Where a download goes on to.
    Slice bytes = {};
  };

  BufferObject* make_buffer(Usage usage, std::int64_t size_bytes);
  Slice uniform_of(std::span<const std::byte> parameters);
  void* await_mapping(const Stage& stage);
  std::vector<BufferObject*>& spare_stages(std::int64_t size_bytes);
  void finish_download();

  Driver& driver_;
  BufferObject* uniforms_;
  /// For bindings that a shader does not touch: one to read, and one to write.
  std::array<BufferObject*, 2> spares_;
  /// A copy of `uniforms_`, which never moves. A loop finds its parameters there from its last
  /// turn, which spares each submission a copy.
  std::vector<char> parameters_;
  std::unordered_map<std::string_view, std::int64_t> offsets_;  ///< Into `parameters_`.
  std::int64_t written_bytes_ = 0;
  int dispatch_count_ = 0;
  bool has_commands_ = false;
  bool has_writes_ = false;
  std::uint64_t submission_count_ = 0;

  std::deque<Stage> uploads_;
  std::deque<Stage> downloads_;
  std::array<std::vector<BufferObject*>, 2> spare_stages_;  ///< For small and large downloads.
};

}  // namespace breakeven::detail::webgpu
