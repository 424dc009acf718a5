#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <exception>
#include <new>
#include <string_view>
#include <utility>

#include "breakeven/machine.hpp"
#include "cli/process.hpp"

namespace breakeven::cli {
namespace {

/// CLI11 has its own meanings for "[a,b]", "++", "{}" and "%%", and does not always honour "--".
/// Such words are good file names and patterns, so they pass through it behind this mark.
constexpr char kLiteral = '\x1f';

/// Returns the arguments in reverse, as CLI11 takes them.
std::vector<std::string> protect(std::span<char*> arguments) {
  std::vector<std::string> words;
  bool has_options_ended = false;
  for (const std::string_view word : arguments.subspan(arguments.empty() ? 0 : 1)) {
    if (word == "--" && !std::exchange(has_options_ended, true)) continue;
    const bool is_special = word.find_first_of(std::string{'[', '+', '{', '%', kLiteral}) == 0;
    words.emplace_back(has_options_ended || is_special ? 1 : 0, kLiteral).append(word);
  }
  std::ranges::reverse(words);
  return words;
}

std::string as_typed(const std::string& word) {
  return word.substr(word.starts_with(kLiteral) ? 1 : 0);
}

/// Our footers come wrapped, and new versions of CLI11 would wrap each of their lines again.
void keep_footers(auto& formatter) {
  if constexpr (requires { formatter.enable_footer_formatting(false); }) {
    formatter.enable_footer_formatting(false);
  }
}

std::string describe_refusal(const CLI::App* app, const CLI::Error& error,
                             std::span<char*> arguments) {
  std::string message = CLI::FailureMessage::simple(app, error);
  std::erase(message, kLiteral);
  while (!app->get_subcommands().empty()) app = app->get_subcommands().front();
  // find(1) teaches "-type" and "-size".
  for (const std::string_view word : arguments) {
    const std::string name = std::string(1, '-').append(word);
    if (word.starts_with('-') && app->get_option_no_throw(name) != nullptr) {
      return "Write " + name + " with two dashes.\n";
    }
  }
  return message;
}

CLI::Option* add_values(CLI::App& app, const std::string& names, const std::string& help,
                        Command::Setter set) {
  const auto take = [set = std::move(set),
                     name = names.substr(names.rfind(',') + 1)](const CLI::results_t& words) {
    try {
      for (const std::string& word : words) set(as_typed(word));
    } catch (const ValueError& error) {
      throw CLI::ValidationError(name, error.what());
    }
    return true;
  };
  return app.add_option(names, CLI::callback_t(take), help)->take_all();
}

}  // namespace

struct Command::Choice {
  std::function<int()> work;
  int failure_status = kFailure;
};

int Command::run(std::span<char*> arguments, const std::function<void(Command)>& declare) {
  Choice choice;
  try {
    CLI::App app("Runs a computation on whichever processor finishes it first.", "breakeven");
    keep_footers(*app.get_formatter());
    app.set_version_flag("--version", "breakeven " + version());
    app.require_subcommand(0, 1);
    app.failure_message([&](const CLI::App* refuser, const CLI::Error& error) {
      return describe_refusal(refuser, error, arguments);
    });
    declare(Command(app, choice));
    try {
      app.parse(protect(arguments));
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? 0 : kBadUsage;
    }
    if (choice.work) return choice.work();
    std::fputs(app.help().c_str(), stderr);
    return kBadUsage;
  } catch (const UsageError& error) {
    warn(error.what());
    return kBadUsage;
  } catch (const FileError& error) {
    // A reader that has seen enough is no news, even where SIGPIPE is ignored.
    if (error.error_number() != EPIPE) warn(error.what());
  } catch (const std::bad_alloc&) {
    warn("out of memory.");
  } catch (const std::exception& error) {
    warn(error.what());
  }
  return choice.failure_status;
}

Command Command::subcommand(const std::string& name, const std::string& summary) const {
  CLI::App* command = app_->add_subcommand(name, summary);
  command->require_subcommand(0, 1);
  command->footer("");
  return {*command, *choice_};
}

void Command::footer(const std::string& text) const { app_->footer(text); }

void Command::flag(const std::string& names, const std::string& help,
                   std::function<void()> set) const {
  if (names.starts_with("-h,")) app_->set_help_flag("--help", "Print this help message and exit");
  app_->add_flag_callback(names, std::move(set), help)->disable_flag_override();
}

void Command::flag(const std::string& names, const std::string& help, bool& target) const {
  flag(names, help, [&target] { target = true; });
}

void Command::option(const std::string& names, const std::string& value_name,
                     const std::string& help, Setter set, Need need) const {
  add_values(*app_, names, help, std::move(set))
      ->type_name(value_name)
      ->required(need == Need::required);
}

void Command::option(const std::string& names, const std::string& value_name,
                     const std::string& help, std::string& target, Need need) const {
  const auto set = [&target](const std::string& text) {
    // These name files, and an unset shell variable must not pass for an option left out.
    if (text.empty()) throw ValueError("the name is empty.");
    if (!target.empty()) throw ValueError("it can be given only once.");
    target = text;
  };
  option(names, value_name, help, set, need);
}

void Command::rest(const std::string& name, const std::string& help,
                   std::vector<std::string>& target) const {
  add_values(*app_, name, help, [&target](const std::string& text) { target.push_back(text); })
      ->expected(1, -1)
      ->allow_extra_args();
}

void Command::action(std::function<int()> work, int failure_status) const {
  app_->callback(
      [choice = choice_, chosen = Choice{std::move(work), failure_status}] { *choice = chosen; });
}

}  // namespace breakeven::cli
