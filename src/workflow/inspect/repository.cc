#include "workflow/inspect/repository.h"

#include <algorithm>
#include <set>
#include <span>

#include "core/decompress.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "registry-mirror/url.h"
#include "verifier/gunzip.h"
#include "verifier/tar.h"

namespace tidegate {
namespace {

/// Gives "host/path", with any user and ssh port gone.
std::string HostAndPathIn(std::string_view text) {
  text = Trim(text.substr(0, text.find_first_of("#?")));
  if (Consume(text, "gitlab:")) return fmt::format("gitlab.com/{}", text);
  if (Consume(text, "bitbucket:")) return fmt::format("bitbucket.org/{}", text);
  if (Consume(text, "github:") || (!Contains(text, ":") && !Contains(Cut(text, "/").first, "."))) {
    return fmt::format("github.com/{}", text);
  }
  const bool is_web = Contains(text, "://") && Contains(Cut(text, "://").first, "http");
  if (Contains(text, "://")) text = Cut(text, "://").second;
  auto [authority, path] = Cut(text, "/");
  authority.remove_prefix(authority.rfind('@') + 1);
  const auto [host, after_colon] = Cut(authority, ":");
  if (ParseUnsigned(after_colon)) return fmt::format("{}/{}", is_web ? authority : host, path);
  // As in "git@host:owner/name".
  return fmt::format("{}/{}/{}", host, after_colon, path);
}

Url ArchiveUrl(const ForgePolicy& forge, const Repository& repository, std::string_view ref) {
  std::string path = ReplaceAll(forge.archive_path, "{repository}", repository.path);
  path = ReplaceAll(path, "{name}", BaseName(repository.path));
  path = ReplaceAll(path, "{ref}", PercentEncoded(ref, "-._/@"));
  return forge.access.url->Below(path.starts_with('/') ? path.substr(1) : path);
}

/// Without the top folder. A link to a file stands for that file, as it does in most archives.
Result<FileContents> ReadCheckout(std::string_view archive, Spool& spool) {
  const Content tar = TRY(spool.Add(
      [&](const Sink& sink) { return Decompress(archive, UnpackedLimit(archive.size()), sink); }));
  const TarListing listing = TRY(ListTar(tar));
  FileContents files;
  std::map<std::string, std::string> links;
  for (const TarEntry& entry : listing.entries) {
    const std::string whole = TRY(CleanPath(entry.path));
    const std::string path(Cut(whole, "/").second);
    if (entry.kind == TarEntry::Kind::kFile) files[path] = entry.content;
    if (entry.kind == TarEntry::Kind::kSymlink) links[path] = entry.link_target;
  }
  for (const auto& [path, target] : links) {
    const auto file = files.find(ResolvePath(ParentOf(path), target).value_or(path));
    if (file != files.end()) files.emplace(path, file->second);
  }
  if (files.empty() || listing.bad_headers > 0) {
    return Error(Code::kUnavailable, "the forge's answer is not a tar archive of files");
  }
  return files;
}

}  // namespace

Result<Repository> Repository::Parse(std::string_view text) {
  const std::string plain = HostAndPathIn(text);
  const auto [host, rest] = Cut(plain, "/");
  std::vector<std::string_view> names = Words(rest, "/");
  Repository repository{.host = ToLower(host)};
  if (repository.host.starts_with("www.")) repository.host.erase(0, 4);

  // What follows these is a page about the repository.
  const auto page = std::find_if(
      names.begin() + std::min<std::ptrdiff_t>(2, std::ssize(names)), names.end(),
      [](std::string_view name) { return name == "-" || name == "tree" || name == "blob"; });
  const auto tree = std::find(page, names.end(), "tree");
  if (names.end() - tree > 2) repository.folder = Join(std::span(tree + 2, names.end()), "/");
  names.erase(page, names.end());
  if (!names.empty() && names.back().ends_with(".git")) names.back().remove_suffix(4);

  const bool is_plain = std::ranges::all_of(names, [](std::string_view name) {
    return IsAlphanumericOr(name, "._~-") && name.find_first_not_of('.') != std::string_view::npos;
  });
  if (!is_plain || names.size() < 2 || host.empty() || !IsAlphanumericOr(host, ".-:")) {
    return Error(Code::kUnavailable, "'{:.200}' is not a repository's address",
                 WithoutSecrets(text))
        .Hint("ask its publisher to name the repository in the package's metadata");
  }
  repository.path = Join(names, "/");
  return repository;
}

std::vector<std::string> UsualTagsOf(const Release& release, bool shares_repository) {
  const std::string& name = release.package.name();
  const std::string& version = release.version;
  const std::string bare(BaseName(name));
  std::vector<std::string> tags = {name + "@" + version, bare + "@" + version,
                                   bare + "-v" + version, bare + "-" + version,
                                   bare + "/v" + version};
  // Among many packages, a bare version is likely to be another one's.
  tags.insert(shares_repository ? tags.end() : tags.begin(), {"v" + version, version});
  tags.push_back("release-" + version);
  std::set<std::string> seen;
  std::erase_if(tags, [&](const std::string& tag) { return !seen.insert(tag).second; });
  return tags;
}

Result<Checkout> FetchCheckout(Context& context, const Repository& repository,
                               const std::vector<std::string>& refs, Spool& spool) {
  const auto forge = std::ranges::find(context.policy.forges, repository.host, &ForgePolicy::host);
  if (forge == context.policy.forges.end()) {
    return Error(Code::kUnavailable, "its repository is at {}, which is not an approved forge",
                 repository.host)
        .Hint(fmt::format(
            R"(if you trust that host, add these two lines to the policy: [[forge]] host = "{}")",
            repository.host));
  }
  const RegistryPolicy& access = forge->access;
  const Upstream upstream{*access.url, access.token_env, access.allow_http, access.file_origins};
  for (const std::string& ref : refs) {
    const Url url = ArchiveUrl(*forge, repository, ref);
    Result<HttpResponse> response =
        context.http.Get(upstream, {.url = url, .max_bytes = limits::kArchiveBytes});
    if (response.FailedWith(Code::kNotFound)) continue;
    if (!response) return std::move(response).error();
    return Checkout{ref,
                    TRY(ReadCheckout(response->body, spool)
                            .As(Code::kUnavailable)
                            .While(url.Redacted())
                            .Hint("check the forge's archive_path and token_env in the policy"))};
  }
  return Error(Code::kUnavailable, "{}/{} has none of {}", repository.host, repository.path,
               Join(refs, ", "))
      .Hint("ask its publisher which commit it was made from, and check the forge's archive_path");
}

}  // namespace tidegate
