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

class Closure {
 public:
  Closure(const PackageIndex& index, const Selection& selection)
      : index_(index), left_out_(selection.left_out) {
    for (const std::string& name : selection.wanted) {
      forced_.push_back({"the runtime", {{.name = name}}});
    }
  }

  Result<std::vector<PackageRecord>> Resolve() {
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
    std::vector<PackageRecord> packages;
    packages.reserve(chosen_.size());
    for (const auto& entry : chosen_) packages.push_back(*entry.second);
    return packages;
  }

 private:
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
    return Unmet(need);
  }

  bool IsChosen(const PackageRecord* package) const {
    const auto chosen = chosen_.find(package->name());
    return chosen != chosen_.end() && chosen->second == package;
  }

  bool IsLeftOut(const Relation& wanted) const {
    return std::ranges::find(left_out_, wanted.name) != left_out_.end();
  }

  /// False if a version of it is already chosen.
  bool Choose(const PackageRecord* package) {
    if (!chosen_.emplace(package->name(), package).second) return false;
    for (Alternatives& alternatives : ParseRelations(package->depends)) {
      if (std::ranges::any_of(alternatives, [&](const auto& term) { return IsLeftOut(term); })) {
        continue;
      }
      forced_.push_back({package->name(), std::move(alternatives)});
    }
    return true;
  }

  const PackageIndex& index_;
  const std::vector<std::string>& left_out_;
  std::deque<Need> forced_;
  std::deque<Need> choices_;
  std::map<std::string_view, const PackageRecord*> chosen_;
};

}  // namespace

Result<std::vector<PackageRecord>> ResolveClosure(const PackageIndex& index,
                                                  const Selection& selection) {
  return Closure(index, selection).Resolve();
}

Selection RuntimeSelection(const std::vector<std::string>& extra_packages, bool with_python) {
  Selection selection{
      .wanted = {"base-files", "bash", "coreutils", "dash", "debianutils", "diffutils", "findutils",
                 "grep", "gzip", "libc-bin", "mawk", "nodejs", "npm", "sed", "tar"},
      // A sandbox has no network to use certificates on, and no compiler for gyp and the headers.
      // npm reaches webpack, and 250 packages with it, only because Debian ships its selector
      // parser inside node-css-loader.
      .left_out = {"ca-certificates", "gyp", "libnode-dev", "webpack"}};
  if (with_python) selection.wanted.emplace_back("python3");
  for (const std::string& name : extra_packages) {
    selection.wanted.push_back(name);
    std::erase(selection.left_out, name);
  }
  return selection;
}

std::vector<std::string> CompilerPackages() {
  return {"g++", "gcc", "gyp", "libc6-dev", "libnode-dev", "make", "pkgconf", "python3-dev"};
}

}  // namespace tidegate::debian
