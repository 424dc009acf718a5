#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "breakeven/errors.hpp"

// The part of CLI11 that commands need. Its header takes ten seconds to compile, and adds to the
// program's start-up, in each file that includes it; so only one does.

namespace CLI {
class App;
}

namespace breakeven::cli {

inline constexpr int kFailure = 1;
inline constexpr int kBadUsage = 2;

/// The arguments ask for something that cannot be done.
class UsageError : public ValueError {
 public:
  using ValueError::ValueError;
};

/// A handle to the program or to one of its subcommands. `names` are such as "-o,--output".
class Command {
 public:
  /// Takes a value as it was typed, each time it is given. @throws ValueError to refuse it.
  using Setter = std::function<void(const std::string& text)>;
  enum class Need { optional, required };

  /// Lets `declare` describe the program, then reads the arguments and runs the command that they
  /// choose. Reports any failure, and returns the exit status.
  static int run(std::span<char*> arguments, const std::function<void(Command)>& declare);

  [[nodiscard]] Command subcommand(const std::string& name, const std::string& summary) const;
  /// Ends this command's help.
  void footer(const std::string& text) const;

  /// A command that has its own -h keeps only --help.
  void flag(const std::string& names, const std::string& help, std::function<void()> set) const;
  void flag(const std::string& names, const std::string& help, bool& target) const;
  /// A name without dashes makes it positional.
  void option(const std::string& names, const std::string& value_name, const std::string& help,
              Setter set, Need need = Need::optional) const;
  void option(const std::string& names, const std::string& value_name, const std::string& help,
              std::string& target, Need need = Need::optional) const;
  /// Takes all remaining positional arguments.
  void rest(const std::string& name, const std::string& help,
            std::vector<std::string>& target) const;

  /// `work` returns the exit status. If it throws, that is `failure_status`.
  void action(std::function<int()> work, int failure_status = kFailure) const;

 private:
  struct Choice;
  Command(CLI::App& app, Choice& choice) : app_(&app), choice_(&choice) {}

  CLI::App* app_;
  Choice* choice_;
};

}  // namespace breakeven::cli
