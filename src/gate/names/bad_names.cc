#include "gate/names/bad_names.h"

#include <unordered_map>

#include "core/embedded.h"
#include "core/text.h"
#include "gate/names/ranked_names.h"

namespace tidegate {
namespace {

using Kind = ListedName::Kind;
/// By "ecosystem:name", in lower case.
using BadNames = std::unordered_map<std::string, ListedName>;

BadNames ReadBadNames() {
  BadNames names;
  const auto add = [&](Ecosystem ecosystem, std::string_view name, const ListedName& listed) {
    names.try_emplace(
        ToLower(fmt::format("{}:{}", NameOf(ecosystem), ecosystem.NormalizeName(name))), listed);
  };
  const auto add_incidents = [&](std::string_view list, Kind kind) {
    ForEachRow(list, [&](std::string_view row) {
      const auto [package, rest] = Cut(row, "\t");
      const auto [prefix, name] = Cut(package, ":");
      const auto [suggestion, reason] = Cut(rest, "\t");
      if (const std::optional<Ecosystem> ecosystem = EcosystemNamed(prefix))
        add(*ecosystem, name, {kind, std::string(reason), std::string(suggestion)});
    });
  };
  add_incidents(KnownTypoList(), Kind::kTypo);
  add_incidents(HallucinatedList(), Kind::kHallucinated);
  for (const Ecosystem ecosystem : AllEcosystems()) {
    const NameLore& lore = ecosystem.traits().lore;
    ForEachRow(TextOf(lore.import_names), [&](std::string_view row) {
      const auto [module, package] = Cut(row, "\t");
      add(ecosystem, module,
          {Kind::kHallucinated,
           fmt::format("{} is the name that {} code imports, not the package's", module,
                       lore.language),
           std::string(package)});
    });
    ForEachRow(TextOf(lore.standard_modules), [&](std::string_view module) {
      add(ecosystem, module,
          {Kind::kHallucinated, fmt::format("{} is in {}'s standard library, and needs no package",
                                            module, lore.language)});
    });
  }
  return names;
}

}  // namespace

std::string_view KnownTypoList() {
  return EMBEDDED_FILE(known_typos);
}

std::string_view HallucinatedList() {
  return EMBEDDED_FILE(hallucinated_names);
}

std::optional<ListedName> FindBuiltInBadName(const PackageId& package) {
  static const BadNames names = ReadBadNames();
  const auto found = names.find(ToLower(package.ToString()));
  if (found == names.end()) return std::nullopt;
  return found->second;
}

}  // namespace tidegate
