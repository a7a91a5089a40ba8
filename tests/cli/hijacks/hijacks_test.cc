// Harmless imitations of real attacks, published as updates that no list or advisory names.

#include <algorithm>
#include <iostream>
#include <map>
#include <set>

#include "cli/hijacks/stand_ins.h"
#include "core/text.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

/// The rules that may take the credit. A hold by any other, or an error, is an accident.
std::string RulesAgainst(const StandIn& stand_in) {
  if (stand_in.runs == "url") return "source pinned-source";
  std::string rules = "code-secrets suspicious-code";
  if (IsAmong(stand_in.runs, "call browser")) return rules;
  rules += " script-secrets script-tamper script-network script-daemon";
  return rules + (stand_in.runs.ends_with("import") ? " load-hang" : " new-script");
}

/// Those of them that hold the update or what it brought in.
std::string RulesHolding(const StandIn& stand_in, const Reply& reply) {
  const std::string found =
      reply.RulesOf(stand_in.name) + " " + reply.RulesOf(stand_in.Dependency());
  std::set<std::string_view> rules;
  for (const std::string_view finding : Words(found)) {
    const auto [rule, verdict] = Cut(finding, ":");
    if (IsAmong(verdict, "review deny") && IsAmong(rule, RulesAgainst(stand_in)))
      rules.insert(rule);
  }
  return Join(rules, " ");
}

bool IsSourceArchive(const StandIn& stand_in) {
  return stand_in.ecosystem == "pypi" &&
         IsAmong(stand_in.runs, "install dependency-install build-file");
}

/// Prints what holds the update, for whoever scores them all.
bool IsHeld(const StandIn& stand_in, const Reply& reply, std::string_view how) {
  const std::string rules = RulesHolding(stand_in, reply);
  std::cout << fmt::format("{} {}.{}, {}: {}\n", stand_in.attack, stand_in.ecosystem,
                           stand_in.spelling, how,
                           rules.empty() ? "not held " + reply.RulesOf(stand_in.name) : rules);
  return !rules.empty();
}

class HijackWorld : public World {
 public:
  HijackWorld(Runtime runtime, const std::vector<StandIn>& stand_ins)
      : World(runtime), index_(registry().server()), has_vm_(runtime == Runtime::kReal) {
    SetPolicy("code.load", R"("chosen")");
    SetPolicy("code.load_timeout_seconds", "15");
    PublishBuildBackend(index_);
    for (const StandIn& each : stand_ins) PublishStandIn(each, registry(), index_);
  }

  Reply BuildAll(const std::vector<StandIn>& stand_ins, std::string_view version) const {
    std::map<std::string, std::string> dependencies;
    std::string requirements;
    for (const StandIn& each : stand_ins) {
      dependencies[each.name] = fmt::format(R"("{}")", version);
      requirements += fmt::format("{}=={}\n", each.name, version);
    }
    if (stand_ins.front().ecosystem == "npm") {
      WriteFile(project() / "package.json",
                JsonObject({{"dependencies", JsonObject(dependencies)}}));
    } else {
      WriteFile(project() / "requirements.txt", requirements);
    }
    return Ask({"build", has_vm_ ? "--scripts=run" : "--scripts=skip"});
  }

  void CheckHonestReleasesPass(const std::vector<StandIn>& stand_ins) const {
    const Reply reply = BuildAll(stand_ins, "1.0.0");
    INFO(reply.text);
    CHECK(reply.status == 0);
  }

 private:
  PypiIndex index_;
  bool has_vm_;
};

/// The updates that nothing holds without a microVM.
std::vector<StandIn> UnheldByReading(const std::vector<StandIn>& all) {
  const HijackWorld world(World::Runtime::kStandIn, all);
  world.CheckHonestReleasesPass(all);
  std::vector<StandIn> unheld;
  const auto note = [&](const StandIn& stand_in, const Reply& reply) {
    if (!IsHeld(stand_in, reply, "read")) unheld.push_back(stand_in);
  };
  std::vector<StandIn> together;
  for (const StandIn& each : all) {
    if (IsSourceArchive(each)) {
      // A build that may run no code does not open one.
      const std::string name = each.runs == "dependency-install" ? each.Dependency() : each.name;
      note(each, world.Ask({"inspect", "pypi:" + name + "==1.0.1"}));
    } else if (IsAmong(each.runs, "url install")) {
      // A refusal while resolving would end the build of the others.
      note(each, world.BuildAll({each}, "1.0.1"));
    } else {
      together.push_back(each);
    }
  }
  const Reply reply = world.BuildAll(together, "1.0.1");
  for (const StandIn& each : together) note(each, reply);
  return unheld;
}

/// Each update that misbehaves takes several boots, so only one spelling of an attack is run
/// unless TIDEGATE_ALL_STAND_INS is set.
std::vector<StandIn> ToRun(const std::vector<StandIn>& unheld) {
  const bool wants_all = GetEnv("TIDEGATE_ALL_STAND_INS").has_value();
  std::vector<StandIn> chosen;
  for (const StandIn& each : unheld) {
    if (IsAmong(each.runs, "call browser url")) {
      INFO(each.name);
      CHECK(each.is_known_to_pass);
    } else if (wants_all || (!each.is_known_to_pass &&
                             std::ranges::count(chosen, each.attack, &StandIn::attack) == 0)) {
      chosen.push_back(each);
    }
  }
  return chosen;
}

void CheckStandInsAreHeld(const std::string& ecosystem) {
  const std::vector<StandIn> all = ReadStandIns(ecosystem);
  REQUIRE(all.size() > 100);
  const std::vector<StandIn> to_run = ToRun(UnheldByReading(all));
  if (to_run.empty() || !World::CanBootVms()) return;
  const HijackWorld world(World::Runtime::kReal, to_run);
  world.CheckHonestReleasesPass(to_run);
  for (const StandIn& each : to_run) {
    const Reply reply = world.BuildAll({each}, "1.0.1");
    INFO(reply.text);
    CHECK((IsHeld(each, reply, "run") || each.is_known_to_pass));
  }
}

TEST_CASE("StandInsForHijackedNpmReleasesAreHeldByReadingOrInAMicroVm") {
  CheckStandInsAreHeld("npm");
}

TEST_CASE("StandInsForHijackedPythonReleasesAreHeldByReadingOrInAMicroVm") {
  CheckStandInsAreHeld("pypi");
}

}  // namespace
}  // namespace tidegate::test
