#include "trustgraph/render/diff_sections.h"

#include <map>
#include <utility>

#include "core/text.h"

namespace tidegate::trust {
namespace {

using DiffRows = std::vector<DiffSection::Row>;

/// A wheel may hold hundreds of native files, and a person may hold hundreds of packages.
constexpr std::size_t kMostInOneRow = 4;

std::string FirstFew(std::vector<std::string> items) {
  if (items.size() > kMostInOneRow + 1) {
    items[kMostInOneRow] = fmt::format("and {} more", items.size() - kMostInOneRow);
    items.resize(kMostInOneRow + 1);
  }
  return Join(items, ", ");
}

DiffRows RowsOf(const std::vector<Subject>& packages) {
  DiffRows rows;
  for (const Subject& package : packages) rows.push_back({package.ToString()});
  return rows;
}

DiffRows RowsOf(const std::vector<Trait>& traits) {
  DiffRows rows;
  for (const auto& [package, text, verdict] : traits) {
    rows.push_back({package.ToString(), verdict == Verdict::kAllow
                                            ? text
                                            : fmt::format("[{}] {}", NameOf(verdict), text)});
  }
  return rows;
}

DiffRows RowsOf(const Holdings& people) {
  DiffRows rows;
  for (const auto& [name, packages] : people) {
    std::vector<std::string> ids;
    for (const Subject& package : packages) ids.push_back(package.ToString());
    rows.push_back({name, FirstFew(std::move(ids))});
  }
  return rows;
}

DiffRows RowsOf(const std::vector<VersionChange>& changes) {
  DiffRows rows;
  for (const auto& [package, from, to] : changes) {
    rows.push_back({package.ToString(),
                    from == to ? Join(to, ", ") + ", with other bytes"
                               : fmt::format("{} → {}", Join(from, ", "), Join(to, ", "))});
  }
  return rows;
}

DiffRows RowsOf(const std::vector<HashChange>& changes) {
  DiffRows rows;
  for (const auto& [package, from, to] : changes)
    rows.push_back({package.ToString(), fmt::format("{} → {}", from, to)});
  return rows;
}

DiffRows RowsByPackage(const std::vector<Trait>& traits) {
  std::map<Subject, std::vector<std::string>> texts;
  for (const Trait& trait : traits) texts[trait.package].push_back(trait.text);
  DiffRows rows;
  for (auto& [package, each] : texts)
    rows.push_back({package.ToString(), FirstFew(std::move(each))});
  return rows;
}

}  // namespace

std::vector<DiffSection> SectionsOf(const Diff& diff) {
  const auto section = [](const char* title, const auto& items, bool needs_attention) {
    return DiffSection{title, items.size(), needs_attention, RowsOf(items)};
  };
  const auto& [binaries_gained, binaries_lost] = diff.binaries;
  std::vector<DiffSection> sections = {
      section("SAME VERSION, DIFFERENT HASH", diff.rehashed, true),
      section("New findings", diff.findings.gained, true),
      section("Not examined, so their scripts and native files are unknown", diff.not_examined,
              true),
      section("New install scripts", diff.scripts.gained, true),
      {"New native files", binaries_gained.size(), true, RowsByPackage(binaries_gained)},
      section("New people", diff.people_gained, true),
      section("Packages added", diff.added, false),
      section("Packages changed", diff.changed, false),
      section("Packages removed", diff.removed, false),
      section("Findings gone", diff.findings.lost, false),
      section("Install scripts gone", diff.scripts.lost, false),
      {"Native files gone", binaries_lost.size(), false, RowsByPackage(binaries_lost)},
      section("People gone", diff.people_lost, false)};
  std::erase_if(sections, [](const DiffSection& each) { return each.rows.empty(); });
  return sections;
}

std::string HeadlineOf(const Diff& diff) {
  if (diff.IsEmpty()) return "Nothing changed.";
  std::string text =
      fmt::format("{} added, {} changed, {} removed.", Count(diff.added.size(), "package"),
                  diff.changed.size(), diff.removed.size());
  std::vector<std::string> gains;
  for (const auto& [count, noun] : {std::pair(diff.rehashed.size(), "altered archive"),
                                    {diff.findings.gained.size(), "finding"},
                                    {diff.scripts.gained.size(), "install script"},
                                    {diff.binaries.gained.size(), "native file"}}) {
    if (count > 0) gains.push_back(Count(count, noun));
  }
  if (const std::size_t count = diff.people_gained.size())
    gains.push_back(fmt::format("{} {}", count, count == 1 ? "person" : "people"));
  if (!gains.empty()) text += fmt::format(" New: {}.", Join(gains, ", "));
  if (Blocks(diff.verdict))
    text += fmt::format(" The gate's verdict on the result is {}.", NameOf(diff.verdict));
  return text;
}

}  // namespace tidegate::trust
