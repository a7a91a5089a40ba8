#include "resolver/conda/solve.h"

#include <algorithm>
#include <set>

#include "core/conda/match_spec.h"
#include "core/target.h"
#include "core/text.h"

namespace tidegate::conda {
namespace {

constexpr int kMostTries = 2000;

/// Python asks for a linker to go with conda's compilers. Ours are Debian's, with their own.
constexpr std::string_view kLeftOut = "ld_impl_linux-64";

/// Names that start with "__" stand for the machine.
bool MachineMeets(const MatchSpec& spec) {
  if (spec.name == "__glibc") return spec.versions.Includes(Target().glibc_version);
  return IsAmong(spec.name, "__linux __unix");
}

/// What is still possible, given the builds that were chosen.
struct Options {
  /// Only for names that some chosen build has mentioned.
  std::map<std::string, Environment> builds;
  std::set<std::string> pending;
  std::set<std::string> chosen;
};

class Solver {
 public:
  Solver(const PackageIndex& index, const std::function<bool(const PackageRecord&)>& usable)
      : index_(index), usable_(usable) {}

  std::optional<Environment> Choose(const PackageRecord& record, Options options) {
    if (++tries_ > kMostTries) return std::nullopt;
    options.builds[record.name()] = {&record};
    options.pending.erase(record.name());
    options.chosen.insert(record.name());
    for (const std::string& spec : record.depends) {
      if (!Narrow(spec, true, options)) return std::nullopt;
    }
    for (const std::string& spec : record.constrains) {
      if (!Narrow(spec, false, options)) return std::nullopt;
    }

    if (options.pending.empty()) {
      Environment environment;
      for (const std::string& name : options.chosen)
        environment.push_back(options.builds.at(name).front());
      return environment;
    }
    // The name with the fewest builds left shows a dead end soonest.
    const std::string next = std::ranges::min(options.pending, {}, [&](const std::string& name) {
      return options.builds.at(name).size();
    });
    for (const PackageRecord* build : options.builds.at(next)) {
      if (!usable_(*build)) continue;
      if (std::optional<Environment> solved = Choose(*build, options)) return solved;
    }
    return std::nullopt;
  }

 private:
  /// False if that leaves no build of a package that is needed.
  bool Narrow(const std::string& text, bool is_needed, Options& options) const {
    const std::optional<MatchSpec> spec = MatchSpec::Parse(text);
    if (!spec) return false;
    if (spec->name.starts_with("__")) return !is_needed || MachineMeets(*spec);
    if (spec->name == kLeftOut) return true;

    const auto [entry, is_new] = options.builds.try_emplace(spec->name);
    Environment& builds = entry->second;
    if (const auto listed = index_.find(spec->name); is_new && listed != index_.end()) {
      for (const PackageRecord& record : listed->second) builds.push_back(&record);
    }
    std::erase_if(builds, [&](const PackageRecord* record) {
      return !spec->Includes(record->release.version, record->build);
    });
    if (options.chosen.contains(spec->name)) return !builds.empty();
    if (is_needed) options.pending.insert(spec->name);
    return !options.pending.contains(spec->name) ||
           std::ranges::any_of(builds, [&](const PackageRecord* build) { return usable_(*build); });
  }

  const PackageIndex& index_;
  const std::function<bool(const PackageRecord&)>& usable_;
  int tries_ = 0;
};

}  // namespace

std::optional<Environment> Solve(const PackageIndex& index, const PackageRecord& root,
                                 const std::function<bool(const PackageRecord&)>& usable) {
  if (!usable(root)) return std::nullopt;
  return Solver(index, usable).Choose(root, {});
}

const PackageRecord* FindStray(const Environment& environment, const PackageRecord& root) {
  std::map<std::string_view, const PackageRecord*> unreached;
  for (const PackageRecord* record : environment) unreached.emplace(record->name(), record);
  unreached.erase(root.name());
  for (Environment pending = {&root}; !pending.empty();) {
    const PackageRecord* record = pending.back();
    pending.pop_back();
    for (std::string_view spec : record->depends) {
      if (const auto reached = unreached.extract(TakeUntil(spec, " <>=!")))
        pending.push_back(reached.mapped());
    }
  }
  return unreached.empty() ? nullptr : unreached.begin()->second;
}

std::string_view FindMissing(const Environment& environment) {
  std::set<std::string_view> present = {kLeftOut};
  for (const PackageRecord* record : environment) present.insert(record->name());
  for (const PackageRecord* record : environment) {
    for (std::string_view spec : record->depends) {
      const std::string_view name = TakeUntil(spec, " <>=!");
      if (!name.starts_with("__") && !present.contains(name)) return name;
    }
  }
  return {};
}

}  // namespace tidegate::conda
