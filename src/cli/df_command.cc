#include <algorithm>
#include <array>
#include <ranges>

#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "core/limits.h"
#include "core/text.h"
#include "workflow/retention/space.h"

namespace tidegate::cli {
namespace {

using TextRows = std::vector<std::vector<std::string>>;

/// The most recently used first. Evicted ones are only counted in the text: there may be thousands.
std::string DescribeImageSpace(const HomeSpace& space, Json& json) {
  Json images = Json::Array();
  TextRows rows = {{"IMAGE", "TAGS", "LAST USED", "SIZE", "SHARED", "OWN", "KEPT"}};
  std::size_t evicted = 0;
  for (const ImageSpace& image : std::views::reverse(space.images)) {
    const ImageState& state = image.state;
    const std::uint64_t shared_bytes = image.size_bytes - image.own_bytes;
    images.Push(Json::Object({{"image", state.digest.ToString()},
                              {"tags", state.tags},
                              {"used_at", FormatTimestamp(state.used_at)},
                              {"evicted", state.evicted_at != 0},
                              {"size_bytes", image.size_bytes},
                              {"shared_bytes", shared_bytes},
                              {"own_bytes", image.own_bytes},
                              {"kept_because", NullIfEmpty(image.kept_because)}}));
    if (state.evicted_at != 0) {
      ++evicted;
      continue;
    }
    rows.push_back({state.digest.ToString().substr(0, 19), Join(state.tags, ","),
                    FormatTimestamp(state.used_at), HumanSize(image.size_bytes),
                    HumanSize(shared_bytes), HumanSize(image.own_bytes),
                    image.kept_because.empty() ? "no, it may go" : image.kept_because});
  }
  json.Add("images", std::move(images));
  std::string text = rows.size() > 1 ? "\n" + Table(rows) : "";
  if (evicted > 0)
    text += fmt::format("\n`tidegate image ls` also lists {}\n", Count(evicted, "evicted image"));
  return text;
}

Result<int> ShowSpace(Invocation& invocation) {
  const Context& context = *TRY(invocation.OpenContext());
  const HomeSettings settings = TRY(HomeSettings::Of(context.policy));
  const std::vector<HomeFile> files = TRY(ListHomeFiles(context.store));
  const HomeSpace space = TRY(HomeSpace::Of(context.store, files, settings, Now()));

  std::array<std::uint64_t, kHomePartNames.size()> evictable{};
  std::uint64_t evictable_bytes = 0;
  for (const Eviction& eviction : space.evictions) {
    evictable.at(static_cast<std::size_t>(eviction.part)) += eviction.size_bytes;
    evictable_bytes += eviction.size_bytes;
  }
  Json parts = Json::Array();
  TextRows rows = {{"PART", "SIZE", "MAY GO"}};
  for (std::size_t i = 0; i < kHomePartNames.size(); ++i) {
    parts.Push(Json::Object({{"name", kHomePartNames.at(i)},
                             {"size_bytes", space.part_bytes.at(i)},
                             {"evictable_bytes", evictable.at(i)}}));
    rows.push_back({std::string(kHomePartNames.at(i)), HumanSize(space.part_bytes.at(i)),
                    HumanSize(evictable.at(i))});
  }
  const std::uint64_t size_bytes = TotalSizeOf(files);
  const auto budget_bytes = static_cast<std::uint64_t>(settings.max_size_mib) * limits::kMiB;
  rows.push_back({"total", HumanSize(size_bytes), HumanSize(evictable_bytes)});
  rows.push_back({"budget", budget_bytes == 0 ? "none" : HumanSize(budget_bytes)});
  Json json = Json::Object({{"verdict", "allow"},
                            {"size_bytes", size_bytes},
                            {"budget_bytes", budget_bytes == 0 ? Json() : Json(budget_bytes)},
                            {"evictable_bytes", evictable_bytes},
                            {"parts", parts}});
  const std::string images = DescribeImageSpace(space, json);
  return invocation.Answer(json, Table(rows) + images);
}

}  // namespace

void AddDfCommand(CommandSpec image) {
  image.Subcommand("df", "Show what takes the home's space, and what may go").Does(ShowSpace);
}

}  // namespace tidegate::cli
