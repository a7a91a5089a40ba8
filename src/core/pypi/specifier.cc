#include "core/pypi/specifier.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.h"

namespace tidegate::pypi {
namespace {

/// In the order of SpecifierSet::Operator, where none comes after a prefix of itself.
constexpr std::array<std::string_view, 8> kOperators = {
    "===", "==", "!=", "~=", "<=", ">=", "<", ">"};

constexpr std::string_view kOperatorCharacters = "<>=!~";

/// Puts a comma wherever an operator follows a version, and drops quotes and needless spaces.
std::string WithClausesApart(std::string_view text) {
  std::string apart;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"' || c == '\'') continue;
    const bool ends_epoch = c == '!' && !text.substr(i).starts_with("!=");
    const std::string_view before = Trim(apart);
    const bool follows_version =
        !before.empty() && (IsAlphanumeric(before.back()) || before.back() == '*');
    if (follows_version && !ends_epoch && Contains(kOperatorCharacters, {&c, 1})) apart += ',';
    if (!Trim({&c, 1}).empty() || (follows_version && before.size() == apart.size())) apart += c;
  }
  return apart;
}

std::string RepairedClause(std::string_view clause) {
  const std::string_view op = clause.substr(0, clause.find_first_not_of(kOperatorCharacters));
  std::string_view operand = clause.substr(op.size());
  if (op == "!=~") return fmt::format("!={}.*", operand);
  if (operand == "dev") return fmt::format("{}0.dev0", op);
  if (operand.ends_with('*')) {
    operand.remove_suffix(operand.ends_with(".*") ? 2 : 1);
    return fmt::format("{}{}{}", op, operand, op == "==" || op == "!=" ? ".*" : "");
  }
  if (operand.ends_with(".0")) operand.remove_suffix(2);
  return fmt::format("{}{}", op, operand);
}

}  // namespace

std::optional<SpecifierSet::Clause> SpecifierSet::Clause::Parse(std::string_view text) {
  std::size_t position = 0;
  while (position < kOperators.size() && !Consume(text, kOperators[position])) ++position;
  if (position == kOperators.size()) return std::nullopt;
  const auto op = static_cast<Operator>(position);

  text = Trim(text);
  if (op == Operator::kIdentical) {
    if (text.empty() || !IsAlphanumericOr(text, "-_.*+!")) return std::nullopt;
    return Clause{op, std::string(text), Version::Parse(text)};
  }
  const bool has_wildcard = text.ends_with(".*");
  if (has_wildcard) text.remove_suffix(2);
  const std::optional<Version> version = Version::Parse(text);
  if (!version) return std::nullopt;

  const bool tests_equality = op == Operator::kEqual || op == Operator::kNotEqual;
  if ((has_wildcard || version->HasLocalPart()) && !tests_equality) return std::nullopt;
  if (has_wildcard && !version->IsPlain()) return std::nullopt;
  if (op == Operator::kCompatible && version->precision() < 2) return std::nullopt;
  return Clause{op, version->ToString(), version, has_wildcard};
}

bool SpecifierSet::Clause::Equals(const Version& candidate) const {
  if (has_wildcard) return candidate.SharesPrefix(*version, version->precision());
  return (version->HasLocalPart() ? candidate : candidate.Public()) == *version;
}

bool SpecifierSet::Clause::Includes(const Version& candidate) const {
  switch (op) {
    case Operator::kIdentical:
      return candidate.ToString() == ToLower(operand);
    case Operator::kEqual:
      return Equals(candidate);
    case Operator::kNotEqual:
      return !Equals(candidate);
    case Operator::kCompatible:
      return candidate >= *version && candidate.SharesPrefix(*version, version->precision() - 1);
    case Operator::kAtMost:
      return candidate.Public() <= *version;
    case Operator::kAtLeast:
      return candidate >= *version;
    case Operator::kBelow:
      return candidate < (version->IsPrerelease() ? *version : version->EarliestPrerelease());
    case Operator::kAbove:
      return candidate.Public() > *version && !candidate.IsPostReleaseOf(*version);
  }
  return false;
}

std::optional<SpecifierSet> SpecifierSet::Parse(std::string_view text) {
  SpecifierSet set;
  for (const std::string_view piece : Split(text, ",")) {
    if (Trim(piece).empty()) continue;
    std::optional<Clause> clause = Clause::Parse(Trim(piece));
    if (!clause) return std::nullopt;
    set.clauses_.push_back(*std::move(clause));
  }
  return set;
}

std::optional<SpecifierSet> SpecifierSet::ParsePublished(std::string_view text) {
  if (std::optional<SpecifierSet> set = Parse(text)) return set;
  SpecifierSet set;
  const std::string apart = WithClausesApart(text);
  for (const std::string_view piece : Words(apart, ",")) {
    std::optional<Clause> clause = Clause::Parse(Trim(piece));
    if (!clause) clause = Clause::Parse(RepairedClause(Trim(piece)));
    if (!clause) return std::nullopt;
    set.clauses_.push_back(*std::move(clause));
  }
  return set;
}

std::string SpecifierSet::ToString() const {
  std::string text;
  for (const Clause& clause : clauses_) {
    text += fmt::format("{}{}{}{}", text.empty() ? "" : ",",
                        kOperators[static_cast<std::size_t>(clause.op)], clause.operand,
                        clause.has_wildcard ? ".*" : "");
  }
  return text;
}

bool SpecifierSet::Includes(const Version& version) const {
  return std::ranges::all_of(clauses_,
                             [&](const Clause& clause) { return clause.Includes(version); });
}

std::optional<std::string> SpecifierSet::ExactVersion() const {
  if (clauses_.size() != 1) return std::nullopt;
  const Clause& clause = clauses_.front();
  const bool is_exact =
      clause.op == Operator::kIdentical || (clause.op == Operator::kEqual && !clause.has_wildcard);
  return is_exact ? std::optional(clause.operand) : std::nullopt;
}

bool AdmitsPython(const SpecifierSet& requires_python, const Version& python) {
  using enum SpecifierSet::Operator;
  return std::ranges::all_of(requires_python.clauses_, [&](const SpecifierSet::Clause& clause) {
    if (clause.op == kNotEqual || clause.op == kAtMost || clause.op == kBelow) return true;
    return clause.Includes(python) || (clause.version && python > *clause.version);
  });
}

}  // namespace tidegate::pypi
