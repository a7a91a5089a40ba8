#include "trustgraph/diff.h"

#include <algorithm>
#include <functional>
#include <set>

#include "core/integrity.h"
#include "core/text.h"
#include "trustgraph/graph_json.h"

namespace tidegate::trust {
namespace {

using Releases = std::vector<const Package*>;
/// The releases of each name.
using Side = std::map<Subject, Releases>;

Side SideOf(const Graph& graph, bool with_runtime) {
  Side side;
  for (const Package& package : graph.packages) {
    if (with_runtime || !package.is_runtime)
      side[{package.subject.ecosystem, package.subject.name}].push_back(&package);
  }
  return side;
}

const Releases& ReleasesIn(const Side& side, const Subject& name) {
  static const Releases none;
  const auto found = side.find(name);
  return found == side.end() ? none : found->second;
}

const Package* SameVersionIn(const Releases& releases, const Package& package) {
  const auto found = std::ranges::find(releases, package.subject, &Package::subject);
  return found == releases.end() ? nullptr : *found;
}

std::vector<std::string> VersionsOf(const Releases& releases) {
  std::vector<std::string> versions;
  for (const Package* package : releases) versions.push_back(package->subject.version);
  return versions;
}

/// Whether `after` admits an archive that `before` did not. A move from SHA-1 to SHA-512 does not.
bool HasOtherBytes(const Package& before, const Package& after) {
  const std::optional<Integrity> old_hash = Integrity::Parse(before.integrity);
  const std::optional<Integrity> new_hash = Integrity::Parse(after.integrity);
  if (!old_hash || !new_hash || new_hash->algorithm() > old_hash->algorithm()) return false;
  return !std::ranges::all_of(new_hash->hashes(),
                              [&](const Hash& hash) { return old_hash->Accepts(hash); });
}

/// Commits of a repository often share a version, so only one source must keep its bytes.
bool IsRehashed(const Package& before, const Package& after) {
  return before.source == after.source && HasOtherBytes(before, after);
}

bool IsMadeOtherwise(const Package& before, const Package& after) {
  return before.patches != after.patches || before.source != after.source;
}

void ComparePackages(const Side& from, const Side& to, Diff& diff) {
  for (const auto& [name, releases] : from) {
    if (to.contains(name)) continue;
    for (const Package* package : releases) diff.removed.push_back(package->subject);
  }
  for (const auto& [name, releases] : to) {
    const Releases& former = ReleasesIn(from, name);
    bool is_changed = VersionsOf(former) != VersionsOf(releases);
    for (const Package* package : releases) {
      const Package* same = SameVersionIn(former, *package);
      const bool is_remade = same != nullptr && IsMadeOtherwise(*same, *package);
      const bool is_rehashed = same != nullptr && IsRehashed(*same, *package);
      if (is_rehashed)
        diff.rehashed.push_back({package->subject, same->integrity, package->integrity});
      is_changed = is_changed || is_rehashed || is_remade;
      if (former.empty()) diff.added.push_back(package->subject);
      if ((same == nullptr || is_rehashed) && !package->is_examined && !package->is_runtime)
        diff.not_examined.push_back(package->subject);
    }
    if (is_changed && !former.empty())
      diff.changed.push_back({name, VersionsOf(former), VersionsOf(releases)});
  }
}

/// A package's traits of one kind, each by what makes it the same on both sides.
using TraitsByKey = std::map<std::string, Trait>;

TraitsByKey ScriptTraits(const Package& package) {
  TraitsByKey traits;
  for (const auto& [event, command] : package.scripts) {
    const std::string text = fmt::format("{}: {}", event, command);
    traits.emplace(text, Trait{package.subject, text});
  }
  return traits;
}

TraitsByKey BinaryTraits(const Package& package) {
  TraitsByKey traits;
  for (const auto& [path, kind] : package.binaries) {
    const std::string text = fmt::format("{} ({})", path, kind);
    traits.emplace(text, Trait{package.subject, text});
  }
  return traits;
}

TraitsByKey FindingTraits(const Package& package) {
  TraitsByKey traits;
  for (const StatedFinding& finding : package.findings) {
    // A version bump keeps a warning, but what blocks a new release is news whatever the old had.
    const std::string key =
        Blocks(finding.verdict)
            ? Join(std::vector{finding.rule, package.subject.version, finding.message}, "\n")
            : finding.rule + "\n" + finding.detail;
    traits.emplace(key,
                   Trait{package.subject, finding.rule + ": " + finding.message, finding.verdict});
  }
  return traits;
}

using TraitReader = TraitsByKey (*)(const Package&);
/// Whether the other side's releases of a package's name can be held against it.
using Comparable = std::function<bool(const Package&, const Releases&)>;

std::vector<Trait> TraitsOnlyIn(const Side& side, const Side& other, TraitReader read,
                                const Comparable& is_comparable) {
  std::vector<Trait> only;
  for (const auto& [name, releases] : side) {
    const Releases& others = ReleasesIn(other, name);
    TraitsByKey known;
    for (const Package* package : others) known.merge(read(*package));
    for (const Package* package : releases) {
      if (!is_comparable(*package, others)) continue;
      for (auto& [key, trait] : read(*package)) {
        if (!known.contains(key)) only.push_back(std::move(trait));
      }
    }
  }
  return only;
}

bool MayHoldOtherThings(const Package& package, const Releases& others) {
  const Package* same = SameVersionIn(others, package);
  // A bundled copy has no hash, so its version says nothing of its bytes. Nor need it be the only
  // one.
  return same == nullptr || package.is_bundled || same->is_bundled ||
         (package.is_examined && same->is_examined) || HasOtherBytes(*same, package);
}

/// What was not seen in an archive that was not read is not thereby lost.
bool MayHaveLost(const Package& package, const Releases& others) {
  return MayHoldOtherThings(package, others) && std::ranges::all_of(others, &Package::is_examined);
}

/// `is_comparable` sees to it that people are not gained or lost only by becoming known or unknown.
Holdings PeopleOnlyIn(const Side& side, const Side& other, const Comparable& is_comparable) {
  std::set<std::pair<std::string, People::Source>> known;
  for (const auto& [name, releases] : other) {
    for (const Package* package : releases) {
      for (const std::string& person : package->people.Names())
        known.emplace(person, package->people.source);
    }
  }
  Holdings only;
  for (const auto& [name, releases] : side) {
    for (const Package* package : releases) {
      if (!is_comparable(*package, ReleasesIn(other, name))) continue;
      for (const std::string& person : package->people.Names()) {
        if (!known.contains({person, package->people.source}))
          only[person].push_back(package->subject);
      }
    }
  }
  return only;
}

bool KnowsPeople(const Package* package) {
  return package->people.source != People::Source::kUnknown;
}

void ComparePeople(const Side& from, const Side& to, Diff& diff) {
  diff.people_gained = PeopleOnlyIn(to, from, [](const Package& package, const Releases& others) {
    const Package* same = SameVersionIn(others, package);
    return same == nullptr || KnowsPeople(same);
  });
  diff.people_lost = PeopleOnlyIn(from, to, [](const Package&, const Releases& others) {
    return std::ranges::all_of(others, KnowsPeople);
  });

  std::size_t unknown = 0;
  std::size_t declared = 0;
  for (const auto& [name, releases] : to) {
    for (const Package* package : releases) {
      if (package->is_runtime || SameVersionIn(ReleasesIn(from, name), *package)) continue;
      if (!KnowsPeople(package)) ++unknown;
      if (package->people.source == People::Source::kArchive) ++declared;
    }
  }
  if (declared > 0) {
    diff.notes.push_back(fmt::format(
        "For {}, the people are those that the archive declares: the registry names none.",
        Count(declared, "new release")));
  }
  if (unknown > 0) {
    diff.notes.push_back(
        fmt::format("The people behind {} are unknown.", Count(unknown, "new release")));
  }
}

Json SubjectIds(const std::vector<Subject>& subjects) {
  Json ids = Json::Array();
  for (const Subject& subject : subjects) ids.Push(subject.ToString());
  return ids;
}

Json PackageChangesJson(const Diff& diff) {
  Json rehashed = Json::Array();
  std::set<Subject> rehashed_names;
  for (const auto& [package, from, to] : diff.rehashed) {
    rehashed.Push(Json::Object({{"package", package.ToString()}, {"from", from}, {"to", to}}));
    rehashed_names.emplace(package.ecosystem, package.name);
  }
  Json changed = Json::Array();
  for (const auto& [package, from, to] : diff.changed) {
    changed.Push(Json::Object({{"ecosystem", NameOf(package.ecosystem)},
                               {"name", package.name},
                               {"from", from},
                               {"to", to},
                               {"hash_changed", rehashed_names.contains(package)}}));
  }
  return Json::Object({{"added", SubjectIds(diff.added)},
                       {"removed", SubjectIds(diff.removed)},
                       {"changed", changed},
                       {"rehashed", rehashed},
                       {"not_examined", SubjectIds(diff.not_examined)}});
}

Json NamesJson(const Holdings& people) {
  Json names = Json::Array();
  for (const auto& [name, packages] : people) names.Push(name);
  return names;
}

Json TraitsJson(const std::vector<Trait>& traits) {
  Json items = Json::Array();
  for (const auto& [package, text, verdict] : traits) {
    Json item = Json::Object({{"package", package.ToString()}, {"text", text}});
    if (verdict != Verdict::kAllow) item.Add("verdict", NameOf(verdict));
    items.Push(std::move(item));
  }
  return items;
}

Json TraitChangesJson(const TraitChanges& changes) {
  return Json::Object({{"gained", TraitsJson(changes.gained)}, {"lost", TraitsJson(changes.lost)}});
}

}  // namespace

bool Diff::IsEmpty() const {
  const auto is_same = [](const TraitChanges& each) {
    return each.gained.empty() && each.lost.empty();
  };
  return added.empty() && removed.empty() && changed.empty() && people_gained.empty() &&
         people_lost.empty() && is_same(scripts) && is_same(binaries) && is_same(findings);
}

Diff Compare(const Graph& from, const Graph& to) {
  Diff diff{.from = from.origin, .to = to.origin, .verdict = to.verdict()};
  for (const auto& [graph, side] : {std::pair(&from, "Before"), std::pair(&to, "After")}) {
    for (const std::string& note : graph->notes)
      diff.notes.push_back(fmt::format("{}: {}", side, note));
  }
  const bool with_runtime = from.HasRuntime() == to.HasRuntime();
  if (!with_runtime) diff.notes.emplace_back("Only one side pins a runtime, so it is left out.");
  const Side before = SideOf(from, with_runtime);
  const Side after = SideOf(to, with_runtime);

  ComparePackages(before, after, diff);
  ComparePeople(before, after, diff);
  const auto contents = [&](TraitReader read) {
    return TraitChanges{TraitsOnlyIn(after, before, read, MayHoldOtherThings),
                        TraitsOnlyIn(before, after, read, MayHaveLost)};
  };
  diff.scripts = contents(ScriptTraits);
  diff.binaries = contents(BinaryTraits);
  const auto always = [](const Package&, const Releases&) { return true; };
  const auto were_all_judged = [](const Package&, const Releases& others) {
    return std::ranges::all_of(others, [](const Package* each) {
      return each->is_examined || each->is_runtime || each->is_bundled;
    });
  };
  diff.findings = {TraitsOnlyIn(after, before, FindingTraits, always),
                   TraitsOnlyIn(before, after, FindingTraits, were_all_judged)};
  std::ranges::stable_sort(diff.findings.gained, std::greater(), &Trait::verdict);
  if (!to.is_whole) {
    // What resolution never reached is not thereby gone.
    diff.removed.clear();
    diff.people_lost.clear();
    for (TraitChanges* each : {&diff.scripts, &diff.binaries, &diff.findings}) each->lost.clear();
  }
  return diff;
}

Json ToJson(const Diff& diff) {
  Json code = Json::Array();
  for (const CodeChange& change : diff.code) code.Push(ToJson(change));
  return Json::Object({{"version", 1},
                       {"verdict", OutcomeName(diff.verdict)},
                       {"from", ToJson(diff.from)},
                       {"to", ToJson(diff.to)},
                       {"packages", PackageChangesJson(diff)},
                       {"people", Json::Object({{"gained", NamesJson(diff.people_gained)},
                                                {"lost", NamesJson(diff.people_lost)}})},
                       {"scripts", TraitChangesJson(diff.scripts)},
                       {"binaries", TraitChangesJson(diff.binaries)},
                       {"findings", TraitChangesJson(diff.findings)},
                       {"code", std::move(code)},
                       {"notes", diff.notes}});
}

}  // namespace tidegate::trust
