// A whole build, in order: resolve, admit, install, write, seal.

#include "workflow/build.h"

#include <future>
#include <set>

#include "pipeline/record.h"
#include "runtime/machine.h"
#include "runtime/pinned_sources.h"
#include "workflow/build_memo.h"
#include "workflow/evidence.h"
#include "workflow/graph.h"
#include "workflow/managers.h"
#include "workflow/project.h"
#include "workflow/recipe.h"
#include "workflow/stored_image.h"

namespace tidegate {
namespace {

/// Judges the runtime, every release and every archive. It goes on past a refusal, so that one run
/// reports all that is wrong.
Result<std::optional<AdmittedSet>> Admit(const OpenedProject& project,
                                         std::vector<Manager>& managers) {
  ProjectWork& work = *project.work;
  const Result<PinnedRuntime>& runtime = work.toolchain().Runtime();
  if (!runtime) work.report.Fail(runtime.error());
  std::vector<AdmittedArchive> archives;
  for (const auto& [ecosystem, part] : project.parts) {
    std::ranges::move(TRY(part->Admit(runtime ? runtime->target : work.runtime.target)),
                      std::back_inserter(archives));
  }
  if (!Blocks(work.report.verdict())) managers = TRY(AdmitManagers(project, runtime->target));
  for (const Manager& manager : managers)
    std::ranges::copy(manager.archives, std::back_inserter(archives));
  return Admission::AdmitAll(std::move(archives), work.report);
}

/// Runs the scripts and lays out the files. The result is whole unless the report then blocks.
Result<std::vector<Installed>> Install(const OpenedProject& project, const AdmittedSet& admitted,
                                       std::vector<Manager> managers, trust::Draft& graph) {
  ProjectWork& work = *project.work;
  TRY(PinCommits(work.toolchain(), admitted));
  if (work.settings.always_compiler && work.may_run_code)
    TRY(work.toolchain().LayerForScript(true));
  std::vector<Installed> installed;
  for (const auto& [ecosystem, part] : project.parts) {
    if (!Blocks(work.report.verdict())) installed.push_back(TRY(part->Install(admitted, graph)));
  }
  if (managers.empty()) return installed;
  AddToGraph(managers, graph);
  installed.push_back(TRY(InstallManagers(std::move(managers), installed)));
  return installed;
}

/// All that the image's digest covers, but for its layers.
ImageContents Describe(const std::vector<Installed>& installed, const PinnedRuntime& runtime,
                       const RuntimeLayout& layout) {
  ImageContents contents;
  std::set<ImagePackage> packages;
  for (const auto& [release, integrity] : runtime.Packages())
    packages.insert({release, integrity.ToString()});
  for (const Release& release : runtime.preinstalled) packages.insert({release, ""});
  // JavaScript packages' commands come last, so that none can stand in for node or a shell tool.
  std::string path = layout.search_path + ":/app/node_modules/.bin";
  std::vector<std::string> variables = {std::string(kGuestHome), std::string(kGuestLocale)};
  for (const Installed& each : installed) {
    packages.insert(each.packages.begin(), each.packages.end());
    if (!each.commands_folder.empty()) path.insert(0, each.commands_folder + ":");
    std::ranges::copy(each.variables, std::back_inserter(variables));
    std::ranges::copy(each.skipped_scripts, std::back_inserter(contents.skipped_scripts));
    contents.lock_fingerprint += each.lock_fingerprint;
  }
  variables.insert(variables.begin(), "PATH=" + path);
  contents.environment = layout.WithVariables(std::move(variables));
  contents.packages = {packages.begin(), packages.end()};
  return contents;
}

/// The layers are stored while the evidence is put together.
std::future<Result<PackageLayers>> StartLayers(const Store& store, const AdmittedSet& admitted,
                                               std::vector<Installed>& installed) {
  std::vector<InstalledFiles> files;
  for (Installed& each : installed) std::ranges::move(each.layers, std::back_inserter(files));
  return std::async(std::launch::async, StorePackageLayers, std::cref(store), std::cref(admitted),
                    std::move(files));
}

/// Gives nothing if the report blocks.
Result<std::optional<Image>> MakeImage(const OpenedProject& project, const BuildRequest& request,
                                       BuildMemo& memo) {
  ProjectWork& work = *project.work;
  Context& context = work.context;
  const UniqueFd hold = TRY(context.store.HoldOffCollector());
  Sealer sealer(project, request);
  if (request.update_runtime && !request.is_from_a_caller && work.toolchain().Runtime() &&
      !Blocks(work.report.verdict()))
    TRY(ForgetGuestKernel(context));

  std::vector<Manager> managers;
  const std::optional<AdmittedSet> admitted = TRY(Admit(project, managers));
  if (!admitted) return std::nullopt;

  const Blob runtime_layer = TRY(work.toolchain().RuntimeLayer());
  trust::Draft graph;
  std::vector<Installed> installed = TRY(Install(project, *admitted, std::move(managers), graph));
  if (Blocks(work.report.verdict())) return std::nullopt;

  auto storing = StartLayers(context.store, *admitted, installed);
  ImageContents contents =
      Describe(installed, *work.toolchain().Runtime(), work.toolchain().layout());
  contents.layers.push_back(runtime_layer);
  NoteSkippedScripts(contents, context.progress);
  const auto borrower =
      std::ranges::find_if(installed, [](auto& each) { return each.borrowed_hashes.has_value(); });
  TRY(work.toolchain().SavePins(borrower == installed.end() ? std::nullopt
                                                            : borrower->borrowed_hashes));
  memo.NoteSavedPins(work.folder);
  std::string evidence = TRY(sealer.Evidence(*admitted, contents, std::move(graph)));
  const PackageLayers layers = TRY(storing.get());
  for (const auto& [release, error] : layers.unopened)
    work.report.Add(release, {context.admission.Explain(error)});
  if (!layers.unopened.empty()) return std::nullopt;
  std::ranges::copy(layers.blobs, std::back_inserter(contents.layers));

  Image image = TRY(WriteImage(context.store.blobs(), std::move(contents)));
  if (request.restores == image.digest) return image;
  const Recipe recipe = TRY(Recipe::Of(project));
  TRY(sealer.Record(image, std::move(evidence)));
  const std::string builder =
      request.is_from_a_caller ? CurrentUser() : std::string(Recipe::kOperator);
  TRY(recipe.Save(context.store, image.digest, builder, request.tags));
  return image;
}

Result<std::optional<Digest>> TryBuild(Context& context, const BuildRequest& request,
                                       Report& report) {
  for (const std::string& tag : request.tags) TRY(CheckTagName(tag));
  // On a spare core, while the project is read.
  [[maybe_unused]] const auto names_ready =
      std::async(std::launch::async, [&] { context.admission.PrepareNames(); });
  BuildMemo memo(context, request);
  if (std::optional<BuildOutcome> same = memo.Recall()) {
    report = std::move(same->report);
    return same->image;
  }

  PackageSource source = memo.WatchedSource();
  source.pins_runtime = true;
  if (request.update_runtime) source.pin_use = PinUse::kRenew;
  const Scope scope{.scripts = request.run_scripts ? Scope::Scripts::kUnlessPolicySkips
                                                   : Scope::Scripts::kSkipped,
                    .opens_archives = true};
  const OpenedProject project =
      TRY(OpenedProject::Open(context, source, scope, report, [&](ProjectWork& work) {
        work.omit = request.omit;
        work.may_run_code = request.run_scripts;
        work.checks_reproducibility = request.check_reproducible;
      }));
  if (project.parts.empty()) return std::nullopt;

  const std::optional<Image> image = TRY(MakeImage(project, request, memo));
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
