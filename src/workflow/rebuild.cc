#include "workflow/rebuild.h"

#include "core/text.h"
#include "pipeline/layers.h"
#include "store/home_folder.h"
#include "store/image_states.h"
#include "workflow/recipe.h"
#include "workflow/sent_project.h"
#include "workflow/signing/signed_evidence.h"

namespace tidegate {
namespace {

Status CheckMayRebuild(const Store& store, const ImageState& image) {
  const std::string name = image.digest.ToString();
  if (const std::string source = PulledFrom(TRY(store.images().Find(name))); !source.empty()) {
    return Error(Code::kUnavailable, "it was pulled, and so cannot be built here")
        .Hint(fmt::format("`tidegate image pull {}` fetches it, if that still names it", source));
  }
  if (image.repeatability.obstacle == kFromOwnSource) {
    return Error(Code::kUnavailable, "it needs its project's own source, of which no copy is kept")
        .Hint("run `tidegate build` in that project");
  }
  if (IsRootInAnothersHome(store.home())) {
    return Error(Code::kUnavailable, "root does not build in another account's home")
        .Hint(fmt::format("run `tidegate image verify {}` as that account first", name));
  }
  return Ok{};
}

Status RebuildFromRecipe(Context& context, const ImageState& image, Report& report) {
  const Store& store = context.store;
  TRY(CheckMayRebuild(store, image));
  const Recipe recipe = TRY(Recipe::Load(store, image.digest, image.repeatability.owner));
  // It holds the collector off until the ledger names the layers again.
  const auto project = TRY(SentProject::Write(store, recipe.files));
  context.progress.Note(
      fmt::format("{:.19} was evicted; building it again", image.digest.ToString()));
  BuildRequest request = recipe.RequestIn(project->folder());
  request.restores = image.digest;
  const BuildOutcome built = Build(context, request);
  report = built.report;
  if (const std::optional<Error>& error = built.report.error())
    return project->WithoutFolder(*error);
  if (!built.image) return Ok{};
  if (*built.image == image.digest) return RestoreLayers(store, image.digest);
  return Error(Code::kUnavailable,
               "its pins now give {}: a script's output varies, or tidegate has changed since",
               built.image->ToString())
      .Hint("use that image, which has passed the gate; or pull this one, if it was pushed");
}

}  // namespace

BuildOutcome RebuildIfEvicted(Context context, const Digest& image) {
  BuildOutcome outcome;
  const Result<std::optional<ImageState>> evicted =
      ImageStates(context.store.ledger()).FindEvicted(image);
  if (!evicted) {
    outcome.report.Fail(evicted.error());
  } else if (*evicted) {
    const std::string what = fmt::format("{} was evicted at {} to keep the home within its budget",
                                         image.ToString(), FormatTimestamp((*evicted)->evicted_at));
    Report built;
    if (Status status = RebuildFromRecipe(context, **evicted, built); !status) {
      outcome.report.Fail(
          std::move(status).error().While(what).Hint("mend that, or build its project again"));
    } else if (Blocks(built.verdict())) {
      outcome.report.Note(what + ", and the findings above keep it from being built again.");
    }
    outcome.report.Merge(built);
  }
  if (!Blocks(outcome.report.verdict())) outcome.image = image;
  return outcome;
}

}  // namespace tidegate
