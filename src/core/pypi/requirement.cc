#include "core/pypi/requirement.h"

#include <set>

#include "core/pypi/traits.h"
#include "core/secrets.h"
#include "core/text.h"

namespace tidegate::pypi {
namespace {

Error Malformed(std::string_view problem) {
  return Error(Code::kBadInput, "{}", problem)
      .Hint("write it as name, name==1.2.3 or name[extra]>=1,<2");
}

std::string_view TakeTrimmedUntil(std::string_view& text, std::string_view delimiters) {
  const std::string_view taken = TakeUntil(text, delimiters);
  text = Trim(text);
  return Trim(taken);
}

Result<std::vector<std::string>> TakeExtras(std::string_view& text) {
  if (!Consume(text, "[")) return std::vector<std::string>();
  const std::string_view list = TakeTrimmedUntil(text, "]");
  if (!Consume(text, "]")) return Malformed("the extras have no closing ']'");
  text = Trim(text);
  if (list.empty()) return std::vector<std::string>();
  std::set<std::string> extras;
  for (const std::string_view piece : Split(list, ",")) {
    // Extras are spelled and normalised as package names are.
    const Result<PackageId> extra = PackageId::Parse(kEcosystem, Trim(piece));
    if (!extra) return Malformed("an extra's name is not valid");
    extras.insert(extra->name());
  }
  return std::vector(extras.begin(), extras.end());
}

using SpecifierParser = std::optional<SpecifierSet> (*)(std::string_view);

Result<SpecifierSet> TakeSpecifier(std::string_view& text, SpecifierParser parse) {
  std::string_view clauses = TakeTrimmedUntil(text, ";");
  if (clauses.starts_with('(') && clauses.ends_with(')')) {
    clauses = clauses.substr(1, clauses.size() - 2);
  }
  if (auto specifier = parse(clauses)) return *std::move(specifier);
  return Malformed(fmt::format("'{:.100}' is not a version specifier", Cut(clauses, "://").first));
}

Result<Requirement> ParseWith(std::string_view text, SpecifierParser parse_specifier) {
  const NamedParts parts = Requirement::Split(text);
  if (Contains(parts.name, "://")) return Malformed("a URL needs a name before it: name @ URL");
  Requirement requirement{.package = TRY(PackageId::Parse(kEcosystem, parts.name))};
  if (Trim(text).find_first_of("\r\n") != std::string_view::npos) {
    return Malformed("a requirement must be on one line");
  }
  std::string_view rest = parts.rest;
  requirement.extras = TRY(TakeExtras(rest));
  if (Consume(rest, "@")) {
    // A URL may hold ";", so only a space ends it.
    rest = Trim(rest);
    requirement.url = TakeTrimmedUntil(rest, " \t");
    if (requirement.url.empty()) return Malformed("no URL follows '@'");
  } else {
    requirement.specifier = TRY(TakeSpecifier(rest, parse_specifier));
  }
  if (rest.empty()) return requirement;
  if (!Consume(rest, ";")) return Malformed("only ' ; marker' may follow a URL");
  if (Trim(rest).empty()) return Malformed("no marker follows ';'");
  requirement.marker = TRY(Marker::Parse(rest));
  return requirement;
}

}  // namespace

NamedParts Requirement::Split(std::string_view text) {
  text = Trim(text);
  const std::string_view name = TakeTrimmedUntil(text, "[(<>=!~@; \t");
  // Cut off at its "@", a login would no longer be known for one.
  const bool is_login = Contains(name, ":") && text.starts_with('@');
  return {is_login ? std::string(name.substr(0, name.find(':') + 1)) + "//..." : std::string(name),
          std::string(text)};
}

Result<Requirement> Requirement::Parse(std::string_view text) {
  return ParseWith(text, SpecifierSet::Parse);
}

Result<Requirement> Requirement::ParsePublished(std::string_view text) {
  return ParseWith(text, SpecifierSet::ParsePublished);
}

std::string Requirement::ToString() const {
  std::string text = package.name();
  if (!extras.empty()) text += "[" + Join(extras, ",") + "]";
  text += url.empty() ? specifier.ToString() : " @ " + WithoutSecrets(url);
  const std::string condition = marker.ToString();
  return condition.empty() ? text : text + " ; " + condition;
}

}  // namespace tidegate::pypi
