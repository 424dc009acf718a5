#include "cli/printer.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <iterator>

#include "cli/progress_bar.hpp"
#include "core/files.hpp"

namespace breakeven::cli {
namespace {

constexpr std::size_t kBufferBytes = 60'000;

bool is_plain(unsigned char byte) {
  return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

/// Has no early exit, so that it is vectorised.
bool is_all_plain(std::string_view text) {
  unsigned char is_odd = 0;
  for (const char letter : text) is_odd |= is_plain(letter) ? 0 : 1;
  return is_odd == 0;
}

/// Returns the length of the UTF-8 character that `text` begins with, or 0 if there is none.
std::size_t character_length(std::string_view text) {
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
  const unsigned lead = byte(0);
  if (lead < 0x80) return 1;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  // These exclude overlong forms, surrogates, and all above U+10FFFF.
  const unsigned least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const unsigned most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (byte(1) < least || byte(1) > most) return 0;
  for (std::size_t at = 2; at < length; ++at) {
    if ((byte(at) & 0xC0U) != 0x80) return 0;
  }
  return length;
}

/// Calls `take(piece, is_character)` for each character of `text`, and each byte that is in none.
template <class Take>
void for_each_piece(std::string_view text, Take take) {
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    const std::string_view piece = text.substr(0, std::max<std::size_t>(length, 1));
    take(piece, length > 0);
    text.remove_prefix(piece.size());
  }
}

/// Returns false if some bytes are not UTF-8.
bool append_for_json(std::string_view text, std::string& json) {
  bool is_valid = true;
  for_each_piece(text, [&](std::string_view piece, bool is_character) {
    const unsigned last = static_cast<unsigned char>(piece.back());
    const bool is_control = last < ' ' || last == 0x7F || (piece.front() == '\xC2' && last < 0xA0);
    if (!is_character || is_control) {
      fmt::format_to(std::back_inserter(json), "\\u{:04x}", last + (is_character ? 0 : 0xDC00));
    } else {
      if (last == '"' || last == '\\') json += '\\';
      json += piece;
    }
    is_valid &= is_character;
  });
  return is_valid;
}

std::string escape_for_terminal(std::string_view name) {
  std::string escaped;
  for_each_piece(name, [&](std::string_view piece, bool is_character) {
    const std::string quoted =
        is_character ? fmt::format("{:?}", piece)
                     : fmt::format("\"\\x{:02x}\"", static_cast<unsigned char>(piece[0]));
    escaped.append(quoted, 1, quoted.size() - 2);
  });
  return escaped == name ? escaped : '"' + escaped + '"';
}

}  // namespace

Printer::Printer(Format format)
    : format_(format), escapes_(format == Format::lines && isatty(STDOUT_FILENO) != 0) {}

void Printer::begin_row() {
  if (is_json()) buffer_ += has_rows_ ? ",\n{" : "[\n{";
  has_rows_ = true;
  has_fields_ = false;
}

void Printer::end_row() {
  buffer_ += is_json() ? '}' : format_ == Format::nul ? '\0' : '\n';
  if (buffer_.size() >= kBufferBytes) flush();
}

void Printer::name(std::string_view name) {
  if (escapes_ && !is_all_plain(name)) {
    buffer_ += escape_for_terminal(name);
  } else {
    buffer_ += name;
  }
}

void Printer::begin_field(std::string_view key) {
  buffer_.append(has_fields_ ? ", \"" : "\"").append(key).append("\": ");
  has_fields_ = true;
}

void Printer::field(std::string_view key, std::string_view value) {
  begin_field(key);
  buffer_ += '"';
  if (is_all_plain(value)) {
    buffer_ += value;
  } else if (!append_for_json(value, buffer_)) {
    buffer_.append("\", \"").append(key).append("_hex\": \"");
    for (const unsigned char byte : value)
      fmt::format_to(std::back_inserter(buffer_), "{:02x}", byte);
  }
  buffer_ += '"';
}

void Printer::number(std::string_view key, std::optional<std::int64_t> value) {
  begin_field(key);
  buffer_ += value ? fmt::format_int(*value).c_str() : "null";
}

void Printer::truth(std::string_view key, bool value) {
  begin_field(key);
  buffer_ += value ? "true" : "false";
}

void Printer::labelled_row(std::string_view key, std::string_view word, std::string_view path) {
  begin_row();
  if (is_json()) {
    field(key, word);
    field("path", path);
  } else {
    buffer_.append(word) += '\t';
    name(path);
  }
  end_row();
}

void Printer::flush() {
  ProgressBar::erase();
  detail::write_all("paths", "standard output", STDOUT_FILENO, buffer_);
  buffer_.clear();
}

void Printer::finish() {
  if (is_json()) buffer_ += has_rows_ ? "\n]\n" : "[]\n";
  flush();
}

}  // namespace breakeven::cli
