#include "registry-mirror/npm/packument.h"

#include <algorithm>

#include "core/text.h"
#include "registry-mirror/npm/packument_digest.h"

namespace tidegate::npm {
namespace {

constexpr std::string_view kMagic = "tidegate-packument-3";

/// Takes an offset and a size, and gives that part of `records`.
std::string_view TakeExtent(std::string_view& extents, std::string_view records) {
  const auto [offset, after] = Cut(extents, "\t");
  const auto [size, rest] = Cut(after, "\t");
  extents = rest;
  records.remove_prefix(std::min(ParseUnsigned(offset).value_or(0), records.size()));
  return records.substr(0, ParseUnsigned(size).value_or(0));
}

/// Takes one line of the index and its record.
Packument::Entry TakeEntry(std::string_view& index, std::string_view records) {
  const auto [line, rest] = Cut(index, "\n");
  index = rest;
  const auto [version, numbers] = Cut(line, "\t");
  auto [published, extents] = Cut(numbers, "\t");
  const std::string_view record = TakeExtent(extents, records);
  Packument::Entry entry{
      .version = version, .record = record, .publishing = TakeExtent(extents, records)};
  if (const auto time = ParseUnsigned(published); time > 0U) entry.published = *time;
  return entry;
}

std::optional<Integrity> IntegrityOf(JsonView dist) {
  if (auto integrity = Integrity::Parse(dist["integrity"].Text())) return integrity;
  const auto shasum = Hash::FromHex(HashAlgorithm::kSha1, dist["shasum"].Text());
  return shasum ? std::optional(Integrity(*shasum)) : std::nullopt;
}

/// Old releases give an object, or a list of them from which the user may choose.
std::string LicenseOf(JsonView record) {
  const JsonView field = record["license"] ? record["license"] : record["licenses"];
  std::vector<std::string> choices;
  for (const JsonView choice : field.IsArray() ? field.Items() : std::vector{field}) {
    std::string name = (choice.IsObject() ? choice["type"] : choice).Text();
    if (!name.empty()) choices.push_back(std::move(name));
  }
  return Join(choices, " OR ");
}

}  // namespace

Result<Packument> Packument::FromRegistry(std::string json, std::string_view etag) {
  const PackumentDigest digest = TRY(DigestPackument(std::move(json)));
  const bool etag_fits = etag.find_first_of("\t\n") == std::string_view::npos;
  std::string bytes =
      fmt::format("{}\t{}\t{}\t{}\t{}\t{}\n", kMagic, digest.index.size(), digest.records.size(),
                  etag_fits ? etag : "", digest.tags, Join(digest.maintainers, "\t"));
  bytes.reserve(bytes.size() + digest.index.size() + digest.records.size());
  bytes += digest.index;
  bytes += digest.records;
  return *FromCache(SharedBytes(std::move(bytes)));
}

std::optional<Packument> Packument::FromCache(SharedBytes bytes) {
  const auto [header, body] = Cut(bytes.view(), "\n");
  const std::vector<std::string_view> fields = Split(header, "\t");
  if (fields.size() < 6 || fields[0] != kMagic) return std::nullopt;
  const auto index_bytes = ParseUnsigned(fields[1]);
  if (header.size() == bytes.view().size() || !index_bytes || *index_bytes > body.size() ||
      ParseUnsigned(fields[2]) != body.size() - *index_bytes) {
    return std::nullopt;
  }
  Packument packument;
  packument.etag_ = fields[3];
  packument.tags_ = fields[4];
  packument.maintainers_ = header.substr(fields[5].data() - header.data());
  packument.index_ = body.substr(0, *index_bytes);
  packument.records_ = body.substr(*index_bytes);
  packument.bytes_ = std::move(bytes);
  return packument;
}

std::map<std::string, std::string> Packument::Tags() const {
  std::map<std::string, std::string> tags;
  if (const auto json = JsonDocument::Parse(tags_)) {
    for (const auto& [tag, version] : json->root().Members()) {
      tags[std::string(tag)] = version.Text();
    }
  }
  return tags;
}

std::vector<std::string> Packument::Maintainers() const {
  const std::vector<std::string_view> names = Words(maintainers_, "\t");
  return {names.begin(), names.end()};
}

std::vector<Packument::Entry> Packument::Entries(
    const std::function<bool(std::string_view)>& is_wanted) const {
  std::vector<Entry> entries;
  for (std::string_view index = index_; !index.empty();) {
    if (!is_wanted || is_wanted(index.substr(0, index.find('\t')))) {
      entries.push_back(TakeEntry(index, records_));
    } else {
      index.remove_prefix(std::min(index.find('\n'), index.size() - 1) + 1);
    }
  }
  return entries;
}

std::optional<Packument::Entry> Packument::Find(std::string_view version) const {
  // The header's last byte is a line break too. New releases, the ones most asked for, come last.
  const std::string_view lines(index_.data() - 1, index_.size() + 1);
  const std::size_t start = lines.rfind(fmt::format("\n{}\t", version));
  if (start == std::string_view::npos) return std::nullopt;
  std::string_view rest = lines.substr(start + 1);
  const Entry entry = TakeEntry(rest, records_);
  return entry.version == version ? std::optional(entry) : std::nullopt;
}

Result<ReleaseFacts> FactsOf(const Packument::Entry& entry) {
  JsonDocument record = TRY(JsonDocument::Parse(entry.record)
                                .As(Code::kUnavailable)
                                .While(fmt::format("the registry's record of {}", entry.version)));
  const JsonView deprecated = record["deprecated"];
  ReleaseFacts facts{
      .manifest = Manifest::FromJson(record.root()),
      .integrity = IntegrityOf(record["dist"]),
      .tarball_url = record["dist"]["tarball"].Text(),
      .published = entry.published,
      .deprecation = deprecated.IsTrue() ? "deprecated" : deprecated.Text(),
      .license = LicenseOf(record.root()),
      .record = record,
      .publishing = std::string(entry.publishing),
  };
  facts.manifest.version = entry.version;
  return facts;
}

}  // namespace tidegate::npm
