#include <algorithm>
#include <mutex>

#include "core/debian/traits.h"
#include "core/limits.h"
#include "core/npm/traits.h"
#include "core/parallel.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "resolver/npm/lockfiles/project.h"
#include "workflow/npm/installation.h"
#include "workflow/pypi/project_check.h"
#include "workflow/record.h"
#include "workflow/trust/annotations.h"
#include "workflow/trust/structure.h"
#include "workflow/trust/trust.h"
#include "workflow/verification/archive_check.h"

namespace tidegate {
namespace {

/// A copy of an npm lockfile, such as one from before a change, is not held against the
/// package.json that happens to lie beside it. Nothing for any other source.
Result<std::optional<npm::Project>> LoadLockfileCopy(const PackageSource& source) {
  if (!source.specs.empty()) return std::nullopt;
  const ProjectLocation location = TRY(ProjectLocation::Of(source.project, source.is_confined));
  if (location.file.empty() || location.file == "package.json" || !location.HasNpm())
    return std::nullopt;
  const Result<std::string> own = npm::FindLockfile(location.files);
  if (!own || *own == location.file) return std::nullopt;
  const std::optional<std::string> text =
      TRY(location.files.read(location.file, limits::kProjectFileBytes).As(Code::kBadInput));
  Result<npm::Project> alone = npm::Project::Load(
      ProjectFiles::None().With(location.file, text.value_or("")), location.file);
  if (!alone || !alone->tree.disagreements.empty()) return std::nullopt;
  return *std::move(alone);
}

std::string NameOfProject(const OpenedProject& project, const PackageSource& source) {
  if (!source.specs.empty()) return Join(source.specs, " ");
  if (project.npm) {
    const auto root = project.npm->tree.entries.find("");
    if (root != project.npm->tree.entries.end() && !root->second.manifest.name.empty())
      return root->second.manifest.name;
  }
  const Path folder = std::filesystem::absolute(project.folder / ".").lexically_normal();
  const std::string name = folder.parent_path().filename();
  return name.empty() ? "project" : name;
}

bool WasResolutionRefused(const OpenedProject& project, const Report& report) {
  return std::ranges::any_of(report.rows(), [&](const auto& entry) {
    if (!Blocks(entry.second.verdict())) return false;
    if (entry.first.ecosystem == npm::kEcosystem) return !project.npm;
    if (entry.first.ecosystem != pypi::kEcosystem) return false;
    // What has no name, such as another index, could bring in anything.
    return !project.python || !project.python->locked ||
           !PackageId::Parse(pypi::kEcosystem, entry.first.name);
  });
}

class ProjectGrapher {
 public:
  ProjectGrapher(Context& context, OpenedProject& project, Report& report)
      : context_(context),
        project_(project),
        report_(report),
        toolchain_(context, project.ToolchainRequest(), report),
        target_(project.runtime.target) {}

  Result<trust::Draft> Run(const PackageSource& source, const ProjectGraphOptions& options) && {
    const bool pins_runtime = !project_.folder.empty() && Exists(project_.folder / "tidegate.lock");
    if (options.always_runtime || pins_runtime) {
      const Result<PinnedRuntime>& runtime = toolchain_.Runtime();
      if (!runtime) return runtime.error();
      target_ = runtime->target;
      trust::AddRuntime(*runtime, draft_);
    }
    if (project_.npm) AddNpmSide(project_.npm->tree, options.omit);
    if (project_.python) AddPythonSide(*project_.python, source.selection);
    AddRefused();
    for (const Candidate& candidate : candidates_) trust::AddRegistryFacts(candidate, draft_);
    return std::move(draft_);
  }

 private:
  void AddNpmSide(npm::LockTree& tree, Omit omit) {
    npm::CheckedTree checked = npm::CheckTree(context_, tree, target_, omit, report_);
    Spool spool(context_.store.staging());
    const npm::Installation installation = npm::Install(context_, tree, checked, spool, report_);
    trust::AddNpmTree(tree, installation, checked.selected, draft_);
    candidates_ = std::move(checked.candidates);
  }

  void AddPythonSide(const pypi::PythonProject& python, const Selection& selection) {
    pypi::Work work(context_, toolchain_, target_, report_);
    work.may_build = false;
    const pypi::PackageSet set = pypi::CheckProject(work, python, selection);
    AddRefused();
    trust::AddPythonSet(set, pypi::RootsOf(python), target_, draft_);
    std::vector<const pypi::IndexedRelease*> admitted;
    for (const auto& [id, package] : set) {
      candidates_.push_back(package.indexed.candidate);
      if (!Blocks(report_.VerdictOf(package.indexed.release())))
        admitted.push_back(&package.indexed);
    }
    SurveyPython(admitted);
  }

  /// Each archive is read by itself, so that one that is blocked, or has to be built, hides no
  /// other.
  void SurveyPython(const std::vector<const pypi::IndexedRelease*>& releases) {
    Surveys surveys;
    std::mutex mutex;
    StepCounter counter(context_.progress, "Reading Python packages", releases.size());
    ParallelFor(releases.size(), kFetchThreads, [&](std::size_t i) {
      const pypi::IndexedRelease& indexed = *releases[i];
      Result<Survey> survey = ObtainSurvey(context_, indexed);
      const std::vector<Finding> findings =
          survey ? JudgePythonArchive(context_, indexed.candidate, indexed.file->filename, *survey)
                 : std::vector{context_.gate.Explain(survey.error())};
      counter.Tick();
      const std::scoped_lock lock(mutex);
      report_.Add(indexed.release(), findings);
      if (survey) surveys[SurveyKey(indexed.pins)] = *std::move(survey);
    });
    trust::AddSurveys(surveys, draft_);
  }

  /// What the gate stopped before it had a place among the rest.
  void AddRefused() {
    for (const auto& [subject, row] : report_.rows()) {
      if (Blocks(row.verdict()))
        draft_.Add(subject).is_runtime = subject.ecosystem == debian::kEcosystem;
    }
  }

  Context& context_;
  OpenedProject& project_;
  Report& report_;
  Toolchain toolchain_;
  Target target_;
  trust::Draft draft_;
  std::vector<Candidate> candidates_;
};

Result<trust::Graph> DrawProject(Context& context, const PackageSource& source,
                                 const ProjectGraphOptions& options) {
  Report report;
  OpenedProject project{.npm = TRY(LoadLockfileCopy(source))};
  if (!project.npm) project = TRY(OpenProject(context, source, report));
  trust::Draft draft = TRY(ProjectGrapher(context, project, report).Run(source, options));
  RecordVerdict(context, {.command = "graph"}, report);
  if (const std::optional<Error>& error = report.error()) return *error;

  TRY(trust::AddJudgement(context.gate, report, draft));
  trust::Graph graph = std::move(draft).Finish({NameOfProject(project, source)});
  graph.notes = report.notes();
  graph.is_whole = !WasResolutionRefused(project, report);
  if (!graph.is_whole) {
    graph.notes.emplace_back(
        "The gate stopped versions from being chosen, so packages may be missing.");
  }
  return graph;
}

}  // namespace

Result<trust::Graph> GraphOfProject(Context& context, const PackageSource& source,
                                    const ProjectGraphOptions& options) {
  // What this project tightens must not hold for the other side of a diff.
  auto rules = context.policy.rules;
  Result<trust::Graph> graph = DrawProject(context, source, options);
  context.policy.rules = std::move(rules);
  return graph;
}

}  // namespace tidegate
