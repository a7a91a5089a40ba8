#include "ecosystems/pypi/own_builds.h"

#include <algorithm>

#include "core/text.h"
#include "ecosystems/pypi/editable_build.h"
#include "ecosystems/pypi/git_version.h"
#include "ecosystems/pypi/project_check.h"
#include "ecosystems/pypi/source_check.h"
#include "runtime/input/input_folder.h"

namespace tidegate::pypi {
namespace {

/// A checkout is as a rule newer than every release, and plug-ins check for a lowest version.
constexpr const char* kUntaggedVersion = "9999.0.0.dev0";

}  // namespace

bool ReadsMoreThanManifests(const OwnBuild& build) {
  return !build.makes.empty() || build.takes_version_from_git;
}

OwnBuilds::OwnBuilds(Work& work, ProjectLocation location, Selection selection, bool has_source)
    : work_(work),
      location_(std::move(location)),
      selection_(std::move(selection)),
      has_source_(has_source) {}

const std::string& OwnBuilds::GitVersionOf(const OwnBuild& build) {
  const auto [known, is_new] = git_versions_.try_emplace(build.folder);
  if (!is_new) return known->second;
  std::optional<std::string> version;
  if (has_source_) version = VersionOfCheckout(location_.files.folder / build.folder);
  if (!version && build.takes_version_from_git) {
    work_.context.progress.Note(fmt::format("No git tag gives the version of {}, so it is {}",
                                            build.name, kUntaggedVersion));
  }
  return known->second = version.value_or(kUntaggedVersion);
}

Result<std::optional<BuiltMember>> OwnBuilds::Build(const OwnBuild& build) {
  if (build.needs_rust) {
    return Error(Code::kUnavailable, "its build needs Rust and crates, which builds are not given")
        .Hint("build it outside, and show `tidegate run` the result with --include");
  }
  if (!build.tool_from_elsewhere.empty()) {
    return Error(Code::kUnavailable, "its build tool {} is not from an index",
                 build.tool_from_elsewhere)
        .Hint("require a published release of that tool, or load it with backend-path");
  }
  if (!has_source_) {
    return Error(Code::kUnavailable, "only the project's manifests are here")
        .Hint("build it on a machine that has its source");
  }
  if (!work_.may_build) {
    return Error(Code::kUnavailable, "its build would run code").Hint("leave out --scripts=skip");
  }
  if (!source_) {
    // `run` tells what is left out of the same folder.
    Progress silent;
    source_ = TRY(InputFolder::Read(location_.files.folder, {}, work_.context.store.home(),
                                    work_.spool, silent))
                  .files;
    // The first build writes it, which must not call for a second.
    source_->Remove("tidegate.lock");
    work_.toolchain.NoteOwnSourceRead();
  }
  work_.building.push_back(build.name);
  auto built = BuildEditable(work_, build, *source_, GitVersionOf(build));
  work_.building.pop_back();
  return built;
}

Status OwnBuilds::Attempt(const OwnBuild& build) {
  if (build.makes.empty() || !built_.try_emplace(build.folder).second) return Ok{};
  Result<std::optional<BuiltMember>> built = Build(build);
  if (built) {
    built_[build.folder] = *std::move(built);
    return Ok{};
  }
  const Error& error = built.error();
  if (build.is_essential) {
    return Error(Code::kBadInput, "only the build of {} can tell what it needs, but {}", build.name,
                 error.message())
        .Hint(error.hint().empty() ? "list them in [project] dependencies" : error.hint());
  }
  work_.report.Note(fmt::format("Warning: {} was not built, so the image lacks {}: {}.{}{}",
                                build.name, Join(build.makes, " and "), error.message(),
                                error.hint().empty() ? "" : " Next: ", error.hint()));
  return Ok{};
}

Result<bool> OwnBuilds::LearnNeeds(PythonProject& project) {
  BuiltMetadata metadata;
  // What one computes may lead to the folder of another.
  for (std::size_t known = 0;; known = metadata.size()) {
    for (const OwnBuild& build : project.builds) {
      if (!build.computes_needs) continue;
      TRY(Attempt(build));
      const std::optional<BuiltMember>& built = built_.at(build.folder);
      if (built) metadata[build.folder] = built->wheel.metadata();
      if (!built && Blocks(work_.report.verdict())) return false;
    }
    if (metadata.size() == known) return true;
    project = TRY(
        PythonProject::Load(location_.files, location_.file, selection_, work_.target, metadata));
    CheckSources(work_.context, project, work_.report);
    OpenSources(work_, project);
  }
}

Result<std::vector<BuiltMember>> OwnBuilds::Finish(PythonProject& project) && {
  std::vector<BuiltMember> all;
  for (const OwnBuild& build : project.builds) {
    TRY(Attempt(build));
    Member& member = *std::ranges::find(project.members, build.name, &Member::name);
    if (const std::optional<BuiltMember>& built = built_[build.folder]) {
      member.name = built->wheel.release().package.name();
      member.version = built->wheel.release().version;
      all.push_back(*built);
    } else if (build.takes_version_from_git) {
      member.version = GitVersionOf(build);
    }
  }
  return all;
}

}  // namespace tidegate::pypi
