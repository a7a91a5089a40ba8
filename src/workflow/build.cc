#include "workflow/build.h"

#include <algorithm>
#include <set>

#include "core/text.h"
#include "core/version.h"
#include "gate/report_json.h"
#include "imagebuild/erofs_writer.h"
#include "workflow/debian/runtime.h"
#include "workflow/guest_environment.h"
#include "workflow/npm/borrowed_hashes.h"
#include "workflow/npm/install_scripts.h"
#include "workflow/open_project.h"
#include "workflow/record.h"

namespace tidegate {
namespace {

/// Packages' commands come last, so that none of them can stand in for node or a shell tool.
std::vector<std::string> ImageEnvironment() {
  return {fmt::format("PATH={}:/app/node_modules/.bin", kGuestSystemPath), std::string(kGuestHome),
          std::string(kGuestLocale)};
}

std::vector<ImagePackage> ListPackages(const PinnedRuntime& runtime,
                                       const npm::Installation& installation) {
  std::set<ImagePackage> packages;
  for (const auto& [release, integrity] : runtime.Packages()) {
    packages.insert({release, integrity.ToString()});
  }
  for (const auto& [path, package] : installation.packages) packages.insert(package);
  return {packages.begin(), packages.end()};
}

std::vector<std::string> ReleasesWithScripts(const npm::NodeModules& modules) {
  std::set<std::string> releases;
  for (const auto& [path, package] : modules.packages()) {
    const npm::Manifest& manifest = package.description.manifest;
    if (!package.description.scripts.empty())
      releases.insert(manifest.name + "@" + manifest.version);
  }
  return {releases.begin(), releases.end()};
}

class Builder {
 public:
  Builder(Context& context, const BuildRequest& request, Project& project, Report& report)
      : context_(context), request_(request), project_(project), report_(report) {}

  /// Gives nothing if the report blocks.
  Result<std::optional<Digest>> Run() && {
    const UniqueFd hold = TRY(context_.store.HoldOffCollector());
    contents_.lock_fingerprint = project_.tree.Fingerprint().ToString();

    // Packages are checked even if the runtime fails, so that one run reports all that is wrong.
    const Result<PinnedRuntime> runtime = PinRuntime(
        context_, {RuntimeLockFile(), project_.settings.system_packages, request_.update_runtime},
        report_);
    if (!runtime) report_.Fail(runtime.error());
    const Target target = runtime ? runtime->target : Target();

    const npm::CheckedTree checked =
        npm::CheckTree(context_, project_.tree, target, request_.omit, report_);
    Spool spool(context_.store.staging());
    npm::Installation installation = npm::Install(context_, project_.tree, checked, spool, report_);
    if (Blocks(report_.verdict())) return std::nullopt;

    contents_.layers.push_back(TRY(BuildRuntimeLayer(context_, *runtime)));
    if (request_.update_runtime) TRY(ForgetGuestKernel(context_));
    HandleScripts(target, installation);
    if (Blocks(report_.verdict())) return std::nullopt;

    contents_.packages = ListPackages(*runtime, installation);
    contents_.layers.push_back(TRY(WriteLayer(TRY(std::move(installation.modules).TakeLayer()))));
    SavePins(*runtime);
    return TRY(Record(checked.candidates));
  }

 private:
  /// Empty for a project that is made up from specs.
  Path RuntimeLockFile() const {
    return project_.folder.empty() ? Path() : project_.folder / "tidegate.lock";
  }

  void HandleScripts(const Target& target, npm::Installation& installation) {
    if (!request_.run_scripts) {
      contents_.skipped_scripts = ReleasesWithScripts(installation.modules);
      if (contents_.skipped_scripts.empty()) return;
      context_.progress.Note("Skipped the install scripts of " +
                             Join(contents_.skipped_scripts, ", "));
      return;
    }
    ScriptRunner runner(context_, contents_.layers.front());
    const auto reselect = [&](const npm::PathSet& failed) {
      return npm::SelectEntries(project_.tree, target, request_.omit, failed);
    };
    script_evidence_ = npm::RunInstallScripts({context_, runner, project_.tree, target, reselect},
                                              installation, report_);
  }

  Result<Blob> WriteLayer(const FileTree& layer) const {
    return context_.store.blobs()
        .Write([&](const Sink& sink) { return WriteErofs(layer, kSandboxUid, sink); })
        .While("writing the image");
  }

  /// A read-only checkout can still be built; the image's config lists the same pins.
  void SavePins(const PinnedRuntime& runtime) const {
    if (RuntimeLockFile().empty()) return;
    std::optional<BorrowedHashes> hashes;
    if (npm::BorrowsHashes(project_.tree)) hashes = npm::HashesToPin(project_.tree);
    if (const Status saved = SaveRuntimeLock(context_, runtime, RuntimeLockFile(), hashes);
        !saved) {
      context_.progress.Note(fmt::format("Warning: the runtime {} not pinned: {}",
                                         hashes ? "and the registry's hashes are" : "is",
                                         saved.error().message()));
    }
  }

  Result<Digest> Record(const std::vector<Candidate>& candidates) {
    contents_.environment = ImageEnvironment();
    const Image image = TRY(WriteImage(context_.store.blobs(), std::move(contents_)));
    Json facts = Json::Array();
    const std::vector<ImagePackage>& packages = image.contents.packages;
    for (const Candidate& candidate : candidates) {
      if (std::ranges::binary_search(packages, candidate.release, {}, &ImagePackage::release))
        facts.Push(ToJson(candidate));
    }
    Json evidence = Json::Object(
        {{"version", 1},
         {"tidegate", ProductVersion()},
         {"lockfile", std::filesystem::absolute(project_.lockfile).lexically_normal().string()},
         {"observed", report_.HasObserved()},
         {"report", ToJson(report_.OnlyFindings())},
         {"scripts", script_evidence_}});
    evidence.Add("facts", std::move(facts));
    TRY(context_.store.images().Add({image.digest, Now(), evidence.Compact(), request_.tags},
                                    image.Blobs()));
    return image.digest;
  }

  Context& context_;
  const BuildRequest& request_;
  Project& project_;
  Report& report_;
  ImageContents contents_;
  Json script_evidence_ = Json::Array();
};

Result<std::optional<Digest>> TryBuild(Context& context, const BuildRequest& request,
                                       Report& report) {
  for (const std::string& tag : request.tags) TRY(CheckTagName(tag));
  std::optional<Project> project = TRY(OpenProject(context, request.source, report));
  if (!project) return std::nullopt;
  auto image = Builder(context, request, *project, report).Run();
  npm::AddDependencyPaths(project->tree, report);
  return image;
}

}  // namespace

BuildOutcome Build(Context& context, const BuildRequest& request) {
  BuildOutcome outcome;
  if (auto image = TryBuild(context, request, outcome.report)) {
    outcome.image = *std::move(image);
  } else {
    outcome.report.Fail(std::move(image).error());
  }
  RecordVerdict(context, {"build", outcome.image ? outcome.image->ToString() : ""}, outcome.report);
  if (Blocks(outcome.report.verdict())) outcome.image.reset();
  return outcome;
}

}  // namespace tidegate
