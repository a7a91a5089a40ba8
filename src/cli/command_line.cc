#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <optional>
#include <utility>

#include "cli/manual/command_help.h"
#include "cli/output.h"
#include "core/text.h"
#include "core/version.h"
#include "workflow/run/script.h"

namespace tidegate::cli {
namespace {

OptionHelp HelpOfOption(const CLI::Option& option) {
  OptionHelp help{.placeholder = option.get_option_text(), .text = option.get_description()};
  if (option.get_positional()) return {.names = {option.get_name()}, .text = help.text};
  for (const std::string& name : option.get_snames()) help.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) help.names.push_back("--" + name);
  if (Contains(help.placeholder, "|")) {
    for (const std::string_view choice : Split(help.placeholder, "|"))
      help.choices.emplace_back(choice);
  }
  return help;
}

std::string PathOf(const CLI::App& app) {
  return app.get_parent() == nullptr ? app.get_name()
                                     : PathOf(*app.get_parent()) + " " + app.get_name();
}

CommandHelp HelpOfCommand(const CLI::App& app) {
  CommandHelp help{.name = app.get_name(), .path = PathOf(app), .text = app.get_description()};
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_positional()) {
      const std::string name = option->get_name() + (option->get_expected_max() > 1 ? "..." : "");
      help.usage += option->get_required() ? " " + name : " [" + name + "]";
      help.arguments.push_back(HelpOfOption(*option));
    } else if (option != app.get_help_ptr() || app.get_parent() == nullptr) {
      help.options.push_back(HelpOfOption(*option));
    }
  }
  help.usage += app.get_footer();
  for (const CLI::App* command : app.get_subcommands({}))
    help.commands.push_back(HelpOfCommand(*command));
  return help;
}

/// Of the innermost command that the arguments have named.
CommandHelp HelpOfNamedCommand(const CLI::App& app) {
  const std::vector<CLI::App*> named = app.get_subcommands();
  return named.empty() ? HelpOfCommand(app) : HelpOfNamedCommand(*named.front());
}

/// CLI11 would read 010 as octal.
std::optional<std::uint64_t> ParseNumber(std::string_view text) {
  Consume(text, "+");
  const int base = Consume(text, "0x") ? 16 : 10;
  return ParseUnsigned(text, base);
}

Action Printing(std::string text) {
  return [text = std::move(text)](Invocation&) -> Result<int> {
    TRY(PrintToStdout(text));
    return 0;
  };
}

}  // namespace

CommandHelp CommandSpec::Help() const {
  return HelpOfCommand(*app_);
}

CommandSpec CommandSpec::Subcommand(const std::string& name, const std::string& help) {
  return {app_->add_subcommand(name, help), chosen_};
}

CommandSpec& CommandSpec::Flag(const std::string& name, bool& value, const std::string& help) {
  app_->add_flag(name, value, help);
  return *this;
}

CommandSpec& CommandSpec::Option(const std::string& name, const std::string& placeholder,
                                 std::string& value, const std::string& help) {
  // An empty value is valid, but more often a script's unset variable than meant.
  const auto warn = [name](const std::string& given) {
    if (given.empty()) PrintToStderr(fmt::format("warning: the value of {} is empty\n", name));
  };
  app_->add_option(name, value, help)->option_text(placeholder)->each(warn);
  return *this;
}

CommandSpec& CommandSpec::NonEmptyOption(const std::string& name, const std::string& placeholder,
                                         std::string& value, const std::string& help) {
  const auto check = [](const std::string& given) -> std::string {
    return given.empty() ? "the value is empty; give one, or leave the option out" : "";
  };
  app_->add_option(name, value, help)->option_text(placeholder)->check(check);
  return *this;
}

CommandSpec& CommandSpec::Number(const std::string& name, const std::string& placeholder,
                                 std::int64_t& value, std::int64_t min, const std::string& help) {
  const auto check = [min](const std::string& given) -> std::string {
    constexpr std::uint64_t kMax = 1'000'000;
    const std::optional<std::uint64_t> number = ParseNumber(given);
    if (number && std::cmp_greater_equal(*number, min) && *number <= kMax) return "";
    return fmt::format("'{}' is not a whole number from {} to {}", given, min, kMax);
  };
  const auto store = [&value](const std::string& given) {
    value = static_cast<std::int64_t>(ParseNumber(given).value_or(0));
  };
  app_->add_option_function<std::string>(name, store, help)->option_text(placeholder)->check(check);
  return *this;
}

CommandSpec& CommandSpec::Choice(const std::string& name, std::string& value,
                                 const std::vector<std::string>& choices, const std::string& help) {
  const auto check = [choices](const std::string& given) -> std::string {
    if (std::ranges::count(choices, given) > 0) return "";
    return fmt::format("'{}' is not one of {}", given, Join(choices, ", "));
  };
  app_->add_option(name, value, help)->option_text(Join(choices, "|"))->check(check);
  return *this;
}

CommandSpec& CommandSpec::Repeated(const std::string& name, const std::string& placeholder,
                                   std::vector<std::string>& values, const std::string& help) {
  app_->add_option(name, values, help)->option_text(placeholder)->allow_extra_args(false);
  return *this;
}

CommandSpec& CommandSpec::RepeatedOrBare(const std::string& name, const std::string& placeholder,
                                         std::vector<std::string>& values, const std::string& bare,
                                         const std::string& help) {
  app_->add_option(name, values, help)
      ->option_text(placeholder)
      ->expected(0, 1)
      ->default_str(bare)
      ->allow_extra_args(false)
      ->take_all();
  return *this;
}

CommandSpec& CommandSpec::Argument(const std::string& name, std::string& value,
                                   const std::string& help) {
  app_->add_option(name, value, help)->required(value.empty());
  return *this;
}

CommandSpec& CommandSpec::Arguments(const std::string& name, std::vector<std::string>& values,
                                    const std::string& help) {
  app_->add_option(name, values, help);
  return *this;
}

CommandSpec& CommandSpec::RequiredArguments(const std::string& name,
                                            std::vector<std::string>& values,
                                            const std::string& help) {
  app_->add_option(name, values, help)->required();
  return *this;
}

CommandSpec& CommandSpec::Trailing(const std::string& name) {
  // CLI11 prints no help here, so its footer is free to keep this for the usage line.
  app_->footer(" -- " + name + "...");
  return *this;
}

CommandSpec& CommandSpec::Does(Action action) {
  // A subcommand's callback runs before its parent's, and the innermost action is the one meant.
  app_->callback([chosen = chosen_, action = std::move(action)] {
    if (!*chosen) *chosen = action;
  });
  return *this;
}

CommandLine::CommandLine(const std::string& description)
    : app_(std::make_unique<CLI::App>(description, "tidegate")) {
  app_->fallthrough()->require_subcommand(0, 1);
  app_->set_help_flag("-h,--help", "Print a command's help");
  app_->set_version_flag("--version", fmt::format("tidegate {}", ProductVersion()),
                         "Print the version");
}

CommandLine::~CommandLine() = default;

std::string CommandLine::CommandName() const {
  const std::vector<CLI::App*> commands = app_->get_subcommands();
  return commands.empty() ? "" : commands.front()->get_name();
}

std::size_t CommandLine::CountOwnWords(const std::vector<std::string>& arguments) const {
  const std::size_t separator = std::ranges::find(arguments, "--") - arguments.begin();
  const CLI::App* run = app_->get_subcommand("run");
  std::vector<std::string> operands;
  for (std::size_t i = 0; i < separator; ++i) {
    const std::string& word = arguments[i];
    const CLI::Option* option = nullptr;
    for (const CLI::App* owner : {run, static_cast<const CLI::App*>(app_.get())}) {
      if (option == nullptr && word.starts_with('-'))
        option = owner->get_option_no_throw(std::string(Cut(word, "=").first));
    }
    if (option != nullptr) {
      if (option->get_items_expected_min() > 0 && !Contains(word, "=")) ++i;
    } else if (operands.size() < 2) {
      operands.push_back(word);
    } else {
      return operands[0] == "run" && LooksLikeScript(operands[1]) ? i : separator;
    }
  }
  return separator;
}

Result<Action> CommandLine::Parse(std::vector<std::string> arguments) {
  const auto named = [this] { return HelpOfNamedCommand(*app_); };
  try {
    std::ranges::reverse(arguments);
    app_->parse(arguments);
    if (chosen_) return chosen_;
    return UsageError(named(), "no command was given");
  } catch (const CLI::CallForHelp&) {
    return Printing(HelpText(named(), root().Help()));
  } catch (const CLI::CallForVersion& version) {
    return Printing(fmt::format("{}\n", version.what()));
  } catch (const CLI::ExtrasError&) {
    return UnexpectedWord(named(), root().Help(), app_->remaining(true).at(0));
  } catch (const CLI::RequiredError& error) {
    return MisplacedArgument(named(), error.what());
  } catch (const CLI::ArgumentMismatch& error) {
    return UsageError(named(), fmt::format("{} takes one value", Cut(error.what(), ":").first));
  } catch (const CLI::ParseError& error) {
    return UsageError(named(), error.what());
  }
}

}  // namespace tidegate::cli
