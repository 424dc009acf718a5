#include "cli/progress_bar.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <tuple>

#include "core/system.hpp"
#include "core/text.hpp"

namespace breakeven::cli {
namespace {

constexpr double kQuietSeconds = 1;
constexpr double kRedrawSeconds = 0.1;
constexpr std::size_t kBarColumns = 20;
constexpr std::string_view kEraseRest = "\x1b[K";

constinit std::atomic<bool> is_drawn{false};

void draw(std::string_view text) { std::ignore = write(STDERR_FILENO, text.data(), text.size()); }

/// False in a background job, and while a pager at the end of our pipeline has the screen.
bool is_terminal_free() {
  termios settings{};
  if (tcgetattr(STDERR_FILENO, &settings) != 0 || (settings.c_lflag & ICANON) == 0) return false;
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return (foreground <= 0 || foreground == getpgrp()) && detail::environment("TERM") != "dumb";
}

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/// Keeps the start of UTF-8 `text`. No character takes more columns than bytes.
std::string_view cut_to(std::string_view text, std::size_t columns) {
  if (text.size() <= columns) return text;
  while (columns > 0 && (static_cast<unsigned char>(text[columns]) & 0xC0U) == 0x80U) --columns;
  return text.substr(0, columns);
}

}  // namespace

ProgressBar::ProgressBar(std::string_view label, std::optional<std::int64_t> total_bytes)
    : label_(label),
      total_bytes_(total_bytes),
      start_seconds_(detail::now_seconds()),
      next_seconds_(start_seconds_ + kQuietSeconds) {}

ProgressBar::~ProgressBar() { erase(); }

void ProgressBar::show(std::int64_t done_bytes) {
  const double now = detail::now_seconds();
  if (now < next_seconds_) return;
  next_seconds_ = now + kRedrawSeconds;
  if (!is_terminal_free()) return;
  const std::string line = describe(done_bytes, now - start_seconds_) + "  " + label_;
  is_drawn = true;
  // The cursor rests at the left, so that what others print begins a line.
  draw(fmt::format("{}{}\r", cut_to(line, terminal_columns() - 1), kEraseRest));
}

void ProgressBar::erase() {
  if (is_drawn.exchange(false)) draw(kEraseRest);
}

std::string ProgressBar::describe(std::int64_t done_bytes, double seconds) const {
  const auto done = static_cast<double>(done_bytes);
  const std::string rate = detail::format_bytes(done / seconds);
  if (!total_bytes_ || done_bytes <= 0 || done_bytes > *total_bytes_) {
    return fmt::format("{:>7} read  {:>7}/s", detail::format_bytes(done), rate);
  }
  const double share = done / static_cast<double>(*total_bytes_);
  const std::string filled(static_cast<std::size_t>(share * kBarColumns), '#');
  const auto seconds_left = static_cast<std::int64_t>(seconds * (1 - share) / share);
  return fmt::format("[{:-<{}}] {:3}%  {:>7}/s  {}:{:02} left", filled, kBarColumns,
                     static_cast<int>(100 * share), rate, seconds_left / 60, seconds_left % 60);
}

}  // namespace breakeven::cli
