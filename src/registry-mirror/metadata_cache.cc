#include "registry-mirror/metadata_cache.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "core/atomic_file.h"
#include "core/digest.h"
#include "core/text.h"
#include "core/timestamp.h"

namespace tidegate {
namespace {

/// One upstream's answer must never pass for another's.
std::string FolderOf(const Upstream& upstream, Ecosystem ecosystem) {
  return fmt::format("{}-{:.32}", NameOf(ecosystem),
                     Digest::Of(upstream.url.Below("").secret_text()).Hex());
}

std::string FileNameOf(std::string_view name) {
  return ReplaceAll(name, "/", "+");
}

using FieldSize = std::uint32_t;

}  // namespace

Timestamp OldestConfirmation(const Path& directory, const std::vector<PackageId>& packages) {
  Timestamp oldest = Now();
  const Result<std::vector<Path>> folders = ListDirectory(directory);
  if (!folders) return 0;
  for (const Path& folder : *folders) {
    for (const PackageId& package : packages) {
      struct stat status{};
      if (folder.filename().native().starts_with(NameOf(package.ecosystem())) &&
          stat((folder.native() + "/" + FileNameOf(package.name())).c_str(), &status) == 0) {
        oldest = std::min(oldest, status.st_mtime);
      }
    }
  }
  return oldest;
}

CachedDocument::CachedDocument(HttpClient& http, const MetadataCache& cache,
                               const Upstream& upstream, Ecosystem ecosystem, std::string_view name)
    : http_(http),
      upstream_(upstream),
      path_(cache.directory / FolderOf(upstream, ecosystem) / FileNameOf(name)),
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

void AppendField(std::string& fields, std::string_view field) {
  const auto size =
      std::bit_cast<std::array<char, sizeof(FieldSize)>>(static_cast<FieldSize>(field.size()));
  fields.append(size.data(), size.size()).append(field);
}

std::optional<std::string_view> TakeField(std::string_view& fields) {
  FieldSize size = 0;
  if (fields.size() < sizeof size) return std::nullopt;
  std::memcpy(&size, fields.data(), sizeof size);
  if (fields.size() - sizeof size < size) return std::nullopt;
  const std::string_view field = fields.substr(sizeof size, size);
  fields.remove_prefix(sizeof size + size);
  return field;
}

}  // namespace tidegate
