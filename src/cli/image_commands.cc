#include <algorithm>
#include <set>

#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/manual/ecosystem_help.h"
#include "cli/output.h"
#include "core/json_reader.h"
#include "core/text.h"
#include "gate/report_json.h"
#include "imagebuild/layer_mount.h"
#include "store/image_states.h"
#include "store/store.h"
#include "workflow/package_lookup.h"
#include "workflow/signing/signed_evidence.h"
#include "workflow/stored_image.h"

namespace tidegate::cli {
namespace {

struct ImageOptions {
  std::string image;
  std::vector<std::string> images;
  std::string folder;
  std::string package;
  bool all = false;
};

std::uint64_t SizeOf(const Image& image) {
  std::uint64_t size_bytes = 0;
  for (const Blob& layer : image.contents.layers) size_bytes += layer.size_bytes;
  return size_bytes;
}

Json Summary(const ImageRecord& record, const std::set<Digest>& evicted) {
  const std::string source = PulledFrom(record);
  return Json::Object({{"image", record.digest.ToString()},
                       {"tags", record.tags},
                       {"built_at", FormatTimestamp(record.built_at)},
                       {"observed", WasOnlyObserved(record)},
                       {"evicted", evicted.contains(record.digest)},
                       {"pulled_from", NullIfEmpty(source)}});
}

std::string RemarksOn(const ImageRecord& record, const std::set<Digest>& evicted) {
  std::vector<std::string_view> remarks;
  if (evicted.contains(record.digest)) remarks.emplace_back("evicted");
  if (!PulledFrom(record).empty()) remarks.emplace_back("pulled");
  if (WasOnlyObserved(record)) remarks.emplace_back("built in observe mode");
  return Join(remarks, ", ");
}

Result<int> FindImages(Invocation& invocation, const ImageOptions& options) {
  const ReleasePattern pattern = TRY(ReleasePattern::Parse(options.package));
  const Store& store = TRY(invocation.OpenContext())->store;
  const Holders holders = TRY(FindHolders(store, pattern));
  const std::set<Digest> evicted = TRY(ImageStates(store.ledger()).Evicted());
  Json images = Json::Array();
  std::vector<std::vector<std::string>> rows = {{"IMAGE", "TAGS", "BUILT", "HOLDS"}};
  for (const Holder& holder : holders.images) {
    const ImageRecord& record = holder.record;
    images.Push(Summary(record, evicted).Add("packages", holder.Specs()));
    rows.push_back({record.digest.ToString().substr(0, 19), Join(record.tags, ","),
                    FormatTimestamp(record.built_at), Join(holder.Specs(), " ")});
    if (evicted.contains(record.digest)) rows.back().emplace_back("evicted");
  }
  std::vector<std::string> unreadable;
  std::ranges::transform(holders.unreadable, std::back_inserter(unreadable), &Digest::ToString);
  Report report;
  if (!unreadable.empty()) {
    report.Fail(Error(Code::kUnavailable, "could not tell whether these hold it: {}",
                      Join(unreadable, ", "))
                    .Hint("build them again, or remove them with `tidegate image rm`"));
  }
  if (!invocation.options().json) {
    const char* none = unreadable.empty() ? "No image holds it\n" : "";
    TRY(PrintToStdout(holders.images.empty() ? none : Table(rows)));
  }
  return invocation.Conclude(report,
                             ToJson(report).Add("images", images).Add("unreadable", unreadable));
}

Result<int> ListImages(Invocation& invocation, const ImageOptions& /*options*/) {
  const Store& store = TRY(invocation.OpenContext())->store;
  Json images = Json::Array();
  std::vector<std::vector<std::string>> rows = {{"IMAGE", "TAGS", "BUILT", "PACKAGES", "SIZE"}};
  const std::set<Digest> evicted = TRY(ImageStates(store.ledger()).Evicted());
  for (const ImageRecord& record : TRY(store.images().List())) {
    const Result<Image> image = LoadImage(store, record.digest);
    images.Push(Summary(record, evicted).Add("size_bytes", image ? SizeOf(*image) : Json()));
    rows.push_back({record.digest.ToString().substr(0, 19), Join(record.tags, ","),
                    FormatTimestamp(record.built_at),
                    image ? std::to_string(image->contents.packages.size()) : "damaged",
                    image ? HumanSize(SizeOf(*image)) : "", RemarksOn(record, evicted)});
  }
  return invocation.Answer(Json::Object({{"verdict", "allow"}, {"images", images}}), Table(rows));
}

Result<int> Inspect(Invocation& invocation, const ImageOptions& options) {
  const Store& store = TRY(invocation.OpenContext())->store;
  const ImageRecord record = TRY(store.images().Find(options.image));
  const Image image = TRY(LoadImage(store, record.digest));
  Json layers = Json::Array();
  for (const Blob& layer : image.contents.layers) {
    layers.Push(Json::Object({{"digest", layer.digest.ToString()},
                              {"size_bytes", layer.size_bytes},
                              {"path", store.blobs().PathOf(layer.digest).string()}}));
  }
  Json packages = Json::Array();
  for (const ImagePackage& package : image.contents.packages) packages.Push(ToJson(package));
  const JsonDocument evidence = TRY(JsonDocument::Parse(record.evidence));
  Json json = Summary(record, TRY(ImageStates(store.ledger()).Evicted()));
  json.Add("verdict", "allow")
      .Add("config", image.config.ToString())
      .Add("layers", std::move(layers))
      .Add("environment", image.contents.environment)
      .Add("skipped_scripts", image.contents.skipped_scripts)
      .Add("evidence", Json(evidence.root()))
      .Add("packages", std::move(packages));
  return invocation.Answer(json, json.Pretty());
}

Result<int> Mount(Invocation& invocation, const ImageOptions& options) {
  Context& context = *TRY(invocation.OpenContext());
  Report report;
  const std::optional<OpenImage> opened = OpenForUse(context, "image mount", options.image, report);
  if (!opened) return invocation.Conclude(report);
  const UniqueFd hold = TRY(context.store.HoldOffCollector());
  TRY(MountLayers(opened->layers, opened->image.digest, options.folder, context.store.staging()));
  const std::string digest = opened->image.digest.ToString();
  return invocation.Answer(
      ToJson(report).Add("image", digest),
      Describe(report) + Table({{digest + " is mounted at " + options.folder}}));
}

Result<int> Unmount(Invocation& invocation, const ImageOptions& options) {
  TRY(UnmountLayers(options.folder));
  return invocation.Answer(Json::Object({{"verdict", "allow"}}), "");
}

Result<int> RemoveImage(Invocation& invocation, const ImageOptions& options) {
  const ImageIndex images = TRY(invocation.OpenContext())->store.images();
  const std::vector<std::string>& references = options.images;
  for (const std::string& reference : references) TRY(images.Find(reference));

  std::vector<std::string> removed;
  for (const std::string& reference : references) {
    const Result<ImageRecord> record = images.Find(reference);
    if (!record) continue;
    // An image that is still known by another tag loses only this one.
    const bool only_untag =
        record->tags.size() > 1 && std::ranges::count(record->tags, reference) > 0;
    TRY(only_untag ? images.RemoveTag(reference) : images.Remove(record->digest));
    removed.push_back(only_untag ? reference : record->digest.ToString());
  }
  invocation.progress().Note("`tidegate image gc` frees the space");
  return invocation.Answer(Json::Object({{"verdict", "allow"}, {"removed", removed}}),
                           "Removed " + Join(removed, "\nRemoved ") + "\n");
}

Result<int> CollectUnused(Invocation& invocation, const ImageOptions& options) {
  const Collected freed = TRY(CollectGarbage(TRY(invocation.OpenContext())->store,
                                             options.all ? Collect::kCachesToo : Collect::kUnused));
  return invocation.Answer(
      Json::Object(
          {{"verdict", "allow"}, {"files", freed.files}, {"size_bytes", freed.size_bytes}}),
      fmt::format("Freed {} in {}\n", HumanSize(freed.size_bytes), Count(freed.files, "file")));
}

}  // namespace

void AddImageCommands(CommandSpec root) {
  const auto options = std::make_shared<ImageOptions>();
  CommandSpec image = root.Subcommand("image", "List, check, mount, ship and remove images");
  const auto add = [&](const std::string& name, const std::string& help, auto* action) {
    return image.Subcommand(name, help).Does([options, action](Invocation& invocation) {
      return action(invocation, *options);
    });
  };

  add("ls", "List the images in this home", ListImages);
  add("find", "List the images that hold a package", FindImages)
      .Argument("PACKAGE", options->package, kPatternHelp);
  add("inspect", "Print an image's layers, packages and evidence as JSON", Inspect)
      .Argument("IMAGE", options->image, kImageHelp);
  add("mount", "Verify an image and mount it read-only (needs root)", Mount)
      .Argument("IMAGE", options->image, kImageHelp)
      .Argument("DIR", options->folder, "An empty or new folder");
  add("unmount", "Unmount an image (needs root)", Unmount)
      .Argument("DIR", options->folder, "Where it is mounted");
  add("rm", "Remove images", RemoveImage).RequiredArguments("IMAGE", options->images, kImageHelp);
  add("gc", "Free the space that no image uses", CollectUnused)
      .Flag("--all", options->all,
            "Also empty the caches of archives, metadata and script results");
  AddDfCommand(image);
  AddSigningCommands(image);
  AddDistributionCommands(image);
}

}  // namespace tidegate::cli
