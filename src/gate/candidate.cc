#include "gate/candidate.h"

#include <algorithm>
#include <array>

#include "core/text.h"

namespace tidegate {
namespace {

constexpr auto kSignatureNames =
    std::to_array<std::string_view>({"absent", "unchecked", "invalid", "valid"});

Json EarlierJson(const EarlierRelease& release) {
  Json json = Json::Object({{"version", release.version}});
  if (release.is_compatible) json.Add("compatible", true);
  if (release.script_count > 0) json.Add("scripts", release.script_count);
  if (release.has_provenance) json.Add("provenance", true);
  if (release.is_for_platform) json.Add("for_platform", true);
  return json;
}

EarlierRelease EarlierFromJson(JsonView json) {
  return {.version = json["version"].Text(),
          .is_compatible = json["compatible"].IsTrue(),
          .script_count = static_cast<std::size_t>(json["scripts"].Integer().value_or(0)),
          .has_provenance = json["provenance"].IsTrue(),
          .is_for_platform = json["for_platform"].IsTrue()};
}

}  // namespace

std::string_view NameOf(Publication::Signature signature) {
  return kSignatureNames[static_cast<std::size_t>(signature)];
}

Json Publication::ToJson() const {
  Json json = Json::Object();
  if (!publisher.empty()) json.Add("publisher", publisher);
  if (!maintainers.empty()) json.Add("maintainers", maintainers);
  if (is_trusted_publishing) json.Add("trusted_publishing", true);
  if (has_provenance) json.Add("provenance", true);
  if (signature != Signature::kAbsent) json.Add("signature", NameOf(signature));
  if (!signature_trouble.empty()) json.Add("signature_trouble", signature_trouble);
  if (!scripts.empty()) json.Add("scripts", tidegate::ToJson(scripts));
  if (!repository.empty()) json.Add("repository", repository);
  if (!commit.empty()) json.Add("commit", commit);
  if (!earlier.empty()) {
    Json list = Json::Array();
    for (const EarlierRelease& release : earlier) list.Push(EarlierJson(release));
    json.Add("earlier", std::move(list));
  }
  if (handover) {
    json.Add("handover", Json::Object({{"before", EarlierJson(handover->before)},
                                       {"added_dependencies", handover->added_dependencies}}));
  }
  return json;
}

Publication Publication::FromJson(JsonView json) {
  Publication publication{.publisher = json["publisher"].Text(),
                          .maintainers = json["maintainers"].Strings(),
                          .is_trusted_publishing = json["trusted_publishing"].IsTrue(),
                          .has_provenance = json["provenance"].IsTrue(),
                          .signature_trouble = json["signature_trouble"].Text(),
                          .scripts = ScriptsFromJson(json["scripts"]),
                          .repository = json["repository"].Text(),
                          .commit = json["commit"].Text()};
  const auto* const name = std::ranges::find(kSignatureNames, json["signature"].Text());
  if (name != kSignatureNames.end()) {
    publication.signature = static_cast<Signature>(name - kSignatureNames.begin());
  }
  for (const JsonView release : json["earlier"].Items()) {
    publication.earlier.push_back(EarlierFromJson(release));
  }
  if (const JsonView change = json["handover"]) {
    publication.handover = {EarlierFromJson(change["before"]),
                            change["added_dependencies"].Strings()};
  }
  return publication;
}

Json ToJson(const Candidate& candidate) {
  Json json = Json::Object({{"package", candidate.release.package.ToString()},
                            {"version", candidate.release.version},
                            {"integrity", candidate.integrity},
                            {"vouched_for", candidate.is_vouched_for}});
  if (candidate.archive != candidate.integrity) json.Add("archive", candidate.archive);
  if (candidate.source) json.Add("source", candidate.source->ToJson());
  if (const std::optional<RegistryFacts>& facts = candidate.registry) {
    json.Add("published", facts->published).Add("license", facts->license);
    if (facts->date_is_first_seen) json.Add("date_is_first_seen", true);
    if (facts->absent_at != 0) json.Add("absent_at", facts->absent_at);
    if (!facts->deprecation.empty()) json.Add("deprecation", facts->deprecation);
    if (!facts->yank.empty()) json.Add("yank", facts->yank);
    if (facts->lacks_hash) json.Add("lacks_hash", true);
    if (facts->maintained_since != 0) json.Add("maintained_since", facts->maintained_since);
    if (facts->is_pinned_on_first_use) json.Add("pinned_on_first_use", true);
    if (const std::optional<UndatedIndex>& index = facts->undated_index) {
      json.Add("undated_index",
               Json::Object({{"origin", index->origin}, {"fingerprint", index->fingerprint}}));
    }
    if (facts->publication) json.Add("publication", facts->publication->ToJson());
  }
  return json;
}

Result<Candidate> CandidateFromJson(JsonView json) {
  const auto [prefix, name] = Cut(json["package"].String().value_or(""), ":");
  const std::optional<Ecosystem> ecosystem = EcosystemNamed(prefix);
  if (!ecosystem) return Error(Code::kBadInput, "'{}' is not an ecosystem", prefix);
  PackageId package = TRY(PackageId::Parse(*ecosystem, name));
  Candidate candidate{.release = {std::move(package), json["version"].Text()},
                      .integrity = json["integrity"].Text(),
                      .is_vouched_for = json["vouched_for"].IsTrue()};
  candidate.archive = json["archive"] ? json["archive"].Text() : candidate.integrity;
  if (json["source"]) candidate.source = PinnedSource::FromJson(json["source"]);
  if (const std::optional<Timestamp> published = json["published"].Integer()) {
    candidate.registry = {.published = *published,
                          .date_is_first_seen = json["date_is_first_seen"].IsTrue(),
                          .absent_at = json["absent_at"].Integer().value_or(0),
                          .deprecation = json["deprecation"].Text(),
                          .yank = json["yank"].Text(),
                          .license = json["license"].Text(),
                          .lacks_hash = json["lacks_hash"].IsTrue(),
                          .is_pinned_on_first_use = json["pinned_on_first_use"].IsTrue(),
                          .maintained_since = json["maintained_since"].Integer().value_or(0)};
    if (const JsonView index = json["undated_index"])
      candidate.registry->undated_index = {index["origin"].Text(), index["fingerprint"].Text()};
    if (const JsonView publication = json["publication"]) {
      candidate.registry->publication =
          std::make_shared<const Publication>(Publication::FromJson(publication));
    }
  }
  return candidate;
}

}  // namespace tidegate
