#include "api/hook/shell/arguments.h"

#include <algorithm>

#include "core/text.h"

namespace tidegate::hook {

Word Arguments::Take() {
  if (rest_.empty()) return {};
  return std::exchange(rest_, rest_.subspan(1)).front();
}

void Arguments::Doubt(const std::string& name) {
  if (!doubtful_flag_) doubtful_flag_ = name;
}

void Arguments::DoubtIfOperandFollows(const std::string& name) {
  if (!rest_.empty() && !rest_.front().text.starts_with('-')) Doubt(name);
}

void Arguments::ReadBoolean(Flag& flag, bool has_value) {
  if (!known_.plain_take_booleans) return;
  const std::string_view next = rest_.empty() ? "" : std::string_view(rest_.front().text);
  const std::string_view values = flag.name == "--color" ? "true false always" : "true false";
  if (has_value) {
    // npm takes any other value for an operand: `npm --global=install a` installs.
    if (!IsAmong(flag.value.text, values)) Doubt(flag.name);
  } else if (IsAmong(next, values)) {
    flag.value = Take();
  } else if (next == "null") {
    // Some flags take it, and after the others it is a package.
    Doubt(flag.name);
  }
}

void Arguments::ReadLongFlag(const Word& word) {
  const auto [name, value] = Cut(word.text, "=");
  const bool has_value = name.size() < word.text.size();
  Flag flag{std::string(name), {std::string(value), word.is_known}};
  // npm and pip take any prefix of a flag for the flag: --reg=URL changes the registry.
  const bool may_be_another = Contains(known_.valued, " " + flag.name) ||
                              name.find_first_of("$`{") != std::string_view::npos;
  std::string_view negated = name;
  const bool is_known =
      IsAmong(name, known_.valued) || IsAmong(name, known_.plain) ||
      (Consume(negated, "--no") && IsAmong("-" + std::string(negated), known_.plain));
  if (!is_known && !unknown_flag_ && !name.ends_with("registry")) unknown_flag_ = flag.name;
  if (IsAmong(name, known_.valued)) {
    if (!has_value) flag.value = Take();
  } else if (IsAmong(name, known_.plain) || (name.starts_with("--no-") && !may_be_another)) {
    ReadBoolean(flag, has_value);
  } else if (may_be_another) {
    Doubt(flag.name);
  } else if (!has_value) {
    DoubtIfOperandFollows(flag.name);
  }
  flags_.push_back(std::move(flag));
}

void Arguments::ReadShortFlags(const Word& word) {
  for (std::size_t i = 1; i < word.text.size(); ++i) {
    const std::string name = {'-', word.text[i]};
    if (IsAmong(name, known_.valued)) {
      std::string_view value = std::string_view(word.text).substr(i + 1);
      const bool is_attached = Consume(value, "=") || !value.empty();
      flags_.push_back({name, is_attached ? Word{std::string(value), word.is_known} : Take()});
      return;
    }
    if (!IsAmong(name, known_.plain)) {
      if (!unknown_flag_) unknown_flag_ = name;
      // The letters after it may be its value, or more flags.
      if (i + 1 < word.text.size()) Doubt(name);
      DoubtIfOperandFollows(name);
      return;
    }
    flags_.push_back({name});
  }
  ReadBoolean(flags_.back(), false);
}

WordSpan Arguments::UpToOperand() {
  while (!flags_ended_ && !rest_.empty() && rest_[0].text.size() > 1 && rest_[0].text[0] == '-') {
    const Word word = Take();
    if (word.text == "--") {
      flags_ended_ = true;
    } else if (word.text.starts_with("--") || IsAmong(word.text, known_.plain)) {
      ReadLongFlag(word);
    } else {
      ReadShortFlags(word);
    }
  }
  return rest_;
}

std::optional<Word> Arguments::NextOperand() {
  if (UpToOperand().empty()) return std::nullopt;
  return Take();
}

std::vector<Word> Arguments::AllOperands() {
  std::vector<Word> operands;
  while (std::optional<Word> operand = NextOperand()) operands.push_back(*std::move(operand));
  return operands;
}

bool Arguments::Has(std::string_view names) const {
  return std::ranges::any_of(flags_, [&](const Flag& flag) { return IsAmong(flag.name, names); });
}

bool Arguments::IsOn(std::string_view names) const {
  const auto may_undo = [&](const Flag& flag) {
    if (IsAmong(flag.name, names)) return flag.value.text == "false";
    std::string_view negated = flag.name;
    return Consume(negated, "--no-") && Contains(names, "--" + std::string(negated));
  };
  return Has(names) && std::ranges::none_of(flags_, may_undo);
}

std::vector<Word> Arguments::ValuesOf(std::string_view names) const {
  std::vector<Word> values;
  for (const Flag& flag : flags_) {
    if (IsAmong(flag.name, names)) values.push_back(flag.value);
  }
  return values;
}

}  // namespace tidegate::hook
