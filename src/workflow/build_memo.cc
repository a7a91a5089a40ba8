#include "workflow/build_memo.h"

#include <algorithm>

#include "core/digest.h"
#include "core/file_stamp.h"
#include "core/limits.h"
#include "core/text.h"
#include "gate/report_json.h"
#include "registry-mirror/metadata_cache.h"
#include "workflow/managers.h"
#include "workflow/signing/signed_evidence.h"
#include "workflow/stored_image.h"

namespace tidegate {
namespace {

std::string AnswerOf(const Result<std::optional<std::string>>& text) {
  if (!text) return "unreadable";
  return *text ? Digest::Of(**text).Hex() : "absent";
}

std::string AnswerOf(const std::vector<std::string>& folders) {
  return Digest::Of(Join(folders, "/")).Hex();
}

Json ObjectOf(const std::map<std::string, std::string>& answers) {
  Json json = Json::Object();
  for (const auto& [path, answer] : answers) json.Add(path, answer);
  return json;
}

std::string KeyOf(const BuildRequest& request) {
  const PackageSource& source = request.source;
  if (!source.specs.empty() || !source.made_up_files.empty() || source.is_confined ||
      request.update_runtime || request.check_reproducible) {
    return "";
  }
  const Selection& selection = source.selection;
  std::error_code ignored;
  return Json::Array({std::filesystem::absolute(source.project, ignored).string(), request.omit.dev,
                      request.omit.optional, request.omit.peer, request.run_scripts,
                      source.pin_use == PinUse::kFrozen, selection.groups, selection.extras,
                      selection.packages, selection.omit_dev,
                      ObjectOf({selection.runtimes.begin(), selection.runtimes.end()})})
      .Compact();
}

/// All that the gate was given.
Result<std::string> RulesOf(const Context& context) {
  Hasher hasher;
  hasher.Update(Json::Array({context.policy.text, context.policy.list_digests,
                             StampOf("/proc/self/exe"), StampOf(context.store.feeds())})
                    .Compact());
  for (const std::vector<Decision>& decisions :
       {TRY(context.store.reviews().Decisions()), context.policy.decisions}) {
    for (const Decision& decision : decisions) {
      if (!decision.IsInForce(context.now())) continue;
      hasher.Update(
          fmt::format("{} {} {}\n", decision.key.Id(), decision.approved, decision.decided_at));
    }
  }
  return hasher.Finish().Hex();
}

Timestamp LapseOf(const Context& context, const Report& report) {
  std::vector<PackageId> packages;
  for (const auto& [subject, row] : report.rows()) {
    if (auto package = PackageId::Parse(subject.ecosystem, subject.name))
      packages.push_back(*std::move(package));
  }
  Timestamp expiry = OldestConfirmation(context.store.metadata_cache(), packages) +
                     context.policy.metadata_max_age_hours * kSecondsPerHour;
  for (const auto& [subject, row] : report.rows()) {
    for (const Finding& finding : row.findings) {
      if (finding.lapses_at != 0) expiry = std::min(expiry, finding.lapses_at);
    }
  }
  return expiry;
}

bool IsWhollyPinned(const OpenedProject& project, const Report& report) {
  return !report.HasPassingNotes() && Exists(project.work->folder / "tidegate.lock") &&
         std::ranges::all_of(project.parts,
                             [](const auto& part) { return part.second->is_pinned; });
}

}  // namespace

ProjectFiles ProjectReads::Watch(ProjectFiles files) {
  files.read = [this, read = files.read](std::string_view path, std::uint64_t max_bytes) {
    Result<std::optional<std::string>> text = read(path, max_bytes);
    files_[std::string(path)] = AnswerOf(text);
    return text;
  };
  const auto watch = [](auto& lister, std::map<std::string, std::string>& answers) {
    lister = [&answers, list = lister](std::string_view path) {
      std::vector<std::string> names = list(path);
      answers[std::string(path)] = AnswerOf(names);
      return names;
    };
  };
  watch(files.list_folders, folders_);
  watch(files.list_files, file_lists_);
  return files;
}

Json ProjectReads::ToJson() const {
  return Json::Object({{"files", ObjectOf(files_)},
                       {"folders", ObjectOf(folders_)},
                       {"file_lists", ObjectOf(file_lists_)}});
}

bool ProjectReads::StillHold(JsonView json, const ProjectFiles& files) {
  const auto lists_hold = [](JsonView answers, const auto& list) {
    return std::ranges::all_of(answers.Members(), [&](const auto& listed) {
      return listed.second.String() == AnswerOf(list(listed.first));
    });
  };
  return std::ranges::all_of(json["files"].Members(),
                             [&](const auto& read) {
                               return read.second.String() ==
                                      AnswerOf(files.read(read.first, limits::kProjectFileBytes));
                             }) &&
         lists_hold(json["folders"], files.list_folders) &&
         lists_hold(json["file_lists"], files.list_files);
}

BuildMemo::BuildMemo(Context& context, const BuildRequest& request)
    : context_(context),
      request_(request),
      key_(KeyOf(request)),
      rules_(key_.empty() ? std::string() : RulesOf(context)) {}

PackageSource BuildMemo::WatchedSource() {
  PackageSource source = request_.source;
  if (!key_.empty())
    source.watch = [this](ProjectFiles files) { return reads_.Watch(std::move(files)); };
  return source;
}

Result<std::string> BuildMemo::StateAround(const ImageRecord& record, const Image& image) const {
  const Store& store = context_.store;
  std::string state =
      TRY(rules_) + StampOf(store.home() / "upstreams.toml") + StampOf(OwnKeyFile(context_));
  for (const Path& folder : TRY(ListDirectory(store.metadata_cache()))) state += StampOf(folder);
  for (const Digest& blob : image.Blobs()) state += StampOf(store.blobs().PathOf(blob));
  return Digest::Of(state + record.evidence).Hex();
}

void BuildMemo::NoteSavedPins(const Path& folder) {
  if (key_.empty()) return;
  std::ignore =
      reads_.Watch(ProjectFiles::OnHost(folder)).read("tidegate.lock", limits::kProjectFileBytes);
}

Status BuildMemo::Save(const OpenedProject& project, const Image& image, const Report& report) {
  if (key_.empty() || report.HasObserved() || !IsWhollyPinned(project, report)) return Ok{};
  const ImageRecord record = TRY(context_.store.images().Find(image.digest.ToString()));
  const Json memo = Json::Object({{"image", image.digest.ToString()},
                                  {"expires_at", LapseOf(context_, report)},
                                  {"state", TRY(StateAround(record, image))},
                                  {"project", reads_.ToJson()},
                                  {"report", ToJson(report.OnlyFindings())}});
  return context_.store.memos().Save(MemoKind::kWholeBuild, key_, {memo.Compact(), {}, Now()});
}

std::optional<BuildOutcome> BuildMemo::Recall() const {
  if (key_.empty()) return std::nullopt;
  Result<std::optional<BuildOutcome>> outcome = TryRecall();
  return outcome ? *std::move(outcome) : std::nullopt;
}

Result<std::optional<BuildOutcome>> BuildMemo::TryRecall() const {
  const std::optional<Memo> saved = TRY(context_.store.memos().Find(MemoKind::kWholeBuild, key_));
  if (!saved) return std::nullopt;
  const JsonDocument memo = TRY(JsonDocument::Parse(saved->value));
  const ProjectLocation location = TRY(ProjectLocation::Of(request_.source.project));
  if (context_.now() >= memo["expires_at"].Integer().value_or(0) ||
      !ProjectReads::StillHold(memo["project"], location.files)) {
    return std::nullopt;
  }
  const UniqueFd hold = TRY(context_.store.HoldOffCollector());
  ImageRecord record = TRY(context_.store.images().Find(memo["image"].Text()));
  const Image image = TRY(LoadImage(context_.store, record.digest));
  std::optional<Report> report = ReadReport(memo["report"]);
  if (!report || memo["state"].String() != TRY(StateAround(record, image))) return std::nullopt;

  Report today;
  const std::unique_ptr<ProjectWork> work =
      TRY(ProjectWork::Start(context_, location.files, {}, today, location.file));
  JudgeImage(work->context, record, image, today);
  if (Blocks(today.verdict()) || today.HasObserved()) return std::nullopt;
  // Judging may have refreshed a feed.
  if (TRY(RulesOf(context_)) != *rules_) return std::nullopt;
  for (const auto& [subject, row] : today.rows()) report->Add(subject);

  if (!std::ranges::all_of(request_.tags,
                           [&](auto& tag) { return std::ranges::count(record.tags, tag) > 0; })) {
    record.tags = request_.tags;
    TRY(context_.store.images().Add(record, {}));
  }
  work->NoteIgnoredSettings();
  context_.progress.Note("Nothing has changed since this image was built");
  NoteSkippedScripts(image.contents, context_.progress);
  return BuildOutcome{*std::move(report), record.digest};
}

}  // namespace tidegate
