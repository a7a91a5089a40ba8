#include "api/builds/job_request.h"

#include <algorithm>
#include <limits>
#include <set>

#include "core/settings_reader.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "ecosystems/plugin.h"
#include "workflow/project.h"

namespace tidegate::api {
namespace {

template <typename Visit>
void VisitInstallerFields(PackageManager& installer, const Visit& visit) {
  visit("name", installer.name);
  visit("sees_refused", installer.sees_refused);
  visit("runtime_version", installer.runtime_version);
  visit("project_settings", installer.project_settings);
  visit("resolution", installer.resolution);
  visit("frozen", installer.is_frozen);
  visit("update_all", installer.updates_all);
  visit("update", installer.update);
  visit("remove", installer.remove);
  visit("overrides", installer.overrides);
  visit("lists_project", installer.lists_project);
  visit("tag", installer.tag);
  visit("members", installer.members);
  visit("ignore_peers", installer.ignores_peers);
  visit("other_layout", installer.has_other_layout);
  visit("prereleases", installer.takes_prereleases);
  visit("no_deps", installer.ignores_dependencies);
  visit("prefer_wheels", installer.prefers_wheels);
  visit("only_wheels", installer.only_wheels);
  visit("constraints", installer.constraints);
  visit("installed", installer.installed);
  visit("hashes", installer.hashes);
  visit("build_isolation", installer.isolates_builds);
  visit("build_constraints", installer.build_constraints);
  visit("no_recommends", installer.ignores_recommends);
}

constexpr std::size_t kMostSpecsOrFiles = 10'000;
constexpr std::size_t kMostSentFolders = 2'000;
constexpr std::size_t kMostSpecBytes = 4096;
constexpr std::size_t kMostTags = 100;
constexpr std::int64_t kInstallWaitSeconds = 30;

void ReadSentFiles(SettingsReader& reader, JsonView files, JobRequest& request) {
  reader.Table("files");
  reader.Skip("files");
  for (const auto& [path, text] : files.Members()) {
    const Result<std::string> clean = CleanPath(path);
    if (!clean || clean->empty() || path.starts_with('/')) {
      reader.Reject("files", fmt::format("'{:.250}' is not a path within the project", path));
    } else if (!text.String()) {
      reader.Reject("files", fmt::format("'{:.250}' must be a string", path));
    } else {
      request.files[*clean] = text.Text();
    }
  }
  reader.Read("project", request.project);
  if (!request.project.empty() && !request.files.contains(request.project))
    reader.Reject("project", "must be one of the files");
}

void ReadSelection(SettingsReader& reader, JobRequest& request) {
  std::vector<std::string> omitted;
  reader.Read("omit", omitted);
  request.omit.dev = request.selection.omit_dev = std::erase(omitted, "dev") > 0;
  request.omit.optional = std::erase(omitted, "optional") > 0;
  request.omit.peer = std::erase(omitted, "peer") > 0;
  if (!omitted.empty()) reader.Reject("omit", "may hold only dev, optional and peer");
  reader.Read("groups", request.selection.groups);
  reader.Read("extras", request.selection.extras);
  reader.Read("packages", request.selection.packages);
}

Status CheckRequest(const JobRequest& request) {
  if (request.specs.empty() == request.files.empty() &&
      (request.specs.empty() || !request.installer)) {
    return Error(Code::kBadInput, "the request needs {}",
                 request.kind == JobRequest::Kind::kInstall ? "specs" : "either specs or files")
        .Hint(fmt::format(R"(send {{"specs": [...]}}, with each like {})", ExampleSpecs()));
  }
  if (request.specs.size() + request.files.size() > kMostSpecsOrFiles) {
    return Error(Code::kBadInput, "a request may hold at most {} specs or files",
                 kMostSpecsOrFiles);
  }
  if (request.tags.size() > kMostTags)
    return Error(Code::kBadInput, "a request may give at most {} tags", kMostTags);
  std::set<std::string_view> folders;
  for (const auto& [path, text] : request.files) {
    std::string_view folder = ParentOf(path);
    while (!folder.empty() && folders.insert(folder).second) folder = ParentOf(folder);
    if (folders.size() > kMostSentFolders) {
      return Error(Code::kBadInput, "a request's files may lie in at most {} folders",
                   kMostSentFolders)
          .Hint("send only manifests and lockfiles");
    }
  }
  for (const std::string& spec : request.specs) {
    if (!LooksLikeSpec(spec)) {
      return Error(Code::kBadInput, "'{:.250}' names no ecosystem", spec)
          .Hint("start it with " + SpecPrefixes());
    }
  }
  const Selection& chosen = request.selection;
  if (request.files.empty() &&
      chosen.groups.size() + chosen.extras.size() + chosen.packages.size() > 0) {
    return Error(Code::kBadInput, "groups, extras and packages are for projects")
        .Hint("write a package's extras after its name, like pandas[excel]");
  }
  for (const std::string& tag : request.tags) TRY(CheckTagName(tag));
  return CheckAskedVersions(chosen.runtimes);
}

}  // namespace

void AddAskedVersions(const AskedVersions& asked, Json& body) {
  for (const auto& [name, version] : asked) {
    if (!version.empty()) body.Add(name, version);
  }
}

Json ToJson(PackageManager installer) {
  Json json = Json::Object({{"before", installer.before}});
  VisitInstallerFields(installer,
                       [&](const char* key, const auto& value) { json.Add(key, value); });
  return json;
}

PackageManager ReadInstaller(SettingsReader reader) {
  PackageManager installer{.sees_refused = true};
  reader.Read("before", installer.before, 0, std::numeric_limits<std::uint32_t>::max());
  VisitInstallerFields(installer, [&](const char* key, auto& value) { reader.Read(key, value); });
  installer.ecosystem = EcosystemOfInstaller(installer.name);
  if (!installer.ecosystem) {
    std::vector<std::string> names;
    for (const Ecosystem ecosystem : AllEcosystems()) {
      for (const auto name : Words(ecosystem.traits().installers)) names.emplace_back(name);
    }
    reader.Reject("name", "must be " + JoinWithOr(names));
  }
  if (!IsAmong(installer.resolution, "highest lowest lowest-direct"))
    reader.Reject("resolution", "must be highest, lowest or lowest-direct");
  return installer;
}

Json ToJson(const InstallAdvice& advice) {
  Json pins = Json::Array();
  for (const Subject& pin : advice.pins) {
    pins.Push(Json::Object(
        {{"ecosystem", NameOf(pin.ecosystem)}, {"name", pin.name}, {"version", pin.version}}));
  }
  return Json::Object({{"pins", pins}, {"before", advice.before}, {"command", advice.command}});
}

InstallAdvice ReadAdvice(JsonView json) {
  InstallAdvice advice{.before = json["before"].Integer().value_or(0),
                       .command = json["command"].Text()};
  for (const JsonView pin : json["pins"].Items()) {
    const std::optional<Ecosystem> ecosystem = EcosystemNamed(pin["ecosystem"].Text());
    if (ecosystem && PackageId::Parse(*ecosystem, pin["name"].Text()) &&
        IsAlphanumericOr(pin["version"].Text(), ".+-!")) {
      advice.pins.emplace_back(*ecosystem, pin["name"].Text(), pin["version"].Text());
    }
  }
  return advice;
}

Result<JobRequest> JobRequest::Read(Kind kind, JsonView body) {
  if (!body.IsObject()) return Error(Code::kBadInput, "the body must be a JSON object");
  SettingsReader reader(body);
  JobRequest request{.kind = kind};
  reader.Read("specs", request.specs);
  for (std::string& spec : request.specs) {
    if (spec.size() > kMostSpecBytes)
      return Error(Code::kBadInput, "a spec may have at most {} bytes", kMostSpecBytes);
    spec = WithoutSecrets(spec);
  }
  for (const Interpreter* each : kInterpreters)
    reader.Read(each->name, request.selection.runtimes[std::string(each->name)]);
  if (kind == Kind::kInstall) {
    reader.Read("image", request.base_image);
    request.wait_seconds = kInstallWaitSeconds;
  } else {
    ReadSentFiles(reader, body["files"], request);
    ReadSelection(reader, request);
  }
  if (kind == Kind::kVet) {
    reader.Read("names_only", request.names_only);
    request.wait_seconds = kLongestWaitSeconds;
    reader.Read("wait_seconds", request.wait_seconds, 0, kLongestWaitSeconds);
    if (body["installer"]) request.installer = ReadInstaller(reader.Table("installer"));
  } else {
    reader.Read("tags", request.tags);
    reader.Read("wait_seconds", request.wait_seconds, 0, kLongestWaitSeconds);
  }
  if (kind == Kind::kBuild) {
    std::string scripts = "run";
    reader.Read("scripts", scripts);
    if (scripts != "run" && scripts != "skip") reader.Reject("scripts", "must be run or skip");
    request.run_scripts = scripts == "run";
    reader.Read("update_runtime", request.update_runtime);
    reader.Read("frozen", request.frozen);
    if (request.frozen && (request.update_runtime || request.files.empty()))
      reader.Reject("frozen", "needs files, and excludes update_runtime");
  }
  TRY(reader.Finish().Hint("/v1/openapi.json describes the request"));
  TRY(CheckRequest(request));
  return request;
}

std::string JobRequest::Stored() const {
  Json body = Json::Object({{"specs", specs}, {"tags", tags}});
  AddAskedVersions(selection.runtimes, body);
  if (IsRebuild()) return Json::Object({{"rebuild", base_image}}).Compact();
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

Result<JobRequest> JobRequest::FromStored(std::string_view text) {
  const JsonDocument json = TRY(JsonDocument::Parse(text));
  if (json["rebuild"])
    return JobRequest{.kind = Kind::kInstall, .base_image = json["rebuild"].Text()};
  if (!json["install"]) return Read(Kind::kBuild, json["build"]);
  JobRequest request = TRY(Read(Kind::kInstall, json["install"]));
  request.recipe_owner = json["recipe_owner"].Text();
  return request;
}

PackageSource JobRequest::SourceIn(const Path& folder) const {
  if (files.empty()) return {.specs = specs, .selection = {.runtimes = selection.runtimes}};
  return {.specs = specs,
          .project = project.empty() ? folder : folder / project,
          .selection = selection,
          .is_confined = true,
          .pin_use = frozen ? PinUse::kFrozen : PinUse::kComplete};
}

}  // namespace tidegate::api
