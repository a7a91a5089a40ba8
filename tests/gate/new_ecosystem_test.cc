// An ecosystem that gives only its name. Registering is for good, so these tests count on CTest to
// give each its own process.

#include "core/npm/traits.h"
#include "core/text.h"
#include "gate/feeds/advisory.h"
#include "gate/names/known_names.h"
#include "gate/policy.h"
#include "registry-mirror/discovery.h"
#include "support/catch.h"
#include "support/temp_dir.h"

namespace tidegate::test {
namespace {

constexpr EcosystemTraits kBareTraits = {.name = "bare", .title = "Bare"};
constexpr Ecosystem kBare(kBareTraits);

PackageId Bare(std::string_view name) {
  return Must(PackageId::Parse(kBare, name));
}

TEST_CASE("RegisteredEcosystemSortsLastAndAppearsInMessages") {
  CHECK_FALSE(EcosystemNamed("bare"));
  CHECK(SpecPrefixes() == "npm:, pypi: or deb:");
  CHECK(ExampleSpecs() == "npm:express@^4, pypi:pandas>=2 or deb:ffmpeg");
  RegisterEcosystem(kBare);
  RegisterEcosystem(kBare);
  std::vector<std::string_view> names;
  for (const Ecosystem ecosystem : AllEcosystems()) names.push_back(NameOf(ecosystem));
  CHECK(Join(names, " ") == "npm pypi deb conda bare");
  CHECK(EcosystemNamed("BARE") == kBare);
  CHECK(SpecPrefixes() == "npm:, pypi:, deb: or bare:");
  CHECK_FALSE(PackageId::Parse(kBare, "../kit"));
}

TEST_CASE("RegisteredEcosystemHasATableAndListEntriesInThePolicy") {
  RegisterEcosystem(kBare);
  const Policy policy = Must(Policy::Parse(R"(
    bare.registry = "https://bare.example/"
    bare.bind = [{ names = ["corp-*"], registry = "https://corp.example/" }]
    lists.deny = ["bare:kit@1.2", "bare:evil"]
    feeds.public = true)"));
  CHECK(policy.For(kBare).RegistryFor(Bare("kit")).url->host() == "bare.example");
  CHECK(policy.For(kBare).RegistryFor(Bare("corp-kit")).url->host() == "corp.example");
  CHECK_CONTAINS(ToToml(policy), "[bare]");
  CHECK(policy.denylist.Covers({Bare("kit"), "1.2"}));
  CHECK(policy.denylist.Covers({Bare("evil"), "3"}));
  CHECK_FALSE(policy.denylist.Covers({Bare("kit"), "1.3"}));
  CHECK(policy.feeds.SourceNamed("public-npm") != nullptr);
  CHECK(policy.feeds.SourceNamed("public-bare") == nullptr);
  CHECK_FALSE(Policy::Parse(R"(lists.deny = ["bare:kit@<2"])"));
}

TEST_CASE("EcosystemWithNoListsKnowsOnlyTheNamesThatItIsGiven") {
  RegisterEcosystem(kBare);
  CHECK_FALSE(KnownNames().IsFamiliar(Bare("quillfeather")));
  CHECK_FALSE(KnownNames().FindLookalike(kBare, "quillfeathre"));
  const KnownNames names({.popular = {{kBare, {"quillfeather"}}}});
  CHECK(names.IsFamiliar(Bare("quillfeather")));
  CHECK(names.FindLookalike(kBare, "quillfeathre").value().intended == Bare("quillfeather"));
  CHECK(names.FindLookalike(npm::kEcosystem, "quillfeather").value().reason ==
        "that package is on Bare, not on npm");
}

TEST_CASE("AdvisoriesOrderDottedNumbersByDefault") {
  using enum RangeEvent::Kind;
  const Advisory advisory{.ecosystem = kBare, .ranges = {{{kIntroduced, "1.2"}, {kFixed, "1.10"}}}};
  CHECK(advisory.Affects("1.2.0"));
  CHECK(advisory.Affects("1.9"));
  CHECK_FALSE(advisory.Affects("1.1.9"));
  CHECK_FALSE(advisory.Affects("1.10.0"));
}

TEST_CASE("EcosystemWithNoInstallerNeedsItsRegistryInThePolicy") {
  RegisterEcosystem(kBare);
  const TempDir scratch;
  Progress progress;
  const Result<Url> url = UpstreamDiscovery(scratch / "upstreams.toml", progress).Find(kBare);
  REQUIRE_FALSE(url);
  CHECK(url.error().message() == "the policy names no [bare] registry");
}

}  // namespace
}  // namespace tidegate::test
