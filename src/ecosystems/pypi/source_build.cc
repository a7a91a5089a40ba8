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

Result<std::vector<Requirement>> ParseBuildRequirements(const std::vector<std::string>& texts) {
  std::vector<Requirement> requirements;
  requirements.reserve(texts.size());
  for (const std::string& text : texts)
    requirements.push_back(TRY(Requirement::ParsePublished(text).While("a build requirement")));
  return requirements;
}

bool IsForCompiler(std::string_view path) {
  constexpr std::array kSuffixes = {".c", ".cc", ".cpp", ".cxx", ".pyx"};
  return std::ranges::any_of(kSuffixes, [&](const char* suffix) { return path.ends_with(suffix); });
}

Result<JsonDocument> PyprojectOf(const SourceArchive& source) {
  const auto file = source.files().find("pyproject.toml");
  if (file == source.files().end()) return ParseToml("");
  if (file->second.content.size() > limits::kManifestBytes)
    return Error(Code::kUnsafeArchive, "it is too large");
  return ParseToml(TRY(file->second.content.ReadAll()));
}

/// A tool may itself come as source, and so may its tools.
constexpr std::size_t kMostNestedBuilds = 8;

std::vector<std::string> BuildEnvironment(const RuntimeLayout& layout) {
  return layout.WithVariables({fmt::format("PATH={}:{}", kGuestVenvPath, layout.search_path),
                               std::string(kGuestHome), std::string(kGuestLocale),
                               std::string(kGuestVenv), "PYTHONHASHSEED=0",
                               "SOURCE_DATE_EPOCH=946684800", std::string(kGuestBytecodeCache)});
}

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
    for (const RuntimePin& pin : TRY(work_.toolchain.BuildToolsOf(release_.package))) {
      pins_[pin.release.package] = {pin.release.package.name(), pin.release.version, {pin.sha256}};
    }
    std::optional<ScriptResult> result = TRY(RunBackend("ask"));
    if (const Change* list = result ? FindOutput(*result, "requires.txt") : nullptr) {
      if (list->content.size() > limits::kMiB)
        return Error(Code::kUnavailable, "it asks for too many build requirements");
      const std::string text = TRY(list->content.ReadAll());
      const std::vector<std::string_view> lines = Words(text, "\n");
      for (Requirement& more : TRY(ParseBuildRequirements({lines.begin(), lines.end()}))) {
        system_.requirements.push_back(std::move(more));
      }
      result = TRY(RunBackend("build"));
    }
    if (!result) return std::nullopt;
    const Change* wheel = FindOutput(*result, ".whl");
    if (!wheel) return Error(Code::kUnavailable, "its build backend made no wheel");
    return BuiltWheel{wheel->content, *result->changes_digest};
  }

 private:
  /// Nothing if the report says why they may not be had.
  Result<std::optional<FileTree>> InstallTools() {
    const PackageSet tools = ResolveSet(work_, {system_.requirements}, {}, pins_);
    // Code is run only while nothing at all stands against the command.
    if (Blocks(work_.report.verdict())) return std::nullopt;
    std::optional<UnpackedSet> unpacked = TRY(UnpackAll(work_, tools));
    if (!unpacked) return std::nullopt;
    AdmitWheels(work_, tools, unpacked->contents);
    if (Blocks(work_.report.verdict())) return std::nullopt;

    std::vector<RuntimePin> pins;
    tools_.clear();
    for (const auto& [id, tool] : tools) {
      tools_.push_back(tool.indexed.release().ToString());
      pins.push_back(
          {tool.indexed.release(), tool.indexed.pins.front().integrity.hashes().front()});
    }
    TRY(work_.toolchain.PinBuildTools(release_.package, std::move(pins)));
    return std::move(unpacked->layer);
  }

  Result<std::optional<ScriptResult>> RunBackend(const char* mode) {
    std::optional<FileTree> tools = TRY(InstallTools());
    if (!tools) return std::nullopt;
    ScriptJob job{.label = "Building " + release_.ToString(),
                  .layer = *std::move(tools),
                  .workdir = "/build/source",
                  .watched_folder = "/build/output"};
    job.base.push_back(TRY(work_.toolchain.LayerForScript(system_.compiles)));
    job.compiles = system_.compiles;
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

    const ScriptFacts known{.dependencies = tools_, .is_source_build = true};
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
  Pins pins_;
  std::vector<std::string> tools_;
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
  BuildSystem system = TRY(BuildSystem::Of(source));
  work.building.push_back(release.ToString());
  auto wheel = SourceBuild(work, *archive, std::move(source), std::move(system)).Run();
  work.building.pop_back();
  return wheel;
}

}  // namespace

Result<BuildSystem> BuildSystem::Of(const SourceArchive& source) {
  const JsonDocument pyproject = TRY(PyprojectOf(source).While("its pyproject.toml"));
  const JsonView table = pyproject["build-system"];
  BuildSystem system{.backend = table["build-backend"].Text(),
                     .backend_path = table["backend-path"].Strings()};
  std::vector<std::string> requirements = table["requires"].Strings();
  if (system.backend.empty()) {
    system.backend = "setuptools.build_meta:__legacy__";
    requirements.emplace_back("setuptools>=40.8.0");
  }
  system.requirements = TRY(ParseBuildRequirements(requirements));
  system.compiles = std::ranges::any_of(source.files(),
                                        [](const auto& file) { return IsForCompiler(file.first); });
  return system;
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
