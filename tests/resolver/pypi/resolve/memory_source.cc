#include "resolver/pypi/resolve/memory_source.h"

#include "core/pypi/traits.h"
#include "core/text.h"
#include "support/catch.h"

namespace tidegate::test {

PackageId PypiName(std::string_view name) {
  return Must(PackageId::Parse(pypi::kEcosystem, name));
}

std::vector<pypi::Requirement> ParsedRequirements(const std::vector<std::string>& texts) {
  std::vector<pypi::Requirement> requirements;
  requirements.reserve(texts.size());
  for (const std::string& text : texts) {
    requirements.push_back(Must(pypi::Requirement::Parse(text)));
  }
  return requirements;
}

pypi::Problem Needing(const std::vector<std::string>& requirements) {
  return {.requirements = ParsedRequirements(requirements),
          .environment = pypi::MarkerEnvironment::Of({})};
}

MemorySource::Entry& MemorySource::Add(std::string_view release,
                                       const std::vector<std::string>& requirements) {
  const auto [name, text] = Cut(release, " ");
  const pypi::Version version = pypi::Version::Parse(text).value();
  Entry entry{.offer = {.version = version},
              .needs = {.requirements = ParsedRequirements(requirements)}};
  return packages[std::string(name)].emplace(version, std::move(entry)).first->second;
}

std::string MemorySource::Outcome(const pypi::Problem& problem) {
  calls.clear();
  const pypi::Solution solution = Must(pypi::Resolve(problem, *this));
  if (solution.conflict) return solution.conflict->explanation;
  std::vector<std::string> choices;
  for (const auto& [package, choice] : solution.choices) {
    choices.push_back(package.name() + " " + choice.version.ToString());
    if (choice.wanted) choices.back() += " (not " + choice.wanted->ToString() + ")";
  }
  return Join(choices, ", ");
}

Status MemorySource::Note(std::string call) {
  if (call == broken_call) return Error(Code::kUnavailable, "no answer");
  calls.push_back(std::move(call));
  return Ok();
}

void MemorySource::Expect(const pypi::Requirement& requirement) {
  calls.push_back("expect " + requirement.ToString());
}

Result<std::vector<pypi::Offer>> MemorySource::List(const PackageId& package) {
  TRY(Note("list " + package.name()));
  if (!packages.contains(package.name())) return Error(Code::kNotFound, "no such package");
  std::vector<pypi::Offer> offers;
  for (const auto& [version, entry] : packages[package.name()]) offers.push_back(entry.offer);
  return offers;
}

Result<bool> MemorySource::Allows(const PackageId& package, const pypi::Version& version) {
  TRY(Note("allows " + package.name() + " " + version.ToString()));
  return packages.at(package.name()).at(version).is_allowed;
}

Result<pypi::ReleaseNeeds> MemorySource::NeedsOf(const PackageId& package,
                                                 const pypi::Version& version) {
  TRY(Note("needs " + package.name() + " " + version.ToString()));
  return packages.at(package.name()).at(version).needs;
}

}  // namespace tidegate::test
