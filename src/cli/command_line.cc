#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/manual/command_help.h"
#include "core/text.h"
#include "core/version.h"

namespace tidegate::cli {
namespace {

OptionHelp HelpOfOption(const CLI::Option& option) {
  OptionHelp help{.placeholder = option.get_option_text(), .text = option.get_description()};
  if (option.get_positional()) return {.names = {option.get_name()}, .text = help.text};
  for (const std::string& name : option.get_snames()) help.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) help.names.push_back("--" + name);
  // CLI11 tells an option's choices only as ":{run,skip}".
  const std::string type = option.get_type_name();
  for (const std::string_view choice : Words(Cut(type, "{").second, ",}"))
    help.choices.emplace_back(choice);
  if (!help.choices.empty()) help.placeholder = "CHOICE";
  return help;
}

CommandHelp HelpOfCommand(const CLI::App& app, const std::string& path) {
  CommandHelp help{.path = path, .text = app.get_description()};
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_positional()) {
      const std::string name = option->get_name() + (option->get_expected_max() > 1 ? "..." : "");
      help.usage += option->get_required() ? " " + name : " [" + name + "]";
      help.arguments.push_back(HelpOfOption(*option));
    } else if (option != app.get_help_ptr() || app.get_parent() == nullptr) {
      help.options.push_back(HelpOfOption(*option));
    }
  }
  for (const CLI::App* command : app.get_subcommands({}))
    help.commands.push_back(HelpOfCommand(*command, path + " " + command->get_name()));
  return help;
}

}  // namespace

CommandHelp CommandSpec::Help() const {
  return HelpOfCommand(*app_, app_->get_name());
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
  app_->add_option(name, value, help)->option_text(placeholder);
  return *this;
}

CommandSpec& CommandSpec::Number(const std::string& name, const std::string& placeholder,
                                 std::int64_t& value, std::int64_t min, const std::string& help) {
  constexpr std::int64_t kMax = 1'000'000;
  app_->add_option(name, value, help)->option_text(placeholder)->check(CLI::Range(min, kMax));
  return *this;
}

CommandSpec& CommandSpec::Choice(const std::string& name, std::string& value,
                                 const std::vector<std::string>& choices, const std::string& help) {
  app_->add_option(name, value, help)->type_name("")->check(CLI::IsMember(choices));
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
  app_->add_option(name, value, help)->type_name("")->required(value.empty());
  return *this;
}

CommandSpec& CommandSpec::Arguments(const std::string& name, std::vector<std::string>& values,
                                    const std::string& help) {
  app_->add_option(name, values, help)->type_name("");
  return *this;
}

CommandSpec& CommandSpec::RequiredArguments(const std::string& name,
                                            std::vector<std::string>& values,
                                            const std::string& help) {
  app_->add_option(name, values, help)->type_name("")->required();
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
  app_->set_version_flag("--version", fmt::format("tidegate {}", ProductVersion()));
}

CommandLine::~CommandLine() = default;

std::string CommandLine::CommandName() const {
  const std::vector<CLI::App*> commands = app_->get_subcommands();
  return commands.empty() ? "" : commands.front()->get_name();
}

Result<Action> CommandLine::Parse(std::vector<std::string> arguments) {
  std::string problem = "no command was given";
  try {
    std::ranges::reverse(arguments);
    app_->parse(arguments);
    if (chosen_) return chosen_;
  } catch (const CLI::Success& request) {
    return Action([status = app_->exit(request)](Invocation&) { return status; });
  } catch (const CLI::ParseError& error) {
    problem = error.what();
  }
  const std::string command = CommandName();
  return Error(Code::kBadInput, "{}", problem)
      .Hint(fmt::format("see `tidegate {}{}--help`", command, command.empty() ? "" : " "));
}

}  // namespace tidegate::cli
