#include "gate/publication.h"

#include <algorithm>
#include <array>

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

}  // namespace tidegate
