#include "ecosystems/npm/patching.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "core/npm/install_path.h"
#include "core/text.h"
#include "ecosystems/npm/archive.h"
#include "verifier/npm/package_patch.h"

namespace tidegate::npm {
namespace {

/// Drops from `patches` those that their own tools would pass over, and says so in `notes`.
Result<PackageArchive> ApplyInTurn(PackageArchive archive, const Release& release,
                                   std::vector<const Patch*>& patches,
                                   std::vector<std::string>& notes) {
  for (const Patch* patch : std::exchange(patches, {})) {
    if (!patch->diffs) return Error(Code::kBadInput, "the project lacks {}", patch->file);
    std::string folder;
    for (const std::string& name : patch->route) folder = PathInNodeModules(folder, name);
    Result<PackageArchive> patched =
        Patched(archive, *patch->diffs, folder)
            .While(fmt::format("{} does not apply to {}", patch->file, release.ToString()))
            .Hint("make the patch again for this release, or remove it");
    if (patched) {
      archive = *std::move(patched);
      patches.push_back(patch);
    } else if (Patched(archive, Reversed(*patch->diffs), folder)) {
      notes.push_back(
          fmt::format("{} already has the changes of {}.", release.ToString(), patch->file));
    } else if (patch->may_fail) {
      notes.push_back(fmt::format("Warning: {}. As with pnpm, the package goes without it.",
                                  patched.error().message()));
    } else {
      return patched;
    }
  }
  return archive;
}

/// The scripts, commands and native code that only the patched archive has.
ArchiveFacts AddedByPatches(const PackageArchive& published, const PackageArchive& patched) {
  ArchiveFacts added;
  for (const auto& [path, after] : patched.packages()) {
    const PackageDescription& before = published.packages().at(path);
    for (const InstallScript& script : after.scripts) {
      if (std::ranges::count(before.scripts, script) == 0) added.scripts.push_back(script);
    }
    for (const auto& [command, file] : after.manifest.bins) {
      if (!before.manifest.bins.contains(command)) added.commands.push_back(command);
    }
  }
  std::set<std::string_view> known;
  for (const auto& executable : published.executables()) known.insert(executable.path);
  for (const auto& executable : patched.executables()) {
    if (!known.contains(executable.path)) added.executables.push_back(executable);
  }
  return added;
}

std::vector<std::string> NeedsAddedByPatches(const PackageArchive& published,
                                             const PackageArchive& patched) {
  std::vector<std::string> names;
  for (const auto& [name, dependency] : patched.packages().at("").manifest.dependencies) {
    if (!published.packages().at("").manifest.dependencies.contains(name)) names.push_back(name);
  }
  return names;
}

}  // namespace

void PatchedCopies::AddTo(Report& report, const Release& release) const {
  report.Add(release, findings);
  for (const std::string& note : notes) report.Note(note);
}

PatchPlan PlanPatches(const LockTree& tree, Report& report) {
  Result<PatchPlan> plan = PlanPatches(tree);
  if (plan) return *std::move(plan);
  report.Fail(std::move(plan).error());
  return {};
}

Result<PatchedCopies> PatchCopies(const Admission& admission, const LockedRelease& locked,
                                  const PackageArchive& archive, const PatchPlan& plan) {
  PatchedCopies copies;
  // The first copy that has these patches.
  std::map<std::vector<const Patch*>, std::string> made;
  for (const std::string& path : locked.paths) {
    const auto planned = plan.find(path);
    if (planned == plan.end()) continue;
    if (const auto [first, is_new] = made.emplace(planned->second, path); !is_new) {
      copies.archives.emplace(path, copies.archives.at(first->second));
      copies.applied.emplace(path, copies.applied.at(first->second));
      continue;
    }
    std::vector<const Patch*>& patches = copies.applied[path] = planned->second;
    const PackageArchive& patched =
        copies.archives
            .emplace(path, TRY(ApplyInTurn(archive, locked.release(), patches, copies.notes)))
            .first->second;

    std::string hashes = locked.admitted.candidate().integrity;
    for (const Patch* patch : patches) hashes += Digest::Of(patch->text).ToString();
    std::ranges::move(
        admission.JudgePatched(locked.admitted, Integrity(Digest::Of(hashes).hash()).ToString(),
                               AddedByPatches(archive, patched)),
        std::back_inserter(copies.findings));
    if (const std::vector<std::string> names = NeedsAddedByPatches(archive, patched);
        !names.empty()) {
      copies.notes.push_back(fmt::format(
          "A patch has {} depend on {}. As with any package manager, that installs nothing; add "
          "what it needs to the project.",
          locked.release().ToString(), FirstFew(names)));
    }
  }
  return copies;
}

void CheckPatches(Context& context, const LockTree& tree, const CheckedTree& checked,
                  Report& report) {
  const PatchPlan plan = PlanPatches(tree, report);
  for (const LockedRelease& locked : checked.admitted) {
    if (std::ranges::none_of(locked.paths, [&](auto& path) { return plan.contains(path); }))
      continue;
    Spool spool(context.store.staging());
    const Result<OpenedPackage> opened =
        OpenPackage(context, locked.admitted, locked.facts, locked.pins, spool);
    if (!opened) {
      report.Add(locked.release(), {context.admission.Explain(opened.error())});
    } else if (const auto copies = PatchCopies(context.admission, locked, opened->archive, plan)) {
      copies->AddTo(report, locked.release());
    } else {
      report.Fail(copies.error());
    }
  }
}

void AddPatches(const std::vector<const Patch*>& patches, trust::Package& package) {
  for (const Patch* patch : patches) {
    if (std::ranges::count(package.patches, patch->file, &trust::AppliedPatch::file) > 0) continue;
    package.patches.push_back({patch->file, Digest::Of(patch->text).Hex(),
                               Hash::Of(HashAlgorithm::kSha1, patch->text).Hex()});
  }
}

}  // namespace tidegate::npm
