#include "resolver/npm/overrides.h"

#include "core/npm/spec.h"

namespace tidegate::npm {
namespace {

Result<std::string> ReadReplacement(std::string text, const Manifest& root) {
  if (!text.starts_with('$')) return text == "*" ? "" : std::move(text);
  const auto named = root.dependencies.find(text.substr(1));
  if (named != root.dependencies.end()) return named->second.spec;
  return Error(Code::kBadInput, "'{}' names no dependency of the project", text)
      .Hint("write a version there, or add that dependency");
}

Status ReadRules(JsonView table, const Manifest& root, OverrideRule& scope) {
  for (const auto& [key, value] : table.Members()) {
    if (key == ".") continue;
    const NamedSpec named = NamedSpec::Split(key);
    const bool has_versions = named.spec != "*" && !named.spec.empty();
    OverrideRule& rule = scope.inner.emplace_back();
    rule.name = named.name;
    rule.outer = &scope;
    if (has_versions) rule.versions = Range::Parse(named.spec);
    if (rule.name.empty() || (has_versions && !rule.versions) ||
        !(value.String() || value.IsObject())) {
      return Error(Code::kBadInput, "the rule for '{}' is malformed", key)
          .Hint(R"(write "name": "1.2.3", or "name@^1": {"dependency": "1.2.3"})");
    }
    const std::string text = (value.IsObject() ? value["."] : value).Text();
    rule.replacement = TRY(ReadReplacement(text.empty() && has_versions ? named.spec : text, root));
    TRY(ReadRules(value, root, rule));
  }
  return Ok{};
}

bool Applies(const OverrideRule& rule, std::string_view dependency, std::string_view text) {
  if (rule.name != dependency) return false;
  if (!rule.versions) return true;
  const Result<Spec> spec = Spec::Parse(text);
  if (!spec || spec->kind == Spec::Kind::kGit) return false;
  if (spec->kind > Spec::Kind::kRange) return true;
  const std::optional<Range> range = Range::Parse(spec->selector);
  return range && range->Intersects(*rule.versions);
}

}  // namespace

Result<std::unique_ptr<OverrideRule>> OverrideRule::Read(const ProjectFolder& root) {
  auto table = std::make_unique<OverrideRule>();
  TRY(ReadRules(root.json["overrides"], root.manifest, *table)
          .While(R"("overrides" in package.json)"));
  for (const auto& [dependency, declared] : root.manifest.dependencies) {
    const OverrideRule* rule = table->Match(dependency, declared.spec);
    if (rule == nullptr || rule->replacement.empty() || rule->replacement == declared.spec)
      continue;
    return Error(Code::kBadInput, "package.json depends on {}@{}, but overrides it with {}",
                 dependency, declared.spec, rule->replacement)
        .Hint(fmt::format(R"(change the dependency itself, and write the override as "${}")",
                          dependency));
  }
  return table;
}

const OverrideRule* OverrideRule::Match(std::string_view dependency, std::string_view spec) const {
  for (const OverrideRule* scope = this; scope != nullptr; scope = scope->outer) {
    for (const OverrideRule& rule : scope->inner) {
      if (Applies(rule, dependency, spec)) return &rule;
    }
  }
  return nullptr;
}

bool OverrideRule::IsWithin(const OverrideRule* scope) const {
  return this == scope || (outer != nullptr && outer->IsWithin(scope));
}

void OverrideRule::CollectNames(std::set<std::string>& names) const {
  for (const OverrideRule& rule : inner) {
    names.insert(rule.name);
    rule.CollectNames(names);
  }
}

}  // namespace tidegate::npm
