#include "api/client/remote_workflow.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "api/builds/installer_json.h"
#include "api/builds/job_state.h"
#include "api/client/project_upload.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "gate/report_reader.h"
#include "workflow/saved_pins.h"

namespace tidegate::api {
namespace {

Result<Json> BodyFor(const PackageSource& source, const Omit& omit, bool everything,
                     bool with_unselected = true) {
  Json body = Json::Object();
  const auto add = [&](std::string_view key, const std::vector<std::string>& list) {
    if (!list.empty()) body.Add(key, list);
  };
  std::vector<std::string> omitted;
  if (omit.dev || source.selection.omit_dev) omitted.emplace_back("dev");
  if (omit.optional) omitted.emplace_back("optional");
  if (omit.peer) omitted.emplace_back("peer");
  add("omit", omitted);
  std::vector<std::string> specs;
  std::ranges::transform(source.specs, std::back_inserter(specs), WithoutSecrets);
  add("specs", specs);
  if (!source.specs.empty() && source.project.empty()) return body;

  const ProjectLocation location = TRY(ProjectLocation::Of(source.project));
  Json files = Json::Object();
  for (const auto& [path, text] : TRY(CollectProjectFiles(
           location, everything ? Selection{.everything = true} : source.selection,
           with_unselected))) {
    files.Add(path, text);
  }
  body.Add("files", std::move(files));
  if (!location.file.empty()) body.Add("project", location.file);
  add("groups", source.selection.groups);
  add("extras", source.selection.extras);
  add("packages", source.selection.packages);
  return body;
}

Result<JsonDocument> AwaitBuild(const ServerClient& server, JsonDocument build,
                                Progress& progress) {
  const Result<std::string> path = BuildPath(build["id"].Text(), 1);
  if (!path) return server.Nonsense();
  for (std::size_t notes_shown = 0;;) {
    const std::vector<std::string> notes = build["notes"].Strings();
    for (; notes_shown < notes.size(); ++notes_shown) progress.Note(notes[notes_shown]);
    if (HasEnded(JobStateNamed(build["state"].Text()))) return build;
    if (const JsonView step = build["progress"]) {
      progress.Advance(step["step"].Text(), step["done"].Integer().value_or(0),
                       step["total"].Integer().value_or(0));
    }
    // The server does the waiting; this is for one that is too busy to.
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    build = TRY(server.Get(*path));
  }
}

}  // namespace

Result<std::string> BuildPath(std::string_view id, std::int64_t wait_seconds) {
  if (id.empty() || !IsAlphanumericOr(id, "-_")) {
    return Error(Code::kBadInput, "'{:.80}' is not the id of a build", id);
  }
  return fmt::format("v1/builds/{}?wait_seconds={}", id, wait_seconds);
}

Result<RemoteOutcome> VetOn(const ServerClient& server, const VetRequest& request) {
  Json body = TRY(BodyFor(request.source, request.omit, request.names_only));
  if (request.names_only) body.Add("names_only", true);
  const JsonDocument answer = TRY(server.Post("v1/vet", body));
  std::optional<Report> report = ReadReport(answer.root());
  if (!report || (!request.source.specs.empty() && report->rows().empty() && !report->error())) {
    return server.Nonsense();
  }
  return RemoteOutcome{*std::move(report), Json(answer.root())};
}

Result<InstallVerdict> VetInstallOn(const ServerClient& server, const VetRequest& request,
                                    const PackageManager& installer) {
  Json body = TRY(BodyFor(request.source, request.omit, request.names_only));
  const JsonDocument settings =
      TRY(JsonDocument::Parse(WithoutSecrets(ToJson(installer).Compact())));
  body.Add("names_only", request.names_only).Add("installer", Json(settings.root()));
  const JsonDocument answer = TRY(server.Post("v1/vet", body));
  std::optional<Report> report = ReadReport(answer.root());
  // Only a Python requirement can have a marker that leaves it out.
  const bool needs_rows = !request.source.specs.empty() && installer.ecosystem != pypi::kEcosystem;
  if (!report || (needs_rows && report->rows().empty() && !report->error()))
    return server.Nonsense();
  return InstallVerdict{*std::move(report), ReadAdvice(answer["advice"])};
}

Result<std::vector<std::string>> ApprovedRegistriesOn(const ServerClient& server,
                                                      Ecosystem ecosystem) {
  const JsonDocument answer = TRY(server.Get(fmt::format("v1/registries/{}", NameOf(ecosystem))));
  if (!answer["fingerprints"].IsArray()) return server.Nonsense();
  return answer["fingerprints"].Strings();
}

Result<RemoteOutcome> BuildOn(const ServerClient& server, const BuildRequest& request,
                              Progress& progress) {
  if (request.check_reproducible) {
    return Error(Code::kBadInput, "a server does not take --check-reproducible")
        .Hint("run that build on the server's machine");
  }
  Json body = TRY(BodyFor(request.source, request.omit, false, false));
  if (!request.run_scripts) body.Add("scripts", "skip");
  if (request.update_runtime) body.Add("update_runtime", true);
  if (request.source.pin_use == PinUse::kFrozen) body.Add("frozen", true);
  if (!request.tags.empty()) body.Add("tags", request.tags);
  body.Add("wait_seconds", 1);
  const JsonDocument build = TRY(AwaitBuild(server, TRY(server.Post("v1/builds", body)), progress));

  const bool is_bad_input = build["exit_status"].Integer() == 2;
  std::optional<Report> report =
      ReadReport(build["report"], is_bad_input ? Code::kBadInput : Code::kUnavailable);
  const Result<Digest> image = Digest::Parse(build["image"].Text());
  if (!report || Blocks(report->verdict()) == static_cast<bool>(image)) return server.Nonsense();
  RemoteOutcome outcome{*std::move(report), Json(build["report"])};
  if (!image) return outcome;
  outcome.image = *image;
  // The server names the files that it changed, but may not choose what is written here.
  const std::optional<std::string_view> lock = build["files"]["tidegate.lock"].String();
  if (lock && request.source.specs.empty() && request.source.pin_use != PinUse::kFrozen) {
    const Path folder = TRY(ProjectLocation::Of(request.source.project)).files.folder;
    TRY(WriteRuntimeLock(folder / "tidegate.lock", *lock));
  }
  return outcome;
}

}  // namespace tidegate::api
