#include "ecosystems/npm/unpinned_check.h"

#include <algorithm>

#include "core/limits.h"
#include "core/parallel_fetch.h"
#include "ecosystems/npm/entry_check.h"
#include "ecosystems/npm/registry.h"
#include "ecosystems/npm/specs.h"
#include "resolver/npm/consistency.h"
#include "resolver/npm/version_picker.h"

namespace tidegate::npm {
namespace {

class UnpinnedChecker {
 public:
  UnpinnedChecker(Context& context, const LockTree& tree, const UnpinnedOptions& options,
                  Report& report)
      : context_(context), tree_(tree), options_(options), report_(report) {}

  void Run() && {
    for (const auto& [path, from] : tree_.Predecessors()) {
      const LockEntry& entry = tree_.entries.find(path)->second;
      if (IsOmitted(entry, options_.omit) || Blocks(report_.VerdictOf(SubjectOf(entry)))) continue;
      AddEdgesOf(path, entry);
    }
    while (!pending_.empty()) {
      if (asked_.size() > limits::kPackagesInTree) {
        return report_.Fail(Error(Code::kBadInput,
                                  "the lockfile leaves more than {} dependencies unpinned",
                                  limits::kPackagesInTree)
                                .Hint(fmt::format("run `{}`", UpdateCommand(tree_.format))));
      }
      std::vector<Wanted> level = std::exchange(pending_, {});
      ParallelFetch(level.size(), kFetchThreads, [&](std::size_t i) {
        level[i].chosen =
            ChooseRelease(context_, level[i].name, level[i].spec.versions, options_.target,
                          Freshness::kRecent, {.sees_refused = true});
      });
      for (Wanted& wanted : level) Judge(wanted);
    }
  }

 private:
  enum class Trust : std::uint8_t {
    kOnlyLockfileAsks,
    kManifestAsks,
    /// An honest lockfile may lack a peer or an optional package, and most installs then do too.
    kManifestOffers,
  };
  struct Wanted {
    PackageSpec spec;
    ClearedName name;
    Trust trust;
    std::optional<Result<KnownRelease>> chosen;
  };

  void AddEdgesOf(std::string_view path, const LockEntry& entry) {
    for (const Edge& edge : tree_.EdgesFrom(path)) {
      if (!IsResolvedAfresh(entry, edge)) continue;
      const Trust trust = TrustIn(entry, edge);
      // A lockfile that lacks what the project asks for has been refused as out of date.
      if (report_.error() && entry.kind == LockEntry::Kind::kProject &&
          trust != Trust::kOnlyLockfileAsks) {
        continue;
      }
      Add(std::string(edge.name), *edge.dependency, trust);
    }
  }

  bool Installs(const Dependency& dependency) const {
    return !dependency.IsPeer() ||
           (options_.installs_peers && tree_.format != LockFormat::kYarnClassic);
  }

  bool IsResolvedAfresh(const LockEntry& dependant, const Edge& edge) const {
    const bool is_project = dependant.IsOwn();
    if (!Installs(*edge.dependency) ||
        (!is_project && std::ranges::count(dependant.manifest.bundled, edge.name) > 0)) {
      return false;
    }
    if (edge.to.empty()) return edge.dependency->kind != Dependency::Kind::kOptionalPeer;
    const LockEntry* held = tree_.Follow(edge.to);
    // The project's links to its own folders have been compared with its manifests.
    if (is_project && held != nullptr && held->IsOwn() && !dependant.doubted.contains(edge.name)) {
      return false;
    }
    if (!HoldsWhatIsAsked(tree_, edge)) return !IsOutOfRange(tree_, dependant, edge);
    if (held->kind != LockEntry::Kind::kRegistry || !held->resolved.empty()) return false;
    // With no URL, yarn takes no entry for a pin, and npm none that a tag asks for.
    const Result<Spec> spec = Spec::Parse(edge.dependency->spec);
    return tree_.format == LockFormat::kYarnClassic ||
           (IsNpmFormat(tree_.format) && spec && spec->kind == Spec::Kind::kTag);
  }

  Trust TrustIn(const LockEntry& dependant, const Edge& edge) const {
    const Dependency* declared = edge.dependency;
    if (!dependant.IsOwn()) {
      const Result<PackageId> package = PackageId::Parse(kEcosystem, dependant.manifest.name);
      const auto published = package
                                 ? options_.published.find({*package, dependant.manifest.version})
                                 : options_.published.end();
      if (published == options_.published.end()) return Trust::kOnlyLockfileAsks;
      const auto found = published->second.find(std::string(edge.name));
      if (found == published->second.end()) return Trust::kOnlyLockfileAsks;
      declared = &found->second;
    }
    if (dependant.doubted.contains(edge.name) || declared->spec != edge.dependency->spec) {
      return Trust::kOnlyLockfileAsks;
    }
    return edge.dependency->IsPeer() || edge.dependency->IsOptional() ? Trust::kManifestOffers
                                                                      : Trust::kManifestAsks;
  }

  void Add(const std::string& name, const Dependency& dependency, Trust trust) {
    if (!asked_.emplace(name, dependency.spec, trust).second) return;
    const Result<Spec> asked = Spec::Parse(dependency.spec);
    if (!asked || (trust == Trust::kManifestOffers && !asked->IsFromRegistry() &&
                   (dependency.IsPeer() || asked->kind == Spec::Kind::kFolder))) {
      return;
    }
    std::optional<PackageSpec> spec =
        PackageSpec::Read({name, dependency.spec}, context_.admission, report_);
    if (!spec) return;
    const Judged<ClearedName> cleared = context_.admission.ClearListed(spec->Pinned());
    if (!Record(spec->Pinned(), cleared.findings)) return;
    // Such as another platform's package, of which the lists have now said all.
    if (trust == Trust::kManifestOffers && dependency.IsOptional() &&
        asked->kind == Spec::Kind::kVersion) {
      return;
    }
    pending_.push_back({*std::move(spec), *cleared, trust});
  }

  void Judge(Wanted& wanted) {
    Result<KnownRelease>& chosen = *wanted.chosen;
    const bool is_offered = wanted.trust == Trust::kManifestOffers;
    if (!chosen) {
      // The tool would get nothing either.
      const bool is_harmless =
          chosen.FailedWith(Code::kNotFound) || (is_offered && context_.http.offline());
      if (!is_harmless) Record(wanted.spec.Pinned(), {context_.admission.Explain(chosen.error())});
      return;
    }
    Candidate& candidate = chosen->candidate;
    candidate.is_vouched_for = wanted.trust == Trust::kManifestAsks;
    if (!Record(candidate.release, is_offered
                                       ? context_.admission.ClearListed(candidate.release).findings
                                       : context_.admission.Admit(candidate).findings)) {
      return;
    }
    const Manifest& manifest = chosen->facts.manifest;
    for (const auto& [name, dependency] : manifest.dependencies) {
      const Edge from_top{name, &dependency, tree_.Resolve("", name)};
      if (!IsResolvedAfresh({.manifest = {.bundled = manifest.bundled}}, from_top)) continue;
      Add(name, dependency,
          is_offered || dependency.IsOptional() ? Trust::kManifestOffers : Trust::kManifestAsks);
    }
  }

  /// Returns whether the release may be looked into.
  bool Record(const Release& release, const std::vector<Finding>& findings) {
    if (!findings.empty()) report_.Add(release, findings);
    if (!Blocks(WorstOf(findings))) return true;
    if (!std::exchange(has_explained_, true)) {
      report_.Note(fmt::format(
          "The lockfile lists a dependency that it does not pin, so its own tool would choose a "
          "release such as {}. Remove that dependency, or pin a release that is allowed.",
          release.ToString()));
    }
    return false;
  }

  Context& context_;
  const LockTree& tree_;
  const UnpinnedOptions& options_;
  Report& report_;
  std::set<std::tuple<std::string, std::string, Trust>> asked_;
  std::vector<Wanted> pending_;
  bool has_explained_ = false;
};

}  // namespace

void CheckUnpinned(Context& context, const LockTree& locked, const UnpinnedOptions& options,
                   Report& report) {
  // Their lockfiles give each edge its entry, and one that has none is refused on reading.
  if (locked.format == LockFormat::kPnpm || locked.format == LockFormat::kYarnBerry) return;
  UnpinnedChecker(context, locked, options, report).Run();
}

}  // namespace tidegate::npm
