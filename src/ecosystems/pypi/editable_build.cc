#include "ecosystems/pypi/editable_build.h"

#include <algorithm>

#include "core/embedded.h"
#include "core/limits.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "ecosystems/pypi/source_build.h"
#include "runtime/input/app_tree.h"
#include "runtime/scripts.h"

namespace tidegate::pypi {
namespace {

/// Where the guest's program leaves its results, in the one folder whose changes come back.
constexpr std::string_view kResultsFolder = ".tidegate-build";
/// Each tool that takes a version from git has a variable that tells it one instead.
constexpr std::string_view kVersionVariables =
    "SETUPTOOLS_SCM_PRETEND_VERSION PDM_BUILD_SCM_VERSION PBR_VERSION "
    "POETRY_DYNAMIC_VERSIONING_BYPASS UV_DYNAMIC_VERSIONING_BYPASS";

struct EditableOutput {
  const Change* Find(std::string_view suffix) const {
    const auto found = std::ranges::find_if(changes, [&](const Change& change) {
      return change.kind == Change::Kind::kFile && ParentOf(change.path) == kResultsFolder &&
             change.path.ends_with(suffix);
    });
    return found == changes.end() ? nullptr : &*found;
  }

  std::vector<Change> changes;
  Digest digest;
};

/// What a build leaves about is no part of the package, and node_modules is another layer's.
bool IsLeftOver(std::string_view path, std::string_view folder) {
  return IsWithin(path, kResultsFolder) || IsWithin(path, JoinPath(folder, "build")) ||
         std::ranges::any_of(Words(path, "/"), [](std::string_view name) {
           return IsCache(name) || name.ends_with(".egg-info") || name == ".eggs";
         });
}

class EditableBuild {
 public:
  EditableBuild(Work& work, const OwnBuild& build, const FileTree& source, std::string git_version)
      : work_(work),
        build_(build),
        source_(source),
        git_version_(std::move(git_version)),
        system_(build.system) {
    WalkTree(source, "", [&](const std::string& path, const FileTree& node) {
      if (node.is_directory()) return true;
      paths_.push_back(path);
      compiles_ = compiles_ || (build.may_compile && IsForCompiler(path) &&
                                (build.folder.empty() || IsWithin(path, build.folder)));
      return false;
    });
    // Hatchling always asks for it, which would take a second machine.
    if (system_.backend.starts_with("hatchling")) std::ignore = system_.Require({"editables~=0.3"});
  }

  Result<std::optional<BuiltMember>> Run() && {
    std::optional<EditableOutput> output = TRY(RunBackend("ask"));
    if (const Change* list = output ? output->Find("/requires.txt") : nullptr) {
      TRY(RequireListed(list->content, system_));
      output = TRY(RunBackend("build"));
    }
    if (!output) return std::nullopt;
    BuiltMember built{.wheel = TRY(WheelIn(*output))};
    for (const Change& change : output->changes) {
      if (change.kind == Change::Kind::kFile && source_.Find(change.path) == nullptr &&
          !IsLeftOver(change.path, build_.folder)) {
        built.generated.emplace(change.path, NodeOf(change));
      }
    }
    if (output->Find("/is-copy") != nullptr) {
      work_.report.Note(fmt::format(
          "The backend of {} cannot install it in place, so the image holds a copy of its code.",
          build_.name));
    }
    return built;
  }

 private:
  Result<Wheel> WheelIn(const EditableOutput& output) const {
    const Change* file = output.Find(".whl");
    if (file == nullptr) return Error(Code::kUnavailable, "its build backend made no wheel");
    const auto [name, rest] = Cut(BaseName(file->path), "-");
    const std::optional<Version> version = Version::Parse(Cut(rest, "-").first);
    if (!version) return Error(Code::kUnavailable, "the name of its wheel has no version");
    return Wheel::InspectBuilt(
        file->content, {TRY(PackageId::Parse(kEcosystem, name)), version->ToString()}, work_.spool);
  }

  Result<ScriptJob> JobFor(const char* mode, FileTree tools) const {
    ScriptJob job{.label = "Building the project's own " + build_.name,
                  .layer = std::move(tools),
                  .workdir = "/" + TRY(CleanPath("app/" + build_.folder)),
                  .watched_folder = "/app",
                  .is_observed = false,
                  .may_fail = true,
                  .compiles = compiles_};
    job.base.push_back(TRY(work_.toolchain.LayerForScript(compiles_)));
    job.layer.Put("app", source_);
    job.layer.Put("build/build_wheel.py",
                  FileTree::File(Content(std::string(BuildWheelProgram()))));
    job.layer.Put("build/build_editable.py",
                  FileTree::File(Content(std::string(BuildEditableProgram()))));
    TaskStep step{{"python", "/build/build_editable.py", mode, JoinPath("/app", kResultsFolder),
                   system_.backend},
                  BuildEnvironment(work_.toolchain.layout())};
    std::ranges::copy(system_.backend_path, std::back_inserter(step.command));
    for (const std::string_view name : Words(kVersionVariables))
      step.environment.push_back(fmt::format("{}={}", name, git_version_));
    job.steps = {std::move(step)};
    return job;
  }

  /// Covers all that the job can see but the content of the source's files.
  std::string KeyOf(const ScriptJob& job, const AdmittedSet& tools) const {
    Json inputs = Json::Array({job.base.front().digest.ToString(), job.workdir,
                               job.steps.front().command, job.steps.front().environment, paths_,
                               BuildWheelProgram(), BuildEditableProgram()});
    for (const AdmittedArchive& tool : tools.archives())
      inputs.Push(tool.release().ToString()).Push(tool.candidate().archive);
    return "editable " + Digest::Of(inputs.Compact()).Hex();
  }

  /// Of the files that the build says it read.
  Result<std::string> StateOfReads(const EditableOutput& output) const {
    const Change* list = output.Find("/reads");
    if (list == nullptr || list->content.size() > limits::kProjectFileBytes)
      return Error(Code::kUnavailable, "its build ended early");
    const std::string paths = TRY(list->content.ReadAll());
    Hasher hasher;
    for (const std::string_view path : Split(paths, std::string_view("\0", 1))) {
      const Result<std::string> clean = CleanPath(path);
      if (const FileTree* file = clean ? source_.Find(*clean) : nullptr)
        hasher.Update(TRY(DigestOf(*file)).Hex());
    }
    return hasher.Finish().Hex();
  }

  Result<std::optional<EditableOutput>> Recall(const std::string& key) const {
    const Store& store = work_.context.store;
    const std::optional<Memo> memo = TRY(store.memos().Find(MemoKind::kScriptResult, key));
    if (!memo || !memo->blob || work_.toolchain.runner().checks_reproducibility())
      return std::nullopt;
    const Result<Content> stream = store.blobs().OpenContent(*memo->blob);
    if (!stream) return std::nullopt;
    EditableOutput output{TRY(ParseChanges(*stream)), *memo->blob};
    if (TRY(StateOfReads(output)) != memo->value) return std::nullopt;
    return output;
  }

  Result<std::optional<EditableOutput>> RunBackend(const char* mode) {
    const PackageId package = TRY(PackageId::Parse(kEcosystem, build_.name));
    std::optional<BuildTools> tools = TRY(InstallBuildTools(work_, package, system_));
    if (!tools) return std::nullopt;
    const std::optional<AdmittedSet> admitted =
        Admission::AdmitAll(std::move(tools->archives), work_.report);
    if (!admitted) return std::nullopt;
    const ScriptJob job = TRY(JobFor(mode, std::move(tools->layer)));
    if (Blocks(work_.report.verdict())) return std::nullopt;
    const std::string key = KeyOf(job, *admitted);
    if (std::optional<EditableOutput> same = TRY(Recall(key))) return same;

    ScriptResult result = TRY(work_.toolchain.runner().Run(*admitted, job));
    if (!result.Succeeded()) return Failure(package, result);
    if (!result.varying_paths.empty()) {
      work_.report.Note(fmt::format("Warning: two builds of {} differ in {}.", build_.name,
                                    FirstFew(result.varying_paths)));
    }
    EditableOutput output{std::move(result.changes), result.changes_digest.value()};
    TRY(work_.context.store.memos().Save(MemoKind::kScriptResult, key,
                                         {TRY(StateOfReads(output)), output.digest, Now()}));
    return output;
  }

  Error Failure(const PackageId& package, const ScriptResult& result) const {
    const Finding failure = DescribeFailure(
        work_.context, package, "its build", result,
        "builds get no network and no .git; add the system packages that it needs under [runtime] "
        "packages in tidegate.toml");
    constexpr std::size_t kShownLines = 3;
    std::vector<std::string_view> lines = Words(result.output, "\r\n");
    if (lines.size() > kShownLines) lines.erase(lines.begin(), lines.end() - kShownLines);
    std::ranges::transform(lines, lines.begin(), Trim);
    return Error(Code::kUnavailable, "{}, and last printed: {:.600}", failure.message,
                 Join(lines, " | "))
        .Hint(failure.next_step);
  }

  Work& work_;
  const OwnBuild& build_;
  const FileTree& source_;
  const std::string git_version_;
  BuildSystem system_;
  /// Of the source's files and links.
  std::vector<std::string> paths_;
  bool compiles_ = false;
};

}  // namespace

std::string_view BuildEditableProgram() {
  return EMBEDDED_FILE(build_editable_py);
}

Result<std::optional<BuiltMember>> BuildEditable(Work& work, const OwnBuild& build,
                                                 const FileTree& source,
                                                 const std::string& git_version) {
  return EditableBuild(work, build, source, git_version).Run();
}

}  // namespace tidegate::pypi
