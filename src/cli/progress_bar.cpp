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
constexpr double kLogSeconds = 1;
constexpr double kLongestSeconds = 1e15;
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

ProgressBar::ProgressBar(std::string_view label, std::optional<std::int64_t> total,
                         std::string_view unit, ShowProgress when)
    : label_(label),
      total_(total),
      unit_(unit),
      when_(when),
      start_seconds_(detail::now_seconds()),
      next_seconds_(start_seconds_ + (when == ShowProgress::always ? 0 : kQuietSeconds)) {}

ProgressBar::~ProgressBar() { erase(); }

void ProgressBar::show(std::int64_t done) {
  const double now = detail::now_seconds();
  if (now < next_seconds_ || when_ == ShowProgress::never) return;
  next_seconds_ = now + kRedrawSeconds;
  const std::string line = describe(done, now - start_seconds_) + "  " + label_;
  if (is_terminal_free()) {
    is_drawn = true;
    // The cursor rests at the left, so that what others print begins a line.
    draw(fmt::format("{}{}\r", cut_to(line, terminal_columns() - 1), kEraseRest));
  } else if (when_ == ShowProgress::always) {
    next_seconds_ = now + kLogSeconds;
    draw(line + "\n");
  }
}

void ProgressBar::finish(std::int64_t done) const {
  erase();
  if (when_ != ShowProgress::always) return;
  draw(fmt::format("{} {} in {}  {}\n", done, unit_.empty() ? "bytes" : unit_,
                   detail::format_seconds(detail::now_seconds() - start_seconds_), label_));
}

void ProgressBar::erase() {
  if (is_drawn.exchange(false)) draw(kEraseRest);
}

std::string ProgressBar::describe(std::int64_t done, double seconds) const {
  const auto amount = static_cast<double>(done);
  const std::string rate = unit_.empty() ? detail::format_bytes(amount / seconds)
                                         : fmt::format("{:.0f} {}", amount / seconds, unit_);
  if (!total_ || done <= 0 || done > *total_) {
    if (!unit_.empty()) return fmt::format("{} {}  {}/s", done, unit_, rate);
    return fmt::format("{:>7} read  {:>7}/s", detail::format_bytes(amount), rate);
  }
  const double share = amount / static_cast<double>(*total_);
  const std::string filled(static_cast<std::size_t>(share * kBarColumns), '#');
  const auto seconds_left =
      static_cast<std::int64_t>(std::min(seconds * (1 - share) / share, kLongestSeconds));
  return fmt::format("[{:-<{}}] {:3}%  {:>7}/s  {}:{:02} left", filled, kBarColumns,
                     static_cast<int>(100 * share), rate, seconds_left / 60, seconds_left % 60);
}

}  // namespace breakeven::cli
