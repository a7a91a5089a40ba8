#include "api/hook/installs.h"
#include "core/debian/version.h"
#include "core/npm/semver.h"
#include "core/npm/spec.h"
#include "core/purl.h"
#include "core/pypi/requirement.h"
#include "core/text.h"
#include "fuzz/targets.h"
#include "gate/license.h"

namespace tidegate::test {
namespace {

/// What is written to a lockfile must read back as the same thing.
template <typename Parse>
bool ReadsBack(std::string_view text, const Parse& parse) {
  const auto parsed = parse(text);
  if (!parsed) return false;
  const auto again = parse(parsed->ToString());
  Expect(again && again->ToString() == parsed->ToString(), "it reads back as it was written");
  return true;
}

template <typename Version>
bool OrdersBothWays(std::string_view first, std::string_view second) {
  const auto parse = [](std::string_view text) { return Version::Parse(text); };
  if (!ReadsBack(first, parse) || !ReadsBack(second, parse)) return false;
  const Version a = *parse(first);
  const Version b = *parse(second);
  Expect((a < b) == (b > a) && (a == b) == (b == a), "the order is the same from both sides");
  Expect(*parse(a.ToString()) == a, "a version equals its own text");
  return true;
}

}  // namespace

/// Two versions, one a line.
bool FuzzVersions(std::string_view input) {
  const auto [first, second] = Cut(input, "\n");
  Expect(std::is_lt(debian::CompareVersions(first, second)) ==
             std::is_gt(debian::CompareVersions(second, first)),
         "Debian's order is the same from both sides");
  const bool is_npm = OrdersBothWays<npm::Version>(first, second);
  return OrdersBothWays<pypi::Version>(first, second) || is_npm;
}

/// A range, spec, purl or licence expression, and a version on the next line.
bool FuzzRanges(std::string_view input) {
  const auto [text, version] = Cut(input, "\n");
  std::ignore = npm::Spec::Parse(npm::NamedSpec::Split(text).spec);
  std::ignore = Purl::Parse(text);
  JudgeLicense(text, {{"MIT"}, {"GPL-3.0"}});

  const std::optional<npm::Range> range = npm::Range::Parse(text);
  if (const auto parsed = npm::Version::Parse(version); range && parsed) {
    const std::optional<npm::Range> again = npm::Range::Parse(range->ToString());
    Expect(again && again->Includes(*parsed) == range->Includes(*parsed),
           "a range's plain form includes the same versions");
    range->Intersects(*again);
  }
  const auto specifiers = pypi::SpecifierSet::ParsePublished(text);
  if (const auto parsed = pypi::Version::Parse(version); specifiers && parsed) {
    specifiers->Includes(*parsed);
    AdmitsPython(*specifiers, *parsed);
  }
  return ReadsBack(text, pypi::SpecifierSet::Parse) || range;
}

/// A requirement, with or without a marker.
bool FuzzMarkers(std::string_view input) {
  static const pypi::MarkerEnvironment environment = pypi::MarkerEnvironment::Of(Target());
  std::ignore = pypi::Requirement::ParsePublished(input);
  const Result<pypi::Requirement> requirement = pypi::Requirement::Parse(input);
  // A URL is written without its secrets, so it need not read back.
  if (!requirement || !requirement->url.empty()) return false;
  ReadsBack(input, pypi::Requirement::Parse);
  Expect(requirement->marker.Holds(environment) ==
             pypi::Requirement::Parse(requirement->ToString())->marker.Holds(environment),
         "a marker means what its text means");
  return true;
}

bool FuzzShell(std::string_view input) {
  const Result<hook::Installs> installs = hook::FindInstalls(input, "/nonexistent");
  return installs && !installs->empty();
}

}  // namespace tidegate::test
