#include "gate/license.h"

#include <fnmatch.h>

#include <algorithm>
#include <tuple>

#include "core/text.h"

namespace tidegate {
namespace {

using enum LicenseStanding;

constexpr std::size_t kMaxExpressionBytes = 4096;
constexpr int kMaxNesting = 32;

/// In lower case, and in one spelling.
struct License {
  /// Without "-only", "-or-later" or "+".
  std::string id;
  bool or_later = false;
  std::string exception;
};

bool ConsumeSuffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

/// Packages write "gplv3" and "gpl-3" too, which must not slip past an entry for "gpl-3.0".
std::string WithGnuSpelling(std::string_view id) {
  for (const std::string_view family : {"gpl", "lgpl", "agpl"}) {
    std::string_view version = id;
    if (!Consume(version, family)) continue;
    Consume(version, "-");
    Consume(version, "v");
    if (version.empty() || !IsDigit(version.front())) break;
    return std::string(family) + "-" + std::string(version) + (version.size() == 1 ? ".0" : "");
  }
  return std::string(id);
}

License LicenseOf(std::string_view id, std::string_view exception) {
  // As in the deprecated "gpl-2.0-with-classpath-exception".
  if (exception.empty() && id.ends_with("-exception")) std::tie(id, exception) = Cut(id, "-with-");
  const bool or_later = ConsumeSuffix(id, "+") || ConsumeSuffix(id, "-or-later");
  ConsumeSuffix(id, "-only");
  return {WithGnuSpelling(id), or_later, std::string(exception)};
}

std::vector<License> ReadEntries(const std::vector<std::string>& list) {
  std::vector<License> entries;
  for (const std::string& text : list) {
    const std::string spaced = Join(Words(ToLower(text)), " ");
    const auto [id, exception] = Cut(spaced, " with ");
    // Without its suffix, "*-or-later" would cover everything.
    entries.push_back(Contains(id, "*") ? License{std::string(id), false, std::string(exception)}
                                        : LicenseOf(id, exception));
  }
  return entries;
}

bool Matches(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

bool CoversException(const License& entry, const License& license) {
  if (entry.exception.empty()) return true;
  if (license.exception.empty()) return false;
  // Deprecated ids leave out the exception's version.
  return Matches(entry.exception, license.exception) ||
         entry.exception.starts_with(license.exception + "-") ||
         license.exception.starts_with(entry.exception + "-");
}

bool AnyCovers(const std::vector<License>& entries, const License& license) {
  const bool has_version = !license.id.empty() && IsDigit(license.id.back());
  const std::string suffix = license.or_later ? "-or-later" : "-only";
  // A bare dash lets "bsd-*" cover "bsd".
  const std::string in_full = license.id + (has_version ? suffix : "-");
  return std::ranges::any_of(entries, [&](const License& entry) {
    return (Matches(entry.id, license.id) || Matches(entry.id, in_full)) &&
           CoversException(entry, license);
  });
}

/// Whether they differ only in a version such as "2.1", and `id` has the higher one.
bool IsLaterVersion(std::string_view id, std::string_view earlier) {
  const std::size_t family_size = earlier.rfind('-') + 1;
  return family_size > 0 && id.size() == earlier.size() && id > earlier &&
         id.starts_with(earlier.substr(0, family_size)) &&
         id.find_first_not_of("0123456789.", family_size) == std::string_view::npos;
}

bool IsVague(std::string_view id) {
  return std::ranges::count(Words("agpl apache bsd gpl lgpl mpl noassertion none unknown"), id) > 0;
}

bool IsId(std::string_view token) {
  ConsumeSuffix(token, "+");
  return !token.empty() && IsAlphanumeric(token.front()) && IsAlphanumericOr(token, "-.:") &&
         token != "and" && token != "or" && token != "with";
}

/// `decisive` is the standing with which one side settles the whole.
LicenseStanding Combine(LicenseStanding left, LicenseStanding right, LicenseStanding decisive) {
  if (left == decisive || right == decisive) return decisive;
  return left == right ? left : kUnknown;
}

/// Judges an expression while reading it. WITH binds tightest, then AND, then OR.
class Evaluation {
 public:
  Evaluation(std::vector<std::string_view> tokens, const LicenseLists& lists)
      : tokens_(std::move(tokens)),
        allow_(ReadEntries(lists.allow)),
        deny_(ReadEntries(lists.deny)) {}

  LicenseStanding Run() {
    const LicenseStanding standing = ReadChoice(0);
    return is_malformed_ || position_ != tokens_.size() ? kUnknown : standing;
  }

 private:
  bool Take(std::string_view token) {
    if (position_ == tokens_.size() || tokens_[position_] != token) return false;
    ++position_;
    return true;
  }

  std::string_view TakeId() {
    if (position_ < tokens_.size() && IsId(tokens_[position_])) return tokens_[position_++];
    is_malformed_ = true;
    return {};
  }

  LicenseStanding ReadChoice(int depth) {
    LicenseStanding standing = ReadConjunction(depth);
    while (Take("or")) standing = Combine(standing, ReadConjunction(depth), kAcceptable);
    return standing;
  }

  LicenseStanding ReadConjunction(int depth) {
    LicenseStanding standing = ReadTerm(depth);
    while (Take("and")) standing = Combine(standing, ReadTerm(depth), kUnacceptable);
    return standing;
  }

  LicenseStanding ReadTerm(int depth) {
    if (depth < kMaxNesting && Take("(")) {
      const LicenseStanding standing = ReadChoice(depth + 1);
      if (!Take(")")) is_malformed_ = true;
      return standing;
    }
    const std::string_view id = TakeId();
    return Judge(LicenseOf(id, Take("with") ? TakeId() : ""));
  }

  LicenseStanding Judge(const License& license) const {
    if (AnyCovers(deny_, license)) return kUnacceptable;
    if (AnyCovers(allow_, license)) return kAcceptable;
    if (IsVague(license.id)) return kUnknown;
    const auto allows_later = [&](const License& entry) {
      return license.or_later && IsLaterVersion(entry.id, license.id) &&
             Judge({entry.id, false, license.exception}) == kAcceptable;
    };
    return allow_.empty() || std::ranges::any_of(allow_, allows_later) ? kAcceptable
                                                                       : kUnacceptable;
  }

  std::vector<std::string_view> tokens_;
  std::vector<License> allow_;
  std::vector<License> deny_;
  std::size_t position_ = 0;
  bool is_malformed_ = false;
};

}  // namespace

LicenseStanding JudgeLicense(std::string_view spdx_expression, const LicenseLists& lists) {
  if (lists.allow.empty() && lists.deny.empty()) return kAcceptable;
  if (spdx_expression.size() > kMaxExpressionBytes) return kUnknown;
  const std::string spaced =
      ReplaceAll(ReplaceAll(ToLower(spdx_expression), "(", " ( "), ")", " ) ");
  return Evaluation(Words(spaced), lists).Run();
}

}  // namespace tidegate
