#include "resolver/pypi/resolve/candidates.h"

#include <algorithm>

#include "core/pypi/traits.h"
#include "core/text.h"

namespace tidegate::pypi::resolving {
namespace {

/// The project's own "==" and "===" on a package.
std::vector<SpecifierSet> ExactPins(const PackageId& package, const Problem& problem) {
  std::vector<SpecifierSet> pins;
  for (const auto* list : {&problem.requirements, &problem.constraints, &problem.overrides}) {
    for (const Requirement& requirement : *list) {
      if (requirement.package == package && requirement.specifier.ExactVersion() &&
          requirement.marker.Holds(problem.environment)) {
        pins.push_back(requirement.specifier);
      }
    }
  }
  return pins;
}

}  // namespace

Result<Candidates> Candidates::List(const PackageId& package, const Problem& problem,
                                    ReleaseSource& source) {
  Result<std::vector<Offer>> offers = source.List(package);
  if (!offers.FailedWith(Code::kNotFound)) {
    return Candidates(package, TRY(std::move(offers)), problem);
  }
  Candidates none(package, {}, problem);
  none.exists_ = false;
  return none;
}

Candidates::Candidates(PackageId package, std::vector<Offer> offers, const Problem& problem)
    : package_(std::move(package)),
      takes_oldest_(
          problem.oldest == Problem::Oldest::kAll ||
          (problem.oldest == Problem::Oldest::kDirect &&
           std::ranges::count(problem.requirements, package_, &Requirement::package) > 0)),
      prereleases_(problem.prereleases),
      offers_(std::move(offers)),
      usable_(VersionSet::None(size())),
      finals_(usable_),
      is_allowed_(size()) {
  const std::vector<SpecifierSet> pins = ExactPins(package_, problem);
  const auto preference = problem.preferences.find(package_);
  for (std::size_t i = 0; i < size(); ++i) {
    Offer& offer = offers_[i];
    const bool is_preferred =
        preference != problem.preferences.end() && preference->second == offer.version;
    const auto is_pin = [&](const SpecifierSet& pin) { return pin.Includes(offer.version); };
    if (offer.obstacle.empty() && offer.is_yanked && !is_preferred &&
        std::ranges::none_of(pins, is_pin)) {
      offer.obstacle = "is yanked";
    }
    if (!offer.obstacle.empty()) continue;
    usable_.Insert(i);
    if (!offer.version.IsPrerelease()) finals_.Insert(i);
    if (is_preferred && !preferred_) preferred_ = i;
  }
}

VersionSet Candidates::MatchingClause(std::string_view text) const {
  const SpecifierSet clause = *SpecifierSet::Parse(text);
  const auto matches = [&](const Offer& offer) { return clause.Includes(offer.version); };
  VersionSet matching = VersionSet::None(size());
  if (text.starts_with("===")) {
    // It compares spellings, which have no order.
    for (std::size_t i = 0; i < size(); ++i) {
      if (matches(offers_[i])) matching.Insert(i);
    }
    return matching;
  }
  // On each side of its operand, any other clause changes its answer at most once.
  text.remove_prefix(text.find_first_not_of("<>=!~"));
  const Version operand = *Version::Parse(Cut(text, ".*").first);
  const auto pivot = std::ranges::partition_point(
      offers_, [&](const Offer& offer) { return offer.version >= operand; });
  const auto position = [&](auto offer) {
    return static_cast<std::size_t>(offer - offers_.begin());
  };
  for (const auto& [begin, end] :
       {std::pair(offers_.begin(), pivot), std::pair(pivot, offers_.end())}) {
    if (begin == end) continue;
    const bool first = matches(*begin);
    const auto change = std::partition_point(
        begin, end, [&](const Offer& offer) { return matches(offer) == first; });
    matching.InsertRun(position(first ? begin : change), position(first ? change : end));
  }
  return matching;
}

VersionSet Candidates::Matching(const SpecifierSet& specifier) const {
  VersionSet matching = VersionSet::AnyVersion(size());
  const std::string clauses = specifier.ToString();
  for (const std::string_view clause : Words(clauses, ",")) matching &= MatchingClause(clause);
  return matching;
}

void Candidates::NoteRequirement(const SpecifierSet& specifier) {
  if (prereleases_ == Problem::Prereleases::kNamed && NamesPrerelease(specifier))
    prereleases_ = Problem::Prereleases::kAll;
}

VersionSet Candidates::Eligible(const VersionSet& possible) const {
  VersionSet eligible = possible & usable_;
  if (prereleases_ != Problem::Prereleases::kAll && eligible.Overlaps(finals_)) eligible &= finals_;
  return eligible;
}

Result<std::optional<Candidates::Pick>> Candidates::Choose(const VersionSet& possible,
                                                           ReleaseSource& source) {
  VersionSet refused = VersionSet::None(size());
  if (preferred_ && possible.Has(*preferred_) && usable_.Has(*preferred_)) {
    return Pick{*preferred_, refused};
  }
  const VersionSet eligible = Eligible(possible);
  const auto after = [&](std::optional<std::size_t> position) -> std::optional<std::size_t> {
    if (!takes_oldest_) return eligible.First(position ? *position + 1 : 0);
    for (std::size_t i = position.value_or(size()); i > 0; --i) {
      if (eligible.Has(i - 1)) return i - 1;
    }
    return std::nullopt;
  };
  const std::optional<std::size_t> best = after(std::nullopt);
  if (!best) return std::nullopt;
  for (auto next = best; next; next = after(next)) {
    std::optional<bool>& is_allowed = is_allowed_[*next];
    if (!is_allowed) is_allowed = TRY(source.Allows(package_, VersionAt(*next)));
    if (*is_allowed) return Pick{*next, refused};
    refused.Insert(*next);
  }
  return Pick{*best, VersionSet::None(size())};
}

void Candidates::SetObstacle(std::size_t position, std::string obstacle) {
  offers_[position].obstacle = std::move(obstacle);
  usable_ &= ~VersionSet::Only(size(), position);
}

Applicable::Applicable(const Problem& problem)
    : problem_(problem), plain_{.values = problem.environment.values} {
  for (const Requirement& constraint : problem.constraints) {
    if (!constraint.marker.Holds(problem.environment)) continue;
    constraints_[constraint.package].push_back(constraint);
  }
  for (const Requirement& replacement : problem.overrides) {
    // An override that never holds is how uv's users remove a dependency.
    std::vector<Requirement>& replacements = overrides_[replacement.package];
    if (replacement.marker.Holds(problem.environment)) replacements.push_back(replacement);
  }
}

std::vector<Requirement> Applicable::Overridden(std::vector<Requirement> requirements) const {
  std::vector<Requirement> result;
  for (Requirement& requirement : requirements) {
    const auto found = overrides_.find(requirement.package);
    if (found == overrides_.end()) {
      result.push_back(std::move(requirement));
    } else {
      result.insert(result.end(), found->second.begin(), found->second.end());
    }
  }
  std::erase_if(result, [&](const Requirement& requirement) {
    return !requirement.url.empty() || problem_.first_party.contains(requirement.package);
  });
  for (Requirement& requirement : result) requirement.marker = {};
  return result;
}

std::vector<Requirement> Applicable::OfProject() const {
  std::vector<Requirement> holding = problem_.requirements;
  std::erase_if(holding, [&](const Requirement& requirement) {
    return !requirement.marker.Holds(problem_.environment);
  });
  return Overridden(std::move(holding));
}

std::vector<Requirement> Applicable::Holding(const ReleaseNeeds& needs,
                                             const std::string& extra) const {
  std::optional<MarkerEnvironment> with_extra;
  if (!extra.empty()) with_extra = {.values = plain_.values, .extras = {extra}};
  std::vector<Requirement> holding;
  for (const Requirement& requirement : needs.requirements) {
    const bool holds_anyway = requirement.marker.Holds(plain_);
    if (with_extra ? !holds_anyway && requirement.marker.Holds(*with_extra) : holds_anyway) {
      holding.push_back(requirement);
    }
  }
  return holding;
}

std::vector<Requirement> Applicable::OfRelease(const ReleaseNeeds& needs,
                                               const std::string& extra) const {
  return Overridden(Holding(needs, extra));
}

bool Applicable::HasExtra(const ReleaseNeeds& needs, const std::string& extra) const {
  return std::ranges::count(needs.extras, extra, NormalizeName) > 0 ||
         !Holding(needs, extra).empty();
}

const std::vector<Requirement>& Applicable::ConstraintsOn(const PackageId& package) const {
  static const std::vector<Requirement> none;
  const auto found = constraints_.find(package);
  return found == constraints_.end() ? none : found->second;
}

Requirement Applicable::Forecast(Requirement requirement) const {
  SpecifierSet& specifier = requirement.specifier;
  for (const Requirement& constraint : ConstraintsOn(requirement.package)) {
    specifier = *SpecifierSet::Parse(specifier.ToString() + "," + constraint.specifier.ToString());
  }
  const auto preference = problem_.preferences.find(requirement.package);
  if (preference != problem_.preferences.end() && specifier.Includes(preference->second)) {
    specifier = *SpecifierSet::Parse("==" + preference->second.ToString());
  }
  return requirement;
}

}  // namespace tidegate::pypi::resolving
