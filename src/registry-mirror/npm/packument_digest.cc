#include "registry-mirror/npm/packument_digest.h"

#include <fmt/compile.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <vector>

#include "core/text.h"
#include "core/timestamp.h"
#include "core/unicode.h"

namespace tidegate::npm {
namespace {

namespace ondemand = simdjson::ondemand;

constexpr auto kReleaseFields = std::to_array<std::string_view>(
    {"name", "dependencies", "optionalDependencies", "peerDependencies", "peerDependenciesMeta",
     "bundleDependencies", "bundledDependencies", "bin", "engines", "os", "cpu", "libc",
     "deprecated", "license", "licenses", "funding", "hasInstallScript", "_hasShrinkwrap",
     "workspaces"});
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

/// Copies the members named in `kept` as they stand; from a release, also its dist and scripts.
void CopyMembers(ondemand::value& object, std::span<const std::string_view> kept,
                 std::string& out) {
  const bool is_release = kept.data() == kReleaseFields.data();
  out += '{';
  for (ondemand::field field : object.get_object()) {
    const std::string_view key = KeyOf(field);
    const bool is_table = is_release && (key == "dist" || key == "scripts");
    if (is_table ? !IsObject(field.value()) : std::ranges::find(kept, key) == kept.end()) continue;
    out += out.back() == '{' ? "\"" : ",\"";
    out += key;
    out += "\":";
    if (is_table) {
      CopyMembers(field.value(), key == "dist" ? kDistFields : kScriptFields, out);
    } else {
      out += simdjson::to_json_string(field.value()).value();
    }
  }
  out += '}';
}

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
      if (!IsObject(field.value())) continue;
      if (key == "versions") {
        ReadVersions(field.value());
      } else if (key == "time") {
        ReadTimes(field.value());
      } else if (key == "dist-tags") {
        digest_.tags = Join(Words(simdjson::to_json_string(field.value()).value(), "\t\r\n"), "");
      }
    }
  }

  /// An unpublished package has only times.
  bool FoundPackument() const { return found_packument_; }

  PackumentDigest Finish() && {
    for (std::size_t offset = 0; const auto& [version, record_bytes] : versions_) {
      const Timestamp published = ParseTimestamp(times_[version]).value_or(0);
      fmt::format_to(std::back_inserter(digest_.index), FMT_COMPILE("{}\t{}\t{}\t{}\n"), version,
                     published, offset, record_bytes);
      offset += record_bytes;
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
      CopyMembers(field.value(), kReleaseFields, digest_.records);
      versions_.emplace_back(version, digest_.records.size() - start);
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
  /// These views point into the JSON or the parser.
  std::vector<std::pair<std::string_view, std::size_t>> versions_;
  std::unordered_map<std::string_view, std::string_view> times_;
};

Error NotAPackument(std::string_view reason) {
  return Error(Code::kUnavailable, "the registry's answer is not a package document: {}", reason)
      .Hint(
          "check that [npm] registry is a registry's URL, and that no sign-in page is in the way");
}

}  // namespace

Result<PackumentDigest> DigestPackument(std::string json) {
  json.reserve(json.size() + simdjson::SIMDJSON_PADDING);
  ondemand::parser parser;
  Digester digester(json.size());
  try {
    ondemand::document document = parser.iterate(json.data(), json.size(), json.capacity());
    digester.Read(document);
  } catch (const simdjson::simdjson_error& error) {
    if (error.error() == simdjson::UTF8_ERROR && !simdjson::validate_utf8(json)) {
      return DigestPackument(WithValidUtf8(std::move(json)));
    }
    return NotAPackument(error.what());
  }
  if (!digester.FoundPackument()) return NotAPackument("it lists no versions");
  return std::move(digester).Finish();
}

}  // namespace tidegate::npm
