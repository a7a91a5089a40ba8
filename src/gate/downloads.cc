#include "gate/downloads.h"

#include <algorithm>

#include "core/text.h"
#include "gate/finding.h"

namespace tidegate {
namespace {

constexpr std::string_view kFetchMark = " fetch ";
/// The folders are part of a key in the ledger, which PostgreSQL holds to about 2,700 bytes.
constexpr std::size_t kDownloadFolderBytes = 200;

}  // namespace

std::optional<std::string_view> DownloadUrlOf(std::string_view request) {
  const auto [method, url] = Cut(request, " ");
  const auto [scheme, rest] = Cut(url, "://");
  const auto [authority, target] = Cut(rest, "/");
  const std::string path = PercentDecoded(PercentDecoded(Cut(target, "?").first));
  const bool is_plain =
      IsAmong(method, "GET HEAD") && IsAmong(scheme, "http https") && !authority.empty() &&
      Contains(rest, "/") && IsAlphanumericOr(authority, "-._:") &&
      IsAlphanumericOr(target, "-._~!$&'()*+,;=:@/?%[]") && !Contains("/" + path, "/..") &&
      !Contains(path, "\\") && !path.starts_with('/') && !path.starts_with("./");
  if (!is_plain || url.size() > kDownloadUrlBytes ||
      DownloadFolderOf(url).size() > kDownloadFolderBytes)
    return std::nullopt;
  return url;
}

std::string DownloadFolderOf(std::string_view url) {
  url = Cut(url, "?").first;
  const std::size_t root = url.find('/', url.find("://") + 3);
  const std::size_t first = url.find('/', root + 1);
  return std::string(url.substr(0, (first == std::string_view::npos ? root : first) + 1));
}

std::optional<DownloadReview> DownloadReview::Of(const ReviewKey& key) {
  const auto [seen, listed] = Cut(key.detail, kFetchMark);
  if (key.rule != NameOf(Rule::kScriptNetwork) || listed.empty()) return std::nullopt;
  DownloadReview review{.fingerprint = std::string(seen)};
  for (const std::string_view folder : Words(listed)) {
    // Without the slash, a name would stand for every longer one.
    if (folder.ends_with('/')) review.folders.emplace(folder);
  }
  return review;
}

std::string DownloadReview::Detail() const {
  return fmt::format("{}{}{}", fingerprint, kFetchMark, Join(folders, " "));
}

bool DownloadReview::Covers(std::string_view url) const {
  return std::ranges::any_of(folders,
                             [&](const std::string& folder) { return url.starts_with(folder); });
}

ReviewKey SkipKey(ReviewKey finding) {
  finding.rule = NameOf(Rule::kScriptNetwork);
  finding.detail = "skip";
  return finding;
}

}  // namespace tidegate
