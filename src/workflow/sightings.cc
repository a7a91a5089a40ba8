#include "workflow/sightings.h"

namespace tidegate {

Status RememberAbsence(Context& context, const PackageId& package) {
  if (context.gate.IsApprovedName(package)) return Ok{};
  return context.store.sightings().NoteAbsent(package, context.gate.now());
}

Result<RegistryFacts> RecallFacts(Context& context, const Release& release,
                                  std::optional<Timestamp> published) {
  const Sightings sightings = context.store.sightings();
  RegistryFacts facts{.date_is_first_seen = !published};
  facts.published = published ? *published : TRY(sightings.FirstSeen(release, context.gate.now()));
  const auto known = context.absences.Find(release.package);
  facts.absent_at = known ? *known : TRY(sightings.AbsentAt(release.package)).value_or(0);
  if (!known) context.absences.Put(release.package, facts.absent_at);
  return facts;
}

}  // namespace tidegate
