#include "gate/names/bad_names.h"

#include <unordered_map>

#include "core/pypi/traits.h"
#include "core/text.h"
#include "gate/names/built_in_lists.h"

namespace tidegate {
namespace {

using Kind = ListedName::Kind;
/// By "npm:name", in lower case.
using BadNames = std::unordered_map<std::string, ListedName>;

std::string PypiKey(std::string_view name) {
  return "pypi:" + pypi::NormalizeName(name);
}

void AddIncidents(std::string_view list, Kind kind, BadNames& names) {
  ForEachRow(list, [&](std::string_view row) {
    auto [name, rest] = Cut(row, "\t");
    const auto [suggestion, reason] = Cut(rest, "\t");
    names.try_emplace(Consume(name, "pypi:") ? PypiKey(name) : ToLower(name),
                      ListedName{kind, std::string(reason), std::string(suggestion)});
  });
}

BadNames ReadLists() {
  BadNames names;
  AddIncidents(KnownTypoList(), Kind::kTypo, names);
  AddIncidents(HallucinatedList(), Kind::kHallucinated, names);
  ForEachRow(PythonImportList(), [&](std::string_view row) {
    const auto [module, distribution] = Cut(row, "\t");
    names.try_emplace(
        PypiKey(module),
        ListedName{
            Kind::kHallucinated,
            fmt::format("{} is the name that Python code imports, not the package's", module),
            std::string(distribution)});
  });
  ForEachRow(PythonStdlibList(), [&](std::string_view module) {
    names.try_emplace(
        PypiKey(module),
        ListedName{
            Kind::kHallucinated,
            fmt::format("{} is in Python's standard library, and needs no package", module)});
  });
  return names;
}

}  // namespace

std::optional<ListedName> FindBuiltInBadName(const PackageId& package) {
  static const BadNames names = ReadLists();
  const auto found = names.find(ToLower(package.ToString()));
  if (found == names.end()) return std::nullopt;
  return found->second;
}

}  // namespace tidegate
