#include "gate/feeds/name_list.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/text.h"
#include "gate/feeds/text_lists.h"

namespace tidegate {
namespace {

struct CheckedName {
  PackageId package;
  std::string target;
};

std::string Locate(const NameList::Entry& entry, std::string_view message) {
  return entry.line_number == 0 ? std::string(message)
                                : fmt::format("line {}: {}", entry.line_number, message);
}

Result<CheckedName> CheckName(Ecosystem ecosystem, const NameList::Entry& entry) {
  PackageId package = TRY(PackageId::Parse(ecosystem, entry.name));
  const Result<PackageId> target = PackageId::Parse(ecosystem, entry.target);
  // Listings ignore letter case, so this one would deny the package that it means to protect.
  if (target && *target == package) {
    return Error(Code::kBadInput, "'{}' is listed as imitating itself", entry.name);
  }
  return CheckedName{std::move(package), target ? target->name() : ""};
}

Result<std::vector<CheckedName>> CheckNames(const NameList& list, const FeedSource& source,
                                            FeedDraft& draft) {
  std::vector<CheckedName> names;
  for (const NameList::Entry& entry : list.entries) {
    const auto ecosystem =
        entry.ecosystem.empty() ? source.ecosystem : EcosystemNamed(entry.ecosystem);
    if (!ecosystem && entry.ecosystem.empty()) {
      const std::string problem = fmt::format("'{:.100}' has no ecosystem", entry.name);
      return Error(Code::kBadInput, "{}", Locate(entry, problem))
          .Hint(fmt::format("give --ecosystem {} (in a policy, the source's `ecosystem`)",
                            FeedEcosystems()));
    }
    if (!ecosystem || ecosystem->traits().is_system) continue;
    if (source.ecosystem && ecosystem != source.ecosystem) continue;
    if (Result<CheckedName> name = CheckName(*ecosystem, entry)) {
      names.push_back(*std::move(name));
    } else {
      draft.Skip(Locate(entry, name.error().message()));
    }
  }
  if (draft.skipped().count > names.size()) {
    return Error(Code::kBadInput, "most of it is not package names; {}",
                 draft.skipped().first_reason);
  }
  return names;
}

Status AddRankings(const std::vector<CheckedName>& names, std::size_t top, FeedDraft& draft) {
  std::map<Ecosystem, std::vector<std::string>> rankings;
  std::set<PackageId> seen;
  for (const CheckedName& name : names) {
    std::vector<std::string>& ranking = rankings[name.package.ecosystem()];
    if (ranking.size() < top && seen.insert(name.package).second) {
      ranking.push_back(name.package.name());
    }
  }
  for (const auto& [ecosystem, ranking] : rankings) TRY(draft.AddRanking(ecosystem, ranking));
  return Ok{};
}

constexpr std::string_view kMissingModulesKey = "modulenotfound";

Result<std::vector<std::string>> MissingModulesOf(std::string_view line) {
  const JsonDocument row = TRY(JsonDocument::Parse(line));
  const JsonView given = row[kMissingModulesKey];
  if (!given || given.String() == "") return std::vector<std::string>();
  if (given.IsArray()) return given.Strings();
  const Result<JsonDocument> inner = JsonDocument::Parse(given.Text());
  if (!inner || !inner->root().IsArray()) {
    return Error(Code::kBadInput, "\"{}\" must hold a JSON array of names", kMissingModulesKey);
  }
  return inner->root().Strings();
}

/// The name of the ecosystem that a published list is about; empty if there is none.
std::string EcosystemOfLayout(std::string_view layout) {
  for (const Ecosystem ecosystem : AllEcosystems()) {
    if (std::ranges::count(Words(ecosystem.traits().lore.feed_layouts), layout) > 0)
      return std::string(NameOf(ecosystem));
  }
  return "";
}

using Counts = std::vector<std::pair<std::string_view, JsonView>>;

NameList MostDownloaded(Counts counts, const std::string& ecosystem, std::size_t top) {
  const auto rank = [](const Counts::value_type& count) {
    return std::pair(-std::max<std::int64_t>(count.second.Integer().value_or(0), 0), count.first);
  };
  const auto end = counts.begin() + static_cast<std::ptrdiff_t>(std::min(top, counts.size()));
  std::ranges::partial_sort(counts, end, {}, rank);
  counts.erase(end, counts.end());

  NameList list{.format = FeedFormat::kPopular};
  for (const auto& [name, downloads] : counts) {
    if (downloads.Integer() <= 0) break;
    list.entries.push_back({ecosystem, std::string(name)});
  }
  return list;
}

}  // namespace

Status AddNameList(const NameList& list, FeedFormat format, const FeedSource& source,
                   FeedDraft& draft) {
  const std::vector<CheckedName> names = TRY(CheckNames(list, source, draft));
  if (format == FeedFormat::kPopular) return AddRankings(names, source.top, draft);
  for (const CheckedName& name : names) TRY(draft.AddName(name.package, name.target));
  return Ok{};
}

bool IsSlopsquatting(std::string_view text) {
  const std::string_view line = DelimitedText(text).NextLine();
  if (!Contains(line, kMissingModulesKey)) return false;
  const Result<JsonDocument> row = JsonDocument::Parse(line);
  if (!row) return false;
  // In download counts, a package may have that name.
  return std::ranges::any_of(row->root().Members(), [](const auto& member) {
    return member.first == kMissingModulesKey && !member.second.Integer();
  });
}

Result<NameList> ParseSlopsquatting(std::string_view text) {
  NameList list{.format = FeedFormat::kHallucinated};
  const std::string ecosystem = EcosystemOfLayout("slopsquatting");
  DelimitedText lines(text);
  for (std::string_view line = lines.NextLine(); !line.empty(); line = lines.NextLine()) {
    const std::string place = fmt::format("the record on line {}", lines.line_number());
    for (const std::string& name : TRY(MissingModulesOf(line).While(place))) {
      list.entries.push_back({.ecosystem = ecosystem,
                              .name = std::string(Trim(name)),
                              .line_number = lines.line_number()});
    }
  }
  return list;
}

std::optional<NameList> ParseDownloadCounts(const JsonView& root, const FeedSource& source) {
  Counts counts;
  for (const JsonView row : root["rows"].Items()) {
    const std::optional<std::string_view> name = row["project"].String();
    if (!name || !row["download_count"].Integer()) return std::nullopt;
    counts.emplace_back(*name, row["download_count"]);
  }
  if (root["rows"].IsArray())
    return MostDownloaded(std::move(counts), EcosystemOfLayout("top-packages"), source.top);

  counts = root.Members();
  const auto is_count = [](const auto& member) {
    return !member.second || member.second.Integer();
  };
  if (!root.IsObject() || !std::ranges::all_of(counts, is_count)) return std::nullopt;
  return MostDownloaded(std::move(counts),
                        source.ecosystem ? "" : EcosystemOfLayout("download-counts"), source.top);
}

}  // namespace tidegate
