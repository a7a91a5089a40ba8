#include "gate/feeds/osv_record.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/text.h"
#include "core/text_file.h"
#include "gate/feeds/cvss.h"
#include "gate/feeds/text_lists.h"

namespace tidegate {
namespace {

/// In the order of RangeEvent::Kind.
constexpr std::array<std::string_view, 4> kEventNames = {"introduced", "fixed", "last_affected",
                                                         "limit"};

Result<std::vector<JsonView>> ListAt(const JsonView& object, std::string_view key) {
  const JsonView list = object[key];
  if (list && !list.IsArray()) return Error(Code::kBadInput, "\"{}\" must be an array", key);
  return list.Items();
}

/// Records and their "affected" entries state severity in the same way.
Severity SeverityOf(const JsonView& holder) {
  const std::string label = ToLower(holder["database_specific"]["severity"].Text());
  if (label == "medium") return Severity::kModerate;
  for (const Severity severity :
       {Severity::kLow, Severity::kModerate, Severity::kHigh, Severity::kCritical}) {
    if (label == NameOf(severity)) return severity;
  }
  Severity worst = Severity::kUnknown;
  for (const JsonView rating : holder["severity"].Items()) {
    worst = std::max(worst, SeverityOfCvss(rating["score"].Text()));
  }
  return worst;
}

bool NamesMalwareWeakness(const JsonView& holder) {
  const JsonView extras = holder["database_specific"];
  std::vector<std::string> weaknesses = extras["cwe_ids"].Strings();
  for (const JsonView entry : extras["cwes"].Items()) weaknesses.push_back(entry["cweId"].Text());
  return std::ranges::count(weaknesses, "CWE-506") > 0;
}

std::optional<Ecosystem> EcosystemInOsv(std::string_view name) {
  const std::string lower = ToLower(name);
  for (const Ecosystem ecosystem : SpecEcosystems()) {
    const std::string_view in_osv = ecosystem.traits().osv_name;
    const bool is_named = name == in_osv || name == Cut(in_osv, ":").first;
    if (lower == NameOf(ecosystem) || (!name.empty() && is_named)) return ecosystem;
  }
  return std::nullopt;
}

/// The part that is the same for each of a record's packages.
Advisory Describe(const JsonView& record, Ecosystem ecosystem) {
  Advisory advisory{.id = record["id"].Text(),
                    .summary = std::string(Trim(record["summary"].Text())),
                    .aliases = record["aliases"].Strings(),
                    .severity = SeverityOf(record),
                    .ecosystem = ecosystem};
  const auto is_malware_id = [](const std::string& id) { return id.starts_with("MAL-"); };
  advisory.is_malware = is_malware_id(advisory.id) ||
                        std::ranges::any_of(advisory.aliases, is_malware_id) ||
                        NamesMalwareWeakness(record);
  if (advisory.summary.empty()) {
    const std::string details = record["details"].Text();
    advisory.summary = fmt::format("{:.160}", Trim(Cut(Trim(details), "\n").first));
  }
  return advisory;
}

Result<AffectedRange> ReadRange(const JsonView& range) {
  AffectedRange events;
  for (const JsonView event : TRY(ListAt(range, "events"))) {
    const std::size_t former_size = events.size();
    for (std::size_t kind = 0; kind < kEventNames.size(); ++kind) {
      if (const std::optional<std::string_view> version = event[kEventNames[kind]].String()) {
        events.push_back({static_cast<RangeEvent::Kind>(kind), std::string(Trim(*version))});
      }
    }
    if (events.size() == former_size) {
      return Error(Code::kBadInput, "{:.100} is not a range event", event.Dump());
    }
  }
  // The schema demands a start. Reading its absence as "nothing" would hide the advisory.
  if (std::ranges::count(events, RangeEvent::Kind::kIntroduced, &RangeEvent::kind) == 0 &&
      !events.empty()) {
    events.insert(events.begin(), {RangeEvent::Kind::kIntroduced, "0"});
  }
  return events;
}

Status AddAffected(const JsonView& entry, Advisory& advisory) {
  advisory.severity = std::max(advisory.severity, SeverityOf(entry));
  advisory.is_malware = advisory.is_malware || NamesMalwareWeakness(entry);
  for (const JsonView version : TRY(ListAt(entry, "versions"))) {
    if (!version.String()) return Error(Code::kBadInput, "\"versions\" must hold strings");
    advisory.versions.emplace_back(Trim(version.Text()));
  }
  for (const JsonView range : TRY(ListAt(entry, "ranges"))) {
    // Commits say nothing about the order of releases.
    if (range["type"].String() == "GIT") continue;
    AffectedRange events = TRY(ReadRange(range));
    if (!events.empty()) advisory.ranges.push_back(std::move(events));
  }
  return Ok{};
}

/// Debian's tracker lists every CVE that touches a source package, and an up-to-date system has
/// hundreds. Those count that an update would mend, or that Debian calls urgent. A CVSS score rates
/// the upstream program at its worst, so it alone makes none critical. False if this does not
/// count.
bool WeighByUrgency(const JsonView& entry, Advisory& advisory) {
  if (advisory.is_malware || !advisory.ecosystem.traits().is_system) return true;
  // An image holds no kernel, only the headers that are built with it.
  if (entry["package"]["name"].String() == "linux") return false;
  const std::string urgency = entry["ecosystem_specific"]["urgency"].Text();
  if (urgency.empty()) return true;
  if (urgency.starts_with("high")) {
    advisory.severity = Severity::kHigh;
    return true;
  }
  advisory.severity = std::min(advisory.severity, Severity::kHigh);
  if (urgency.starts_with("medium")) advisory.severity = Severity::kModerate;
  if (urgency.starts_with("low")) advisory.severity = Severity::kLow;
  return urgency != "unimportant" && !advisory.AffectsEveryVersion();
}

Result<std::map<PackageId, Advisory>> ReadPackages(const JsonView& record,
                                                   std::optional<Ecosystem> only,
                                                   FeedDraft& draft) {
  std::optional<Advisory> common;
  std::map<PackageId, Advisory> advisories;
  for (const JsonView entry : TRY(ListAt(record, "affected"))) {
    const std::optional<Ecosystem> ecosystem = EcosystemInOsv(entry["package"]["ecosystem"].Text());
    if (!ecosystem || (only && only != ecosystem)) continue;
    if (!common) common = Describe(record, *ecosystem);
    const auto package = PackageId::Parse(*ecosystem, Trim(entry["package"]["name"].Text()));
    if (!package) {
      draft.Skip(common->id + ": " + package.error().message());
      continue;
    }
    Advisory& advisory = advisories.try_emplace(*package, *common).first->second;
    advisory.ecosystem = *ecosystem;
    TRY(AddAffected(entry, advisory));
    if (!WeighByUrgency(entry, advisory)) advisories.erase(*package);
  }
  return advisories;
}

Status ReadRecord(const JsonView& record, std::optional<Ecosystem> only, FeedDraft& draft) {
  const std::string id = record["id"].Text();
  if (id.empty()) return Error(Code::kBadInput, "an OSV record has no \"id\"");
  const Timestamp modified_at = ParseTimestamp(record["modified"].Text()).value_or(0);
  if (const std::string withdrawn = record["withdrawn"].Text(); !withdrawn.empty()) {
    return draft.AddWithdrawal(id, std::max(modified_at, ParseTimestamp(withdrawn).value_or(0)));
  }
  std::map<PackageId, Advisory> advisories = TRY(ReadPackages(record, only, draft).While(id));
  if (advisories.empty()) return draft.AddUnused(id, modified_at);
  for (auto& [package, advisory] : advisories) {
    // A report of malware that names no version is about the package.
    if (advisory.is_malware && advisory.versions.empty() && advisory.ranges.empty()) {
      advisory.ranges.push_back({{RangeEvent::Kind::kIntroduced, "0"}});
    }
    TRY(draft.AddAdvisory(package, {std::move(advisory), modified_at}));
  }
  return Ok{};
}

std::vector<JsonView> RecordsOf(const JsonView& root) {
  if (root.IsArray()) return root.Items();
  return root["vulns"].IsArray() ? root["vulns"].Items() : std::vector{root};
}

}  // namespace

bool IsOsvDocument(const JsonView& root) {
  return std::ranges::any_of(RecordsOf(root), [](const JsonView& record) {
    return record["affected"].IsArray() ||
           (record["id"].String() &&
            (record["modified"] || record["affected"] || record["withdrawn"]));
  });
}

Status ReadOsvDocument(const JsonView& root, std::optional<Ecosystem> only, FeedDraft& draft) {
  for (const JsonView record : RecordsOf(root)) TRY(ReadRecord(record, only, draft));
  return Ok{};
}

Result<FeedChanges> FindChanges(std::string_view list, RecordDates stored) {
  if (!list.ends_with('\n')) return Error(Code::kBadInput, "it is empty or cut off");
  FeedChanges changes;
  Timestamp newest = 0;
  const std::string text = TRY(DecodeText(list));
  DelimitedText rows(text);
  for (std::string_view row = rows.NextLine(); !row.empty(); row = rows.NextLine()) {
    const auto [date, id] = Cut(Trim(row), ",");
    const std::optional<Timestamp> modified_at = ParseTimestamp(date);
    // The id becomes part of a URL.
    if (!modified_at || id.empty() || !IsAlphanumericOr(id, "-_.:")) {
      return Error(Code::kBadInput, "line {} is not a date and an id", rows.line_number());
    }
    newest = std::max(newest, *modified_at);
    const auto known = stored.extract(std::string(id));
    if (!known || known.mapped() < *modified_at) changes.modified.emplace_back(id);
  }
  if (newest == 0) return Error(Code::kBadInput, "it lists no record");
  for (const auto& [id, modified_at] : stored) {
    // The zip that it came from may be newer than this list.
    if (modified_at <= newest) changes.removed.push_back(id);
  }
  return changes;
}

}  // namespace tidegate
