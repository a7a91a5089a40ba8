#include "trustgraph/sbom/identifiers.h"

#include <map>
#include <vector>

#include "core/debian/traits.h"
#include "core/digest.h"
#include "core/integrity.h"
#include "core/purl.h"
#include "core/text.h"

namespace tidegate::trust {
namespace {

constexpr std::string_view kCommonLicenses =
    "0BSD AFL-2.1 AFL-3.0 AGPL-3.0 AGPL-3.0-only AGPL-3.0-or-later Apache-1.1 Apache-2.0 "
    "Artistic-1.0 Artistic-2.0 BlueOak-1.0.0 BSD-2-Clause BSD-3-Clause BSD-3-Clause-Clear "
    "BSD-4-Clause BSL-1.0 BUSL-1.1 CC-BY-3.0 CC-BY-4.0 CC-BY-SA-3.0 CC-BY-SA-4.0 CC0-1.0 CDDL-1.0 "
    "CNRI-Python Elastic-2.0 EPL-1.0 EPL-2.0 EUPL-1.2 GPL-2.0 GPL-2.0-only GPL-2.0-or-later "
    "GPL-3.0 GPL-3.0-only GPL-3.0-or-later HPND ISC LGPL-2.0-only LGPL-2.0-or-later LGPL-2.1 "
    "LGPL-2.1-only LGPL-2.1-or-later LGPL-3.0 LGPL-3.0-only LGPL-3.0-or-later MIT MIT-0 MIT-CMU "
    "MPL-1.1 MPL-2.0 MS-PL NCSA ODC-By-1.0 OFL-1.1 OpenSSL PostgreSQL PSF-2.0 Python-2.0 SSPL-1.0 "
    "Unicode-3.0 Unlicense UPL-1.0 W3C WTFPL X11 Zlib ZPL-2.1";
constexpr std::string_view kCommonExceptions =
    "Classpath-exception-2.0 GCC-exception-3.1 LLVM-exception";

/// By their lower case.
using Spellings = std::map<std::string, std::string_view>;

Spellings SpellingsOf(std::string_view words) {
  Spellings spellings;
  for (const std::string_view word : Words(words)) spellings.emplace(ToLower(word), word);
  return spellings;
}

}  // namespace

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
  if (const std::optional<PinnedSource>& source = package.source)
    purl.qualifiers[source->is_repository ? "vcs_url" : "download_url"] = source->WithCommit();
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

std::optional<std::string> KnownLicenseExpression(std::string_view text) {
  static const Spellings licenses = SpellingsOf(kCommonLicenses);
  static const Spellings exceptions = SpellingsOf(kCommonExceptions);
  const std::string spaced = ReplaceAll(ReplaceAll(ToLower(text), "(", " ( "), ")", " ) ");

  std::string expression;
  // The list that the next word must be on; null if an operator is due.
  const Spellings* due = &licenses;
  bool follows_license = false;
  std::size_t depth = 0;
  for (const std::string_view word : Words(spaced)) {
    const bool is_license = due == &licenses && word != "(";
    if (due == &licenses && word == "(") {
      ++depth;
      expression += word;
    } else if (due != nullptr) {
      const auto known = due->find(std::string(word));
      if (known == due->end()) return std::nullopt;
      expression += known->second;
      due = nullptr;
    } else if (word == ")" && depth > 0) {
      --depth;
      expression += word;
    } else if (word == "and" || word == "or") {
      expression += word == "and" ? " AND " : " OR ";
      due = &licenses;
    } else if (word == "with" && follows_license) {
      expression += " WITH ";
      due = &exceptions;
    } else {
      return std::nullopt;
    }
    follows_license = is_license;
  }
  if (due != nullptr || depth > 0) return std::nullopt;
  return expression;
}

}  // namespace tidegate::trust
