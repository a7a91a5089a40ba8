#include "ecosystems/pypi/wheels.h"

#include <algorithm>
#include <set>

#include "core/parallel_fetch.h"
#include "core/text.h"
#include "ecosystems/pypi/archive.h"
#include "ecosystems/pypi/needs.h"
#include "ecosystems/pypi/source_build.h"

namespace tidegate::pypi {
namespace {

Result<ContentFacts> DescribeWheel(Work& work, const Package& package, const ArchiveFacts& holds) {
  const IndexedRelease& indexed = package.indexed;
  if (IsWheel(*indexed.file))
    return DescribeContent(work.context, package.admitted.value(), *indexed.file, holds);
  // Its source was judged before it was built, but only the wheel tells these.
  return ContentFacts{.archive = indexed.candidate.archive,
                      .how = "build",
                      .holds = {.commands = holds.commands, .startup_code = holds.startup_code}};
}

std::vector<const Package*> InOrder(const PackageSet& set) {
  std::vector<const Package*> packages;
  for (const auto& [id, package] : set) packages.push_back(&package);
  return packages;
}

/// A package's wheel from the index, or the one that BuildSources() made.
Result<OpenedFile> OpenWheel(Work& work, const Package& package, ArchiveIndexes& indexes) {
  const IndexedRelease& indexed = package.indexed;
  if (IsWheel(*indexed.file)) {
    return ListIndexWheel(work.context, package.admitted.value(), *indexed.file, indexed.pins,
                          indexes);
  }
  Wheel built = TRY(Wheel::InspectBuilt(work.built.at(indexed.file->filename)->content,
                                        indexed.release(), work.spool));
  ArchiveFacts holds = FactsIn(built);
  return OpenedFile{.wheel = std::move(built), .holds = std::move(holds)};
}

/// Fewer than `set` has if the report says why.
UnpackedSet OpenWheels(Work& work, const PackageSet& set) {
  const std::vector<const Package*> wanted = InOrder(set);
  std::vector<std::optional<Result<OpenedFile>>> results(wanted.size());
  StepCounter counter(work.context.progress, "Fetching and verifying wheels", wanted.size());
  ArchiveIndexes indexes(work.context);
  ParallelFetch(wanted.size(), kFetchThreads, [&](std::size_t i) {
    results[i] = OpenWheel(work, *wanted[i], indexes);
    counter.Tick();
  });
  if (const Status saved = indexes.Save(); !saved) work.report.Fail(saved.error());
  UnpackedSet unpacked;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (Result<OpenedFile>& opened = *results[i]) {
      unpacked.contents.wheels[wanted[i]->indexed.release().package.name()] = {
          std::move(opened->holds)};
      unpacked.wheels.push_back(std::move(opened->wheel).value());
    } else {
      work.report.Add(wanted[i]->indexed.release(),
                      {work.context.admission.Explain(opened.error())});
    }
  }
  return unpacked;
}

}  // namespace

bool BuildSources(Work& work, const PackageSet& set) {
  bool are_all_built = true;
  for (const auto& [id, package] : set) {
    if (!IsWheel(*package.indexed.file) &&
        !BuildWheel(work, package.indexed, package.admitted.value()))
      are_all_built = false;
  }
  return are_all_built;
}

Result<std::optional<UnpackedSet>> UnpackAll(Work& work, const PackageSet& set,
                                             const std::vector<Member>& members,
                                             const std::vector<BuiltMember>& built) {
  if (!BuildSources(work, set)) return std::nullopt;
  UnpackedSet unpacked = OpenWheels(work, set);
  if (unpacked.wheels.size() != set.size()) return std::nullopt;

  Venv venv(work.target, work.toolchain.layout().python);
  for (const Wheel& wheel : unpacked.wheels) {
    if (const Status installed = venv.Install(wheel); !installed) {
      work.report.Add(wheel.release(), {work.context.admission.Explain(installed.error())});
      return std::nullopt;
    }
  }
  std::set<std::string> built_names;
  for (const BuiltMember& each : built) {
    TRY(venv.InstallOwn(each.wheel));
    built_names.insert(each.wheel.release().package.name());
  }
  for (const Member& member : members) {
    if (built_names.contains(member.name)) continue;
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
  unpacked.packages = std::move(finished.packages);
  for (const BuiltMember& each : built) {
    for (const auto& [path, file] : each.generated) unpacked.layer.Put("app/" + path, file);
  }
  return unpacked;
}

std::vector<AdmittedArchive> AdmitWheels(Work& work, const PackageSet& set,
                                         const VenvContents& contents) {
  const Admission& admission = work.context.admission;
  std::vector<AdmittedArchive> archives;
  // Describing one may fetch the release before it.
  const std::vector<const Package*> packages = InOrder(set);
  std::vector<Result<ContentFacts>> described(packages.size(), ContentFacts());
  ParallelFetch(packages.size(), kFetchThreads, [&](std::size_t i) {
    const std::string& name = packages[i]->indexed.release().package.name();
    described[i] = DescribeWheel(work, *packages[i], contents.wheels.at(name).holds);
  });
  for (std::size_t i = 0; const auto& [id, package] : set) {
    const VenvContents::OfWheel& wheel = contents.wheels.at(id.name());
    const Candidate& candidate = package.indexed.candidate;
    const Result<ContentFacts>& facts = described[i++];
    const Judged<AdmittedArchive> admitted =
        facts ? admission.AdmitArchive(package.admitted.value(), *facts)
              : Judged<AdmittedArchive>{{admission.Explain(facts.error())}};
    work.report.Add(candidate.release, admitted.findings);
    if (admitted) archives.push_back(*admitted);
    // This depends on the tools that built it, so it is no fact about the release.
    const bool is_built = !IsWheel(*package.indexed.file) && !candidate.source;
    if (const auto differing = is_built ? MisstatedNeeds(package.needs.requirements, wheel.holds)
                                        : std::vector<std::string>();
        !differing.empty()) {
      work.report.Add(
          candidate.release,
          {admission.Raise(
              candidate.release, "", Rule::kIntegrity,
              fmt::format("its wheel and its published metadata disagree on what it needs: {:.300}",
                          Join(differing, ", ")),
              "tell its publisher")});
    }
    for (const auto& [winner, paths] : wheel.lost_files) {
      work.report.Add(
          candidate.release,
          {admission.Raise(
              candidate.release, candidate.integrity, Rule::kFileCollision,
              fmt::format("it differs from {} in {}, such as '{}', and those of {} are installed",
                          winner, Count(paths.size(), "shared file"), paths.front(), winner),
              "depend on only one of the two")});
    }
  }
  return archives;
}

}  // namespace tidegate::pypi
