#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "breakeven/device.hpp"
#include "breakeven/paths.hpp"
#include "cli/printer.hpp"
#include "cli/progress_bar.hpp"

// The subcommands of `breakeven paths`. Each returns its exit status.

namespace breakeven::cli {

/// As in grep and diff, 1 is an answer: nothing matches, or something differs. 2 is a failure.
inline constexpr int kAnswerIsNo = 1;
inline constexpr int kTrouble = 2;

struct ListingOptions {
  Printer::Format format = Printer::Format::lines;
  bool is_absolute = false;
  bool is_long = false;
  bool is_human_readable = false;
};

struct ScanOptions {
  bool one_file_system = false;
  ShowProgress progress = ShowProgress::automatic;
};

struct IndexOptions {
  std::string source;
  std::string list;
  std::string archive;
  std::string stale_index;
  std::string output;
  ScanOptions scan;
};
int run_index(const IndexOptions& options);

struct DiffOptions {
  std::string older;
  std::string newer;  ///< If it is empty, the older one's directory as it is now.
  ScanOptions scan;
  ListingOptions listing;
};
int run_diff(const DiffOptions& options);

struct VerifyOptions {
  std::string index;
  ListingOptions listing;
};
int run_verify(const VerifyOptions& options);

struct LookupOptions {
  std::string index;
  std::vector<std::string> paths;
  std::string list;
  paths::LookupOptions lookup;
  bool prints_resolved = false;
  ListingOptions listing;
};
int run_lookup(const LookupOptions& options);

struct LsOptions {
  std::string index;
  std::vector<std::string> paths;
  bool lists_directory_itself = false;
  ListingOptions listing;
};
int run_ls(const LsOptions& options);

struct FindOptions {
  std::string index;
  paths::Query query;
  bool only_counts = false;
  std::optional<std::int64_t> limit;
  ListingOptions listing;
};
int run_find(const FindOptions& options);

struct DuOptions {
  enum class Measure { disk_kibibytes, apparent_kibibytes, apparent_bytes, entries };

  std::string index;
  std::vector<std::string> paths;
  Measure measure = Measure::disk_kibibytes;
  std::optional<std::int64_t> max_depth;
  ListingOptions listing;
};
int run_du(const DuOptions& options);

struct CheckOptions {
  std::string index;
  std::string manifest;
  std::string under = "/";
  bool ignores_extra = false;
  bool ignores_empty = false;
  std::optional<Device> device;
  ListingOptions listing;
};
int run_check(const CheckOptions& options);

}  // namespace breakeven::cli
