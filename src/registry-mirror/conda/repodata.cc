#include "registry-mirror/conda/repodata.h"

#include <algorithm>
#include <tuple>

#include "core/conda/match_spec.h"
#include "core/conda/traits.h"
#include "core/decompress.h"
#include "core/json_reader.h"
#include "core/json_writer.h"
#include "core/limits.h"
#include "core/text.h"

namespace tidegate::conda {
namespace {

constexpr std::uint64_t kRepodataBytes = limits::kGiB;

Result<JsonDocument> FetchRepodata(HttpClient& http, const Upstream& channel,
                                   const std::string& folder) {
  const std::string path = folder + "/repodata.json";
  Result<HttpResponse> response =
      http.Get(channel, {channel.url.Below(path + ".zst"), limits::kMetadataBytes});
  if (response.FailedWith(Code::kNotFound))
    response = http.Get(channel, {channel.url.Below(path), kRepodataBytes, "application/json"});
  if (!response) return std::move(response).error();
  return JsonDocument::Parse(TRY(DecompressToString(response->body, kRepodataBytes))).While(path);
}

/// The records that `roots` can lead to, by their files' paths.
Result<std::string> FetchReachable(HttpClient& http, const Upstream& channel,
                                   std::vector<std::string> pending) {
  struct Listed {
    const char* folder;
    std::string_view file;
    JsonView record;
  };
  std::vector<JsonDocument> documents;
  std::map<std::string_view, std::vector<Listed>> by_name;
  for (const char* folder : {"linux-64", "noarch"}) {
    const JsonView root = documents.emplace_back(TRY(FetchRepodata(http, channel, folder))).root();
    for (const char* table : {"packages.conda", "packages"}) {
      for (const auto& [file, record] : root[table].Members()) {
        by_name[file.substr(0, file.rfind('-', file.rfind('-') - 1))].push_back(
            {folder, file, record});
      }
    }
  }

  Json reachable = Json::Object();
  while (!pending.empty()) {
    const auto listed = by_name.extract(pending.back());
    pending.pop_back();
    if (!listed) continue;
    for (const auto& [folder, file, record] : listed.mapped()) {
      reachable.Add(fmt::format("{}/{}", folder, file), Json(record));
      for (const JsonView each : record["depends"].Items()) {
        std::string_view spec = each.String().value_or("");
        pending.emplace_back(TakeUntil(spec, " <>=!"));
      }
    }
  }
  return reachable.Compact();
}

std::optional<PackageRecord> ReadRecord(std::string_view path, JsonView json) {
  Result<PackageId> package = PackageId::Parse(kEcosystem, json["name"].Text());
  std::optional<Hash> sha256 = Hash::FromHex(HashAlgorithm::kSha256, json["sha256"].Text());
  std::string version = json["version"].Text();
  if (!package || !sha256 || !IsVersion(version) ||
      !IsAlphanumericOr(Cut(path, "/").second, "-_.+!"))
    return std::nullopt;
  // Old records count seconds, and the rest milliseconds.
  constexpr std::int64_t kLastSecond = 253'402'300'799;
  const std::int64_t time = std::max<std::int64_t>(json["timestamp"].Integer().value_or(0), 0);
  return PackageRecord{.release = {*std::move(package), std::move(version)},
                       .build = json["build"].Text(),
                       .build_number = json["build_number"].Integer().value_or(0),
                       .path = std::string(path),
                       .sha256 = *std::move(sha256),
                       .published = std::min(time > kLastSecond ? time / 1000 : time, kLastSecond),
                       .depends = json["depends"].Strings(),
                       .constrains = json["constrains"].Strings(),
                       .is_variant = !json["track_features"].Text().empty()};
}

bool IsBetter(const PackageRecord& a, const PackageRecord& b) {
  if (a.is_variant != b.is_variant) return b.is_variant;
  const std::strong_ordering order = CompareVersions(a.release.version, b.release.version);
  if (std::is_neq(order)) return std::is_gt(order);
  // Of one build's two files, ".conda" then comes before ".tar.bz2".
  return std::tie(a.build_number, a.published, b.path) >
         std::tie(b.build_number, b.published, a.path);
}

Result<PackageIndex> ParseReachable(std::string_view text) {
  const JsonDocument document = TRY(JsonDocument::Parse(text));
  PackageIndex index;
  for (const auto& [path, json] : document.root().Members()) {
    if (std::optional<PackageRecord> record = ReadRecord(path, json))
      index[record->name()].push_back(*std::move(record));
  }
  for (auto& [name, records] : index) std::ranges::sort(records, IsBetter);
  return index;
}

}  // namespace

Result<PackageIndex> ReadIndex(HttpClient& http, const MetadataCache& cache,
                               const Upstream& channel, const std::vector<std::string>& roots,
                               std::int64_t max_age_seconds) {
  const CachedDocument cached(http, cache, channel, kEcosystem, Join(roots, "+") + ".json");
  if (const std::optional<SharedBytes> copy = cached.Load(max_age_seconds)) {
    if (Result<PackageIndex> index = ParseReachable(copy->view())) return index;
  }
  const std::string text =
      TRY(FetchReachable(http, channel, roots)
              .As(Code::kUnavailable)
              .While("reading the index of " + channel.url.Redacted())
              .Hint("check that [conda] channel in the policy is conda-forge, or a mirror of it"));
  TRY(cached.Store(text));
  return ParseReachable(text);
}

}  // namespace tidegate::conda
