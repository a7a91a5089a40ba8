// Each script finds the command so far by following the words through the known command paths, and
// then looks it up in generated tables. Where they know no better, the shell completes file names.

#include <fmt/core.h>

#include "cli/manual/command_help.h"
#include "core/text.h"

namespace tidegate::cli {
namespace {

/// For bash, zsh and fish alike.
std::string ShellQuoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) {
    quoted += c == '\'' || c == '\\' ? fmt::format("'\\{}'", c) : std::string(1, c);
  }
  return quoted + "'";
}

std::string QuotedPaths(const CommandHelp& root, std::string_view separator) {
  std::vector<std::string> paths;
  for (const CommandHelp* command : AllCommands(root)) paths.push_back(ShellQuoted(command->path));
  return Join(paths, separator);
}

/// The cases of a bash or zsh `case "$line $previous"` that set `values` after an option.
std::string ValueCases(const CommandHelp& root) {
  std::string text;
  for (const CommandHelp* command : AllCommands(root)) {
    for (const OptionHelp& option : command->options) {
      if (option.placeholder.empty()) continue;
      for (const std::string& name : option.names) {
        text += fmt::format("    {}{}) wants_value=1 values=({}) ;;\n",
                            command == &root ? "*" : ShellQuoted(command->path),
                            ShellQuoted(" " + name), Join(option.choices, " "));
      }
    }
  }
  return text;
}

/// The cases of a `case $line` that fill the arrays `verbs` and `flags`.
std::string CommandCases(const CommandHelp& root, bool is_described) {
  const auto item = [&](std::string_view name, std::string_view text) {
    return ShellQuoted(is_described ? fmt::format("{}:{}", name, text) : std::string(name));
  };
  std::string text;
  for (const CommandHelp* command : AllCommands(root)) {
    std::vector<std::string> commands;
    commands.reserve(command->commands.size());
    for (const CommandHelp& own : command->commands) commands.push_back(item(own.name, own.text));
    std::vector<std::string> options;
    for (const CommandHelp* owner : {command, &root}) {
      for (const OptionHelp& option : owner->options)
        options.push_back(item(option.names.back(), option.text));
      if (command == &root) break;
    }
    text += fmt::format("    {})\n      verbs=({})\n      flags=({}) ;;\n",
                        ShellQuoted(command->path), Join(commands, " "), Join(options, " "));
  }
  return text;
}

std::string FishOption(const OptionHelp& option) {
  std::string text;
  for (std::string_view name : option.names) {
    text +=
        Consume(name, "--") ? fmt::format(" -l {}", name) : fmt::format(" -s {}", name.substr(1));
  }
  if (!option.choices.empty()) {
    text += " -x -a " + ShellQuoted(Join(option.choices, " "));
  } else if (!option.placeholder.empty()) {
    text += " -r";
  }
  return text + " -d " + ShellQuoted(option.text);
}

}  // namespace

std::vector<const CommandHelp*> AllCommands(const CommandHelp& root) {
  std::vector<const CommandHelp*> all = {&root};
  for (const CommandHelp& command : root.commands) {
    const std::vector<const CommandHelp*> below = AllCommands(command);
    all.insert(all.end(), below.begin(), below.end());
  }
  return all;
}

std::string BashCompletion(const CommandHelp& root) {
  return fmt::format(R"sh(# Written by `tidegate completions bash`.
_tidegate() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}}
  local line=tidegate word wants_value='' values=() verbs=() flags=()
  COMPREPLY=()
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    [[ $word == -- ]] && return
    case "$line $word" in {}) line+=" $word" ;; esac
  done
  # bash splits --option=value into three words.
  [[ $current == = ]] && current=''
  [[ $previous == = ]] && previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  case "$line $previous" in
{}  esac
  case $line in
{}  esac
  if [[ -z $wants_value ]]; then
    if [[ $current == -* ]]; then values=("${{flags[@]}}"); else values=("${{verbs[@]}}"); fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "${{values[*]}}" -- "$current")
}}
complete -o default -F _tidegate tidegate
)sh",
                     QuotedPaths(root, " | "), ValueCases(root), CommandCases(root, false));
}

std::string ZshCompletion(const CommandHelp& root) {
  return fmt::format(R"sh(#compdef tidegate
# Written by `tidegate completions zsh`.
_tidegate() {{
  local -a verbs flags values
  local line=tidegate previous=${{words[CURRENT - 1]}} word wants_value=''
  for word in "${{(@)words[2,CURRENT - 1]}}"; do
    if [[ $word == -- ]]; then _files; return; fi
    case "$line $word" in {}) line+=" $word" ;; esac
  done
  compset -P '--[^=]#=' && previous=${{IPREFIX%=}}
  case "$line $previous" in
{}  esac
  case $line in
{}  esac
  if (( $#values )); then
    compadd -a values
  elif [[ -z $wants_value && $PREFIX == -* ]]; then
    _describe option flags
  elif [[ -z $wants_value ]] && (( $#verbs )); then
    _describe command verbs
  else
    _files
  fi
}}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _tidegate "$@"; else compdef _tidegate tidegate; fi
)sh",
                     QuotedPaths(root, " | "), ValueCases(root), CommandCases(root, true));
}

std::string FishCompletion(const CommandHelp& root) {
  std::string text = fmt::format(R"sh(# Written by `tidegate completions fish`.
function __tidegate_is_at
    set -l line tidegate
    for word in (commandline -opc)[2..]
        contains -- "$line $word" {}; and set line "$line $word"
    end
    test "$line" = "$argv"
end
)sh",
                                 QuotedPaths(root, " "));
  for (const CommandHelp* command : AllCommands(root)) {
    const std::string here =
        fmt::format("complete -c tidegate -n '__tidegate_is_at {}'", command->path);
    for (const CommandHelp& own : command->commands)
      text += fmt::format("{} -f -a {} -d {}\n", here, own.name, ShellQuoted(own.text));
    for (const OptionHelp& option : command->options)
      text += (command == &root ? "complete -c tidegate" : here) + FishOption(option) + "\n";
  }
  return text;
}

}  // namespace tidegate::cli
