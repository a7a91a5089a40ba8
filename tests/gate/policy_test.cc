#include "core/npm/traits.h"
#include "gate/gate.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

Release Npm(std::string_view name, std::string version) {
  return {Must(PackageId::Parse(npm::kEcosystem, name)), std::move(version)};
}

TEST_CASE("PolicyKeepsDefaultsForKeysLeftOut") {
  const Policy policy = Must(Policy::Parse("\xEF\xBB\xBF[rules]\r\nsource = \"Warn\"\r\n"));
  CHECK(policy.VerdictOf(Rule::kSource) == Verdict::kWarn);
  CHECK(policy.VerdictOf(Rule::kMalware) == Verdict::kDeny);
  CHECK(policy.network.retries == 3);
  CHECK_FALSE(policy.For(npm::kEcosystem).main.url);
}

TEST_CASE("PolicyMistakesAreErrorsThatNameTheKey") {
  const auto error = [](std::string_view text) { return MustFail(Policy::Parse(text)).message(); };
  CHECK(error("[npm]\nregistery = 'x'") == "unknown key 'npm.registery'");
  CHECK(error("[rules]\nmalwear = 'deny'") == "unknown key 'rules.malwear'");
  CHECK(error("'rules.source' = 'allow'") == "unknown key 'rules.source'");
  CHECK(error("[[npm.bind]]\nnames = ['a']\nregistry = 'https://a.example'\nx = 1") ==
        "unknown key 'npm.bind[1].x'");
  CHECK(error("rules.integrity = 'warn'") == "rules.integrity: is fixed, and cannot be changed");
  CHECK_CONTAINS(error("rules.source = 'maybe'"), "rules.source: must be");
  CHECK_CONTAINS(error("network.retries = '3'"), "network.retries: must be a whole number");
  CHECK_CONTAINS(error("lists.deny = ['left-pad']"), "does not start with npm:");
  CHECK_CONTAINS(error("lists.deny = ['npm:a@not a range']"), "no valid version range");
}

TEST_CASE("BoundNamesHaveOnlyTheirOwnRegistry") {
  const Policy policy = Must(Policy::Parse(R"(
    [npm]
    registry = "https://public.example/"
    token_env = "PUBLIC_TOKEN"
    [[npm.bind]]
    names = ["@corp", "corp-*"]
    registry = "https://corp.example/")"));
  const auto registry = [&](std::string_view name) {
    return policy.For(npm::kEcosystem).RegistryFor(Npm(name, "").package);
  };
  CHECK(registry("@corp/a").url->host() == "corp.example");
  CHECK(registry("corp-a").token_env.empty());
  CHECK(registry("@corporate/a").url->host() == "public.example");
}

TEST_CASE("BuiltInListNamesTheHijackedReleasesAndNotTheirNeighbours") {
  const Policy policy = Must(Policy::Parse(""));
  const Gate gate(policy, {});
  for (const char* version : {"0.7.29", "0.8.0", "1.0.0"}) {
    CHECK(gate.JudgeListed(Npm("ua-parser-js", version)).at(0).rule == Rule::kMalware);
  }
  for (const char* version : {"0.7.28", "0.7.30", "0.8.1", "1.0.1"}) {
    CHECK(gate.JudgeListed(Npm("ua-parser-js", version)).empty());
  }
}

TEST_CASE("DenylistMatchesNamesScopesAndRanges") {
  const Policy policy =
      Must(Policy::Parse("lists.deny = ['npm:Left-Pad', 'npm:@bad/*', 'npm:old@<2']"));
  const Gate gate(policy, {});
  CHECK(gate.JudgeListed(Npm("left-pad", "1.0.0")).at(0).rule == Rule::kDenylist);
  CHECK(gate.JudgeListed(Npm("@bad/x", "1.0.0")).size() == 1);
  CHECK(gate.JudgeListed(Npm("old", "1.9.0-beta.1")).size() == 1);
  CHECK(gate.JudgeListed(Npm("old", "2.0.0")).empty());
}

TEST_CASE("EntryMatchesTheVersionsThatItNames") {
  const auto covers = [](std::string_view entry, const std::string& version) {
    const ReleasePattern pattern = Must(ReleasePattern::Parse(entry));
    return pattern.Covers({pattern.OnlyPackage().value(), version});
  };
  for (const auto& [entry, inside, outside] :
       std::vector<std::array<std::string, 3>>{{"npm:a@v1.0.1", "1.0.1", "1.0.2"},
                                               {"npm:a@1.0.0 || 1.0.1", "1.0.1", "1.0.2"},
                                               {"pypi:a@>=1,<2", "1.5", "2"},
                                               {"pypi:a@1.1.0", "1.1", "1.1.1"},
                                               {"pypi:a>1,<1.0.1", "1.0.0.5", "1.0.post1"},
                                               {"pypi:a>1.0rc1,<1.0rc3", "1.0rc2", "1.0"},
                                               {"pypi:a>=1,!=1.*", "2", "1.9"},
                                               {"pypi:a<0.1", "0.0.1", "0.1"},
                                               {"pypi:a===1.0-odd", "1.0-odd", "1.0"},
                                               {"deb:a@<99", "5.8.1-1", "99-1"},
                                               {"deb:a=5.6.0", "1:5.6.0+dfsg-0.2", "5.6.0.1-1"},
                                               {"deb:a=5.6.0-0.1", "5.6.0-0.1+b2", "5.6.0-0.2"},
                                               {"deb:a >= 5.6.0, << 5.6.2", "5.6.1-1", "5.6.2-1"},
                                               {"deb:a>1:2", "2:1-1", "3-1"},
                                               {"deb:a<=2.0-1", "2.0~rc1-3", "2.0-1+deb13u1"}}) {
    INFO(entry);
    CHECK(covers(entry, inside));
    CHECK_FALSE(covers(entry, outside));
  }
}

TEST_CASE("PackageThatCouldNotBeCheckedBlocksWhateverThePolicySays") {
  const Policy policy = Must(Policy::Parse("rules.not-found = 'allow'"));
  CHECK(Gate(policy, {}).Explain(Error(Code::kNotFound, "gone")).verdict == Verdict::kError);
}

}  // namespace
}  // namespace tidegate::test
