#include "runtime/script_downloads.h"

#include <algorithm>
#include <ranges>

#include "core/text.h"
#include "core/tree_path.h"
#include "gate/downloads.h"
#include "pipeline/record.h"
#include "runtime/download_source.h"
#include "store/database.h"

namespace tidegate {
namespace {

/// What the home remembers of a URL, if not its file's SHA-256.
constexpr std::string_view kUnanswered = "unanswered";
constexpr std::string_view kNoSuchFile = "absent";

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

std::vector<std::string> MissedUrls(const ScriptResult& run) {
  std::set<std::string_view> names;
  if (run.Succeeded() && run.outcome.behaviour) {
    for (const std::string& url : run.outcome.behaviour->downloads) names.insert(FileNameIn(url));
  }
  std::vector<std::string> urls;
  std::set<std::string_view> seen;
  for (const std::string& request : run.outcome.refused_in_order) {
    const std::optional<std::string_view> url = DownloadUrlOf(request);
    if (url && !names.contains(FileNameIn(*url)) && seen.insert(*url).second)
      urls.emplace_back(*url);
  }
  return urls;
}

std::vector<std::string> ScriptDownloads::WantedBy(const ScriptResult& run) const {
  std::vector<std::string> urls = MissedUrls(run);
  std::erase_if(urls, [&](const std::string& url) {
    return tried_.contains(url) ||
           context_.decisions().ApprovalToFetch(release_, integrity_, url) == nullptr;
  });
  return urls;
}

std::string ScriptDownloads::RecordPrefixFor(const std::string& url) const {
  const Decision& approval = *context_.decisions().ApprovalToFetch(release_, integrity_, url);
  return fmt::format("{} {} ",
                     Digest::Of(approval.key.Spec() + integrity_ + approval.key.detail).Hex(),
                     approval.decided_at);
}

Result<std::string> ScriptDownloads::Register(const std::string& url) const {
  const Memos memos = context_.store.memos();
  const std::string prefix = RecordPrefixFor(url);
  const std::string key = prefix + url;
  if (const std::optional<Memo> known = TRY(memos.Find(MemoKind::kDownload, key)))
    return known->value;
  // Before it is sent, since a request that fails has still been made.
  TRY(context_.store.ledger().Transaction(Durability::kDurable, [&]() -> Status {
    const auto asked = TRY(memos.FindAllUnder(MemoKind::kDownload, {prefix}));
    if (asked.contains(key)) return Ok{};
    if (asked.size() >= kMostDownloads) {
      return Error(Code::kUnavailable, "it has asked for more than the {} URLs of one approval",
                   kMostDownloads)
          .Hint("few honest scripts need that many; `tidegate review pin` adds one by its hash");
    }
    TRY(memos.Save(MemoKind::kDownload, key, {std::string(kUnanswered), {}, Now()}));
    return LogEvent(context_, "download",
                    Json::Object({{"package", Subject(release_).ToString()},
                                  {"url", WithoutLoginOrQuery(url)}}));
  }));
  return std::string(kUnanswered);
}

Result<std::optional<ServedFile>> ScriptDownloads::FetchApproved(const std::string& url) const {
  const auto remember = [&](std::string_view answer) {
    return context_.store.memos().Save(MemoKind::kDownload, RecordPrefixFor(url) + url,
                                       {std::string(answer), {}, Now()});
  };
  const std::optional<Hash> pinned = Hash::FromHex(HashAlgorithm::kSha256, TRY(Register(url)));
  const Result<VerifiedFile> file = Obtain(url, pinned, "this home");
  if (file.FailedWith(Code::kNotFound)) {
    if (TRY(toolchain_.LocksDownload(url))) {
      return Error(Code::kUnavailable, "tidegate.lock pins it, but its site answers {}",
                   file.error().message());
    }
    TRY(remember(kNoSuchFile));
    return std::nullopt;
  }
  if (file.FailedWith(Code::kIntegrity)) {
    return Error(Code::kIntegrity, "{}", file.error().message())
        .Hint(
            "find out why the file changed; to take it, a reviewer revokes the approval and gives "
            "it again, and `tidegate build --update-runtime` renews tidegate.lock");
  }
  if (!file) return file.error();
  if (!pinned) {
    TRY(toolchain_.CheckDownload(url, file->hash()));
    TRY(remember(file->hash().Hex()));
  }
  return ServedFile{url, file->content(), file->hash()};
}

Result<std::vector<ServedFile>> ScriptDownloads::FetchFromOneOrigin(
    const std::vector<std::string>& urls, std::optional<Error>& failure) {
  std::vector<ServedFile> files;
  for (const std::string& url : urls) {
    if (!files.empty() && OriginIn(url) != OriginIn(files.front().url)) continue;
    Result<std::optional<ServedFile>> file = FetchApproved(url).While(WithoutLoginOrQuery(url));
    if (file.FailedWith(Code::kIntegrity)) return file.error();
    if (!file) {
      if (!failure) failure = file.error();
      continue;
    }
    tried_.insert(url);
    if (*file) files.push_back(**std::move(file));
  }
  return files;
}

Result<std::vector<ServedFile>> ScriptDownloads::Fetch(const std::vector<std::string>& urls,
                                                       bool are_needed) {
  std::vector<std::string> pinned;
  std::vector<std::string> unknown;
  std::vector<std::string> absent;
  // No approval reaches further, and each costs a look at the ledger.
  for (const std::string& url : urls | std::views::take(2 * kMostDownloads)) {
    const std::optional<Memo> known =
        TRY(context_.store.memos().Find(MemoKind::kDownload, RecordPrefixFor(url) + url));
    if ((known && Hash::FromHex(HashAlgorithm::kSha256, known->value)) ||
        TRY(toolchain_.LocksDownload(url))) {
      pinned.push_back(url);
    } else if (!known || known->value != kNoSuchFile) {
      unknown.push_back(url);
    } else if (are_needed) {
      absent.push_back(url);
    }
  }
  std::optional<Error> failure;
  for (const std::vector<std::string>* some : {&pinned, &unknown, &absent}) {
    std::vector<ServedFile> files = TRY(FetchFromOneOrigin(*some, failure));
    if (!files.empty()) return files;
  }
  if (!failure) return std::vector<ServedFile>();
  return Error(failure->code(), "{}", failure->message())
      .Hint(fmt::format("{}{}name a mirror under [[scripts.mirror]] in the policy, or do without "
                        "the script: `tidegate review skip {}`",
                        failure->hint(), failure->hint().empty() ? "" : "; or ",
                        Subject(release_).ToString()));
}

}  // namespace tidegate
