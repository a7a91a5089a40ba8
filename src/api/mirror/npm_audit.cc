#include "api/mirror/npm_audit.h"

#include "api/mirror/refusal.h"
#include "core/decompress.h"
#include "core/text.h"

namespace tidegate::api {
namespace {

/// npm knows no "unknown".
std::string_view NpmSeverityOf(const Advisory& advisory) {
  if (advisory.is_malware) return NameOf(Severity::kCritical);
  return NameOf(advisory.severity == Severity::kUnknown ? Severity::kModerate : advisory.severity);
}

}  // namespace

Result<Response> AuditFromFeeds(const Gate& gate, std::string_view body) {
  if (!gate.feeds()) return gate.feeds().error();
  if (gate.feeds()->status().empty()) {
    return MirrorProblem(404, "tidegate audits from its advisory feeds, and has none");
  }
  const std::string text =
      TRY(DecompressToString(body, limits::kManifestBytes).As(Code::kBadInput));
  const JsonDocument asked = TRY(JsonDocument::Parse(text).As(Code::kBadInput));
  std::map<std::string_view, std::vector<Json>> found;
  for (const auto& [name, versions] : asked.root().Members()) {
    const Result<PackageId> package = PackageId::Parse(Ecosystem::kNpm, name);
    if (!package) continue;
    for (const Advisory& advisory : TRY(gate.feeds()->AdvisoriesFor(*package))) {
      std::vector<std::string> affected = versions.Strings();
      std::erase_if(affected, [&](const std::string& each) { return !advisory.Affects(each); });
      if (affected.empty()) continue;
      // npm takes any release outside these for the fix.
      for (std::string& range : advisory.NpmRanges()) affected.push_back(std::move(range));
      // Clients want a number, and npm keys its own cache on it.
      constexpr std::size_t kIdDigits = 12;
      const std::string hex = Digest::Of(package->name() + " " + advisory.id).Hex();
      found[name].push_back(Json::Object({{"id", ParseUnsigned(hex.substr(0, kIdDigits), 16)},
                                          {"url", SafeLine(advisory.id)},
                                          {"title", SafeLine(advisory.summary)},
                                          {"severity", NpmSeverityOf(advisory)},
                                          {"vulnerable_versions", Join(affected, " || ")}}));
    }
  }
  Json answer = Json::Object();
  for (const auto& [name, advisories] : found) answer.Add(name, advisories);
  return Response{.body = answer.Compact()};
}

}  // namespace tidegate::api
