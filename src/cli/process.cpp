#include "cli/process.hpp"

#include <fcntl.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <csignal>
#include <cstdio>
#include <initializer_list>

#include "cli/progress_bar.hpp"
#include "core/files.hpp"

namespace breakeven::cli {
namespace {

void clean_up_and_end(int number) {
  detail::remove_drafts();
  ProgressBar::erase();
  // A shell stops its script only if the child died of the signal.
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void clean_up_on_signals() {
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU}) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) continue;
    action.sa_handler = clean_up_and_end;
    sigfillset(&action.sa_mask);
    sigaction(number, &action, nullptr);
  }
  std::signal(SIGXFSZ, SIG_IGN);
}

void share_one_heap() {
#ifdef __GLIBC__
  mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe): no thread has started.
#endif
}

void reserve_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) >= 0) continue;
    open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

std::array<timespec, 2> times_of(const struct stat& status) {
#ifdef __APPLE__
  return {status.st_atimespec, status.st_mtimespec};
#else
  return {status.st_atim, status.st_mtim};
#endif
}

void warn(std::string_view message) {
  ProgressBar::erase();
  std::fprintf(stderr, "breakeven: %.*s\n", static_cast<int>(message.size()), message.data());
}

}  // namespace breakeven::cli
