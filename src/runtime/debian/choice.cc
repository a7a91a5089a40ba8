#include "runtime/debian/choice.h"

#include <algorithm>
#include <tuple>

#include "core/text.h"
#include "gate/names/edits.h"

namespace tidegate::debian {
namespace {

std::string LikeliestName(const PackageIndex& index, const std::string& typed) {
  // As other distributions and registries spell the same thing.
  for (const std::string& respelt :
       {ReplaceAll(typed, "-devel", "-dev"), "lib" + ReplaceAll(typed, "-devel", "-dev"),
        ReplaceAll(typed, "python-", "python3-"), typed + "3"}) {
    if (!index.Matching({.name = respelt}).empty()) return respelt;
  }
  // Among so many names, two slips lead from a short one to some other by chance.
  constexpr std::size_t kLongName = 8;
  const int limit = typed.size() < kLongName ? 1 : 2;
  std::optional<std::tuple<int, std::string_view>> best;
  for (const std::string_view name : index.Names()) {
    if (std::abs(std::ssize(name) - std::ssize(typed)) > limit) continue;
    const std::optional<Edits> edits = FindEdits(name, typed, limit);
    if (!edits) continue;
    const std::tuple rank(edits->first.cost + edits->second.cost, name);
    if (!best || rank < *best) best = rank;
  }
  return best ? std::string(std::get<1>(*best)) : "";
}

std::optional<MissingPackage> IfMissing(const PackageIndex& index, const Spec& spec) {
  MissingPackage missing{spec};
  for (const PackageRecord* match : index.Matching({.name = spec.package.name()})) {
    if (spec.version.empty()) return std::nullopt;
    if (match->release.package != spec.package) continue;
    if (spec.Accepts(match->release.version)) return std::nullopt;
    if (std::ranges::count(missing.versions, match->release.version) == 0)
      missing.versions.push_back(match->release.version);
  }
  if (missing.versions.empty()) missing.suggestion = LikeliestName(index, spec.package.name());
  return missing;
}

}  // namespace

Finding MissingPackage::Describe(const Admission& admission) const {
  const std::string& name = spec.package.name();
  if (!versions.empty()) {
    Finding finding = admission.Explain(Error(Code::kNotFound, "Debian 13 has no {}, only {}",
                                              spec.ToString(), Join(versions, " and ")));
    finding.next_step =
        "ask for that version, or for none: tidegate.lock pins the one that is taken";
    return finding;
  }
  Finding finding =
      admission.Explain(Error(Code::kNotFound, "Debian 13 has no package '{}'", name));
  finding.suggestion = suggestion;
  finding.next_step = suggestion.empty()
                          ? "look up the package's name, which may not be that of its command"
                          : fmt::format("if you meant {0}, ask for {0}", suggestion);
  return finding;
}

Result<Choice> ChooseNewest(Catalog& catalog, const Selection& selection, Catalog::Age age) {
  Choice partial;
  const auto choose = [&](const PackageIndex& index) -> Result<std::vector<PackageRecord>> {
    Selection listed = selection;
    std::erase_if(listed.extras, [&](const Spec& extra) {
      std::optional<MissingPackage> missing = IfMissing(index, extra);
      if (missing) partial.missing.push_back(*missing);
      return missing.has_value();
    });
    Result<std::vector<PackageRecord>> records = ResolveClosure(index, listed);
    if (!records || partial.missing.empty()) return records;
    partial.records = *std::move(records);
    // A failure is not remembered as the answer.
    return Error(Code::kNotFound, "a package is missing");
  };
  Result<std::vector<PackageRecord>> whole = catalog.Choose(KeyOf(selection), age, choose);
  if (!partial.records.empty()) return partial;
  return Choice{TRY(std::move(whole))};
}

std::string KeyOf(const Selection& selection) {
  std::string key = fmt::format("{} with {} without {}", kRuntimeBase, Join(selection.wanted, ","),
                                Join(selection.left_out, ","));
  for (const Spec& extra : selection.extras) key += " and " + extra.ToString();
  return selection.extras.empty()
             ? key
             : fmt::format("{} and recommends {}", key, static_cast<int>(selection.recommends));
}

}  // namespace tidegate::debian
