#include "api/client/remote_workflow.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "api/builds/job_request.h"
#include "api/builds/job_table.h"
#include "core/text.h"
#include "gate/report_json.h"
#include "runtime/saved_pins.h"
#include "workflow/project.h"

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
  AddAskedVersions(source.selection.runtimes, body);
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

ReviewKey ReadReviewKey(JsonView json) {
  return {json["ecosystem"].Text(), json["name"].Text(),      json["rule"].Text(),
          json["version"].Text(),   json["integrity"].Text(), json["detail"].Text()};
}

Timestamp ReadTime(JsonView json) {
  return ParseTimestamp(json.Text()).value_or(0);
}

Result<std::vector<Decision>> ReadDecisions(const ServerClient& server,
                                            const JsonDocument& answer) {
  if (!answer["decisions"].IsArray()) return server.Nonsense();
  std::vector<Decision> decisions;
  for (const JsonView item : answer["decisions"].Items()) {
    decisions.push_back({ReadReviewKey(item), item["outcome"].Text() == "approved",
                         item["by"].Text(), item["reason"].Text(), ReadTime(item["decided_at"]),
                         ReadTime(item["expires_at"])});
  }
  return decisions;
}

Json BodyForSelection(const ReviewSelection& selection) {
  Json body = Json::Object({{"reviews", selection.references}});
  if (!selection.rule.empty()) body.Add("rule", selection.rule);
  return body;
}

Result<std::vector<Decision>> PostRuling(const ServerClient& server, std::string_view path,
                                         Json body, const Ruling& ruling) {
  if (!ruling.by.empty()) {
    return Error(Code::kBadInput, "a server records the token's name as who decided")
        .Hint("leave out --by");
  }
  body.Add("reason", ruling.reason);
  if (!ruling.expires.empty()) body.Add("expires", ruling.expires);
  return ReadDecisions(server, TRY(server.Post(path, body)));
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
                                    const PackageManager& installer, bool judges_every_spec) {
  Json body = TRY(BodyFor(request.source, request.omit, request.names_only));
  const JsonDocument settings =
      TRY(JsonDocument::Parse(WithoutSecrets(ToJson(installer).Compact())));
  body.Add("names_only", request.names_only).Add("installer", Json(settings.root()));
  const JsonDocument answer = TRY(server.Post("v1/vet", body));
  std::optional<Report> report = ReadReport(answer.root());
  const bool needs_rows = judges_every_spec && !request.source.specs.empty();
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

Result<std::vector<WaitingReview>> ListWaiting(const ServerClient& server) {
  const JsonDocument answer = TRY(server.Get("v1/reviews"));
  if (!answer["waiting"].IsArray()) return server.Nonsense();
  std::vector<WaitingReview> waiting;
  for (const JsonView item : answer["waiting"].Items()) {
    waiting.push_back({.key = ReadReviewKey(item),
                       .message = item["message"].Text(),
                       .via = item["via"].Text(),
                       .first_seen = ReadTime(item["first_seen"]),
                       .evidence = item["evidence"].Text()});
  }
  return waiting;
}

Result<std::vector<Decision>> DecisionsOn(const ServerClient& server) {
  return ReadDecisions(server, TRY(server.Get("v1/reviews/decisions")));
}

Result<std::vector<Decision>> Decide(const ServerClient& server, const ReviewSelection& selection,
                                     const Ruling& ruling) {
  Json body = BodyForSelection(selection);
  if (!ruling.fetches_downloads) body.Add("downloads", false);
  return PostRuling(server, ruling.approved ? "v1/reviews/approve" : "v1/reviews/reject",
                    std::move(body), ruling);
}

Result<std::vector<Decision>> SkipScripts(const ServerClient& server,
                                          const ReviewSelection& selection, const Ruling& ruling) {
  return PostRuling(server, "v1/reviews/skip", BodyForSelection(selection), ruling);
}

Result<std::vector<Decision>> Revoke(const ServerClient& server, const ReviewSelection& selection) {
  return ReadDecisions(server, TRY(server.Post("v1/reviews/revoke", BodyForSelection(selection))));
}

Result<std::vector<Decision>> SetAside(const ServerClient& server, const std::string& release,
                                       const std::vector<std::string>& advisories,
                                       const Ruling& ruling) {
  return PostRuling(server, "v1/reviews/set-aside",
                    Json::Object({{"release", release}, {"advisories", advisories}}), ruling);
}

Result<std::vector<Decision>> PinDownload(const ServerClient& server, const std::string& reference,
                                          const std::string& url, const std::string& sha256,
                                          const Ruling& ruling) {
  return PostRuling(server, "v1/reviews/pin",
                    Json::Object({{"review", reference}, {"url", url}, {"sha256", sha256}}),
                    ruling);
}

}  // namespace tidegate::api
