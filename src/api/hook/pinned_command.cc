#include "api/hook/pinned_command.h"

#include <algorithm>

#include "api/hook/protocol.h"
#include "api/hook/shell/arguments.h"
#include "core/text.h"

namespace tidegate::hook {
namespace {

std::string ShellTextOf(const Word& word) {
  if (IsAssignment(word.text) && !Contains(word.text, "==")) {
    const auto [name, value] = Cut(word.text, "=");
    return fmt::format("{}={}", name, ShellTextOf({std::string(value), word.is_known}));
  }
  if (!word.is_known) return fmt::format(R"("{}")", word.text);
  const bool is_plain = !word.text.empty() && IsAlphanumericOr(word.text, "/._-:=@+,~");
  return is_plain ? word.text : QuotedForShell(word.text);
}

/// The command with the packages that it names pinned.
class PinnedCommand {
 public:
  PinnedCommand(const TypedCommand& typed, const PackageManager& installer,
                const InstallAdvice& advice)
      : typed_(typed), installer_(installer), advice_(advice), words_(typed.words) {
    for (const Subject& pin : advice.pins) {
      if (!PinOperand(pin)) others_.push_back(pin);
    }
  }

  bool IsComplete() const { return others_.empty(); }
  std::string Text() const { return TextOf(words_); }

  /// Empty if the command has no way to say it.
  std::string WithOthersNamed() const {
    using Pinning = TypedCommand::Pinning;
    std::vector<Word> words = Unfrozen();
    if (typed_.pinning == Pinning::kNone) return "";
    if (typed_.pinning == Pinning::kAdd && installer_.name != "npm")
      words[typed_.flags_at - 1] = {"add"};
    std::vector<Word> flags;
    for (const Subject& pin : others_) {
      const std::string spec =
          fmt::format("{}{}{}", pin.name, pin.ecosystem.traits().exact_sign, pin.version);
      if (typed_.pinning == Pinning::kWithFlag) {
        flags.insert(flags.end(), {{"--with"}, {spec}});
      } else if (typed_.pinning == Pinning::kUpgradeFlag) {
        flags.insert(flags.end(), {{"--upgrade-package"}, {spec}});
      } else if (typed_.pinning == Pinning::kPackageFlag) {
        flags.push_back({"--package=" + spec});
      } else {
        words.push_back({spec});
      }
    }
    if (typed_.pinning == Pinning::kPackageFlag && !NameTheCommand(words, flags)) return "";
    return TextOf(WithFlags(std::move(words), flags));
  }

  /// pnpm, yarn and bun all obey "resolutions".
  std::string WithResolutions() const {
    if (!IsAmong(installer_.name, "pnpm yarn berry bun")) return "";
    std::vector<Word> edit = {{"npm"}, {"pkg"}, {"set"}};
    for (const Subject& pin : others_)
      edit.push_back({fmt::format("resolutions[{}]={}", pin.name, pin.version)});
    return TextOf(edit) + " && " + TextOf(Unfrozen());
  }

  std::string WithCutoff() const {
    if (advice_.before <= 0 || !IsAmong(installer_.name, "npm pip uv")) return "";
    const std::string_view python = installer_.name == "uv" ? "exclude-newer" : "uploaded-prior-to";
    const Word flag{fmt::format("--{}={}", installer_.name == "npm" ? "before" : python,
                                FormatTimestamp(advice_.before))};
    return TextOf(WithFlags(words_, {flag}));
  }

 private:
  static std::string TextOf(const std::vector<Word>& words) {
    std::vector<std::string> texts;
    for (const Word& word : words) {
      if (word.is_known || !word.text.empty()) texts.push_back(ShellTextOf(word));
    }
    return Join(texts, " ");
  }

  std::vector<Word> WithFlags(std::vector<Word> words, const std::vector<Word>& flags) const {
    words.insert(words.begin() + static_cast<std::ptrdiff_t>(typed_.flags_at), flags.begin(),
                 flags.end());
    return words;
  }

  bool PinOperand(const Subject& pin) {
    const auto operand = typed_.operands.find(pin.name);
    if (operand == typed_.operands.end()) return false;
    const auto& [typed, stem] = operand->second;
    for (std::size_t i = typed_.flags_at; i < words_.size(); ++i) {
      std::string& text = words_[i].text;
      if (text != typed && !(text.starts_with("--") && text.ends_with("=" + typed))) continue;
      text.replace(text.size() - typed.size(), typed.size(), stem + pin.version);
      positions_[pin.name] = i;
      return true;
    }
    return false;
  }

  /// Without what would forbid a change to the lockfile. A word that is left out stays as an
  /// unknown empty one, so that positions hold.
  std::vector<Word> Unfrozen() const {
    std::vector<Word> words = words_;
    if (IsAmong(words[typed_.flags_at - 1].text, "ci clean-install ic"))
      words[typed_.flags_at - 1] = {"install"};
    for (std::size_t i = typed_.flags_at; i < words.size(); ++i) {
      if (IsAmong(words[i].text, "--frozen-lockfile --immutable --frozen --locked"))
        words[i] = {"", false};
    }
    return words;
  }

  /// Once npx has a --package, its first operand is a command and no longer a package.
  bool NameTheCommand(std::vector<Word>& words, std::vector<Word>& flags) const {
    const auto& [name, operand] = *typed_.operands.begin();
    const auto begin = words.begin() + static_cast<std::ptrdiff_t>(typed_.flags_at);
    const auto found = positions_.contains(name)
                           ? words.begin() + static_cast<std::ptrdiff_t>(positions_.at(name))
                           : std::ranges::find(begin, words.end(), operand.typed, &Word::text);
    if (found == words.end() || found->text.starts_with("--") ||
        IsAmong(std::prev(found)->text, "-p --package")) {
      return true;
    }
    if (advice_.command.empty() || !IsAlphanumericOr(advice_.command, "._-") ||
        advice_.command.starts_with('-')) {
      return false;
    }
    flags.push_back({"--package=" + std::exchange(found->text, advice_.command)});
    return true;
  }

  const TypedCommand& typed_;
  const PackageManager& installer_;
  const InstallAdvice& advice_;
  std::vector<Word> words_;
  /// Where each pinned operand is, by name.
  std::map<std::string, std::size_t> positions_;
  std::vector<Subject> others_;
};

}  // namespace

std::vector<std::string> PinnedCommands(const TypedCommand& typed, const PackageManager& installer,
                                        const InstallAdvice& advice) {
  if (typed.source.empty() || advice.pins.empty()) return {};
  const PinnedCommand command(typed, installer, advice);
  std::vector<std::string> texts = {
      command.IsComplete() ? command.Text() : command.WithOthersNamed(),
      command.IsComplete() ? "" : command.WithResolutions(), command.WithCutoff()};
  std::erase(texts, "");
  return texts;
}

}  // namespace tidegate::hook
