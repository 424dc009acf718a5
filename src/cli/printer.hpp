#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace breakeven::cli {

/// Prints rows that end in a file name, which may be any bytes, on standard output.
class Printer {
 public:
  /// `json` is an array with one object on each line.
  enum class Format { lines, nul, json };

  explicit Printer(Format format);

  [[nodiscard]] bool is_json() const { return format_ == Format::json; }

  void begin_row();
  void end_row();

  // The parts of a row of text.

  void text(std::string_view text) { buffer_ += text; }
  /// On a terminal, a name with anything unprintable is quoted and escaped.
  void name(std::string_view name);

  // The fields of a row of JSON.

  /// Bytes that are not UTF-8 become \udc80 to \udcff, as in Python. Not every reader keeps those,
  /// so such a value also appears in hexadecimal, under `key` + "_hex".
  void field(std::string_view key, std::string_view value);
  void number(std::string_view key, std::optional<std::int64_t> value);
  void truth(std::string_view key, bool value);

  /// Prints a word and a path: with a tab between them, or as the fields `key` and "path".
  void labelled_row(std::string_view key, std::string_view word, std::string_view path);

  void flush();
  /// Ends the output. Without this, JSON stays incomplete, as it should after a failure.
  void finish();

 private:
  void begin_field(std::string_view key);

  Format format_;
  bool escapes_;
  bool has_rows_ = false;
  bool has_fields_ = false;
  std::string buffer_;
};

}  // namespace breakeven::cli
