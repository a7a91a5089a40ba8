#include "gate/pattern_list.h"

#include <algorithm>

#include "core/text.h"
#include "core/text_file.h"

namespace tidegate {
namespace {

std::string KeyOf(const PackageId& package) {
  return ToLower(package.ToString());
}

}  // namespace

Status PatternList::AddLines(std::string_view text) {
  for (const auto& [number, line] : TRY(ReadListLines(text))) {
    const auto [pattern, reason] = Cut(line, "\t");
    ReleasePattern parsed =
        TRY(ReleasePattern::Parse(pattern).While(fmt::format("line {}", number)));
    Add({std::move(parsed), std::string(Trim(reason))});
  }
  return Ok{};
}

void PatternList::Add(Entry entry) {
  const std::optional<PackageId> package = entry.pattern.OnlyPackage();
  entries_[package ? KeyOf(*package) : ""].push_back(std::move(entry));
}

std::vector<const PatternList::Entry*> PatternList::Find(const Release& release) const {
  std::vector<const Entry*> found;
  if (entries_.empty()) return found;
  for (const std::string& key : {KeyOf(release.package), std::string()}) {
    const auto bucket = entries_.find(key);
    if (bucket == entries_.end()) continue;
    for (const Entry& entry : bucket->second) {
      if (entry.pattern.Covers(release)) found.push_back(&entry);
    }
  }
  return found;
}

bool PatternList::NamesVersions() const {
  return std::ranges::any_of(entries_, [](const auto& bucket) {
    return !std::ranges::all_of(bucket.second, &ReleasePattern::CoversEveryVersion,
                                &Entry::pattern);
  });
}

bool PatternList::Mentions(Ecosystem ecosystem) const {
  return std::ranges::any_of(entries_, [&](const auto& bucket) {
    return std::ranges::any_of(
        bucket.second, [&](const Entry& entry) { return entry.pattern.ecosystem() == ecosystem; });
  });
}

std::vector<PackageId> PatternList::Names() const {
  std::vector<PackageId> names;
  for (const auto& [key, entries] : entries_) {
    if (!key.empty()) names.push_back(*entries.front().pattern.OnlyPackage());
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace tidegate
