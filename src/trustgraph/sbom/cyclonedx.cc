#include <array>

#include "core/text.h"
#include "core/version.h"
#include "trustgraph/sbom/identifiers.h"
#include "trustgraph/sbom/sbom.h"

namespace tidegate::trust {
namespace {

/// No package's id can be the same, since each of those has a colon.
constexpr std::string_view kOwnReference = "subject";

Json CycloneDxHashes(const Hash& hash) {
  constexpr std::array kAlgorithms = {"SHA-1", "SHA-256", "SHA-384", "SHA-512"};
  return Json::Array(
      {Json::Object({{"alg", kAlgorithms[static_cast<std::size_t>(hash.algorithm())]},
                     {"content", hash.Hex()}})});
}

Json LicenseChoice(const std::string& declared) {
  const std::optional<std::string> expression = KnownLicenseExpression(declared);
  if (expression && Contains(*expression, " ")) return Json::Object({{"expression", *expression}});
  const Json license =
      expression ? Json::Object({{"id", ReplaceAll(ReplaceAll(*expression, "(", ""), ")", "")}})
                 : Json::Object({{"name", declared}});
  return Json::Object({{"license", license}});
}

Json PropertiesOf(const Package& package) {
  Json properties = Json::Array();
  const auto add = [&](std::string_view name, std::string_view value) {
    properties.Push(Json::Object({{"name", fmt::format("tidegate:{}", name)}, {"value", value}}));
  };
  add("layer", package.is_runtime ? "runtime" : "packages");
  if (package.is_bundled) add("bundled", "true");
  for (const auto& [event, command] : package.scripts)
    add("script", fmt::format("{}: {}", event, command));
  for (const AppliedPatch& patch : package.patches)
    add("patch", fmt::format("{} sha256:{}", patch.file, patch.sha256));
  return properties;
}

Json PedigreeOf(const Package& package) {
  Json patches = Json::Array();
  for (const AppliedPatch& patch : package.patches) {
    const Json diff = Json::Object({{"url", PercentEncoded(patch.file, "-._~/@+")}});
    patches.Push(Json::Object({{"type", "unofficial"}, {"diff", diff}}));
  }
  return Json::Object({{"patches", patches}});
}

Json ComponentOf(const Package& package, const Distro& distro) {
  Json component = Json::Object(
      {{"type", "library"}, {"bom-ref", package.Id()}, {"name", package.subject.name}});
  // The schema bounds a version's length, and a bundled package may claim any.
  if (!package.subject.version.empty())
    component.Add("version", fmt::format("{:.256}", package.subject.version));
  if (!package.description.empty()) component.Add("description", package.description);
  if (const std::optional<std::string> purl = PurlOf(package, distro)) component.Add("purl", *purl);
  if (const std::optional<Hash> hash = ArchiveHashOf(package))
    component.Add("hashes", CycloneDxHashes(*hash));
  if (!package.license.empty())
    component.Add("licenses", Json::Array({LicenseChoice(package.license)}));
  if (!package.patches.empty()) component.Add("pedigree", PedigreeOf(package));
  component.Add("properties", PropertiesOf(package));
  return component;
}

Json ComponentsOf(const Graph& graph) {
  const Distro distro = DistroOf(graph);
  Json components = Json::Array();
  if (!distro.release.empty()) {
    components.Push(Json::Object({{"type", "operating-system"},
                                  {"bom-ref", "debian"},
                                  {"name", "debian"},
                                  {"version", distro.release}}));
  }
  for (const Package& package : graph.packages) components.Push(ComponentOf(package, distro));
  return components;
}

/// In CycloneDX, a component with no entry has unknown dependencies.
Json DependenciesOf(const Graph& graph) {
  Json dependencies = Json::Array();
  const auto add = [&](std::string_view from, const std::vector<std::size_t>& to) {
    Json references = Json::Array();
    for (const std::size_t i : to) references.Push(graph.packages[i].Id());
    dependencies.Push(Json::Object({{"ref", from}, {"dependsOn", references}}));
  };
  add(kOwnReference, TopLevelOf(graph));
  for (const Package& package : graph.packages) {
    if (graph.knows_edges && !(package.is_runtime && package.dependencies.empty()))
      add(package.Id(), package.dependencies);
  }
  return dependencies;
}

Json MetadataOf(const Origin& origin) {
  const Json tool =
      Json::Object({{"type", "application"}, {"name", "tidegate"}, {"version", ProductVersion()}});
  Json subject = Json::Object({{"type", origin.is_image() ? "container" : "application"},
                               {"bom-ref", kOwnReference},
                               {"name", StableNameOf(origin)}});
  if (const auto hash = Hash::FromHex(HashAlgorithm::kSha256, Cut(origin.digest, ":").second))
    subject.Add("hashes", CycloneDxHashes(*hash));
  return Json::Object(
      {{"tools", Json::Object({{"components", Json::Array({tool})}})}, {"component", subject}});
}

}  // namespace

Json CycloneDxOf(const Graph& graph) {
  Json bom = Json::Object({{"$schema", "http://cyclonedx.org/schema/bom-1.6.schema.json"},
                           {"bomFormat", "CycloneDX"},
                           {"specVersion", "1.6"},
                           {"version", 1},
                           {"metadata", MetadataOf(graph.origin)}});
  bom.Add("components", ComponentsOf(graph)).Add("dependencies", DependenciesOf(graph));
  bom.Add("serialNumber", UrnOf(bom));
  return bom;
}

}  // namespace tidegate::trust
