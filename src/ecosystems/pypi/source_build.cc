#include "ecosystems/pypi/source_build.h"

#include <algorithm>
#include <array>

#include "core/archive_facts.h"
#include "core/embedded.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/toml.h"
#include "core/tree_path.h"
#include "ecosystems/pypi/archive.h"
#include "ecosystems/pypi/resolution.h"
#include "ecosystems/pypi/wheels.h"
#include "runtime/base/guest_environment.h"
#include "runtime/scripts.h"

namespace tidegate::pypi {
namespace {

Result<JsonDocument> PyprojectOf(const SourceArchive& source, std::string_view folder) {
  const auto file = source.files().find(JoinPath(folder, "pyproject.toml"));
  if (file == source.files().end()) return ParseToml("");
  if (file->second.content.size() > limits::kManifestBytes)
    return Error(Code::kUnsafeArchive, "it is too large");
  return ParseToml(TRY(file->second.content.ReadAll()));
}

/// A tool may itself come as source, and so may its tools.
constexpr std::size_t kMostNestedBuilds = 8;

const Change* FindOutput(const ScriptResult& result, std::string_view suffix) {
  const auto found = std::ranges::find_if(result.changes, [&](const Change& change) {
    return change.kind == Change::Kind::kFile && ParentOf(change.path).empty() &&
           change.path.ends_with(suffix);
  });
  return found == result.changes.end() ? nullptr : &*found;
}

class SourceBuild {
 public:
  SourceBuild(Work& work, const AdmittedArchive& admitted, SourceArchive source, BuildSystem system)
      : work_(work),
        release_(admitted.release()),
        owner_{admitted, release_, admitted.candidate().integrity},
        source_(std::move(source)),
        system_(std::move(system)) {}

  Result<std::optional<BuiltWheel>> Run() && {
    std::optional<ScriptResult> result = TRY(RunBackend("ask"));
    if (const Change* list = result ? FindOutput(*result, "requires.txt") : nullptr) {
      TRY(RequireListed(list->content, system_));
      result = TRY(RunBackend("build"));
    }
    if (!result) return std::nullopt;
    const Change* wheel = FindOutput(*result, ".whl");
    if (!wheel) return Error(Code::kUnavailable, "its build backend made no wheel");
    return BuiltWheel{wheel->content, wheel->path};
  }

 private:
  Result<std::optional<ScriptResult>> RunBackend(const char* mode) {
    std::optional<BuildTools> tools = TRY(InstallBuildTools(work_, release_.package, system_));
    if (!tools) return std::nullopt;
    ScriptJob job{.label = "Building " + release_.ToString(),
                  .layer = std::move(tools->layer),
                  .workdir = "/build/source",
                  .watched_folder = "/build/output"};
    job.compiles = std::ranges::any_of(source_.files(),
                                       [](const auto& file) { return IsForCompiler(file.first); });
    job.base.push_back(TRY(work_.toolchain.LayerForScript(job.compiles)));
    job.layer.MakeDirectory("build/output");
    for (const auto& [path, file] : source_.files()) {
      job.layer.Put(JoinPath("build/source", path),
                    file.is_symlink ? FileTree::Symlink(TRY(file.content.ReadAll()))
                                    : FileTree::File(file.content, file.mode));
    }
    job.layer.Put("build/build_wheel.py",
                  FileTree::File(Content(std::string(BuildWheelProgram()))));
    std::vector<std::string> command = {"python", "/build/build_wheel.py", mode, job.watched_folder,
                                        system_.backend};
    if (HasSafePathFlag(work_.target)) command.insert(command.begin() + 1, "-P");
    command.insert(command.end(), system_.backend_path.begin(), system_.backend_path.end());
    job.steps = {{std::move(command), BuildEnvironment(work_.toolchain.layout())}};
    if (const std::optional<PinnedSource>& pinned = owner_.archive.candidate().source) {
      if (!pinned->folder.empty()) job.workdir += "/" + pinned->folder;
      // A commit comes without the tags that such tools would name it by.
      for (const char* name : {"SETUPTOOLS_SCM_PRETEND_VERSION", "PDM_BUILD_SCM_VERSION"})
        job.steps.front().environment.push_back(fmt::format("{}={}", name, release_.version));
    }

    ScriptFacts known{.is_source_build = true};
    for (const AdmittedArchive& tool : tools->archives)
      known.dependencies.push_back(tool.release().ToString());
    const ScriptRun run = TRY(RunScript(work_.context, work_.toolchain, owner_, job, known));
    const ScriptResult& result = run.result;
    work_.toolchain.evidence().Push(EvidenceOf(release_, result));
    const bool is_held_back =
        TRY(ReportScript(work_.context, work_.toolchain, owner_, job, run, known, work_.report));
    if (is_held_back && result.HasExited()) return std::nullopt;
    if (result.Succeeded()) return result;
    work_.report.Add(
        release_, {DescribeFailure(
                      work_.context, release_, "its build from source", result,
                      "builds get no network; choose a version that has a wheel, or with --python "
                      "a Python that this one has a wheel for, or add what it needs under "
                      "[runtime] packages in tidegate.toml")});
    return std::nullopt;
  }

  Work& work_;
  const Release release_;
  const ScriptOwner owner_;
  const SourceArchive source_;
  BuildSystem system_;
};

Result<std::optional<BuiltWheel>> TryToBuild(Work& work, const IndexedRelease& indexed,
                                             const AdmittedRelease& admitted) {
  const Release& release = indexed.release();
  if (!work.may_build) {
    return Error(Code::kUnavailable,
                 "it has no wheel for the image, and building its source would run its code")
        .Hint(
            "choose a version that has a wheel, or else leave out --scripts=skip; a server builds "
            "only for a token");
  }
  if (work.limits.NeedsWheel(release.package.name())) {
    return Error(Code::kUnavailable,
                 "it has no wheel for the image, and the project's settings forbid building it")
        .Hint("choose a version that has a wheel, or with --python a Python that it has one for");
  }
  if (work.context.policy.scripts.skip.Covers(release)) {
    return Error(Code::kUnavailable,
                 "it has no wheel for the image, and the policy skips its scripts")
        .Hint("choose a version that has a wheel");
  }
  if (work.context.decisions().SkipsScripts(release, admitted.candidate().integrity)) {
    return Error(Code::kUnavailable,
                 "it has no wheel for the image, and a reviewer chose to skip its scripts")
        .Hint("choose a version that has a wheel, or take that back with `tidegate review revoke`");
  }
  if (work.building.size() == kMostNestedBuilds ||
      std::ranges::count(work.building, release.ToString()) > 0) {
    return Error(Code::kUnavailable,
                 "its build requirements go round in a circle, or over {} builds deep: {}",
                 kMostNestedBuilds, Join(work.building, " > "))
        .Hint("choose a version of one of these that has a wheel");
  }
  OpenedFile opened =
      TRY(OpenIndexFile(work.context, admitted, *indexed.file, indexed.pins, work.spool));
  const Judged<AdmittedArchive> archive = work.context.admission.AdmitArchive(
      admitted,
      TRY(DescribeContent(work.context, admitted, *indexed.file, std::move(opened.holds))));
  if (!archive.findings.empty()) work.report.Add(release, archive.findings);
  if (!archive) return std::nullopt;

  SourceArchive source = std::move(opened.source).value();
  BuildSystem system =
      TRY(BuildSystemOf(source, admitted.candidate().source.value_or(PinnedSource()).folder));
  work.building.push_back(release.ToString());
  auto wheel = SourceBuild(work, *archive, std::move(source), std::move(system)).Run();
  work.building.pop_back();
  return wheel;
}

}  // namespace

Result<BuildSystem> BuildSystemOf(const SourceArchive& source, std::string_view folder) {
  return BuildSystem::Of(TRY(PyprojectOf(source, folder).While("its pyproject.toml")).root());
}

bool IsForCompiler(std::string_view path) {
  constexpr std::array kSuffixes = {".c", ".cc", ".cpp", ".cxx", ".pyx"};
  return std::ranges::any_of(kSuffixes, [&](const char* suffix) { return path.ends_with(suffix); });
}

std::vector<std::string> BuildEnvironment(const RuntimeLayout& layout) {
  return layout.WithVariables({fmt::format("PATH={}:{}", kGuestVenvPath, layout.search_path),
                               std::string(kGuestHome), std::string(kGuestLocale),
                               std::string(kGuestVenv), "PYTHONHASHSEED=0",
                               "SOURCE_DATE_EPOCH=946684800", std::string(kGuestBytecodeCache)});
}

Result<std::optional<BuildTools>> InstallBuildTools(Work& work, const PackageId& package,
                                                    const BuildSystem& system) {
  Pins earlier;
  for (const RuntimePin& pin : TRY(work.toolchain.BuildToolsOf(package)))
    earlier[pin.release.package] = {pin.release.package.name(), pin.release.version, {pin.sha256}};
  const PackageSet tools = ResolveSet(work, {system.requirements}, {}, earlier);
  // Code is run only while nothing at all stands against the command.
  if (Blocks(work.report.verdict())) return std::nullopt;
  std::optional<UnpackedSet> unpacked = TRY(UnpackAll(work, tools));
  if (!unpacked) return std::nullopt;
  std::vector<AdmittedArchive> archives = AdmitWheels(work, tools, unpacked->contents);
  if (Blocks(work.report.verdict())) return std::nullopt;

  std::vector<RuntimePin> pins;
  for (const auto& [id, tool] : tools)
    pins.push_back({tool.indexed.release(), tool.indexed.pins.front().integrity.hashes().front()});
  TRY(work.toolchain.PinBuildTools(package, std::move(pins)));
  return BuildTools{std::move(unpacked->layer), std::move(archives)};
}

Status RequireListed(const Content& list, BuildSystem& system) {
  if (list.size() > limits::kMiB)
    return Error(Code::kUnavailable, "it asks for too many build requirements");
  const std::string text = TRY(list.ReadAll());
  const std::vector<std::string_view> lines = Words(text, "\n");
  return system.Require({lines.begin(), lines.end()});
}

const std::optional<BuiltWheel>& BuildWheel(Work& work, const IndexedRelease& release,
                                            const AdmittedRelease& admitted) {
  const std::string& filename = release.file->filename;
  if (const auto known = work.built.find(filename); known != work.built.end()) return known->second;
  Result<std::optional<BuiltWheel>> wheel = TryToBuild(work, release, admitted);
  if (!wheel) work.report.Add(release.release(), {work.context.admission.Explain(wheel.error())});
  return work.built[filename] = wheel ? *std::move(wheel) : std::nullopt;
}

std::string_view BuildWheelProgram() {
  return EMBEDDED_FILE(build_wheel_py);
}

}  // namespace tidegate::pypi
