#include "cli/bgzip.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <memory>

#include "bgzf/transfer.hpp"
#include "breakeven/machine.hpp"
#include "cli/bgzip_files.hpp"
#include "cli/bgzip_names.hpp"
#include "cli/bgzip_options.hpp"
#include "cli/process.hpp"
#include "cli/progress_bar.hpp"
#include "core/fail.hpp"
#include "core/system.hpp"
#include "core/text.hpp"
#include "runtime/cost_model.hpp"

namespace breakeven::cli {
namespace {

using Action = BgzipOptions::Action;
using detail::Durability;
using detail::fail;
using detail::quote_path;

/// Shorter runs teach the cost model too little to repay writing it.
constexpr double kInstructiveSeconds = 0.2;

void report(std::string_view message) {
  if (!message.starts_with("bgzip: ")) std::fputs("bgzip: ", stderr);
  std::fputs(fmt::format("{}\n", message).c_str(), stderr);
}

/// Returns what to do as work advances. Its progress bar is shown for as long as it lives.
detail::bgzf::Progress progress_of(const std::string& name, std::optional<std::int64_t> total_bytes,
                                   OutputFile* output = nullptr) {
  const bool shares_screen = output != nullptr && isatty(output->descriptor().number) != 0;
  std::shared_ptr<ProgressBar> bar;
  if (isatty(STDERR_FILENO) != 0 && !shares_screen) {
    bar = std::make_shared<ProgressBar>(quote_path(name), total_bytes);
  }
  return [bar, output](std::int64_t done_bytes) {
    if (output != nullptr) output->write_back();
    if (bar) bar->show(done_bytes);
  };
}

/// Reads files one after the other, opening each when its turn comes.
bgzf::Source concatenation(std::span<const std::string> paths) {
  const auto current = std::make_shared<std::optional<InputFile>>();
  return {[paths, current](std::span<std::uint8_t> buffer) mutable -> std::size_t {
    for (; !paths.empty(); paths = paths.subspan(1), current->reset()) {
      if (!*current) current->emplace(paths.front());
      if (const std::size_t count = (*current)->read(buffer); count > 0) return count;
    }
    return 0;
  }};
}

class Bgzip {
 public:
  explicit Bgzip(BgzipOptions options) : options_(std::move(options)) {}

  /// Returns whether all went well. It throws what leaves no point in going on to the next file.
  bool run() {
    if (options_.action == Action::test) return for_each_input(&Bgzip::test);
    if (options_.action == Action::reindex) return for_each_input(&Bgzip::reindex);
    if (!options_.output) return for_each_input(&Bgzip::replace);
    return write_all_to(*options_.output, options_.inputs);
  }

 private:
  bool for_each_input(bool (Bgzip::*job)(const std::string&)) {
    bool is_well = true;
    for (const std::string& path : options_.inputs) {
      try {
        is_well &= (this->*job)(path);
      } catch (const Error& error) {
        report(error.what());
        is_well = false;
      }
    }
    return is_well;
  }

  bool test(const std::string& path) { return decompress(InputFile(path), path, nullptr); }

  bool reindex(const std::string& path) {
    const InputFile input(path);
    refuse_terminal(input);
    bool has_eof_block = true;
    detail::bgzf::reindex(kBgzip, input.descriptor(), new_index_path(path, {&path, 1}),
                          read_options(has_eof_block),
                          progress_of(input.descriptor().name, input.size_bytes()));
    return true;
  }

  bool replace(const std::string& path) {
    if (path == kStandardStream) {
      if (options_.action == Action::compress && isatty(STDOUT_FILENO) != 0) {
        fail<ValueError>(
            "standard output is a terminal. Name a file, redirect the output, or insist with -c.\n"
            "Run with --help for the options.");
      }
      return write_all_to(path, {&path, 1});
    }
    const InputFile input(path);
    const Destination destination = choose_destination(options_, path);
    const bool may_remove_input = !options_.keeps_input && input.is_named_file();
    OutputFile output(destination.path, destination.existing, &input,
                      may_remove_input ? Durability::synced : Durability::disposable);
    bool is_whole = true;
    if (options_.action == Action::compress) {
      compress(&input, {&path, 1}, output);
    } else {
      is_whole = decompress(input, path, &output);
      output.commit();
    }
    if (!may_remove_input) return true;
    if (is_whole && output.is_named_file()) {
      input.remove();
    } else {
      report(fmt::format("{} is kept.", quote_path(path)));
    }
    return true;
  }

  bool write_all_to(const std::string& target, std::span<const std::string> paths) {
    refuse_same_file(target, paths);
    std::optional<InputFile> only_input;
    const InputFile* input = paths.size() == 1 ? &only_input.emplace(paths.front()) : nullptr;
    // A file that is there already keeps its own permissions.
    OutputFile output(target, OutputFile::Existing::replace, is_taken(target) ? nullptr : input);
    if (options_.action == Action::compress) {
      compress(input, paths, output);
      return true;
    }
    bool is_well = true;
    for (const std::string& path : paths) {
      try {
        std::optional<InputFile> next;
        decompress(input != nullptr ? *input : next.emplace(path), path, &output);
      } catch (const Error& error) {
        const auto* refusal = dynamic_cast<const FileError*>(&error);
        if (output.is_named_file() || (refusal && refusal->path() == output.descriptor().name)) {
          throw;
        }
        report(error.what());
        is_well = false;
      }
    }
    output.commit();
    return is_well;
  }

  /// Compresses `input`, or all of `paths` as one stream if it is null, and commits the output.
  void compress(const InputFile* input, std::span<const std::string> paths,
                OutputFile& output) const {
    const std::string& target = output.descriptor().name;
    bgzf::WriteOptions settings{
        .level = options_.level, .threads = options_.threads, .binary = options_.is_binary};
    if (options_.follows_index) settings.blocks_from = options_.index_name;
    if (options_.writes_index) {
      const bool is_stream = output.descriptor().number == STDOUT_FILENO;
      const std::string index = new_index_path(is_stream ? paths.front() + ".gz" : target, paths);
      refuse_same_file(is_stream ? std::string(kStandardStream) : target, {&index, 1});
      settings.index = index;
    }
    detail::bgzf::compress_to(
        kBgzip, input != nullptr ? bgzf::Input(input->descriptor()) : concatenation(paths),
        output.descriptor(), settings,
        input != nullptr ? progress_of(input->descriptor().name, input->size_bytes(), &output)
                         : progress_of(target, {}, &output),
        [&] { output.commit(); });
  }

  /// Only verifies if `output` is null. Returns false if the EOF block is missing.
  bool decompress(const InputFile& input, const std::string& path, OutputFile* output) const {
    refuse_terminal(input);
    bool has_eof_block = true;
    bgzf::ReadOptions settings = read_options(has_eof_block);
    bgzf::PlainRange range{options_.offset};
    if (options_.size_bytes) {
      const std::int64_t room = std::numeric_limits<std::int64_t>::max() - range.start;
      range.stop = range.start + std::min(*options_.size_bytes, room);
    }
    const auto progress = progress_of(input.descriptor().name, input.size_bytes(), output);
    if (range.start > 0) {
      settings.index = existing_index_path(path);
      decompress_from_offset(input, output, range, settings, progress);
    } else {
      std::optional<bgzf::Output> target;
      if (output != nullptr) target = output->descriptor();
      detail::bgzf::decompress_to(kBgzip, input.descriptor(), target, range, settings, progress);
    }
    return has_eof_block;
  }

  /// The library takes a range beyond the data for an empty one. Here it is an error.
  static void decompress_from_offset(const InputFile& input, const OutputFile* output,
                                     bgzf::PlainRange range, bgzf::ReadOptions settings,
                                     const detail::bgzf::Progress& progress) {
    bool has_data = false;
    const bgzf::Sink sink{[&](std::span<const std::uint8_t> plain) {
      has_data |= !plain.empty();
      if (output == nullptr) return;
      detail::write_all(kBgzip, output->descriptor().name, output->descriptor().number,
                        {reinterpret_cast<const char*>(plain.data()), plain.size()});
    }};
    detail::bgzf::decompress_to(kBgzip, input.descriptor(), sink, range, settings, progress);
    if (has_data || !input.rewind()) return;
    output = nullptr;
    settings.on_warning = [](const std::string&) {};
    detail::bgzf::decompress_to(kBgzip, input.descriptor(), sink, {range.start - 1, range.start},
                                settings);
    if (has_data) return;
    fail<ValueError>("offset {} is past the end of the data in {}.", range.start,
                     quote_path(input.descriptor().name));
  }

  [[nodiscard]] bgzf::ReadOptions read_options(bool& has_eof_block) const {
    return {.threads = options_.threads, .on_warning = [&](const std::string& message) {
              ProgressBar::erase();
              report(message);
              has_eof_block = false;
            }};
  }

  [[nodiscard]] std::string new_index_path(const std::string& packed,
                                           std::span<const std::string> inputs) const {
    std::string path = index_path(options_, packed);
    refuse_same_file(path, inputs);
    return path;
  }

  [[nodiscard]] std::string existing_index_path(const std::string& packed) const {
    std::string path = index_path(options_, packed);
    if (is_taken(path)) return path;
    fail<ValueError>("-b needs the index {}, which does not exist. Make it with -r.",
                     quote_path(path));
  }

  static void refuse_terminal(const InputFile& input) {
    if (isatty(input.descriptor().number) == 0) return;
    fail<ValueError>("{} is a terminal. Name a compressed file, or pipe one in.",
                     quote_path(input.descriptor().name));
  }

  BgzipOptions options_;
};

/// -@ outranks the environment, which would otherwise cap it.
void allow_threads(int count) {
  if (!detail::environment("BREAKEVEN_THREADS") && !detail::environment("OMP_NUM_THREADS")) return;
  const std::string text = std::to_string(std::min(count, detail::usable_core_count()));
  setenv("BREAKEVEN_THREADS", text.c_str(), 1);
}

bool run(std::span<char*> arguments) {
  BgzipOptions options;
  try {
    options = parse_bgzip_options(arguments);
  } catch (const ValueError& error) {
    fail<ValueError>("{}\nRun with --help for the options.", error.what());
  }
  if (options.action == Action::help || options.action == Action::version) {
    detail::write_all(kBgzip, "standard output", STDOUT_FILENO,
                      options.action == Action::help
                          ? std::string(bgzip_usage())
                          : fmt::format("bgzip (breakeven) {}\n", version()));
    return true;
  }
  if (options.threads > 0) allow_threads(options.threads);
  reserve_standard_descriptors();
  clean_up_on_signals();
  share_one_heap();
  const bool is_well = Bgzip(std::move(options)).run();
  // A reader need not wait for our exit, and a network file system may report a failure only now.
  if (close(STDOUT_FILENO) != 0) detail::fail_on_file(kBgzip, "write", "standard output", errno);
  return is_well;
}

}  // namespace

void run_bgzip(std::span<char*> arguments) {
  const double start_seconds = detail::now_seconds();
  bool is_well = false;
  try {
    is_well = run(arguments);
  } catch (const std::exception& error) {
    report(error.what());
  }
  try {
    if (detail::now_seconds() - start_seconds > kInstructiveSeconds) detail::save_costs();
  } catch (
      const std::exception&) {  // NOLINT(bugprone-empty-catch): the cache is only a head start.
  }
  std::_Exit(is_well ? EXIT_SUCCESS : EXIT_FAILURE);
}

}  // namespace breakeven::cli
