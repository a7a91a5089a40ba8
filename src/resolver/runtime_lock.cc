#include "resolver/runtime_lock.h"

#include <algorithm>
#include <set>

#include "core/conflict_markers.h"
#include "core/integrity.h"
#include "core/settings_reader.h"
#include "core/text.h"
#include "core/toml.h"
#include "registry-mirror/debian/package_record.h"

namespace tidegate {
namespace {

constexpr std::int64_t kFormatVersion = 1;
constexpr std::string_view kRewriteHint =
    "restore the file, or write it afresh with `tidegate build --update-runtime`";

Status CheckNoConflictMarker(std::string_view text) {
  std::size_t number = 0;
  for (const std::string_view line : Split(text, "\n")) {
    ++number;
    if (line.starts_with("<<<<<<<") || line.starts_with("=======") || line.starts_with(">>>>>>>")) {
      return Error(Code::kBadInput, "line {} is a merge-conflict marker", number)
          .Hint("take one side of the merge, or run `tidegate build --update-runtime`");
    }
  }
  return Ok{};
}

Status CheckVersionOf(const JsonDocument& document) {
  const std::int64_t version = document["version"].Integer().value_or(kFormatVersion);
  if (version == kFormatVersion) return Ok{};
  return Error(Code::kBadInput, "it has version {}, and this tidegate reads version {}", version,
               kFormatVersion)
      .Hint("use the tidegate that wrote it, or delete the file to pin the runtime afresh");
}

std::optional<Timestamp> ReadDate(SettingsReader& table, std::string_view key) {
  std::string text;
  table.Read(key, text);
  if (text.empty()) return std::nullopt;
  const std::optional<Timestamp> date = ParseTimestamp(text);
  if (!date) table.Reject(key, R"(must be a time, such as "2026-01-31T09:00:00Z")");
  return date;
}

std::optional<RuntimePin> ReadPin(SettingsReader& table) {
  std::string name;
  std::string version;
  std::string hex;
  table.Read("name", name);
  table.Read("version", version);
  table.Read("sha256", hex);
  Result<PackageId> package = PackageId::Parse(Ecosystem::kDebian, name);
  std::optional<Hash> sha256 = Hash::FromHex(HashAlgorithm::kSha256, hex);
  if (!package) {
    table.Reject("name", package.error().message());
  } else if (!debian::IsValidVersion(version)) {
    table.Reject("version", name + " needs a Debian version");
  } else if (!sha256) {
    table.Reject("sha256", name + " needs a hash of 64 hex digits");
  } else {
    return RuntimePin{{*std::move(package), std::move(version)}, *std::move(sha256)};
  }
  return std::nullopt;
}

std::vector<RuntimePin> ReadPins(SettingsReader& runtime) {
  std::vector<RuntimePin> pins;
  for (SettingsReader& table : runtime.Tables("packages")) {
    if (std::optional<RuntimePin> pin = ReadPin(table)) pins.push_back(*std::move(pin));
  }
  const auto name_of = [](const RuntimePin& pin) -> const std::string& {
    return pin.release.package.name();
  };
  std::ranges::sort(pins, {}, name_of);
  const auto repeated = std::ranges::adjacent_find(pins, {}, name_of);
  if (repeated != pins.end()) runtime.Reject("packages", name_of(*repeated) + " is pinned twice");
  if (pins.empty()) runtime.Reject("packages", "is missing");
  return pins;
}

Result<BorrowedHashes> ReadBorrowedHashes(const JsonDocument& document) {
  const JsonView table = document["npm_hashes"];
  if (table && !table.IsObject()) return Error(Code::kBadInput, "npm_hashes must be a table");
  BorrowedHashes hashes;
  for (const auto& [release, hash] : table.Members()) {
    if (!Integrity::Parse(hash.Text())) {
      return Error(Code::kBadInput, "npm_hashes: {:.300} needs a hash", release);
    }
    hashes.emplace(release, hash.Text());
  }
  return hashes;
}

}  // namespace

Result<BorrowedHashes> RuntimeLock::ParseBorrowedHashes(std::string_view text) {
  constexpr std::string_view kHint = "restore the file from version control";
  TRY(CheckNoConflictMarkers(text).Hint("finish the merge, keeping both sides of [npm_hashes]"));
  const JsonDocument document = TRY(ParseToml(WithoutBom(text)).Hint(kHint));
  TRY(CheckVersionOf(document));
  return ReadBorrowedHashes(document).Hint(kHint);
}

Status RuntimeLock::CheckVersion(std::string_view text) {
  const Result<JsonDocument> document = ParseToml(WithoutBom(text));
  return document ? CheckVersionOf(*document) : Ok{};
}

Result<RuntimeLock> RuntimeLock::Parse(std::string_view text) {
  text = WithoutBom(text);
  TRY(CheckNoConflictMarker(text));
  const JsonDocument document = TRY(ParseToml(text).Hint(kRewriteHint));
  TRY(CheckVersionOf(document));

  SettingsReader root(document.root());
  std::int64_t version = 0;
  root.Read("version", version, kFormatVersion, kFormatVersion);
  if (version == 0) root.Reject("version", "is missing");

  RuntimeLock lock;
  SettingsReader runtime = root.Table("runtime");
  runtime.Read("base", lock.base);
  if (lock.base.empty()) runtime.Reject("base", "is missing");
  std::vector<std::string> extras;
  runtime.Read("extra_packages", extras);
  std::ranges::copy(std::set(extras.begin(), extras.end()),
                    std::back_inserter(lock.extra_packages));
  const std::optional<Timestamp> index_date = ReadDate(runtime, "index_date");
  if (!index_date) runtime.Reject("index_date", "is missing");
  lock.index_date = index_date.value_or(0);
  lock.security_index_date = ReadDate(runtime, "security_index_date");
  lock.packages = ReadPins(runtime);
  root.Skip("npm_hashes");
  lock.npm_hashes = TRY(ReadBorrowedHashes(document).Hint(kRewriteHint));
  TRY(root.Finish().Hint(kRewriteHint));
  return lock;
}

std::string RuntimeLock::ToString() const {
  std::vector<std::string> extras;
  std::ranges::transform(extra_packages, std::back_inserter(extras), TomlString);
  std::string text = fmt::format(
      "# Written by tidegate. Commit it; `tidegate build --update-runtime` renews it.\n"
      "version = {}\n\n[runtime]\nbase = {}\nextra_packages = [{}]\nindex_date = \"{}\"\n",
      kFormatVersion, TomlString(base), Join(extras, ", "), FormatTimestamp(index_date));
  if (security_index_date) {
    text += fmt::format("security_index_date = \"{}\"\n", FormatTimestamp(*security_index_date));
  }
  text += "packages = [\n";
  for (const auto& [release, sha256] : packages) {
    text +=
        fmt::format("  {{ name = {}, version = {}, sha256 = \"{}\" }},\n",
                    TomlString(release.package.name()), TomlString(release.version), sha256.Hex());
  }
  text += npm_hashes.empty() ? "]\n" : "]\n\n[npm_hashes]\n";
  for (const auto& [release, hash] : npm_hashes) {
    text += fmt::format("{} = {}\n", TomlString(release), TomlString(hash));
  }
  return text;
}

}  // namespace tidegate
