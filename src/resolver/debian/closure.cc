#include "resolver/debian/closure.h"

#include <algorithm>
#include <deque>
#include <map>

#include "core/text.h"

namespace tidegate::debian {
namespace {

struct Need {
  std::string_view needed_by;
  Alternatives alternatives;
  bool is_optional = false;
};

Error Unmet(const Need& need) {
  std::vector<std::string> terms;
  for (const auto& [name, comparison, version] : need.alternatives) {
    terms.push_back(comparison.empty() ? std::string(name)
                                       : fmt::format("{} ({} {})", name, comparison, version));
  }
  return {Code::kUnavailable, "{} needs {}, and no package fits", need.needed_by,
          Join(terms, " or ")};
}

std::vector<Alternatives> RecommendedBy(const PackageRecord& package, Recommends taken) {
  if (!package.recommends || taken == Recommends::kNone) return {};
  std::vector<Alternatives> wishes = ParseRelations(*package.recommends);
  std::erase_if(wishes, [&](const Alternatives& wish) {
    return taken == Recommends::kFonts && !wish.front().name.starts_with("fonts-");
  });
  return wishes;
}

class Closure {
 public:
  Closure(const PackageIndex& index, const Selection& selection)
      : index_(index), selection_(selection) {}

  Result<std::vector<PackageRecord>> Resolve() {
    for (const std::string& name : selection_.wanted)
      forced_.push_back({"the runtime", {{.name = name}}});
    TRY(MeetAll());
    is_at_extras_ = true;
    for (const Spec& extra : selection_.extras)
      forced_.push_back({"the runtime", {{.name = extra.package.name()}}});
    TRY(MeetAll());

    std::vector<PackageRecord> packages;
    packages.reserve(chosen_.size());
    for (const auto& entry : chosen_) packages.push_back(*entry.second);
    return packages;
  }

 private:
  Status MeetAll() {
    while (!forced_.empty() || !choices_.empty()) {
      // Choices wait, because a package that is needed anyway may settle them.
      const bool is_choice = forced_.empty();
      std::deque<Need>& queue = is_choice ? choices_ : forced_;
      Need need = std::move(queue.front());
      queue.pop_front();
      if (is_choice) {
        TRY(MeetAny(need));
      } else if (!MeetByName(need)) {
        choices_.push_back(std::move(need));
      }
    }
    return Ok{};
  }

  /// Meets a need that names one real package.
  bool MeetByName(const Need& need) {
    if (need.alternatives.size() > 1) return false;
    const Relation& wanted = need.alternatives.front();
    return std::ranges::any_of(index_.Matching(wanted), [&](const PackageRecord* match) {
      return match->name() == wanted.name && (IsChosen(match) || Choose(match));
    });
  }

  Status MeetAny(const Need& need) {
    std::vector<const PackageRecord*> matches;
    for (const Relation& wanted : need.alternatives) {
      std::ranges::copy(index_.Matching(wanted), std::back_inserter(matches));
    }
    if (std::ranges::any_of(matches, [&](const auto* match) { return IsChosen(match); })) {
      return Ok{};
    }
    for (const PackageRecord* match : matches) {
      if (Choose(match)) return Ok{};
    }
    return need.is_optional ? Status(Ok{}) : Unmet(need);
  }

  bool IsChosen(const PackageRecord* package) const {
    const auto chosen = chosen_.find(package->name());
    return chosen != chosen_.end() && chosen->second == package;
  }

  bool IsLeftOut(const Relation& wanted, std::string_view needed_by) const {
    // Pins do not tell whether Node's packages came with the runtime or with an extra.
    const bool is_nodes = needed_by == "npm" || needed_by.starts_with("node-");
    return (!is_at_extras_ || is_nodes) && std::ranges::count(selection_.left_out, wanted.name) > 0;
  }

  /// False if a version of it is already chosen, or another was asked for.
  bool Choose(const PackageRecord* package) {
    for (const Spec& extra : selection_.extras) {
      if (extra.package == package->release.package && !extra.Accepts(package->release.version))
        return false;
    }
    if (!chosen_.emplace(package->name(), package).second) return false;
    for (Alternatives& alternatives : ParseRelations(package->depends)) {
      if (std::ranges::any_of(alternatives,
                              [&](const auto& term) { return IsLeftOut(term, package->name()); })) {
        continue;
      }
      forced_.push_back({package->name(), std::move(alternatives)});
    }
    if (!is_at_extras_) return true;
    for (Alternatives& alternatives : RecommendedBy(*package, selection_.recommends))
      choices_.push_back({package->name(), std::move(alternatives), true});
    return true;
  }

  const PackageIndex& index_;
  const Selection& selection_;
  bool is_at_extras_ = false;
  std::deque<Need> forced_;
  std::deque<Need> choices_;
  std::map<std::string_view, const PackageRecord*> chosen_;
};

}  // namespace

Result<std::vector<PackageRecord>> ResolveClosure(const PackageIndex& index,
                                                  const Selection& selection) {
  return Closure(index, selection).Resolve();
}

std::map<std::string, DependencyPath> PathsFromExtras(const std::vector<PackageRecord>& closure,
                                                      const Selection& selection) {
  std::map<std::string, DependencyPath> paths;
  if (selection.extras.empty()) return paths;
  const PackageIndex index(closure);
  std::deque<const PackageRecord*> pending;
  const auto reach = [&](const Alternatives& alternatives, const DependencyPath& path) {
    const PackageRecord* package = index.Meeting(alternatives);
    if (package != nullptr && paths.emplace(package->name(), path).second)
      pending.push_back(package);
  };
  for (const Spec& extra : selection.extras) reach({{.name = extra.package.name()}}, {});
  for (; !pending.empty(); pending.pop_front()) {
    const PackageRecord& package = *pending.front();
    const DependencyPath path = Extended(paths.at(package.name()), package.release.ToString());
    for (const Alternatives& needed : ParseRelations(package.depends)) reach(needed, path);
    for (const Alternatives& wished : RecommendedBy(package, selection.recommends))
      reach(wished, path);
  }
  return paths;
}

Result<std::vector<Release>> NeedingScripts(const std::vector<PackageRecord>& closure,
                                            Selection selection) {
  selection.extras.clear();
  const std::vector<PackageRecord> plain = TRY(ResolveClosure(PackageIndex(closure), selection));
  std::vector<Release> added;
  for (const PackageRecord& package : closure) {
    // Python's own only compile its library, which takes minutes under emulation.
    if (!IsAmong(package.name(), "python3 python3-minimal python3.13 python3.13-minimal") &&
        !std::ranges::binary_search(plain, package.name(), {}, &PackageRecord::name))
      added.push_back(package.release);
  }
  return added;
}

Selection RuntimeSelection(const std::vector<std::string>& extra_packages, Languages languages) {
  Selection selection{
      .wanted = {"base-files", "bash", "coreutils", "dash", "debianutils", "diffutils", "findutils",
                 "grep", "gzip", "libc-bin", "mawk", "nodejs", "npm", "sed", "tar"},
      // A sandbox has no network to use certificates on, and no compiler for gyp and the headers.
      // npm reaches webpack, and 250 packages with it, only because Debian ships its selector
      // parser inside node-css-loader.
      .left_out = {"ca-certificates", "gyp", "libnode-dev", "webpack"}};
  if (!languages.node) {
    // Wheels and prebuilt programs count on these two, which Debian's Node would have brought.
    std::ranges::replace(selection.wanted, std::string("nodejs"), std::string("libstdc++6"));
    std::ranges::replace(selection.wanted, std::string("npm"), std::string("zlib1g"));
  }
  if (languages.python) selection.wanted.emplace_back("python3");
  for (const std::string& name : extra_packages) {
    selection.wanted.push_back(name);
    std::erase(selection.left_out, name);
  }
  return selection;
}

std::vector<std::string> EssentialPackages() {
  return {"base-passwd",  "bsdutils",    "dpkg",      "hostname",       "init-system-helpers",
          "ncurses-base", "ncurses-bin", "perl-base", "sysvinit-utils", "util-linux"};
}

Selection SelectionWith(std::vector<Spec> extras, Selection runtime) {
  if (!extras.empty()) std::ranges::copy(EssentialPackages(), std::back_inserter(runtime.wanted));
  // The order may settle a choice, so it must not be the user's.
  std::ranges::sort(extras);
  extras.erase(std::ranges::unique(extras).begin(), extras.end());
  runtime.extras = std::move(extras);
  return runtime;
}

std::vector<std::string> CompilerPackages() {
  return {"g++", "gcc", "gyp", "libc6-dev", "libnode-dev", "make", "pkgconf", "python3-dev"};
}

}  // namespace tidegate::debian
