#include "trustgraph/sbom/identifiers.h"

#include "core/debian/traits.h"
#include "core/digest.h"
#include "core/integrity.h"
#include "core/purl.h"
#include "core/text.h"

namespace tidegate::trust {

Distro DistroOf(const Graph& graph) {
  for (const Package& package : graph.packages) {
    if (package.subject.ecosystem != debian::kEcosystem || package.subject.name != "base-files")
      continue;
    if (Contains(package.subject.version, "ubuntu")) return {.name = "ubuntu"};
    // It writes /etc/os-release, and is numbered after the release.
    const std::string_view major = Cut(package.subject.version, ".").first;
    if (ParseUnsigned(major)) return {.release = std::string(major)};
  }
  return {};
}

std::optional<std::string> PurlOf(const Package& package, const Distro& distro) {
  const auto& [ecosystem, name, version] = package.subject;
  if (!PackageId::Parse(ecosystem, name)) return std::nullopt;
  Purl purl{.type = std::string(NameOf(ecosystem)), .name = name, .version = version};
  if (name.starts_with('@')) {
    const auto [scope, rest] = Cut(name, "/");
    purl.name_space = scope;
    purl.name = rest;
  }
  if (ecosystem == debian::kEcosystem) {
    purl.name_space = distro.name;
    // Scanners need it to choose among Debian's advisories.
    if (!distro.release.empty()) purl.qualifiers["distro"] = "debian-" + distro.release;
  }
  Result<std::string> text = purl.ToString();
  if (!text) return std::nullopt;
  return *std::move(text);
}

std::optional<Hash> ArchiveHashOf(const Package& package) {
  const std::optional<Integrity> integrity = Integrity::Parse(package.integrity);
  if (!integrity || integrity->hashes().size() != 1) return std::nullopt;
  return integrity->hashes().front();
}

std::string StableNameOf(const Origin& origin) {
  return origin.is_image() ? origin.digest : origin.name;
}

std::string UrnOf(const Json& content) {
  const std::string hex = Digest::Of(content.Compact()).Hex();
  // Version 8 of RFC 9562, which leaves the other bits to the maker.
  return fmt::format("urn:uuid:{}-{}-8{}-8{}-{}", hex.substr(0, 8), hex.substr(8, 4),
                     hex.substr(12, 3), hex.substr(15, 3), hex.substr(18, 12));
}

std::vector<std::size_t> TopLevelOf(const Graph& graph) {
  std::vector<bool> is_needed(graph.packages.size());
  for (const Package& package : graph.packages) {
    for (const std::size_t i : package.dependencies) is_needed[i] = true;
  }
  std::vector<std::size_t> top;
  for (std::size_t i = 0; i < graph.packages.size(); ++i) {
    const Package& package = graph.packages[i];
    // Debian's packages need each other in circles, so all of them count.
    if (package.is_direct || package.is_runtime || !is_needed[i]) top.push_back(i);
  }
  return top;
}

}  // namespace tidegate::trust
