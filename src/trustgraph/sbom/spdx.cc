#include <array>
#include <map>

#include "core/digest.h"
#include "core/text.h"
#include "core/version.h"
#include "trustgraph/sbom/identifiers.h"
#include "trustgraph/sbom/sbom.h"

namespace tidegate::trust {
namespace {

constexpr std::string_view kSpdxDocument = "SPDXRef-DOCUMENT";
constexpr std::string_view kSpdxSubject = "SPDXRef-Subject";
constexpr std::string_view kNoAssertion = "NOASSERTION";

/// An identifier has only letters, digits, dots and dashes, so a hash keeps the rest apart.
std::string SpdxIdentifier(std::string_view prefix, std::string_view text) {
  constexpr std::size_t kMostReadableBytes = 80;
  std::string readable;
  for (const char c : text.substr(0, kMostReadableBytes))
    readable += IsAlphanumeric(c) || c == '.' ? c : '-';
  return fmt::format("{}-{}-{}", prefix, readable, Digest::Of(text).Hex().substr(0, 16));
}

Json SpdxChecksums(const Hash& hash) {
  constexpr std::array kAlgorithms = {"SHA1", "SHA256", "SHA384", "SHA512"};
  return Json::Array(
      {Json::Object({{"algorithm", kAlgorithms[static_cast<std::size_t>(hash.algorithm())]},
                     {"checksumValue", hash.Hex()}})});
}

/// A registry's release has no download location: that would be a mirror's, which differs between
/// machines.
Json BareSpdxPackage(std::string_view id, std::string_view name, std::string_view purpose,
                     const std::optional<PinnedSource>& source = {}) {
  return Json::Object(
      {{"SPDXID", id},
       {"name", name},
       {"primaryPackagePurpose", purpose},
       {"supplier", kNoAssertion},
       {"downloadLocation", source ? source->WithCommit() : std::string(kNoAssertion)},
       {"filesAnalyzed", false}});
}

std::string SpdxIdentifierOf(const AppliedPatch& patch) {
  return SpdxIdentifier("SPDXRef-Patch", patch.file);
}

Json SpdxFileOf(const AppliedPatch& patch) {
  return Json::Object(
      {{"SPDXID", SpdxIdentifierOf(patch)},
       {"fileName", "./" + patch.file},
       {"checksums",
        Json::Array({Json::Object({{"algorithm", "SHA1"}, {"checksumValue", patch.sha1}}),
                     Json::Object({{"algorithm", "SHA256"}, {"checksumValue", patch.sha256}})})}});
}

class SpdxWriter {
 public:
  explicit SpdxWriter(const Graph& graph) : graph_(graph), distro_(DistroOf(graph)) {
    for (const Package& package : graph.packages) {
      ids_.push_back(SpdxIdentifier("SPDXRef", package.Id()));
      for (const AppliedPatch& patch : package.patches) patches_.emplace(patch.file, patch);
    }
  }

  Json Write() && {
    // The time is required, and any real one would make each copy differ.
    const Json creation = Json::Object(
        {{"created", FormatTimestamp(0)},
         {"creators", Json::Array({fmt::format("Tool: tidegate-{}", ProductVersion())})}});
    Json document = Json::Object({{"spdxVersion", "SPDX-2.3"},
                                  {"dataLicense", "CC0-1.0"},
                                  {"SPDXID", kSpdxDocument},
                                  {"name", StableNameOf(graph_.origin)},
                                  {"creationInfo", creation}});
    Json packages = Json::Array({SubjectPackage()});
    for (std::size_t i = 0; i < ids_.size(); ++i) packages.Push(PackageAt(i));
    document.Add("packages", std::move(packages)).Add("relationships", Relationships());
    Json files = Json::Array();
    for (const auto& [file, patch] : patches_) files.Push(SpdxFileOf(patch));
    if (!patches_.empty()) document.Add("files", std::move(files));
    if (!other_licenses_.empty()) document.Add("hasExtractedLicensingInfos", OtherLicenses());
    document.Add("documentNamespace", UrnOf(document));
    return document;
  }

 private:
  Json SubjectPackage() const {
    const Origin& origin = graph_.origin;
    Json json = BareSpdxPackage(kSpdxSubject, StableNameOf(origin),
                                origin.is_image() ? "CONTAINER" : "APPLICATION");
    if (const auto hash = Hash::FromHex(HashAlgorithm::kSha256, Cut(origin.digest, ":").second))
      json.Add("checksums", SpdxChecksums(*hash));
    return json;
  }

  Json PackageAt(std::size_t i) {
    const Package& package = graph_.packages[i];
    Json json = BareSpdxPackage(ids_[i], package.subject.name, "LIBRARY", package.source);
    if (!package.subject.version.empty()) json.Add("versionInfo", package.subject.version);
    if (!package.description.empty()) json.Add("summary", package.description);
    json.Add("licenseConcluded", kNoAssertion).Add("licenseDeclared", Declare(package.license));
    if (const std::optional<Hash> hash = ArchiveHashOf(package))
      json.Add("checksums", SpdxChecksums(*hash));
    if (const std::optional<std::string> purl = PurlOf(package, distro_)) {
      json.Add("externalRefs", Json::Array({Json::Object({{"referenceCategory", "PACKAGE-MANAGER"},
                                                          {"referenceType", "purl"},
                                                          {"referenceLocator", *purl}})}));
    }
    return json;
  }

  std::string Declare(const std::string& license) {
    if (Trim(license).empty()) return std::string(kNoAssertion);
    if (std::optional<std::string> known = KnownLicenseExpression(license))
      return *std::move(known);
    return other_licenses_.emplace(SpdxIdentifier("LicenseRef", license), license).first->first;
  }

  Json OtherLicenses() const {
    Json licenses = Json::Array();
    for (const auto& [id, text] : other_licenses_)
      licenses.Push(Json::Object({{"licenseId", id}, {"name", text}, {"extractedText", text}}));
    return licenses;
  }

  Json Relationships() const {
    Json relationships = Json::Array();
    const auto add = [&](std::string_view from, std::string_view type, std::string_view to) {
      relationships.Push(Json::Object(
          {{"spdxElementId", from}, {"relationshipType", type}, {"relatedSpdxElement", to}}));
    };
    add(kSpdxDocument, "DESCRIBES", kSpdxSubject);
    for (const std::size_t i : TopLevelOf(graph_))
      add(kSpdxSubject, graph_.packages[i].is_direct ? "DEPENDS_ON" : "CONTAINS", ids_[i]);
    for (std::size_t i = 0; i < ids_.size(); ++i) {
      for (const std::size_t to : graph_.packages[i].dependencies)
        add(ids_[i], "DEPENDS_ON", ids_[to]);
      for (const AppliedPatch& patch : graph_.packages[i].patches)
        add(SpdxIdentifierOf(patch), "PATCH_APPLIED", ids_[i]);
    }
    return relationships;
  }

  const Graph& graph_;
  const Distro distro_;
  std::vector<std::string> ids_;
  std::map<std::string, AppliedPatch> patches_;
  /// What packages declare that is no known expression, by the identifier that stands for it.
  std::map<std::string, std::string> other_licenses_;
};

}  // namespace

Json SpdxOf(const Graph& graph) {
  return SpdxWriter(graph).Write();
}

}  // namespace tidegate::trust
