#include "gate/candidate.h"

#include "core/text.h"
#include "gate/publication.h"

namespace tidegate {

Json ToJson(const Candidate& candidate) {
  Json json = Json::Object({{"package", candidate.release.package.ToString()},
                            {"version", candidate.release.version},
                            {"integrity", candidate.integrity},
                            {"vouched_for", candidate.is_vouched_for}});
  if (const std::optional<RegistryFacts>& facts = candidate.registry) {
    json.Add("published", facts->published).Add("license", facts->license);
    if (facts->date_is_first_seen) json.Add("date_is_first_seen", true);
    if (facts->absent_at != 0) json.Add("absent_at", facts->absent_at);
    if (!facts->deprecation.empty()) json.Add("deprecation", facts->deprecation);
    if (!facts->yank.empty()) json.Add("yank", facts->yank);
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
  if (const std::optional<Timestamp> published = json["published"].Integer()) {
    candidate.registry = {.published = *published,
                          .date_is_first_seen = json["date_is_first_seen"].IsTrue(),
                          .absent_at = json["absent_at"].Integer().value_or(0),
                          .deprecation = json["deprecation"].Text(),
                          .yank = json["yank"].Text(),
                          .license = json["license"].Text()};
    if (const JsonView publication = json["publication"]) {
      candidate.registry->publication =
          std::make_shared<const Publication>(Publication::FromJson(publication));
    }
  }
  return candidate;
}

}  // namespace tidegate
