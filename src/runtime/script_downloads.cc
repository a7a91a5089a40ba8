#include "runtime/script_downloads.h"

#include <algorithm>

#include "core/text.h"
#include "core/tree_path.h"
#include "gate/downloads.h"
#include "pipeline/record.h"
#include "store/database.h"

namespace tidegate {
namespace {

/// What the home remembers of a URL, if not its file's SHA-256.
constexpr std::string_view kUnanswered = "unanswered";
constexpr std::string_view kNoSuchFile = "absent";

struct DownloadSource {
  Upstream upstream;
  Url url;
};

Result<DownloadSource> SourceOfDownload(const ScriptPolicy& policy, const std::string& text) {
  for (const auto& [prefix, access] : policy.mirrors) {
    if (!text.starts_with(prefix)) continue;
    return DownloadSource{
        {*access.url, access.token_env, access.allow_http, access.file_origins},
        TRY(Url::Parse(
            access.url->WithoutQuery().Below(text.substr(prefix.size())).secret_text()))};
  }
  const Url url = TRY(Url::Parse(text));
  const std::vector<std::string>& origins = policy.download_origins;
  if (!origins.empty() && std::ranges::count(origins, url.origin()) == 0) {
    return Error(Code::kUnavailable, "the policy does not approve {}", url.origin())
        .Hint("the operator can list it under [scripts] download_origins");
  }
  return DownloadSource{{.url = url, .file_origins = origins, .is_in_policy = !origins.empty()},
                        url};
}

Status DownloadTo(const VerifiedFile::OpenSink& open_sink, Context& context,
                  const std::string& url) {
  const DownloadSource source = TRY(SourceOfDownload(context.policy.scripts, url));
  context.progress.Note("Fetching " + WithoutLoginOrQuery(url));
  const Result<HttpResponse> response = context.http.Call(
      source.upstream,
      {.url = source.url, .max_bytes = limits::kArchiveBytes, .open_sink = open_sink});
  if (!response) return Error(response.error()).As(Code::kUnavailable);
  const int status = response->status;
  if (status == 200) return Ok{};
  // A bucket that may not be listed answers 403 for a file that it lacks.
  const bool is_absent = status == 403 || status == 404 || status == 410;
  return Error(is_absent ? Code::kNotFound : Code::kUnavailable, "HTTP {}", status);
}

std::string_view FileNameIn(std::string_view url) {
  return BaseName(Cut(url, "?").first);
}

std::string_view OriginIn(std::string_view url) {
  return url.substr(0, url.find('/', url.find("://") + 3));
}

}  // namespace

Result<VerifiedFile> ScriptDownloads::Obtain(const std::string& url,
                                             const std::optional<Hash>& sha256,
                                             std::string_view pinned_by) const {
  const Store& store = context_.store;
  const auto download = [&](const VerifiedFile::OpenSink& open_sink) {
    return DownloadTo(open_sink, context_, url);
  };
  if (!sha256) return VerifiedFile::FetchUnpinned(store.archives(), store.staging(), download);
  TRY(toolchain_.CheckDownload(url, *sha256));
  Result<VerifiedFile> file =
      VerifiedFile::Obtain(store.archives(), store.staging(), {{pinned_by, Integrity(*sha256)}},
                           download, context_.progress);
  return file.FailedWith(Code::kNotFound) ? std::move(file).As(Code::kUnavailable) : file;
}

Result<std::vector<ServedFile>> ScriptDownloads::Pinned() const {
  std::vector<ServedFile> files;
  for (const auto& [url, sha256] : context_.decisions().DownloadsPinnedFor(release_, integrity_)) {
    const VerifiedFile file =
        TRY(Obtain(url, sha256, "the reviewer").While(WithoutLoginOrQuery(url)));
    files.push_back({url, file.content(), file.hash()});
  }
  return files;
}

std::vector<std::string> ScriptDownloads::WantedBy(const ScriptResult& run) const {
  std::vector<std::string> urls;
  if (!run.outcome.behaviour) return urls;
  // A script that got a file and is content only tried another mirror, or put the time in a query.
  std::set<std::string_view> names;
  for (const std::string& url : run.outcome.behaviour->downloads) {
    if (run.Succeeded()) names.insert(FileNameIn(url));
  }
  for (const std::string& request : run.outcome.refused_in_order) {
    const std::string url(DownloadUrlOf(request).value_or(""));
    if (!tried_.contains(url) && !names.contains(FileNameIn(url)) &&
        context_.decisions().ApprovalToFetch(release_, integrity_, url) != nullptr &&
        std::ranges::count(urls, url) == 0)
      urls.push_back(url);
  }
  return urls;
}

Result<std::optional<ServedFile>> ScriptDownloads::FetchApproved(const std::string& url,
                                                                 bool is_needed) const {
  const Decision& approval = *context_.decisions().ApprovalToFetch(release_, integrity_, url);
  const Memos memos = context_.store.memos();
  const std::string prefix = fmt::format(
      "{} {} ", Digest::Of(approval.key.Spec() + integrity_ + approval.key.detail).Hex(),
      approval.decided_at);
  const std::string key = prefix + Digest::Of(url).Hex();
  const auto remember = [&](std::string_view answer) {
    return memos.Save(MemoKind::kDownload, key, {.value = std::string(answer), .saved_at = Now()});
  };

  // A URL is counted before it is sent, since a request that fails has still been made.
  std::string known;
  TRY(context_.store.ledger().Transaction(Durability::kDurable, [&]() -> Status {
    auto asked = TRY(memos.FindAllUnder(MemoKind::kDownload, prefix));
    if (asked.contains(key)) {
      known = asked[key];
      return Ok{};
    }
    if (asked.size() >= kMostDownloads) {
      return Error(Code::kUnavailable, "it has asked for more than the {} URLs of one approval",
                   kMostDownloads)
          .Hint("no honest script needs that many; do not use this release");
    }
    TRY(remember(kUnanswered));
    return LogEvent(context_, "download",
                    Json::Object({{"package", approval.key.Spec()},
                                  {"approval", approval.key.Id()},
                                  {"url", WithoutLoginOrQuery(url)}}));
  }));
  if (known == kNoSuchFile && (!is_needed || context_.http.offline())) return std::nullopt;

  const std::optional<Hash> pinned = Hash::FromHex(HashAlgorithm::kSha256, known);
  const Result<VerifiedFile> file = Obtain(url, pinned, "this home");
  if (file.FailedWith(Code::kNotFound)) {
    if (TRY(toolchain_.LocksDownload(url))) {
      return Error(Code::kUnavailable, "tidegate.lock pins it, but its site answers {}",
                   file.error().message());
    }
    TRY(remember(kNoSuchFile));
    return std::nullopt;
  }
  if (!file) return file.error();
  if (!pinned) {
    TRY(toolchain_.CheckDownload(url, file->hash()));
    TRY(remember(file->hash().Hex()));
  }
  return ServedFile{url, file->content(), file->hash()};
}

Result<std::vector<ServedFile>> ScriptDownloads::Fetch(const std::vector<std::string>& urls,
                                                       bool are_needed) {
  std::vector<ServedFile> files;
  std::optional<Error> failure;
  for (const std::string& url : urls) {
    if (!files.empty() && OriginIn(url) != OriginIn(files.front().url)) continue;
    Result<std::optional<ServedFile>> file =
        FetchApproved(url, are_needed).While(WithoutLoginOrQuery(url));
    if (file.FailedWith(Code::kIntegrity)) return file.error();
    if (!file) {
      if (!failure) failure = file.error();
      continue;
    }
    tried_.insert(url);
    if (*file) files.push_back(**std::move(file));
  }
  if (!files.empty() || !failure) return files;
  return Error(failure->code(), "{}", failure->message())
      .Hint(fmt::format("{}{}name a mirror under [[scripts.mirror]] in the policy, or do without "
                        "the script: `tidegate review skip {}`",
                        failure->hint(), failure->hint().empty() ? "" : "; or ",
                        Subject(release_).ToString()));
}

}  // namespace tidegate
