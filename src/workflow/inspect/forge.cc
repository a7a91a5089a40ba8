#include "workflow/inspect/forge.h"

#include <algorithm>

#include "core/decompress.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "verifier/gunzip.h"
#include "verifier/tar.h"

namespace tidegate {
namespace {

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
