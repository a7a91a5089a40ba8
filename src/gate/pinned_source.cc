#include "gate/pinned_source.h"

#include <array>
#include <utility>

#include "core/secrets.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "gate/downloads.h"

namespace tidegate {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kForgeHosts = {
    {{"github", "github.com"}, {"gitlab", "gitlab.com"}, {"bitbucket", "bitbucket.org"}}};

/// The host and the path, with no login, of "ssh://git@host:22/path", "git@host:path" and the like.
std::string HostAndPathOverSsh(std::string_view address) {
  if (Contains(address, "://")) address = Cut(address, "://").second;
  std::string_view authority = TakeUntil(address, "/");
  authority.remove_prefix(authority.rfind('@') + 1);
  auto [host, after] = Cut(authority, ":");
  for (const auto& [shorthand, forge] : kForgeHosts) {
    if (host == shorthand) host = forge;
  }
  if (after.empty() || ParseUnsigned(after)) return fmt::format("{}{}", host, address);
  return fmt::format("{}/{}{}", host, after, address);
}

std::string RepositoryUrl(std::string_view address) {
  Consume(address, "git+");
  while (address.ends_with('/')) address.remove_suffix(1);
  std::string url;
  if (address.starts_with("https://") || address.starts_with("http://")) {
    url = WithoutLoginOrQuery(address);
  } else if (!Contains(address, "://") || address.starts_with("ssh://") ||
             address.starts_with("git://")) {
    if (Contains(address, ":") && !address.starts_with("file:"))
      url = "https://" + HostAndPathOverSsh(address);
  }
  // One approval then serves each tool's spelling.
  for (const auto& [shorthand, forge] : kForgeHosts) {
    if (url.starts_with(fmt::format("https://{}/", forge)) && !url.ends_with(".git")) url += ".git";
  }
  return url;
}

std::optional<PinnedSource> IfFetchable(PinnedSource source, std::string_view folder) {
  constexpr std::size_t kMostFolderBytes = 200;
  const Result<std::string> clean = CleanPath(folder);
  if (!DownloadUrlOf("GET " + source.url) || !clean || clean->size() > kMostFolderBytes ||
      !IsAlphanumericOr(*clean, "-._/@+"))
    return std::nullopt;
  source.folder = *clean;
  return source;
}

}  // namespace

std::optional<PinnedSource> PinnedSource::OfRepository(std::string_view address,
                                                       std::string_view commit,
                                                       std::string_view folder) {
  const std::optional<Hash> hash = Hash::FromHex(HashAlgorithm::kSha1, ToLower(commit));
  if (!hash) return std::nullopt;
  return IfFetchable({true, RepositoryUrl(address), hash->Hex()}, folder);
}

std::optional<PinnedSource> PinnedSource::OfArchive(std::string_view url,
                                                    const Integrity& integrity,
                                                    std::string_view folder) {
  // A query may be a secret, which no reviewer is shown. Several hashes would leave a choice.
  if (Contains(url, "?") || integrity.hashes().size() != 1) return std::nullopt;
  return IfFetchable({false, WithoutLoginOrQuery(url), integrity.ToString()}, folder);
}

PinnedSource PinnedSource::FromJson(JsonView json) {
  const std::string location = json["location"].Text();
  auto [address, inner] = Cut(location, "#");
  const bool is_git = Consume(address, "git+");
  return {is_git, std::string(address), json["pin"].Text(), std::string(inner)};
}

Json PinnedSource::ToJson() const {
  return Json::Object({{"location", Location()}, {"pin", pin}});
}

std::string PinnedSource::Location() const {
  return WithoutSecrets((is_repository ? "git+" : "") + url) + (folder.empty() ? "" : "#" + folder);
}

std::string PinnedSource::WithCommit() const {
  if (!is_repository) return WithoutSecrets(url);
  return fmt::format("git+{}@{}{}{}", url, pin, folder.empty() ? "" : "#", folder);
}

std::string PinnedSource::Label() const {
  return Digest::Of(Location() + pin).Hex().substr(0, 8);
}

}  // namespace tidegate
