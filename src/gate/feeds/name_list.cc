#include "gate/feeds/name_list.h"

#include <map>
#include <set>

#include "core/debian/traits.h"
#include "core/text.h"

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
          .Hint("give --ecosystem npm or pypi (in a policy, the source's `ecosystem`)");
    }
    if (!ecosystem || ecosystem == debian::kEcosystem) continue;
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

}  // namespace

Status AddNameList(const NameList& list, FeedFormat format, const FeedSource& source,
                   FeedDraft& draft) {
  const std::vector<CheckedName> names = TRY(CheckNames(list, source, draft));
  if (format == FeedFormat::kPopular) return AddRankings(names, source.top, draft);
  for (const CheckedName& name : names) TRY(draft.AddName(name.package, name.target));
  return Ok{};
}

}  // namespace tidegate
