#include "workflow/build.h"

#include <algorithm>
#include <future>
#include <set>
#include <utility>

#include "core/text.h"
#include "core/version.h"
#include "gate/report_json.h"
#include "imagebuild/erofs_writer.h"
#include "workflow/base/guest_environment.h"
#include "workflow/debian/runtime.h"
#include "workflow/npm/borrowed_hashes.h"
#include "workflow/npm/install_scripts.h"
#include "workflow/observations.h"
#include "workflow/open_project.h"
#include "workflow/pypi/installation.h"
#include "workflow/pypi/project_check.h"
#include "workflow/recipe.h"
#include "workflow/record.h"
#include "workflow/reuse/build_memo.h"
#include "workflow/signing/build_signer.h"
#include "workflow/stored_image.h"
#include "workflow/trust/annotations.h"
#include "workflow/trust/structure.h"

namespace tidegate {
namespace {

/// npm packages' commands come last, so that none of them can stand in for node or a shell tool.
std::vector<std::string> ImageEnvironment(const RuntimeLayout& layout, bool has_venv) {
  const std::string path = fmt::format("{}:/app/node_modules/.bin", layout.search_path);
  std::vector<std::string> environment = {
      has_venv ? fmt::format("PATH={}:{}", kGuestVenvPath, path) : "PATH=" + path,
      std::string(kGuestHome), std::string(kGuestLocale)};
  if (has_venv) environment.emplace_back(kGuestVenv);
  return layout.WithVariables(std::move(environment));
}

/// Those of all packages, or only those that policy names.
std::vector<std::string> SkippedScripts(const npm::Installation& installation,
                                        const PatternList* named) {
  std::set<std::string> releases;
  for (const auto& [path, package] : installation.modules.packages()) {
    const auto listed = installation.packages.find(path);
    const bool is_skipped = named == nullptr || (listed != installation.packages.end() &&
                                                 named->Covers(listed->second.release));
    if (package.description.scripts.empty() || !is_skipped) continue;
    releases.insert(package.description.manifest.name + "@" + package.description.manifest.version);
  }
  return {releases.begin(), releases.end()};
}

Toolchain::Request ToolchainFor(const OpenedProject& project, const BuildRequest& request) {
  Toolchain::Request toolchain = project.ToolchainRequest();
  toolchain.checks_reproducibility = request.check_reproducible;
  return toolchain;
}

class Builder {
 public:
  Builder(Context& context, const BuildRequest& request, OpenedProject& project, BuildMemo& memo,
          Report& report)
      : context_(context),
        request_(request),
        project_(project),
        memo_(memo),
        report_(report),
        toolchain_(context, ToolchainFor(project, request), report),
        spool_(context.store.staging()) {}

  /// Gives nothing if the report blocks.
  Result<std::optional<Image>> Run() && {
    const UniqueFd hold = TRY(context_.store.HoldOffCollector());
    // Packages are checked even if the runtime fails, so that one run reports all that is wrong.
    const Result<PinnedRuntime>& runtime = toolchain_.Runtime();
    if (runtime) {
      target_ = runtime->target;
    } else {
      report_.Fail(runtime.error());
    }
    if (request_.update_runtime && !request_.is_from_a_caller && !Blocks(report_.verdict()))
      TRY(ForgetGuestKernel(context_));
    std::optional<npm::Installation> npm;
    if (project_.npm) npm = FetchNpmSide();
    std::vector<Blob> python_layers;
    if (project_.python) python_layers = TRY(BuildPythonSide());
    if (Blocks(report_.verdict())) return std::nullopt;

    contents_.layers.push_back(TRY(toolchain_.RuntimeLayer()));
    if (project_.settings.always_compiler && request_.run_scripts)
      TRY(toolchain_.LayerForScript(true));
    if (npm) HandleScripts(*npm);
    if (Blocks(report_.verdict())) return std::nullopt;
    std::future<Result<Blob>> npm_layer;
    if (npm) npm_layer = TRY(StartNpmLayer(*std::move(npm)));
    for (const auto& [release, integrity] : runtime->Packages())
      packages_.insert({release, integrity.ToString()});
    trust::AddRuntime(*runtime, graph_);
    for (const Release& release : runtime->preinstalled) packages_.insert({release, ""});

    const bool borrows_hashes = project_.npm && npm::BorrowsHashes(project_.npm->tree);
    TRY(toolchain_.SavePins(borrows_hashes ? std::optional(npm::HashesToPin(project_.npm->tree))
                                           : std::nullopt));
    memo_.NoteSavedPins(project_.folder);
    contents_.packages = {packages_.begin(), packages_.end()};
    contents_.environment = ImageEnvironment(toolchain_.layout(), project_.python.has_value());
    std::string evidence = TRY(Evidence());
    if (npm_layer.valid()) contents_.layers.push_back(TRY(npm_layer.get()));
    contents_.layers.insert(contents_.layers.end(), python_layers.begin(), python_layers.end());
    Image image = TRY(WriteImage(context_.store.blobs(), std::move(contents_)));
    const Recipe recipe = TRY(Recipe::Of(context_, project_, request_, python_set_, *runtime));
    if (!MustSpareRecordOf(image.digest)) {
      std::string sealed =
          TRY(signer_.Seal(image, project_, request_, std::move(evidence), Lockfile()));
      TRY(context_.store.images().Add({image.digest, Now(), std::move(sealed), request_.tags},
                                      image.Blobs()));
    }
    const std::string builder =
        request_.is_from_a_caller ? CurrentUser() : std::string(Recipe::kOperator);
    TRY(recipe.Save(context_.store, image.digest, builder, request_.tags));
    return image;
  }

 private:
  npm::Installation FetchNpmSide() {
    npm::LockTree& tree = project_.npm->tree;
    contents_.lock_fingerprint = tree.Fingerprint().ToString();
    const npm::CheckedTree checked =
        npm::CheckTree(context_, tree, target_, request_.omit, report_);
    candidates_ = checked.candidates;
    return npm::Install(context_, tree, checked, spool_, report_);
  }

  /// It is written while the evidence is put together, since it mostly waits for its hash.
  Result<std::future<Result<Blob>>> StartNpmLayer(npm::Installation installation) {
    for (const auto& [path, package] : installation.packages) packages_.insert(package);
    trust::AddNpmTree(project_.npm->tree, installation, {}, graph_);
    FileTree tree = TRY(std::move(installation.modules).TakeLayer());
    return std::async(std::launch::async,
                      [blobs = context_.store.blobs(), layer = std::move(tree)]() mutable {
                        // Freed here, the tree goes while the hash and the disk catch up.
                        const auto produce = [&](const Sink& sink) {
                          return WriteErofs(std::exchange(layer, {}), kSandboxUid, sink);
                        };
                        return blobs.Write(produce).While("writing the image");
                      });
  }

  void HandleScripts(npm::Installation& installation) {
    contents_.skipped_scripts = SkippedScripts(
        installation, request_.run_scripts ? &context_.policy.scripts.skip : nullptr);
    NoteSkippedScripts(contents_, context_.progress);
    if (!request_.run_scripts) return;
    const npm::LockTree& tree = project_.npm->tree;
    const auto reselect = [&](const npm::PathSet& failed) {
      return npm::SelectEntries(tree, target_, request_.omit, failed);
    };
    npm::RunInstallScripts({context_, toolchain_, tree, target_, reselect}, installation, report_);
  }

  Result<std::vector<Blob>> BuildPythonSide() {
    pypi::Work& work = python_work_.emplace(context_, toolchain_, target_, report_);
    work.may_build = request_.run_scripts;
    python_set_ = pypi::CheckProject(work, *project_.python, request_.source.selection);
    const pypi::PackageSet& set = python_set_;
    if (Blocks(report_.verdict())) return std::vector<Blob>();
    for (const auto& [id, package] : set) {
      candidates_.push_back(package.indexed.candidate);
      packages_.insert(
          {package.indexed.release(), package.indexed.pins.front().integrity.ToString()});
    }
    trust::AddPythonSet(set, pypi::RootsOf(*project_.python), target_, graph_);
    return pypi::Install(work, set, project_.python->members, project_.settings.bytecode);
  }

  Path Lockfile() const {
    if (project_.npm) return project_.npm->lockfile;
    const pypi::PythonProject& python = *project_.python;
    return project_.folder / (python.lockfile.empty() ? "pylock.toml" : python.lockfile);
  }

  bool MustSpareRecordOf(const Digest& image) const {
    if (!request_.is_from_a_caller || !request_.tags.empty()) return false;
    const Result<ImageRecord> known = context_.store.images().Find(image.ToString());
    if (!known) return false;
    const Result<JsonDocument> evidence = JsonDocument::Parse(known->evidence);
    const std::string checks = evidence ? (*evidence)["check"].Dump() : "";
    if (known->tags.empty() && (!evidence || (*evidence)["check"].Items().empty())) return false;
    if (checks != ToJson(project_.settings.checks).Compact()) {
      report_.Note(
          "The image keeps the checks of its earlier build; a build with a tag replaces them.");
    }
    return true;
  }

  Result<std::string> Evidence() {
    Json facts = Json::Array();
    const std::vector<ImagePackage>& packages = contents_.packages;
    for (const Candidate& candidate : candidates_) {
      if (std::ranges::binary_search(packages, candidate.release, {}, &ImagePackage::release))
        facts.Push(ToJson(candidate));
    }
    Json evidence = Json::Object({{"version", 1},
                                  {"tidegate", ProductVersion()},
                                  {"check", ToJson(project_.settings.checks)},
                                  {"observed", report_.HasObserved()},
                                  {"report", ToJson(report_.OnlyFindings())},
                                  {"scripts", toolchain_.evidence()}});
    if (const auto& base = project_.runtime.base) {
      evidence.Add("base",
                   Json::Object({{"name", base->name}, {"digest", base->digest.ToString()}}));
    }
    const SourcePackages sources =
        project_.runtime.base
            ? TRY(SourcePackages::InBaseLayer(context_.store, contents_.layers.front().digest))
            : toolchain_.Runtime()->sources;
    evidence.Add("debian_sources", sources.ToJson());
    evidence.Add("facts", std::move(facts));
    evidence.Add("observations", ObservationsAbout(contents_, report_));
    evidence.Add("graph", TRY(trust::OutlineForEvidence(context_.store, std::move(graph_))));
    return evidence.Compact();
  }

  Context& context_;
  const BuildRequest& request_;
  OpenedProject& project_;
  BuildMemo& memo_;
  Report& report_;
  Toolchain toolchain_;
  Spool spool_;
  BuildSigner signer_{context_};
  Target target_;
  ImageContents contents_;
  std::set<ImagePackage> packages_;
  std::vector<Candidate> candidates_;
  trust::Draft graph_;
  /// Holds the listings that `python_set_` points into.
  std::optional<pypi::Work> python_work_;
  pypi::PackageSet python_set_;
};

Result<std::optional<Digest>> TryBuild(Context& context, const BuildRequest& request,
                                       Report& report) {
  for (const std::string& tag : request.tags) TRY(CheckTagName(tag));
  // On a spare core, while the project is read.
  [[maybe_unused]] const auto names_ready =
      std::async(std::launch::async, [&] { context.gate.PrepareNames(); });
  BuildMemo memo(context, request);
  if (std::optional<BuildOutcome> same = memo.Recall()) {
    report = std::move(same->report);
    return same->image;
  }
  PackageSource source = memo.WatchedSource();
  if (request.update_runtime) source.pin_use = PinUse::kRenew;
  OpenedProject project = TRY(OpenProject(context, source, report));
  if (!project.npm && !project.python) return std::nullopt;
  Result<std::optional<Image>> built = Builder(context, request, project, memo, report).Run();
  if (project.npm) npm::AddDependencyPaths(project.npm->tree, report);
  const std::optional<Image> image = TRY(std::move(built));
  if (!image) return std::nullopt;
  // Without it the next build is only slower.
  std::ignore = memo.Save(project, *image, report);
  return image->digest;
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
