#include "workflow/pypi/wheel_supply.h"

#include "core/parallel.h"
#include "verifier/surveying.h"
#include "workflow/pypi/file_access.h"
#include "workflow/pypi/needs.h"
#include "workflow/pypi/source_build.h"

namespace tidegate::pypi {
namespace {

Result<Wheel> OpenWheel(Work& work, const IndexedRelease& indexed) {
  const Release& release = indexed.release();
  if (!IsWheel(*indexed.file))
    return Wheel::InspectBuilt(work.built.at(indexed.file->filename)->content, release, work.spool);
  const VerifiedFile file =
      TRY(FetchFile(work.context, release.package, *indexed.file, indexed.pins));
  return Wheel::Inspect(file, release, work.spool);
}

/// Fewer than `set` has if the report says why.
std::vector<Wheel> OpenWheels(Work& work, const PackageSet& set) {
  std::vector<const IndexedRelease*> wanted;
  for (const auto& [id, package] : set) wanted.push_back(&package.indexed);
  std::vector<std::optional<Result<Wheel>>> results(wanted.size());
  StepCounter counter(work.context.progress, "Fetching and verifying wheels", wanted.size());
  ParallelFor(wanted.size(), kFetchThreads, [&](std::size_t i) {
    results[i] = OpenWheel(work, *wanted[i]);
    counter.Tick();
  });
  std::vector<Wheel> wheels;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (Result<Wheel>& wheel = *results[i]) {
      wheels.push_back(*std::move(wheel));
    } else {
      work.report.Add(wanted[i]->release(), {work.context.gate.Explain(wheel.error())});
    }
  }
  return wheels;
}

VenvContents::OfWheel ContentsOf(const Wheel& wheel) {
  VenvContents::OfWheel contents{.startup_code = wheel.startup_code(), .survey = SurveyOf(wheel)};
  for (const Requirement& requirement : RequirementsIn(wheel.metadata()))
    contents.requirements.push_back(requirement.ToString());
  return contents;
}

}  // namespace

bool BuildSources(Work& work, const PackageSet& set) {
  bool are_all_built = true;
  for (const auto& [id, package] : set) {
    if (!IsWheel(*package.indexed.file) && !BuildWheel(work, package.indexed))
      are_all_built = false;
  }
  return are_all_built;
}

Result<std::optional<UnpackedSet>> UnpackAll(Work& work, const PackageSet& set,
                                             const std::vector<Member>& members) {
  if (!BuildSources(work, set)) return std::nullopt;
  UnpackedSet unpacked{OpenWheels(work, set)};
  if (unpacked.wheels.size() != set.size()) return std::nullopt;

  Venv venv(work.target, work.toolchain.layout().python);
  for (const Wheel& wheel : unpacked.wheels) {
    if (const Status installed = venv.Install(wheel); !installed) {
      work.report.Add(wheel.release(), {work.context.gate.Explain(installed.error())});
      return std::nullopt;
    }
    unpacked.contents.wheels[wheel.release().package.name()] = ContentsOf(wheel);
  }
  for (const Member& member : members) {
    TRY(venv.Link(member.name, member.version, member.import_roots, member.entry_points)
            .As(Code::kBadInput)
            .While(member.name));
  }
  Venv::Finished finished = TRY(std::move(venv).Finish());
  for (Collision& collision : finished.collisions) {
    unpacked.contents.wheels[collision.loser.package.name()]
        .lost_files[collision.winner.ToString()] = std::move(collision.paths);
  }
  unpacked.layer = std::move(finished.layer);
  return unpacked;
}

}  // namespace tidegate::pypi
