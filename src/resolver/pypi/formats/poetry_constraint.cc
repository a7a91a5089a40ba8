#include "resolver/pypi/formats/poetry_constraint.h"

#include <algorithm>

#include "core/text.h"

namespace tidegate::pypi::formats {
namespace {

/// Pairs of a PEP 440 operator and its operand.
using Clauses = std::vector<std::pair<std::string, std::string>>;

Error NotAPoetryConstraint(std::string_view text) {
  return Error(Code::kBadInput, "'{:.100}' is not a version constraint", text)
      .Hint("write it as ^1.2, ~1.2, 1.2.* or >=1,<2");
}

/// The first version past a caret or tilde range.
std::string UpperBound(const Version& version, bool is_caret) {
  const std::string normal = version.ToString();
  const std::size_t start = normal.find('!') + 1;
  std::vector<std::uint64_t> numbers;
  for (const std::string_view part : Split(std::string_view(normal).substr(start), ".")) {
    const std::uint64_t number =
        ParseUnsigned(part.substr(0, part.find_first_not_of("0123456789"))).value_or(0);
    numbers.push_back(number);
    if (numbers.size() == version.precision()) break;
    if (is_caret ? number != 0 || numbers.size() == 3 : numbers.size() == 2) break;
  }
  ++numbers.back();
  std::vector<std::string> parts;
  parts.reserve(numbers.size());
  for (const std::uint64_t number : numbers) parts.push_back(std::to_string(number));
  return normal.substr(0, start) + Join(parts, ".");
}

Result<Clauses> ClausesOf(std::string_view text) {
  Clauses clauses;
  std::string op;
  for (std::string_view word : Words(text, ", \t")) {
    const std::size_t length = std::min(word.find_first_not_of("<>=!~^"), word.size());
    op += word.substr(0, length);
    std::string operand(word.substr(length));
    if (operand.empty()) continue;
    if (operand.ends_with(".x")) operand.back() = '*';
    if (op == "^" || op == "~") {
      const std::optional<Version> version = Version::Parse(operand);
      if (!version) return NotAPoetryConstraint(text);
      clauses.emplace_back(">=", operand);
      clauses.emplace_back("<", UpperBound(*version, op == "^"));
    } else if (operand != "*") {
      if (op.empty() || op == "=") op = "==";
      // Old metadata has ">=3.5.*", which Poetry copies into lockfiles.
      if (op != "==" && op != "!=" && operand.ends_with(".*")) operand.resize(operand.size() - 2);
      clauses.emplace_back(op, operand);
    }
    op.clear();
  }
  if (!op.empty()) return NotAPoetryConstraint(text);
  return clauses;
}

}  // namespace

Result<std::vector<SpecifierSet>> ParsePoetryConstraint(std::string_view text) {
  std::vector<SpecifierSet> alternatives;
  for (const std::string_view side : Words(text, "|")) {
    std::vector<std::string> clauses;
    for (const auto& [op, operand] : TRY(ClausesOf(side))) clauses.push_back(op + operand);
    const std::optional<SpecifierSet> specifier = SpecifierSet::Parse(Join(clauses, ","));
    if (!specifier) return NotAPoetryConstraint(text);
    alternatives.push_back(*specifier);
  }
  if (alternatives.empty()) alternatives.emplace_back();
  return alternatives;
}

Result<Marker> PoetryPythonMarker(std::string_view text) {
  TRY(ParsePoetryConstraint(text));
  std::vector<std::string> alternatives;
  for (const std::string_view side : Words(text, "|")) {
    std::vector<std::string> terms;
    for (const auto& [op, operand] : TRY(ClausesOf(side))) {
      // "3.9" stands for every 3.9.x, and "3" for every 3.x.
      const auto dots = std::ranges::count(operand, '.');
      terms.push_back(fmt::format("{} {} '{}{}'",
                                  dots > 1 || op == ">" ? "python_full_version" : "python_version",
                                  op, operand, dots == 0 && op == "==" ? ".*" : ""));
    }
    if (terms.empty()) return Marker();
    alternatives.push_back(Join(terms, " and "));
  }
  return ParseOptionalMarker(Join(alternatives, " or "));
}

Result<Marker> PoetryMarkerOf(JsonView dependency) {
  Marker marker = TRY(ParseOptionalMarker(dependency["markers"].Text()));
  marker = TRY(BothOf(marker, TRY(PoetryPythonMarker(dependency["python"].Text()))));
  const std::string platform = dependency["platform"].Text();
  if (platform.empty() || platform == "*") return marker;
  return BothOf(marker, TRY(Marker::Parse(fmt::format("sys_platform == '{}'", platform))));
}

std::string PoetryConstraintOf(JsonView dependency) {
  return (dependency.IsObject() ? dependency["version"] : dependency).Text();
}

}  // namespace tidegate::pypi::formats
