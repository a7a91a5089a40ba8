#include "gate/pattern_list.h"

#include <fnmatch.h>

#include <algorithm>

#include "core/text.h"
#include "core/text_file.h"

namespace tidegate {
namespace {

std::string EntryForms() {
  std::vector<std::string> forms;
  for (const Ecosystem ecosystem : AllEcosystems()) {
    for (const std::string_view example : Words(ecosystem.traits().example_patterns))
      forms.push_back(fmt::format(R"("{}:{}")", NameOf(ecosystem), example));
  }
  return "write it like " + JoinWithOr(forms);
}

/// `text` starts at the sign after the name. Gives an empty function if it is no range.
Result<VersionTest> ParseVersions(const EcosystemTraits& traits, std::string_view text) {
  Consume(text, "@");
  text = Trim(text);
  if (traits.parse_range != nullptr) return traits.parse_range(text);
  Consume(text, traits.exact_sign);
  if (!traits.is_valid_version(text)) return VersionTest();
  return [is_same = traits.is_same_version, only = std::string(text)](std::string_view version) {
    return is_same(only, version);
  };
}

std::string KeyOf(const PackageId& package) {
  return ToLower(package.ToString());
}

}  // namespace

bool NameMatches(std::string_view pattern, const PackageId& package) {
  std::string glob = package.ecosystem().NormalizeName(pattern);
  if (glob.starts_with('@') && !Contains(glob, "/")) glob += "/*";
  return fnmatch(glob.c_str(), package.name().c_str(), FNM_CASEFOLD) == 0;
}

bool CouldMatchAName(Ecosystem ecosystem, std::string_view pattern) {
  const std::string name = ToLower(ReplaceAll(pattern, "*", "a"));
  // A bare scope stands for all in it, and a leading star may stand for the start of one.
  const std::string scoped = (pattern.starts_with('*') ? "@" : "") + name;
  return IsAlphanumericOr(name, "@/-_.+'()") &&
         (PackageId::Parse(ecosystem, name) || PackageId::Parse(ecosystem, scoped) ||
          (name.starts_with('@') && PackageId::Parse(ecosystem, name + "/a")));
}

Result<ReleasePattern> ReleasePattern::Parse(std::string_view text) {
  const auto refuse = [&](std::string_view reason, std::string hint = EntryForms()) {
    return Error(Code::kBadInput, "'{:.250}' {}", text, reason).Hint(std::move(hint));
  };
  const auto [prefix, rest] = Cut(Trim(text), ":");
  const std::optional<Ecosystem> ecosystem = EcosystemNamed(prefix);
  if (!ecosystem) {
    std::vector<std::string> prefixes;
    for (const Ecosystem each : AllEcosystems())
      prefixes.push_back(fmt::format("{}:", NameOf(each)));
    return refuse("does not start with " + JoinWithOr(prefixes));
  }

  ReleasePattern pattern(*ecosystem, Trim(text));
  const std::string_view entry = Trim(rest);
  const std::size_t split = std::min(entry.find_first_of("@=<>!~", 1), entry.size());
  pattern.name_ = Trim(entry.substr(0, split));
  if (!CouldMatchAName(*ecosystem, pattern.name_)) return refuse("does not name a package");
  if (const std::string_view versions = entry.substr(split);
      !versions.empty() && versions != "@*" && versions != "@") {
    Result<VersionTest> test = ParseVersions(ecosystem->traits(), versions);
    if (!test) return refuse(test.error().message(), test.error().hint());
    if (!*test) return refuse("has no valid version range");
    pattern.includes_version_ = *std::move(test);
  }
  return pattern;
}

bool ReleasePattern::Names(const PackageId& package) const {
  return package.ecosystem() == ecosystem_ && NameMatches(name_, package);
}

bool ReleasePattern::Covers(const Release& release) const {
  return Names(release.package) && (CoversEveryVersion() || includes_version_(release.version));
}

std::optional<PackageId> ReleasePattern::OnlyPackage() const {
  Result<PackageId> package = PackageId::Parse(ecosystem_, name_);
  if (!package || Contains(name_, "*")) return std::nullopt;
  return *std::move(package);
}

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
