#include "ecosystems/npm/installation.h"

#include <unordered_map>

#include "core/npm/install_path.h"
#include "core/parallel_fetch.h"
#include "core/tree_path.h"
#include "ecosystems/npm/archive.h"
#include "ecosystems/npm/entry_check.h"
#include "ecosystems/npm/patching.h"
#include "ecosystems/npm/registry.h"
#include "ecosystems/plugin.h"

namespace tidegate::npm {
namespace {

struct Fetched {
  UnpackedPackage package;
  std::string integrity;
  ContentFacts facts;
  Judged<AdmittedArchive> judged;
  Result<PatchedCopies> patched = PatchedCopies();
};

Result<Fetched> Fetch(Context& context, const LockedRelease& locked, const PatchPlan& patches,
                      ArchiveIndexes& indexes) {
  ListedPackage opened =
      TRY(ListPackage(context, locked.admitted, locked.facts, locked.pins, indexes));
  // Not the registry's hash, which may be stronger on one mirror than on another.
  Fetched fetched{UnpackedPackage(opened.archive), locked.pins.front().integrity.ToString(),
                  DescribeContent(context, locked.admitted, locked.facts, std::move(opened.holds))};
  fetched.judged = context.admission.AdmitArchive(locked.admitted, fetched.facts);
  if (fetched.judged)
    fetched.patched = PatchCopies(context.admission, locked, opened.archive, patches);
  return fetched;
}

class Installer {
 public:
  Installer(const Admission& admission, const LockTree& tree, Report& report)
      : admission_(admission), tree_(tree), report_(report) {}

  void Accept(const LockedRelease& admitted, Result<Fetched> result) {
    if (!result) {
      report_.Add(admitted.release(), {admission_.Explain(result.error())});
      return;
    }
    report_.Add(admitted.release(), result->judged.findings);
    if (result->judged) installation_.admitted.push_back(*std::move(result->judged.value));
    installation_.facts.emplace(admitted.release(), std::move(result->facts.holds));
    if (!result->patched) return report_.Fail(result->patched.error());
    result->patched->AddTo(report_, admitted.release());
    installation_.patches.merge(result->patched->applied);
    std::map<std::string, Release> carried;
    for (const auto& [path, release] : CarriedAmong(result->package.packages))
      carried.insert_or_assign(path, release);
    for (const auto& [path, release] : carried) report_.Add(release);

    const auto add = [&](const std::string& path, UnpackedPackage package) {
      const auto& patched = result->patched->archives;
      if (patched.contains(path)) package = UnpackedPackage(patched.at(path));
      pending_.emplace(
          path, Pending{std::move(package), {admitted.release(), result->integrity}, carried});
    };
    for (std::size_t i = 1; i < admitted.paths.size(); ++i) add(admitted.paths[i], result->package);
    add(admitted.paths.front(), std::move(result->package));
  }

  /// In sorted order, which puts parents first.
  Installation LayOut(const PathSet& selected) && {
    for (const std::string& path : selected) {
      const LockEntry& entry = tree_.entries.at(path);
      if (const auto pending = pending_.find(path); pending != pending_.end()) {
        Place(path, std::move(pending->second));
      } else if (entry.kind == LockEntry::Kind::kLink) {
        const auto target = tree_.entries.find(entry.resolved);
        installation_.modules.Link(
            path, entry.resolved,
            target == tree_.entries.end() ? Manifest() : target->second.manifest);
      } else if (entry.kind == LockEntry::Kind::kCopy) {
        installation_.copies.emplace(path, entry.resolved);
      } else if (entry.kind == LockEntry::Kind::kBundled) {
        CheckArrived(path, entry);
      }
    }
    return std::move(installation_);
  }

 private:
  struct Pending {
    UnpackedPackage package;
    ImagePackage listing;
    std::map<std::string, Release> carried;
  };

  void Place(const std::string& path, Pending pending) {
    const bool carries_unlisted =
        !RecordsBundles(tree_.format) && !tree_.entries.at(path).manifest.bundled.empty();
    installation_.modules.Place(path, std::move(pending.package), [&](const std::string& inner) {
      const auto entry = tree_.entries.find(inner);
      return entry == tree_.entries.end() ? carries_unlisted
                                          : entry->second.kind == LockEntry::Kind::kBundled;
    });
    installation_.packages.insert_or_assign(path, std::move(pending.listing));
    for (const auto& [inner, release] : pending.carried) {
      installation_.packages.insert_or_assign(JoinPath(path, inner), ImagePackage{release});
    }
  }

  void CheckArrived(const std::string& path, const LockEntry& entry) {
    if (installation_.packages.contains(path) || Blocks(report_.verdict())) return;
    const Subject subject(kEcosystem, entry.manifest.name, entry.manifest.version);
    report_.Add(subject, {admission_.Raise(
                             subject, "", Rule::kDroppedEntry,
                             "the lockfile says that it is bundled, but no archive carries it")});
  }

  const Admission& admission_;
  const LockTree& tree_;
  Report& report_;
  std::map<std::string, Pending> pending_;
  Installation installation_;
};

using EntryKind = LockEntry::Kind;

using PackagesByPath = std::unordered_map<std::string_view, trust::Package*>;

trust::Package& AddPlaced(const Subject& subject, const std::string& integrity, bool is_bundled,
                          trust::Draft& draft) {
  const bool is_new = draft.Find(subject) == nullptr;
  trust::Package& package = draft.Add(subject);
  // A release may be bundled in one place, and have its own archive in another.
  package.is_bundled = is_bundled && (is_new || package.is_bundled);
  if (package.integrity.empty() && !is_bundled) package.integrity = integrity;
  return package;
}

void LinkEntry(const LockTree& tree, const std::string& path, const PackagesByPath& placed,
               const trust::Package* from, trust::Draft& draft) {
  for (const Edge& edge : tree.EdgesFrom(path)) {
    const auto to = placed.find(edge.to);
    if (to == placed.end()) continue;
    // An optional peer brings nothing in, unless it is all that keeps the package there.
    if (edge.dependency->kind == Dependency::Kind::kOptionalPeer &&
        !tree.entries.find(edge.to)->second.peer)
      continue;
    if (from == nullptr) {
      to->second->is_direct = true;
    } else {
      draft.Link(*from, *to->second);
    }
  }
}

void MarkPatched(const Installation& installed, const PackagesByPath& placed) {
  for (const auto& [path, patches] : installed.patches) {
    if (!placed.contains(path)) continue;
    AddPatches(patches, *placed.at(path));
    AddScripts(installed.modules.packages().at(path).description.scripts, *placed.at(path));
  }
}

/// An archive may carry packages that its manifest does not name.
void LinkCarriers(const std::vector<std::string_view>& carried, const PackagesByPath& placed,
                  trust::Draft& draft) {
  for (const std::string_view path : carried) {
    const std::optional<InstallPath> place = InstallPath::Parse(path);
    if (!place) continue;
    if (const auto owner = placed.find(place->owner); owner != placed.end())
      draft.Link(*owner->second, *placed.at(path));
  }
}

}  // namespace

Installation FetchAndLayOut(Context& context, const LockTree& tree, const CheckedTree& checked,
                            Report& report) {
  const PatchPlan patches = PlanPatches(tree, report);
  ArchiveIndexes indexes(context);
  std::vector<std::optional<Result<Fetched>>> results(checked.admitted.size());
  StepCounter counter(context.progress, "Fetching and verifying", results.size());
  ParallelFetch(results.size(), kFetchThreads, [&](std::size_t i) {
    results[i] = Fetch(context, checked.admitted[i], patches, indexes);
    counter.Tick();
  });
  if (const Status saved = indexes.Save(); !saved) report.Fail(saved.error());
  Installer installer(context.admission, tree, report);
  for (std::size_t i = 0; i < results.size(); ++i)
    installer.Accept(checked.admitted[i], *std::move(results[i]));
  return std::move(installer).LayOut(checked.selected);
}

void AddToGraph(const LockTree& tree, const Installation& installed, const PathSet& also,
                trust::Draft& draft) {
  PackagesByPath placed(installed.packages.size());
  std::vector<std::string_view> carried;
  for (const auto& [path, listed] : installed.packages) {
    trust::Package& package =
        AddPlaced(listed.release, listed.integrity, listed.integrity.empty(), draft);
    placed[path] = &package;
    if (!listed.integrity.empty()) continue;
    carried.push_back(path);
    // It has no archive of its own, and so no facts.
    const auto folder = installed.modules.packages().find(path);
    if (folder == installed.modules.packages().end()) continue;
    AddScripts(folder->second.description.scripts, package);
  }
  for (const auto& [release, facts] : installed.facts) {
    if (trust::Package* package = draft.Find(release)) AddArchiveFacts(facts, *package);
  }
  MarkPatched(installed, placed);
  for (const std::string& path : also) {
    const LockEntry& entry = tree.entries.at(path);
    if (entry.IsOwn() || entry.kind == EntryKind::kLink || placed.contains(path)) continue;
    placed[path] =
        &AddPlaced(SubjectOf(entry), entry.integrity, entry.kind == EntryKind::kBundled, draft);
    if (entry.kind == EntryKind::kBundled) carried.push_back(path);
  }
  for (const auto& [path, entry] : tree.entries) {
    if (entry.IsOwn()) {
      LinkEntry(tree, path, placed, nullptr, draft);
    } else if (const auto from = placed.find(path); from != placed.end()) {
      LinkEntry(tree, path, placed, from->second, draft);
    }
  }
  LinkCarriers(carried, placed, draft);
}

}  // namespace tidegate::npm
