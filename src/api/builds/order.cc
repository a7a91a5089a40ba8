#include "api/builds/order.h"

#include <set>

#include "api/builds/installer_json.h"
#include "core/settings_reader.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "workflow/package_spec.h"
#include "workflow/public_files.h"

namespace tidegate::api {
namespace {

constexpr std::size_t kMostSpecsOrFiles = 10'000;
constexpr std::size_t kMostSentFolders = 2'000;
constexpr std::size_t kMostSpecBytes = 4096;
constexpr std::size_t kMostTags = 100;
constexpr std::int64_t kInstallWaitSeconds = 30;

void ReadSentFiles(SettingsReader& reader, JsonView files, Order& order) {
  reader.Table("files");
  reader.Skip("files");
  for (const auto& [path, text] : files.Members()) {
    const Result<std::string> clean = CleanPath(path);
    if (!clean || clean->empty() || path.starts_with('/')) {
      reader.Reject("files", fmt::format("'{:.250}' is not a path within the project", path));
    } else if (!text.String()) {
      reader.Reject("files", fmt::format("'{:.250}' must be a string", path));
    } else {
      order.files[*clean] = text.Text();
    }
  }
  reader.Read("project", order.project);
  if (!order.project.empty() && !order.files.contains(order.project))
    reader.Reject("project", "must be one of the files");
}

void ReadSelection(SettingsReader& reader, Order& order) {
  std::vector<std::string> omitted;
  reader.Read("omit", omitted);
  order.omit.dev = order.selection.omit_dev = std::erase(omitted, "dev") > 0;
  order.omit.optional = std::erase(omitted, "optional") > 0;
  order.omit.peer = std::erase(omitted, "peer") > 0;
  if (!omitted.empty()) reader.Reject("omit", "may hold only dev, optional and peer");
  reader.Read("groups", order.selection.groups);
  reader.Read("extras", order.selection.extras);
  reader.Read("packages", order.selection.packages);
}

Status CheckOrder(const Order& order) {
  if (order.specs.empty() == order.files.empty() && (order.specs.empty() || !order.installer)) {
    return Error(Code::kBadInput, "the request needs {}",
                 order.kind == Order::Kind::kInstall ? "specs" : "either specs or files")
        .Hint(R"(such as {"specs": ["npm:express"]})");
  }
  if (order.specs.size() + order.files.size() > kMostSpecsOrFiles) {
    return Error(Code::kBadInput, "a request may hold at most {} specs or files",
                 kMostSpecsOrFiles);
  }
  if (order.tags.size() > kMostTags)
    return Error(Code::kBadInput, "a request may give at most {} tags", kMostTags);
  std::set<std::string_view> folders;
  for (const auto& [path, text] : order.files) {
    std::string_view folder = ParentOf(path);
    while (!folder.empty() && folders.insert(folder).second) folder = ParentOf(folder);
    if (folders.size() > kMostSentFolders) {
      return Error(Code::kBadInput, "a request's files may lie in at most {} folders",
                   kMostSentFolders)
          .Hint("send only manifests and lockfiles");
    }
  }
  for (const std::string& spec : order.specs) {
    if (!PackageSpec::LooksLikeOne(spec)) {
      return Error(Code::kBadInput, "'{:.250}' names no ecosystem", spec)
          .Hint("start it with npm: or pypi:");
    }
  }
  const Selection& chosen = order.selection;
  if (order.files.empty() &&
      chosen.groups.size() + chosen.extras.size() + chosen.packages.size() > 0) {
    return Error(Code::kBadInput, "groups, extras and packages are for projects")
        .Hint("write a package's extras like pypi:pandas[excel]");
  }
  for (const std::string& tag : order.tags) TRY(CheckTagName(tag));
  return Ok{};
}

}  // namespace

Result<Order> Order::Read(Kind kind, JsonView body) {
  if (!body.IsObject()) return Error(Code::kBadInput, "the body must be a JSON object");
  SettingsReader reader(body);
  Order order{.kind = kind};
  reader.Read("specs", order.specs);
  for (std::string& spec : order.specs) {
    if (spec.size() > kMostSpecBytes)
      return Error(Code::kBadInput, "a spec may have at most {} bytes", kMostSpecBytes);
    spec = WithoutSecrets(spec);
  }
  if (kind == Kind::kInstall) {
    reader.Read("image", order.base_image);
    order.wait_seconds = kInstallWaitSeconds;
  } else {
    ReadSentFiles(reader, body["files"], order);
    ReadSelection(reader, order);
  }
  if (kind == Kind::kVet) {
    reader.Read("names_only", order.names_only);
    if (body["installer"]) order.installer = ReadInstaller(reader.Table("installer"));
  } else {
    reader.Read("tags", order.tags);
    reader.Read("wait_seconds", order.wait_seconds, 0, kLongestWaitSeconds);
  }
  if (kind == Kind::kBuild) {
    std::string scripts = "run";
    reader.Read("scripts", scripts);
    if (scripts != "run" && scripts != "skip") reader.Reject("scripts", "must be run or skip");
    order.run_scripts = scripts == "run";
    reader.Read("update_runtime", order.update_runtime);
    reader.Read("frozen", order.frozen);
    if (order.frozen && (order.update_runtime || order.files.empty()))
      reader.Reject("frozen", "needs files, and excludes update_runtime");
  }
  TRY(reader.Finish().Hint("/v1/openapi.json describes the request"));
  TRY(CheckOrder(order));
  return order;
}

std::string Order::Stored() const {
  Json body = Json::Object({{"specs", specs}, {"tags", tags}});
  if (kind == Kind::kInstall) {
    return Json::Object(
               {{"install", body.Add("image", base_image)}, {"recipe_owner", recipe_owner}})
        .Compact();
  }
  Json texts = Json::Object();
  for (const auto& [path, text] : files) {
    // One that cannot be parsed is for the build to report.
    const Result<std::string> clean = WithoutCredentials(path, text);
    texts.Add(path, clean ? *clean : WithoutSecrets(text));
  }
  Json omitted = Json::Array();
  if (omit.dev) omitted.Push("dev");
  if (omit.optional) omitted.Push("optional");
  if (omit.peer) omitted.Push("peer");
  body.Add("files", std::move(texts))
      .Add("project", project)
      .Add("omit", std::move(omitted))
      .Add("groups", selection.groups)
      .Add("extras", selection.extras)
      .Add("packages", selection.packages)
      .Add("scripts", run_scripts ? "run" : "skip")
      .Add("update_runtime", update_runtime);
  if (frozen) body.Add("frozen", true);
  return Json::Object().Add("build", std::move(body)).Compact();
}

Result<Order> Order::FromStored(std::string_view text) {
  const JsonDocument json = TRY(JsonDocument::Parse(text));
  if (!json["install"]) return Read(Kind::kBuild, json["build"]);
  Order order = TRY(Read(Kind::kInstall, json["install"]));
  order.recipe_owner = json["recipe_owner"].Text();
  return order;
}

PackageSource Order::SourceIn(const Path& folder) const {
  if (files.empty()) return {.specs = specs};
  return {.specs = specs,
          .project = project.empty() ? folder : folder / project,
          .selection = selection,
          .is_confined = true,
          .pin_use = frozen ? PinUse::kFrozen : PinUse::kComplete};
}

}  // namespace tidegate::api
