#include "bgzf/transfer.hpp"

#include "bgzf/encoder.hpp"
#include "bgzf/ranges.hpp"
#include "bgzf/small_file.hpp"
#include "core/blocking.hpp"
#include "runtime/device_choice.hpp"

namespace breakeven::detail::bgzf {
namespace {

/// When a pipe is silent for this long, complete blocks wait no longer for their batch to fill.
constexpr int kPauseMilliseconds = 50;

}  // namespace

void decompress_to(std::string_view op, const Input& input, const std::optional<Output>& output,
                   breakeven::bgzf::PlainRange range, const ReadOptions& options,
                   const Progress& progress) {
  const BlockingScope blocking;
  const ReadOptions resolved = resolve(op, options);
  InputFile file(op, input);
  Demand demand = demand_for(file, range, resolved);
  demand.needs_host_view = output.has_value();
  std::optional<OutputFile> target;
  if (output) target.emplace(op, *output, false);
  std::optional<Place> start = demand.start;
  const bool has_callback = output && std::holds_alternative<breakeven::bgzf::Sink>(*output);
  if (range.start == 0 && !range.stop && allows_host(*resolved.device) && !has_callback) {
    start = inflate_small_file(file, target ? &*target : nullptr, resolved.threads);
  }
  if (start) {
    demand.start = *start;
    Stream stream(file, resolved, demand);
    while (const std::optional<Piece> piece = stream.next()) {
      if (target) target->write(piece->host.bytes);
      if (progress) progress(piece->end.packed);
    }
  } else if (progress) {
    progress(*file.size());
  }
  if (target) target->commit();
}

void compress_to(std::string_view op, const Input& input, const Output& output,
                 const WriteOptions& options, const Progress& progress,
                 const std::function<void()>& on_complete) {
  const BlockingScope blocking;
  InputFile file(op, input);
  Encoder encoder(op, output, options);
  encoder.expect(file.size().value_or(kMebibyte));
  while (const std::int64_t count = file.read_some(encoder.taken_bytes(), encoder.room())) {
    encoder.advance(count);
    if (progress) progress(encoder.taken_bytes());
    if (!file.is_flowing(kPauseMilliseconds)) encoder.drain();
  }
  encoder.close(on_complete);
}

void reindex(std::string_view op, const Input& input, const std::filesystem::path& index,
             const ReadOptions& options, const Progress& progress) {
  const BlockingScope blocking;
  InputFile file(op, input);
  if (file.has_path()) check_index_path(op, index, file.subject().name);
  BlockIndex blocks;
  blocks.add_all(file, options, progress);
  write_atomically(op, index, blocks.serialize(), Durability::disposable);
}

}  // namespace breakeven::detail::bgzf

namespace breakeven::bgzf {

void write_index(const Input& input, const std::filesystem::path& index,
                 const ReadOptions& options) {
  detail::bgzf::reindex("bgzf.write_index", input, index, options);
}

}  // namespace breakeven::bgzf
