#include "api/hook/command_words.h"

#include <algorithm>

#include "core/secrets.h"
#include "core/text.h"

namespace tidegate::hook {

std::string_view ProgramOf(std::string_view word) {
  word.remove_prefix(word.rfind('/') + 1);
  word = Cut(word, "@").first;
  if (!word.starts_with("pip") && !word.starts_with("python") && !word.starts_with("pypy")) {
    return word;
  }
  return word.substr(0, word.find_last_not_of("0123456789.") + 1);
}

bool NamesInstaller(std::string_view text) {
  std::string bare = ReplaceAll(text, "\\n", " ");
  std::erase_if(bare, [](char c) { return c == '"' || c == '\'' || c == '\\'; });
  return std::ranges::any_of(Words(bare, " \t\r\n;&|<>(){}`=,"), [](std::string_view word) {
    return IsAmong(ProgramOf(word),
                   "npm npx pnpm pnpx yarn yarnpkg bun bunx pip pipx uv uvx poetry apt apt-get");
  });
}

bool AnyNamesInstaller(WordSpan words) {
  return std::ranges::any_of(words, NamesInstaller, &Word::text);
}

bool Downloads(std::string_view text) {
  return std::ranges::any_of(Words(text, " \t\n()`"), [](std::string_view word) {
    return IsAmong(ProgramOf(word), "curl wget");
  });
}

void PutInValues(const std::map<std::string, std::string>& values, Word& word) {
  if (word.is_known) return;
  std::string text = word.text;
  for (const auto& [name, value] : values)
    text = ReplaceAll(text, fmt::format("${{{}}}", name), value);
  if (text != word.text && text.find_first_of("$`{(\\") == std::string::npos) word = {text};
}

Result<std::string> TextOf(const Word& word) {
  if (word.is_known) return word.text;
  return Error(Code::kBadInput, "the value of {:.100} is not known until it runs", word.text)
      .Hint("write it out in the command");
}

Status CheckFlagsAreClear(const Arguments& arguments) {
  if (!arguments.doubtful_flag()) return Ok{};
  return Error(Code::kBadInput, "{:.100} is an unknown flag, which may take a value",
               *arguments.doubtful_flag())
      .Hint("spell it in full, as --flag=value if it has one, or put it last");
}

Status CheckFlagsHideNoInstaller(const Arguments& arguments, WordSpan words) {
  return arguments.doubtful_flag() && AnyNamesInstaller(words) ? CheckFlagsAreClear(arguments)
                                                               : Ok{};
}

Result<std::string> ReadVerb(Arguments& arguments, std::string_view verbs) {
  const WordSpan rest = arguments.UpToOperand();
  if (std::ranges::any_of(rest, [&](const Word& word) { return IsAmong(word.text, verbs); })) {
    TRY(CheckFlagsAreClear(arguments));
  }
  return TextOf(arguments.NextOperand().value_or(Word()));
}

Error NotFromRegistry(std::string_view source) {
  return Error(Code::kBadInput, "{:.200} is a URL, a repository or an archive",
               WithoutSecrets(source))
      .Hint("install a release from the registry, by its name");
}

Error HiddenInstaller(std::string_view how) {
  return Error(Code::kBadInput, "{}", how)
      .Hint("run the installer itself, with its packages named");
}

}  // namespace tidegate::hook
