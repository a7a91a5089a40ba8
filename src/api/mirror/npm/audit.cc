#include "api/mirror/npm/audit.h"

#include <map>

#include "api/mirror/refusal.h"
#include "core/decompress.h"
#include "core/limits.h"
#include "core/npm/traits.h"
#include "core/text.h"
#include "gate/decisions.h"

namespace tidegate::api {
namespace {

constexpr std::size_t kMostAuditedVersions = 1000;

/// npm knows no "unknown".
std::string_view NpmSeverityOf(const Advisory& advisory) {
  if (advisory.is_malware) return NameOf(Severity::kCritical);
  return NameOf(advisory.severity == Severity::kUnknown ? Severity::kModerate : advisory.severity);
}

/// Clients read the GHSA id from the end of this, to match their lists of ignored advisories.
std::string UrlOfAdvisory(const Advisory& advisory) {
  std::vector<std::string> ids = {advisory.id};
  ids.insert(ids.end(), advisory.aliases.begin(), advisory.aliases.end());
  for (const std::string& id : ids) {
    if (id.starts_with("GHSA-") && IsAlphanumericOr(id, "-"))
      return "https://github.com/advisories/" + id;
  }
  return SafeLine(advisory.id);
}

/// Each advisory repeats the versions that it affects, so repeats of a name are dropped, and its
/// versions bounded.
Result<std::map<PackageId, std::vector<std::string>>> VersionsToAudit(std::string_view body) {
  const std::string text = TRY(DecompressToString(body, limits::kManifestBytes));
  const JsonDocument asked = TRY(JsonDocument::Parse(text));
  std::map<PackageId, std::vector<std::string>> versions;
  for (const auto& [name, list] : asked.root().Members()) {
    const Result<PackageId> package = PackageId::Parse(npm::kEcosystem, name);
    if (!package) continue;
    versions[*package] = list.Strings();
    if (versions[*package].size() > kMostAuditedVersions) {
      return Error(Code::kBadInput, "the audit names more than {} versions of {}",
                   kMostAuditedVersions, name)
          .Hint("audit fewer projects at once");
    }
  }
  return versions;
}

}  // namespace

Result<Response> AuditFromFeeds(const Context& context, std::string_view body) {
  if (!context.feeds()) return context.feeds().error();
  TRY(context.feeds()->CheckPublic(npm::kEcosystem));
  if (context.feeds()->status().empty()) {
    return MirrorProblem(404, "tidegate audits from its advisory feeds, and has none");
  }
  Json answer = Json::Object();
  for (const auto& [package, versions] : TRY(VersionsToAudit(body).As(Code::kBadInput))) {
    std::vector<Json> found;
    for (const Advisory& advisory : TRY(context.feeds()->AdvisoriesFor(package))) {
      std::vector<std::string> affected = versions;
      std::erase_if(affected, [&](const std::string& each) {
        return !advisory.Affects(each) ||
               context.decisions().SetAsideOf(SetAsideKey({package, each}, advisory.id)) != nullptr;
      });
      if (affected.empty()) continue;
      // npm takes any release outside these for the fix.
      for (std::string& range : advisory.Intervals()) affected.push_back(std::move(range));
      // Clients want a number, and npm keys its own cache on it.
      constexpr std::size_t kIdDigits = 12;
      const std::string hex = Digest::Of(package.name() + " " + advisory.id).Hex();
      found.push_back(Json::Object({{"id", ParseUnsigned(hex.substr(0, kIdDigits), 16)},
                                    {"url", UrlOfAdvisory(advisory)},
                                    {"title", SafeLine(advisory.summary)},
                                    {"severity", NpmSeverityOf(advisory)},
                                    {"vulnerable_versions", Join(affected, " || ")}}));
    }
    if (!found.empty()) answer.Add(package.name(), found);
  }
  return Response{.body = answer.Compact()};
}

}  // namespace tidegate::api
