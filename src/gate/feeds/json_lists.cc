#include "gate/feeds/json_lists.h"

#include <algorithm>

#include "core/npm/traits.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "gate/feeds/text_lists.h"

namespace tidegate {
namespace {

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

using Counts = std::vector<std::pair<std::string_view, JsonView>>;

NameList MostDownloaded(Counts counts, Ecosystem ecosystem, std::size_t top) {
  const auto rank = [](const Counts::value_type& count) {
    return std::pair(-std::max<std::int64_t>(count.second.Integer().value_or(0), 0), count.first);
  };
  const auto end = counts.begin() + static_cast<std::ptrdiff_t>(std::min(top, counts.size()));
  std::ranges::partial_sort(counts, end, {}, rank);
  counts.erase(end, counts.end());

  NameList list{.format = FeedFormat::kPopular};
  for (const auto& [name, downloads] : counts) {
    if (downloads.Integer() <= 0) break;
    list.entries.push_back({std::string(NameOf(ecosystem)), std::string(name)});
  }
  return list;
}

}  // namespace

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
  DelimitedText lines(text);
  for (std::string_view line = lines.NextLine(); !line.empty(); line = lines.NextLine()) {
    const std::string place = fmt::format("the record on line {}", lines.line_number());
    for (const std::string& name : TRY(MissingModulesOf(line).While(place))) {
      list.entries.push_back({.ecosystem = "pypi",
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
    return MostDownloaded(std::move(counts), pypi::kEcosystem, source.top);

  counts = root.Members();
  const auto is_count = [](const auto& member) {
    return !member.second || member.second.Integer();
  };
  if (!root.IsObject() || !std::ranges::all_of(counts, is_count)) return std::nullopt;
  return MostDownloaded(std::move(counts), source.ecosystem.value_or(npm::kEcosystem), source.top);
}

}  // namespace tidegate
