#include "workflow/surveys.h"

#include "core/parallel.h"
#include "core/text.h"
#include "store/database.h"
#include "store/survey_memos.h"
#include "verifier/surveying.h"
#include "workflow/npm/registry_access.h"
#include "workflow/pypi/file_access.h"

namespace tidegate {
namespace {

template <typename Pinned>
Result<Survey> RecallOrFetchSurvey(Context& context, const Pinned& release) {
  const std::string key = SurveyKey(release.pins);
  Surveys known = TRY(FindSurveys(context.store, {key}));
  if (known.empty()) {
    known[key] = TRY(FetchSurvey(context, release));
    TRY(SaveSurveys(context.store, known));
  }
  return std::move(known[key]);
}

}  // namespace

std::string SurveyKey(const std::vector<Pin>& pins) {
  return pins.front().integrity.ToString();
}

Status SaveSurveys(const Store& store, const Surveys& surveys) {
  std::vector<std::string> keys;
  for (const auto& [key, survey] : surveys) {
    // A list of hashes, any of which will do, does not name one archive.
    if (!Contains(key, " ")) keys.push_back(key);
  }
  // Most builds have nothing new, and then need not wait for their turn to write.
  std::map<std::string, std::string> saved = TRY(FindSurveyMemos(store.ledger(), keys));
  std::map<std::string, std::string> changed;
  for (const std::string& key : keys) {
    std::string text = surveys.at(key).ToJson().Compact();
    if (text != saved[key]) changed.emplace(key, std::move(text));
  }
  if (changed.empty()) return Ok{};
  return store.ledger().Transaction(Durability::kCache, [&]() -> Status {
    for (const auto& [key, text] : changed) {
      TRY(store.memos().Save(MemoKind::kSurvey, key, {.value = text, .saved_at = Now()}));
    }
    return Ok{};
  });
}

Result<Surveys> FindSurveys(const Store& store, const std::vector<std::string>& integrities) {
  Surveys surveys;
  for (const auto& [key, text] : TRY(FindSurveyMemos(store.ledger(), integrities))) {
    const Result<JsonDocument> json = JsonDocument::Parse(text);
    if (!json) continue;
    if (Result<Survey> survey = Survey::FromJson(json->root())) surveys[key] = *std::move(survey);
  }
  return surveys;
}

Result<Survey> FetchSurvey(Context& context, const npm::AdmittedRelease& admitted) {
  const VerifiedArchive bytes =
      TRY(npm::FetchArchive(context, admitted.release, admitted.facts, admitted.pins));
  const CoreSlot slot;
  Spool spool(context.store.staging());
  return SurveyOf(TRY(npm::PackageArchive::Inspect(bytes, admitted.release, spool)));
}

Result<Survey> FetchSurvey(Context& context, const pypi::IndexedRelease& indexed) {
  const Release& release = indexed.release();
  const VerifiedFile file =
      TRY(pypi::FetchFile(context, release.package, *indexed.file, indexed.pins));
  Spool spool(context.store.staging());
  if (pypi::IsWheel(*indexed.file))
    return SurveyOf(TRY(pypi::Wheel::Inspect(file, release, spool)));
  return SurveyOf(TRY(pypi::SourceArchive::Inspect(file, indexed.file->filename, release, spool)));
}

Result<Survey> ObtainSurvey(Context& context, const npm::AdmittedRelease& admitted) {
  return RecallOrFetchSurvey(context, admitted);
}

Result<Survey> ObtainSurvey(Context& context, const pypi::IndexedRelease& indexed) {
  return RecallOrFetchSurvey(context, indexed);
}

}  // namespace tidegate
