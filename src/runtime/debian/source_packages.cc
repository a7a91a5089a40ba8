#include "runtime/debian/source_packages.h"

#include <algorithm>

#include "core/debian/traits.h"
#include "core/debian/version.h"
#include "core/limits.h"
#include "core/text.h"
#include "imagebuild/oci/erofs_reader.h"
#include "registry-mirror/debian/package_record.h"

namespace tidegate {

SourcePackages::SourcePackages(const std::vector<debian::PackageRecord>& records) {
  for (const debian::PackageRecord& record : records) Add(record.release, record.source);
}

void SourcePackages::Add(const Release& binary, std::string_view field) {
  // "xz-utils", or "xz-utils (5.8.1-1)" if the versions differ.
  const std::vector<std::string_view> words = Words(field, " ()");
  if (words.empty()) return;
  const Result<PackageId> source = PackageId::Parse(debian::kEcosystem, words[0]);
  if (!source) return;
  const Release release{
      *source, std::string(words.size() > 1 ? words[1] : debian::WithoutRebuild(binary.version))};
  if (release != binary) sources_.insert_or_assign(binary.package, release);
}

Result<SourcePackages> SourcePackages::InBaseLayer(const Store& store, const Digest& layer) {
  const std::string key = "sources " + layer.ToString();
  if (const std::optional<Memo> memo = TRY(store.memos().Find(MemoKind::kBaseRuntime, key)))
    return FromJson(TRY(JsonDocument::Parse(memo->value)).root());

  SourcePackages sources;
  const Content content = TRY(Content::OfWholeFile(TRY(store.blobs().Open(layer))));
  TRY(WalkErofs(content, [&](const LayerEntry& entry) -> Status {
    const bool is_status =
        entry.path == "var/lib/dpkg/status" || entry.path.starts_with("var/lib/dpkg/status.d/");
    if (!is_status || entry.size_bytes() > limits::kProjectFileBytes) return Ok{};
    const std::string text = TRY(entry.ReadAll());
    for (const std::string_view paragraph : Split(text, "\n\n")) {
      const debian::Stanza stanza(Trim(paragraph));
      if (const auto package = PackageId::Parse(debian::kEcosystem, stanza["Package"]))
        sources.Add({*package, std::string(stanza["Version"])}, stanza["Source"]);
    }
    return Ok{};
  }));
  TRY(store.memos().Save(MemoKind::kBaseRuntime, key,
                         {.value = sources.ToJson().Compact(), .saved_at = Now()}));
  return sources;
}

Result<SourcePackages> SourcePackages::InRememberedIndexes(const Store& store, const Image& image) {
  std::map<PackageId, std::string> names;
  for (const std::string& text : TRY(store.memos().ValuesOf(MemoKind::kDebianPackage))) {
    if (const auto record = debian::PackageRecord::Deserialize(text))
      names[record->release.package] = Cut(record->source, " ").first;
  }
  SourcePackages sources;
  for (const auto& [release, integrity] : image.contents.packages) {
    if (release.package.ecosystem() != debian::kEcosystem) continue;
    if (!names.contains(release.package))
      return Error(Code::kNotFound, "this home has no record of {}", release.package.ToString());
    sources.Add(release, names[release.package]);
  }
  return sources;
}

Result<SourcePackages> SourcePackages::OfImage(const Store& store, JsonView evidence,
                                               const Image& image) {
  if (const JsonView kept = evidence["debian_sources"]) return FromJson(kept);
  const std::vector<Blob>& layers = image.contents.layers;
  return (evidence["base"] && !layers.empty() ? InBaseLayer(store, layers.front().digest)
                                              : InRememberedIndexes(store, image))
      .As(Code::kUnavailable)
      .While("the image does not say what its Debian packages were built from")
      .Hint("build the image again, which records that");
}

const Release& SourcePackages::Of(const Release& binary) const {
  const auto found = sources_.find(binary.package);
  return found == sources_.end() ? binary : found->second;
}

Json SourcePackages::ToJson() const {
  Json json = Json::Object();
  for (const auto& [binary, source] : sources_)
    json.Add(binary.name(), fmt::format("{} ({})", source.package.name(), source.version));
  return json;
}

Result<SourcePackages> SourcePackages::FromJson(JsonView json) {
  SourcePackages sources;
  for (const auto& [name, field] : json.Members())
    sources.Add({TRY(PackageId::Parse(debian::kEcosystem, name))}, field.Text());
  return sources;
}

}  // namespace tidegate
