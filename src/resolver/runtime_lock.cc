#include "resolver/runtime_lock.h"

#include <algorithm>
#include <cassert>
#include <set>

#include "core/conda/traits.h"
#include "core/debian/traits.h"
#include "core/integrity.h"
#include "core/settings_reader.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/toml.h"

namespace tidegate {
namespace {

constexpr std::int64_t kFormatVersion = 1;
constexpr std::string_view kRewriteHint =
    "restore the file, or write it afresh with `tidegate build --update-runtime`";

/// The ecosystem whose row names one of the file's tables.
Ecosystem OwnerOf(std::string_view EcosystemTraits::* table) {
  const auto owner = std::ranges::find_if(
      AllEcosystems(), [&](Ecosystem ecosystem) { return !(ecosystem.traits().*table).empty(); });
  assert(owner != AllEcosystems().end());
  return *owner;
}

std::string_view BorrowedHashesTable() {
  return OwnerOf(&EcosystemTraits::borrowed_hashes_table).traits().borrowed_hashes_table;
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

std::optional<RuntimePin> ReadPin(SettingsReader& table, Ecosystem ecosystem) {
  std::string name;
  std::string version;
  std::string hex;
  table.Read("name", name);
  table.Read("version", version);
  table.Read("sha256", hex);
  Result<PackageId> package = PackageId::Parse(ecosystem, name);
  std::optional<Hash> sha256 = Hash::FromHex(HashAlgorithm::kSha256, hex);
  if (!package) {
    table.Reject("name", package.error().message());
  } else if (const EcosystemTraits& traits = ecosystem.traits();
             !traits.is_valid_version(version)) {
    table.Reject("version", fmt::format("{} needs a {} version", name, traits.title));
  } else if (!sha256) {
    table.Reject("sha256", name + " needs a hash of 64 hex digits");
  } else {
    return RuntimePin{{*std::move(package), std::move(version)}, *std::move(sha256)};
  }
  return std::nullopt;
}

std::vector<RuntimePin> ReadPins(SettingsReader& parent, std::string_view key,
                                 Ecosystem ecosystem) {
  std::vector<RuntimePin> pins;
  for (SettingsReader& table : parent.Tables(key)) {
    if (std::optional<RuntimePin> pin = ReadPin(table, ecosystem)) pins.push_back(*std::move(pin));
  }
  const auto name_of = [](const RuntimePin& pin) -> const std::string& {
    return pin.release.package.name();
  };
  std::ranges::sort(pins, {}, name_of);
  const auto repeated = std::ranges::adjacent_find(pins, {}, name_of);
  if (repeated != pins.end()) parent.Reject(key, name_of(*repeated) + " is pinned twice");
  return pins;
}

SystemPins ReadSystem(SettingsReader table) {
  SystemPins system;
  table.Read("base", system.base);
  if (system.base.empty()) table.Reject("base", "is missing");
  std::string digest;
  table.Read("digest", digest);
  if (!digest.empty()) {
    if (Result<Digest> parsed = Digest::Parse(digest)) {
      system.digest = *std::move(parsed);
    } else {
      table.Reject("digest", R"(must be "sha256:" and 64 hex digits)");
    }
    return system;
  }
  std::vector<std::string> extras;
  table.Read("extra_packages", extras);
  std::ranges::copy(std::set(extras.begin(), extras.end()),
                    std::back_inserter(system.extra_packages));
  const std::optional<Timestamp> index_date = ReadDate(table, "index_date");
  if (!index_date) table.Reject("index_date", "is missing");
  system.index_date = index_date.value_or(0);
  system.security_index_date = ReadDate(table, "security_index_date");
  system.packages = ReadPins(table, "packages", debian::kEcosystem);
  if (system.packages.empty()) table.Reject("packages", "is missing");
  return system;
}

InterpreterPins ReadInterpreters(SettingsReader table) {
  InterpreterPins interpreters;
  for (const Interpreter* each : kInterpreters) {
    std::vector<RuntimePin> pins = ReadPins(table, each->name, conda::kEcosystem);
    if (pins.empty()) continue;
    const RuntimePin* own = PinOf(*each, pins);
    if (own == nullptr || std::ranges::count(own->release.version, '.') != 2 ||
        !each->Supports(own->release.version))
      table.Reject(each->name, fmt::format("must pin {} {} or later", each->package, each->oldest));
    interpreters.emplace(each->name, std::move(pins));
  }
  return interpreters;
}

std::string PinList(const std::vector<RuntimePin>& pins) {
  std::string text = "[\n";
  for (const auto& [release, sha256] : pins) {
    text +=
        fmt::format("  {{ name = {}, version = {}, sha256 = \"{}\" }},\n",
                    TomlString(release.package.name()), TomlString(release.version), sha256.Hex());
  }
  return text + "]\n";
}

std::string HashTable(std::string_view name, const std::map<std::string, std::string>& hashes) {
  std::string text = hashes.empty() ? "" : fmt::format("\n[{}]\n", name);
  for (const auto& [key, hash] : hashes)
    text += fmt::format("{} = {}\n", TomlString(key), TomlString(hash));
  return text;
}

std::string SystemTable(std::string_view name, const SystemPins& system) {
  if (system.digest) {
    return fmt::format("\n[{}]\nbase = {}\ndigest = \"{}\"\n", name, TomlString(system.base),
                       system.digest->ToString());
  }
  std::vector<std::string> extras;
  std::ranges::transform(system.extra_packages, std::back_inserter(extras), TomlString);
  std::string text =
      fmt::format("\n[{}]\nbase = {}\nextra_packages = [{}]\nindex_date = \"{}\"\n", name,
                  TomlString(system.base), Join(extras, ", "), FormatTimestamp(system.index_date));
  if (system.security_index_date) {
    text +=
        fmt::format("security_index_date = \"{}\"\n", FormatTimestamp(*system.security_index_date));
  }
  return text + "packages = " + PinList(system.packages);
}

Result<BorrowedHashes> ReadHashes(const JsonDocument& document, std::string_view name) {
  const JsonView table = document[name];
  if (table && !table.IsObject()) return Error(Code::kBadInput, "{} must be a table", name);
  BorrowedHashes hashes;
  for (const auto& [release, hash] : table.Members()) {
    if (!Integrity::Parse(hash.Text())) {
      return Error(Code::kBadInput, "{}: {:.300} needs a hash", name, release);
    }
    hashes.emplace(release, hash.Text());
  }
  return hashes;
}

Result<ManagerPins> ReadManagers(const JsonDocument& document) {
  ManagerPins pins;
  for (const auto& [key, hash] : TRY(ReadHashes(document, "package_managers"))) {
    const auto [prefix, release] = Cut(key, ":");
    const std::optional<Ecosystem> ecosystem = EcosystemNamed(prefix);
    const std::size_t at = release.rfind('@');
    const std::string version(at == std::string_view::npos ? "" : release.substr(at + 1));
    if (!ecosystem || !ecosystem->traits().is_valid_version(version))
      return Error(Code::kBadInput, "package_managers: {:.300} is not ECOSYSTEM:NAME@VERSION", key);
    pins.emplace(Release{TRY(PackageId::Parse(*ecosystem, release.substr(0, at))), version},
                 Integrity::Parse(hash).value());
  }
  return pins;
}

std::string ManagersTable(const ManagerPins& pins) {
  std::string text = "\n[package_managers]\n";
  for (const auto& [release, integrity] : pins) {
    text += fmt::format("{} = {}\n", TomlString(release.package.ToString() + "@" + release.version),
                        TomlString(integrity.ToString()));
  }
  return text;
}

}  // namespace

const RuntimePin* PinOf(const Interpreter& interpreter, const std::vector<RuntimePin>& pins) {
  const auto found = std::ranges::find_if(pins, [&](const RuntimePin& pin) {
    return pin.release.package.name() == interpreter.package;
  });
  return found == pins.end() ? nullptr : &*found;
}

bool SystemPins::IsSameButForDates(const SystemPins& other) const {
  return base == other.base && digest == other.digest && extra_packages == other.extra_packages &&
         packages == other.packages;
}

Result<BorrowedHashes> RuntimeLock::ParseBorrowedHashes(std::string_view text) {
  constexpr std::string_view kHint = "restore the file from version control";
  TRY(CheckNoConflictMarkers(text).Hint(
      fmt::format("finish the merge, keeping both sides of [{}]", BorrowedHashesTable())));
  const JsonDocument document = TRY(ParseToml(text).Hint(kHint));
  TRY(CheckVersionOf(document));
  return ReadHashes(document, BorrowedHashesTable()).Hint(kHint);
}

Status RuntimeLock::CheckVersion(std::string_view text) {
  const Result<JsonDocument> document = ParseToml(text);
  return document ? CheckVersionOf(*document) : Ok{};
}

Result<RuntimeLock> RuntimeLock::Parse(std::string_view text) {
  TRY(CheckNoConflictMarkers(text).Hint(
      "take one side of the merge, or run `tidegate build --update-runtime`"));
  const JsonDocument document = TRY(ParseToml(text).Hint(kRewriteHint));
  TRY(CheckVersionOf(document));

  SettingsReader root(document.root());
  std::int64_t version = 0;
  root.Read("version", version, kFormatVersion, kFormatVersion);
  if (version == 0) root.Reject("version", "is missing");

  RuntimeLock lock{.runtime = ReadSystem(root.Table("runtime")),
                   .interpreters = ReadInterpreters(root.Table("interpreters"))};
  if (document["compiler"]) lock.compiler = ReadSystem(root.Table("compiler"));
  const Ecosystem of_tools = OwnerOf(&EcosystemTraits::build_tools_table);
  SettingsReader tools = root.Table(of_tools.traits().build_tools_table);
  for (const std::string& source : tools.Keys()) {
    lock.python_build_tools[source] = ReadPins(tools, source, of_tools);
  }
  root.Skip(BorrowedHashesTable());
  lock.borrowed_hashes = TRY(ReadHashes(document, BorrowedHashesTable()).Hint(kRewriteHint));
  root.Skip("script_downloads");
  lock.script_downloads = TRY(ReadHashes(document, "script_downloads").Hint(kRewriteHint));
  root.Skip("file_hashes");
  lock.file_hashes = TRY(ReadHashes(document, "file_hashes").Hint(kRewriteHint));
  root.Skip("package_managers");
  if (document["package_managers"]) lock.managers = TRY(ReadManagers(document).Hint(kRewriteHint));
  TRY(root.Finish().Hint(kRewriteHint));
  return lock;
}

std::string RuntimeLock::ToString() const {
  std::string text = fmt::format(
      "# Written by tidegate. Commit it; `tidegate build --update-runtime` renews it.\n"
      "version = {}\n{}",
      kFormatVersion, SystemTable("runtime", runtime));
  if (!interpreters.empty()) text += "\n[interpreters]\n";
  for (const auto& [name, pins] : interpreters) text += name + " = " + PinList(pins);
  if (compiler) text += SystemTable("compiler", *compiler);
  if (!python_build_tools.empty()) {
    text += fmt::format("\n[{}]\n",
                        OwnerOf(&EcosystemTraits::build_tools_table).traits().build_tools_table);
  }
  for (const auto& [source, pins] : python_build_tools)
    text += TomlString(source) + " = " + PinList(pins);
  if (managers) text += ManagersTable(*managers);
  return text + HashTable("script_downloads", script_downloads) +
         HashTable("file_hashes", file_hashes) + HashTable(BorrowedHashesTable(), borrowed_hashes);
}

}  // namespace tidegate
