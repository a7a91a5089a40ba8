#include "registry-mirror/npm/packument.h"

#include <fmt/compile.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <unordered_map>

#include "core/result.h"
#include "core/text.h"
#include "core/unicode.h"
#include "registry-mirror/npm/history.h"

namespace tidegate::npm {
namespace {

/// The parts of the cached form that packument.h describes.
struct PackumentDigest {
  std::string tags = "{}";
  std::vector<std::string> maintainers;
  std::string index;
  std::string records;
};

namespace ondemand = simdjson::ondemand;

constexpr auto kReleaseFields = std::to_array<std::string_view>({"name",
                                                                 "dependencies",
                                                                 "optionalDependencies",
                                                                 "peerDependencies",
                                                                 "peerDependenciesMeta",
                                                                 "bundleDependencies",
                                                                 "bundledDependencies",
                                                                 "bin",
                                                                 "engines",
                                                                 "os",
                                                                 "cpu",
                                                                 "libc",
                                                                 "deprecated",
                                                                 "license",
                                                                 "licenses",
                                                                 "funding",
                                                                 "hasInstallScript",
                                                                 "_hasShrinkwrap",
                                                                 "workspaces",
                                                                 "directories",
                                                                 "acceptDependencies",
                                                                 "dependenciesMeta"});
constexpr auto kDistFields = std::to_array<std::string_view>({"integrity", "shasum", "tarball"});
constexpr auto kScriptFields =
    std::to_array<std::string_view>({"preinstall", "install", "postinstall"});

bool IsObject(ondemand::value& value) {
  return value.type() == ondemand::json_type::object;
}

/// Few keys have an escape, and the others need not be copied.
std::string_view KeyOf(ondemand::field& field) {
  const char* start = field.key().raw();
  const char* end = start;
  while (*end != '"' && *end != '\\') ++end;
  return *end == '"' ? std::string_view(start, end) : field.unescaped_key().value();
}

std::string_view TextOf(ondemand::value& value) {
  return simdjson::to_json_string(value).value();
}

/// Copies what is kept of one release to its record, and notes the rest.
class ReleaseReader {
 public:
  ReleaseReader(std::string& record, ListedRelease& listed) : out_(record), listed_(listed) {}

  void Read(ondemand::value& release) {
    out_ += '{';
    for (ondemand::field field : release.get_object()) {
      const std::string_view key = KeyOf(field);
      ondemand::value& value = field.value();
      if (key == "dist" && IsObject(value)) {
        ReadDist(value);
      } else if (key == "scripts" && IsObject(value)) {
        ReadScripts(value);
      } else if (std::ranges::find(kReleaseFields, key) != kReleaseFields.end()) {
        const std::string_view text = Copy(key, value);
        if (key == "hasInstallScript") listed_.has_install_script = text.starts_with("true");
        if (key == "cpu") listed_.is_for_platform = true;
      } else {
        Note(key, value);
      }
    }
    out_ += '}';
  }

 private:
  void Note(std::string_view key, ondemand::value& value) {
    if (key == "_npmUser") listed_.user = TextOf(value);
    if (key == "maintainers") listed_.maintainers = TextOf(value);
    if (key == "repository") listed_.repository = TextOf(value);
    if (key == "gitHead") listed_.commit = TextOf(value);
  }

  void ReadDist(ondemand::value& dist) {
    Append("dist", "{");
    for (ondemand::field field : dist.get_object()) {
      const std::string_view key = KeyOf(field);
      if (key == "signatures") listed_.signatures = TextOf(field.value());
      if (key == "attestations") listed_.has_provenance = IsObject(field.value());
      if (std::ranges::find(kDistFields, key) != kDistFields.end()) Copy(key, field.value());
    }
    out_ += '}';
  }

  void ReadScripts(ondemand::value& scripts) {
    Append("scripts", "{");
    for (ondemand::field field : scripts.get_object()) {
      const std::string_view key = KeyOf(field);
      if (std::ranges::find(kScriptFields, key) == kScriptFields.end()) continue;
      const std::string_view command = Copy(key, field.value());
      if (command.starts_with('"') && !command.starts_with("\"\"")) ++listed_.script_count;
    }
    out_ += '}';
  }

  std::string_view Copy(std::string_view key, ondemand::value& value) {
    const std::string_view text = TextOf(value);
    Append(key, text);
    return text;
  }

  void Append(std::string_view key, std::string_view text) {
    out_.append(out_.back() == '{' ? "\"" : ",\"").append(key).append("\":").append(text);
  }

  std::string& out_;
  ListedRelease& listed_;
};

class Digester {
 public:
  /// Pages that are reserved and never written cost nothing, and growing would copy.
  explicit Digester(std::size_t json_bytes) {
    constexpr std::size_t kUsualReleaseBytes = 2000;
    digest_.records.reserve(json_bytes / 2);
    times_.reserve(json_bytes / kUsualReleaseBytes);
  }

  void Read(ondemand::document& document) {
    for (ondemand::field field : document.get_object()) {
      const std::string_view key = KeyOf(field);
      if (key == "maintainers") {
        digest_.maintainers = AccountsIn(TextOf(field.value()));
      } else if (!IsObject(field.value())) {
        continue;
      } else if (key == "versions") {
        ReadVersions(field.value());
      } else if (key == "time") {
        ReadTimes(field.value());
      } else if (key == "dist-tags") {
        digest_.tags = Join(Words(TextOf(field.value()), "\t\r\n"), "");
      }
    }
  }

  /// An unpublished package has only times.
  bool FoundPackument() const { return found_packument_; }

  PackumentDigest Finish() && {
    for (ListedRelease& release : releases_) {
      release.published = ParseTimestamp(times_[release.version]).value_or(0);
      if (!digest_.maintainers.empty()) release.maintainers = {};
    }
    History history(releases_);
    for (std::size_t index = 0, offset = 0; index < releases_.size(); ++index) {
      const std::size_t notes_offset = digest_.records.size();
      history.Describe(index).AppendTo(digest_.records);
      fmt::format_to(std::back_inserter(digest_.index), FMT_COMPILE("{}\t{}\t{}\t{}\t{}\t{}\n"),
                     releases_[index].version, releases_[index].published, offset,
                     record_sizes_[index], notes_offset, digest_.records.size() - notes_offset);
      offset += record_sizes_[index];
    }
    return std::move(digest_);
  }

 private:
  void ReadVersions(ondemand::value& versions) {
    found_packument_ = true;
    for (ondemand::field field : versions.get_object()) {
      const std::string_view version = KeyOf(field);
      if (!IsObject(field.value()) || !IsAlphanumericOr(version, ".-+")) continue;
      const std::size_t start = digest_.records.size();
      ReleaseReader(digest_.records, releases_.emplace_back(ListedRelease{version}))
          .Read(field.value());
      record_sizes_.push_back(digest_.records.size() - start);
    }
  }

  void ReadTimes(ondemand::value& times) {
    found_packument_ = true;
    for (ondemand::field field : times.get_object()) {
      const std::string_view version = KeyOf(field);
      if (field.value().type() == ondemand::json_type::string) {
        times_[version] = field.value().get_string();
      }
    }
  }

  PackumentDigest digest_;
  bool found_packument_ = false;
  std::vector<std::size_t> record_sizes_;
  /// These views point into the JSON or the parser.
  std::vector<ListedRelease> releases_;
  std::unordered_map<std::string_view, std::string_view> times_;
};

Error NotAPackument(std::string_view reason) {
  return Error(Code::kUnavailable, "the registry's answer is not a package document: {}", reason)
      .Hint(
          "check that [npm] registry is a registry's URL, and that no sign-in page is in the way");
}

/// Reads a registry's JSON in one pass, without building a tree of it.
Result<PackumentDigest> DigestPackument(std::string json) {
  json = WithValidUtf8(std::move(json));
  json.reserve(json.size() + simdjson::SIMDJSON_PADDING);
  ondemand::parser parser;
  Digester digester(json.size());
  try {
    ondemand::document document = parser.iterate(json.data(), json.size(), json.capacity());
    digester.Read(document);
  } catch (const simdjson::simdjson_error& error) {
    return NotAPackument(error.what());
  }
  if (!digester.FoundPackument()) return NotAPackument("it lists no versions");
  return std::move(digester).Finish();
}

constexpr std::string_view kMagic = "tidegate-packument-3";

/// Takes an offset and a size, and gives that part of `records`.
std::string_view TakeExtent(std::string_view& extents, std::string_view records) {
  const auto [offset, after] = Cut(extents, "\t");
  const auto [size, rest] = Cut(after, "\t");
  extents = rest;
  records.remove_prefix(std::min(ParseUnsigned(offset).value_or(0), records.size()));
  return records.substr(0, ParseUnsigned(size).value_or(0));
}

std::optional<Timestamp> DateIn(std::string_view field) {
  const std::uint64_t seconds = ParseUnsigned(field).value_or(0);
  return seconds > 0 ? std::optional(static_cast<Timestamp>(seconds)) : std::nullopt;
}

/// Takes one line of the index and its record.
Packument::Entry TakeEntry(std::string_view& index, std::string_view records) {
  const auto [line, rest] = Cut(index, "\n");
  index = rest;
  const auto [version, numbers] = Cut(line, "\t");
  auto [published, extents] = Cut(numbers, "\t");
  const std::string_view record = TakeExtent(extents, records);
  return {version, DateIn(published), record, TakeExtent(extents, records)};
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
  // New releases, the ones most asked for, come last.
  const std::string start = std::string(version) + '\t';
  for (std::string_view earlier = index_; !earlier.empty();) {
    earlier = earlier.substr(0, earlier.substr(0, earlier.size() - 1).rfind('\n') + 1);
    std::string_view rest = index_.substr(earlier.size());
    if (!rest.starts_with(start)) continue;
    const Entry entry = TakeEntry(rest, records_);
    return entry.version == version ? std::optional(entry) : std::nullopt;
  }
  return std::nullopt;
}

Timestamp Packument::MaintainedSince() const {
  TrackRecord record;
  for (std::string_view index = index_; !index.empty();) {
    const auto [line, rest] = Cut(index, "\n");
    index = rest;
    if (!record.Offer(DateIn(Cut(Cut(line, "\t").second, "\t").first))) break;
  }
  return record.maintained_since();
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
