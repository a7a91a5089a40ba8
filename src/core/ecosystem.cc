#include "core/ecosystem.h"

#include <algorithm>
#include <cassert>
#include <span>

#include "core/text.h"

namespace tidegate {
namespace {

std::vector<Ecosystem>& EcosystemTable() {
  static std::vector<Ecosystem> rows;
  return rows;
}

}  // namespace

bool IsPlainName(std::string_view name) {
  return !name.empty() && IsAlphanumericOr(name, "-_.") && IsAlphanumeric(name.front()) &&
         IsAlphanumeric(name.back());
}

bool IsPlainVersion(std::string_view version) {
  constexpr std::size_t kMaxVersionBytes = 200;
  return !version.empty() && version.size() <= kMaxVersionBytes &&
         IsAlphanumericOr(version, "+-.:~");
}

std::partial_ordering CompareDottedNumbers(std::string_view a, std::string_view b) {
  const std::vector<std::string_view> left = Split(a, ".");
  const std::vector<std::string_view> right = Split(b, ".");
  std::partial_ordering order = std::partial_ordering::equivalent;
  for (std::size_t i = 0; i < std::max(left.size(), right.size()); ++i) {
    const auto one = ParseUnsigned(i < left.size() ? left[i] : "0");
    const auto other = ParseUnsigned(i < right.size() ? right[i] : "0");
    if (!one || !other) return std::partial_ordering::unordered;
    if (std::is_eq(order)) order = *one <=> *other;
  }
  return order;
}

Error EmptyRange(std::string_view remedy) {
  return Error(Code::kBadInput, "matches no version, since all its conditions must hold at once")
      .Hint(std::string(remedy));
}

void RegisterEcosystem(Ecosystem ecosystem) {
  std::vector<Ecosystem>& rows = EcosystemTable();
  if (std::ranges::count(rows, ecosystem) > 0) return;
  assert(!EcosystemNamed(NameOf(ecosystem)));
  rows.insert(std::ranges::upper_bound(rows, ecosystem), ecosystem);
}

const std::vector<Ecosystem>& AllEcosystems() {
  return EcosystemTable();
}

std::vector<Ecosystem> RegistryEcosystems() {
  std::vector<Ecosystem> rows = AllEcosystems();
  std::erase_if(rows, [](Ecosystem ecosystem) { return ecosystem.traits().is_system; });
  return rows;
}

std::vector<Ecosystem> SpecEcosystems() {
  std::vector<Ecosystem> rows = AllEcosystems();
  std::erase_if(rows, [](Ecosystem ecosystem) {
    return ecosystem.traits().is_system && ecosystem.traits().installers.empty();
  });
  return rows;
}

std::optional<Ecosystem> EcosystemNamed(std::string_view name) {
  const std::string lower = ToLower(name);
  for (const Ecosystem ecosystem : AllEcosystems()) {
    if (NameOf(ecosystem) == lower) return ecosystem;
  }
  return std::nullopt;
}

std::optional<Ecosystem> EcosystemOfInstaller(std::string_view installer) {
  for (const Ecosystem ecosystem : AllEcosystems()) {
    if (std::ranges::count(Words(ecosystem.traits().installers), installer) > 0) return ecosystem;
  }
  return std::nullopt;
}

std::string JoinWithOr(const std::vector<std::string>& choices) {
  if (choices.size() < 2) return Join(choices, "");
  return Join(std::span(choices).first(choices.size() - 1), ", ") + " or " + choices.back();
}

std::string SpecPrefixes() {
  std::vector<std::string> prefixes;
  for (const Ecosystem ecosystem : SpecEcosystems())
    prefixes.push_back(fmt::format("{}:", NameOf(ecosystem)));
  return JoinWithOr(prefixes);
}

std::string ExampleSpecs() {
  std::vector<std::string> specs;
  for (const Ecosystem ecosystem : SpecEcosystems())
    specs.push_back(fmt::format("{}:{}", NameOf(ecosystem), ecosystem.traits().example_spec));
  return JoinWithOr(specs);
}

}  // namespace tidegate
