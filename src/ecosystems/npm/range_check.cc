#include <algorithm>
#include <deque>
#include <tuple>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "ecosystems/npm/gated_source.h"
#include "ecosystems/npm/installers.h"
#include "resolver/npm/consistency.h"
#include "resolver/npm/lockfiles/declarations.h"
#include "resolver/npm/lockfiles/locations.h"

namespace tidegate::npm {
namespace {

bool Lists(const std::vector<std::string>& list, std::string_view item) {
  return std::ranges::find(list, item) != list.end();
}

class RangeCheck {
 public:
  RangeCheck(InstallerRun& run, Declarations declared)
      : run_(run), installer_(run.installer), declared_(std::move(declared)) {
    for (const auto& [selector, spec] : declared_.overrides()) AddOverride(selector, spec);
    // npm's own may be nested, and are then taken to apply anywhere.
    if (installer_.name == "npm") AddNpmOverrides(declared_.members().at("").json["overrides"], "");
    for (const std::string& text : installer_.overrides) {
      const NamedSpec named = NamedSpec::Split(text);
      AddOverride(named.name, named.spec);
    }
  }

  Status Run() && {
    const bool keeps_pins = run_.locked && !installer_.updates_all;
    if (keeps_pins) CheckKeptPins(*run_.locked);
    for (const auto& [path, member] : declared_.members()) {
      if (!keeps_pins || !run_.locked->tree.entries.contains(path)) TRY(WantAllOf(member));
    }
    for (const PackageSpec& spec : run_.added) {
      Want(spec.folder_name, spec.WithSelector(spec.versions.selector), true);
    }
    return FollowWanted();
  }

 private:
  struct Step {
    Request request;
    DependencyPath via;
    bool is_optional = false;
  };

  /// Asks the resolver's source for each range by itself, nearest first, and admits the answers
  /// together.
  Status FollowWanted() {
    Context& context = run_.context;
    GatedSource::Options options{.refresh_all = installer_.sees_refused,
                                 .looks_ahead = false,
                                 .target = run_.target,
                                 .installer = installer_};
    std::deque<Step> steps;
    for (const auto& [name, text] : wanted_) {
      const std::optional<PackageSpec> spec =
          PackageSpec::Read({name, text}, context.admission, run_.report);
      if (!spec) continue;
      held_.emplace(name, spec->Pinned().version);
      options.refresh.insert(spec->package.name());
      steps.push_back({{name, text, vouched_for_.contains(spec->package)}});
    }
    GatedSource source(context, std::move(options));
    for (const Step& step : steps) source.Expect(step.request);

    std::vector<Dependant> packages;
    for (; !steps.empty(); steps.pop_front()) {
      if (packages.size() > limits::kPackagesInTree)
        return Error(Code::kUnavailable, "more than {} packages", limits::kPackagesInTree);
      const Step& step = steps.front();
      const PackagePtr package = source.Choose(step.request);
      const Manifest& manifest = package->manifest;
      if (step.is_optional && IsUnavailable(package)) continue;
      source.AddFindings(*package, step.via, run_.report);
      if (package->failure) continue;

      const Release release{TRY(PackageId::Parse(kEcosystem, manifest.name)), manifest.version};
      if (!run_.report.rows().contains(release)) run_.report.Add(release).via = step.via;
      if (chosen_.insert(release).second) {
        packages.push_back({context.Kept<Choices>().releases.Find(release)->candidate,
                            PackagesNamedBy(manifest), vouched_for_.contains(release.package)});
        if (!manifest.bundled.empty()) {
          if (const auto opened = source.Open(*package); !opened)
            source.ReportFatalRefusal(opened.error(), run_.report);
        }
      }
      for (Step& next : StepsAfter(step, release, manifest))
        source.Expect(steps.emplace_back(std::move(next)).request);
    }
    context.admission.AdmitTogether(packages, run_.report);
    return context.admission.RememberDependants(packages);
  }

  bool IsUnavailable(const PackagePtr& package) const {
    return package->failure ? package->failure->code() == Code::kNotFound
                            : !package->manifest.FitsPlatform(run_.target);
  }

  std::vector<Step> StepsAfter(const Step& step, const Release& release, const Manifest& manifest) {
    std::vector<Step> steps;
    const DependencyPath via = Extended(step.via, release.ToString());
    for (const auto& [name, dependency] : manifest.dependencies) {
      if (dependency.kind == Dependency::Kind::kOptionalPeer || Lists(manifest.bundled, name))
        continue;
      const bool is_optional = step.is_optional || dependency.IsOptional();
      for (const std::string& text : RequestsFor(name, dependency)) {
        if (asked_.emplace(name, text, is_optional).second)
          steps.push_back({{name, text, true}, via, is_optional});
      }
    }
    return steps;
  }

  void AddOverride(std::string_view selector, const std::string& written) {
    Consume(selector, "**/");
    const std::string name(CutName(SelectorSteps(selector).back()).first);
    std::string spec = declared_.Effective(name, written);
    const auto& own = declared_.members().at("").manifest.dependencies;
    if (spec.starts_with('$') && own.contains(spec.substr(1))) spec = own.at(spec.substr(1)).spec;
    if (selector == name) {
      overrides_[name] = spec;
    } else {
      partial_overrides_.emplace(name, spec);
    }
  }

  void AddNpmOverrides(JsonView table, const std::string& parent) {
    for (const auto& [key, value] : table.Members()) {
      const std::string selector = key == "." ? parent : JoinPath(parent, key);
      if (value.String()) AddOverride(selector, value.Text());
      AddNpmOverrides(value, selector);
    }
  }

  /// Both the spec and what replaces it, where an override applies only in some places.
  std::vector<std::string> Overridden(const std::string& name, const std::string& spec) const {
    std::vector<std::string> specs = {overrides_.contains(name) ? overrides_.at(name) : spec};
    const auto [first, last] = partial_overrides_.equal_range(name);
    for (auto each = first; each != last; ++each) specs.push_back(each->second);
    std::erase_if(specs, [](const std::string& text) {
      return text == "-" || text.starts_with("workspace:") || text.starts_with("link:");
    });
    return specs;
  }

  bool SkipsPeers() const {
    return installer_.ignores_peers || installer_.name == "yarn" || installer_.name == "berry";
  }

  std::vector<std::string> RequestsFor(const std::string& name,
                                       const Dependency& dependency) const {
    if (dependency.IsPeer() && (SkipsPeers() || direct_.contains(name))) return {};
    std::vector<std::string> specs = Overridden(name, dependency.spec);
    std::vector<std::string> requests;
    for (const std::string& text : specs) {
      const Result<Spec> spec = Spec::Parse(text);
      const auto fitting = [&](const std::multimap<std::string, std::string>& versions) {
        std::vector<std::string> found;
        if (!spec || spec->kind != Spec::Kind::kRange || !spec->alias_of.empty()) return found;
        const auto [first, last] = versions.equal_range(name);
        for (auto each = first; each != last; ++each) {
          if (!each->second.empty() && spec->Admits(each->second)) found.push_back(each->second);
        }
        return found;
      };
      // Any of them may take a former pin again, but only pnpm is sure to prefer what it has.
      const std::vector<std::string> former = fitting(loosened_);
      requests.insert(requests.end(), former.begin(), former.end());
      if (installer_.name != "pnpm" || (former.empty() && fitting(held_).empty()))
        requests.push_back(text);
    }
    return requests;
  }

  void Want(const std::string& name, const std::string& spec, bool is_direct) {
    if (is_direct) direct_.insert(name);
    // Yarn 1 overrides nothing that the project lists itself.
    const bool stands = is_direct && installer_.name == "yarn";
    for (std::string& text : stands ? std::vector{spec} : Overridden(name, spec))
      wanted_.emplace(name, std::move(text));
  }

  /// Whether the command takes this line out of a manifest. Given a bare name that is listed
  /// already, pnpm and bun may stay within that range, so both are judged.
  bool IsReplaced(const std::string& member, const std::string& name) const {
    const auto replaces = [&](const PackageSpec& spec) {
      return spec.folder_name == name && (spec.versions.selector != "*" ||
                                          installer_.name == "yarn" || installer_.name == "berry");
    };
    return run_.EditsMember(member) &&
           (Lists(installer_.remove, name) || std::ranges::any_of(run_.added, replaces));
  }

  bool IsOwnPackage(const std::string& name, std::string_view spec) const {
    if (spec.starts_with("workspace:") || spec.starts_with("link:")) return true;
    // pnpm takes a plain range from the registry, even if a member has that name.
    return installer_.name != "pnpm" &&
           std::ranges::any_of(declared_.members(), [&](const auto& member) {
             const Manifest& manifest = member.second.manifest;
             return !member.first.empty() && manifest.name == name &&
                    (spec == "*" || Satisfies(manifest.version, spec));
           });
  }

  Status WantListed(const std::string& folder, const std::string& name,
                    const Dependency& dependency) {
    if (IsOwnPackage(name, dependency.spec) || (dependency.IsPeer() && SkipsPeers()) ||
        dependency.kind == Dependency::Kind::kOptionalPeer) {
      return Ok{};
    }
    const Result<Spec> spec = Spec::Parse(dependency.spec);
    const std::optional<std::string> path = spec && spec->kind == Spec::Kind::kFolder
                                                ? ResolvePath(folder, spec->selector)
                                                : std::nullopt;
    if (!path) {
      Want(name, dependency.spec, true);
    } else if (folders_.insert(*path).second) {
      if (const auto linked = TRY(ProjectFolder::Load(run_.files, *path))) TRY(WantAllOf(*linked));
    }
    return Ok{};
  }

  Status WantAllOf(const ProjectFolder& folder) {
    for (const auto& [name, dependency] : declared_.ManifestOf(folder).dependencies) {
      if (!IsReplaced(folder.path, name)) TRY(WantListed(folder.path, name, dependency));
    }
    return Ok{};
  }

  /// Whether the installer would choose again for this edge, and not keep its pin.
  bool IsChosenAgain(const LockTree& tree, const LockEntry& from, const Edge& edge) const {
    const std::string name(edge.name);
    const bool is_direct = from.kind == LockEntry::Kind::kProject;
    const LockEntry* pin = edge.to.empty() ? nullptr : tree.Follow(edge.to);
    if (pin == nullptr) return is_direct;
    if (pin->kind != LockEntry::Kind::kRegistry) return false;
    if (Lists(installer_.update, name) ||
        (is_direct && std::ranges::count(run_.added, name, &PackageSpec::folder_name) > 0)) {
      return true;
    }
    const bool is_overridden =
        overrides_.contains(name) && !(is_direct && installer_.name == "yarn");
    if (!is_overridden && !is_direct && (edge.dependency->IsPeer() || tree.has_rewritten_manifests))
      return false;
    const auto admits = [&](const std::string& text) {
      const Result<Spec> spec = Spec::Parse(text);
      return !spec || (spec->IsFromRegistry() && spec->Admits(pin->manifest.version) &&
                       PackageBehind(name, text) == pin->manifest.name);
    };
    return is_overridden ? !admits(overrides_.at(name))
                         : !admits(edge.dependency->spec) &&
                               !OverrideAdmits(tree, name, pin->manifest.version);
  }

  /// Returns whether the edge keeps a pin.
  bool KeepOrWant(const LockTree& tree, const std::string& path, const Edge& edge,
                  bool has_ranges) {
    const LockEntry& entry = tree.entries.at(path);
    const bool is_direct = entry.kind == LockEntry::Kind::kProject;
    const std::string name(edge.name);
    if (is_direct && IsReplaced(path, name)) return false;
    if (is_direct) direct_.insert(name);
    if (!IsChosenAgain(tree, entry, edge)) return !edge.to.empty();
    // The tool keeps such a pin, though pnpm chooses again once it has other reason to resolve.
    if (!is_direct && IsOutOfRange(tree, entry, edge) && !Lists(installer_.update, name) &&
        !overrides_.contains(name)) {
      if (has_ranges && tree.format == LockFormat::kPnpm) Want(name, edge.dependency->spec, false);
      return true;
    }
    if (is_direct) {
      const Status wanted = WantListed(path, name, *edge.dependency);
      if (!wanted) run_.report.Fail(wanted.error());
    } else if (has_ranges && !edge.dependency->IsPeer()) {
      Want(name, edge.dependency->spec, false);
    }
    return false;
  }

  /// Adds the entries that the project still reaches by its pins, and wants what it no longer does.
  void FollowPins(const LockTree& tree, bool has_ranges, std::set<Subject>& kept) {
    PathSet reached;
    for (const auto& [path, entry] : tree.entries) {
      if (entry.kind == LockEntry::Kind::kProject) reached.insert(path);
    }
    for (std::vector<std::string> pending(reached.begin(), reached.end()); !pending.empty();) {
      const std::string path = std::move(pending.back());
      pending.pop_back();
      const LockEntry& entry = tree.entries.at(path);
      kept.emplace(kEcosystem, entry.manifest.name, entry.manifest.version);
      for (const Edge& edge : tree.EdgesFrom(path)) {
        if (KeepOrWant(tree, path, edge, has_ranges) && reached.emplace(edge.to).second)
          pending.emplace_back(edge.to);
      }
      const auto target = tree.entries.find(entry.resolved);
      if (entry.kind == LockEntry::Kind::kLink && target != tree.entries.end() &&
          reached.insert(target->first).second) {
        pending.push_back(target->first);
      }
    }
  }

  /// Takes out of the tree what the project now asks for in another way, which is judged apart.
  void ForgetUnmetLines(LockTree& tree) const {
    tree.disagreements.clear();
    tree.graph = nullptr;
    for (auto& [path, entry] : tree.entries) {
      if (entry.kind != LockEntry::Kind::kProject) continue;
      std::vector<std::string> names;
      for (const Edge& edge : tree.EdgesFrom(path)) {
        if (IsChosenAgain(tree, entry, edge)) names.emplace_back(edge.name);
      }
      for (const std::string& name : names) entry.manifest.dependencies.erase(name);
    }
  }

  void CheckKeptPins(Project& project) {
    LockTree& tree = project.tree;
    // The installer follows the lockfile's edges, but only the registry's have the ranges.
    std::set<Subject> kept;
    FollowPins(tree, false, kept);
    // A lockfile of Yarn 1 shows that a line was deleted only by entries that nothing leads to.
    const bool is_edited =
        !tree.disagreements.empty() || !run_.added.empty() || !wanted_.empty() ||
        !installer_.remove.empty() || !installer_.update.empty() ||
        (tree.format == LockFormat::kYarnClassic && !std::ranges::includes(kept, ReleasesIn(tree)));
    if (is_edited) ForgetUnmetLines(tree);
    Report pins;
    const CheckedTree checked = run_.CheckWhole(project, pins);
    FollowPins(tree, true, kept);

    std::set<Subject> dropped;
    for (const Subject& subject : ReleasesIn(tree)) {
      if (kept.contains(subject)) held_.emplace(subject.name, subject.version);
      if (kept.contains(subject) || (!is_edited && wanted_.empty())) continue;
      dropped.insert(subject);
      if (!Lists(installer_.update, subject.name) && !direct_.contains(subject.name) &&
          std::ranges::count(run_.added, subject.name, &PackageSpec::folder_name) == 0) {
        loosened_.emplace(subject.name, subject.version);
      }
    }
    run_.Take(pins, dropped);
    if (pins.error()) run_.report.Fail(*pins.error());
    for (const LockedRelease& admitted : checked.admitted) {
      for (const PackageId& package : PackagesNamedBy(admitted.facts.manifest))
        vouched_for_.insert(package);
    }
  }

  InstallerRun& run_;
  const PackageManager& installer_;
  const Declarations declared_;
  std::map<std::string, std::string> overrides_;
  std::multimap<std::string, std::string> partial_overrides_;
  /// Names with their specs.
  std::set<std::pair<std::string, std::string>> wanted_;
  /// The versions that stay pinned or are asked for exactly, by name.
  std::multimap<std::string, std::string> held_;
  /// Those that were pinned for a package that is replaced.
  std::multimap<std::string, std::string> loosened_;
  std::set<std::string> direct_;
  std::set<std::string> folders_;
  std::set<PackageId> vouched_for_;
  std::set<std::tuple<std::string, std::string, bool>> asked_;
  std::set<Release> chosen_;
};

LockFormat OwnFormatOf(const PackageManager& installer) {
  if (installer.name == "pnpm") return LockFormat::kPnpm;
  if (installer.name == "bun") return LockFormat::kBun;
  return installer.name == "berry" ? LockFormat::kYarnBerry : LockFormat::kYarnClassic;
}

}  // namespace

Status CheckRanges(InstallerRun& run) {
  Declarations declared =
      TRY(Declarations::Load(run.files, OwnFormatOf(run.installer)).As(Code::kBadInput));
  if (declared.members().empty())
    return Error(Code::kBadInput, "{} has no package.json", run.files.folder.string());
  return RangeCheck(run, std::move(declared)).Run();
}

}  // namespace tidegate::npm
