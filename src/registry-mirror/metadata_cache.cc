#include "registry-mirror/metadata_cache.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "core/atomic_file.h"
#include "core/digest.h"
#include "core/text.h"
#include "core/timestamp.h"

namespace tidegate {
namespace {

/// One upstream's answer must never pass for another's.
std::string FolderOf(const Upstream& upstream, Ecosystem ecosystem) {
  return fmt::format("{}-{:.32}", NameOf(ecosystem),
                     Digest::Of(upstream.url.Below("").ToString()).Hex());
}

}  // namespace

CachedDocument::CachedDocument(HttpClient& http, const MetadataCache& cache,
                               const Upstream& upstream, Ecosystem ecosystem, std::string_view name)
    : http_(http),
      upstream_(upstream),
      path_(cache.directory / FolderOf(upstream, ecosystem) / ReplaceAll(name, "/", "+")),
      staging_(cache.staging) {}

std::optional<SharedBytes> CachedDocument::Load(std::int64_t max_age_seconds) const {
  const Result<UniqueFd> file = OpenFile(path_);
  struct stat status{};
  if (!file || fstat(file->get(), &status) != 0) return std::nullopt;
  // The file's time is when the upstream last confirmed it.
  if (!http_.offline() && Now() - status.st_mtime >= max_age_seconds) return std::nullopt;
  Result<SharedBytes> bytes = SharedBytes::Map(file->get());
  return bytes ? std::optional(*std::move(bytes)) : std::nullopt;
}

Result<HttpResponse> CachedDocument::Fetch(const HttpRequest& request) const {
  Result<HttpResponse> response = http_.Get(upstream_, request);
  if (response.FailedWith(Code::kNotFound)) unlink(path_.c_str());
  if (response && response->IsUnchanged()) utimensat(AT_FDCWD, path_.c_str(), nullptr, 0);
  return response;
}

Status CachedDocument::Store(std::string_view bytes) const {
  return WriteCacheFile(path_, bytes, staging_);
}

}  // namespace tidegate
