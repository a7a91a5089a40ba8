// An image's evidence keeps what the gate was told, and not what it answered, so that a stricter
// policy, a new advisory or a revoked approval reaches images that already exist.

#include <algorithm>
#include <iterator>
#include <set>

#include "core/parallel.h"
#include "core/text.h"
#include "pipeline/admission.h"

namespace tidegate {
namespace {

Json ObservationsAbout(const ImageContents& image, const Report& report) {
  Json observations = Json::Array();
  for (const auto& [subject, findings] : report.observations()) {
    if (std::ranges::none_of(image.packages, [&, &wanted = subject](const ImagePackage& package) {
          return Subject(package.release) == wanted;
        })) {
      continue;
    }
    for (const Finding& finding : findings) {
      observations.Push(Json::Object({{"ecosystem", NameOf(subject.ecosystem)},
                                      {"name", subject.name},
                                      {"version", subject.version},
                                      {"integrity", finding.archive},
                                      {"rule", NameOf(finding.rule)},
                                      {"message", finding.message},
                                      {"next_step", finding.next_step},
                                      {"detail", finding.detail},
                                      {"output", finding.output}}));
    }
  }
  return observations;
}

void JudgeObservations(const Gate& gate, JsonView observations, Report& report) {
  for (const JsonView seen : observations.Items()) {
    const std::optional<Ecosystem> ecosystem = EcosystemNamed(seen["ecosystem"].Text());
    const std::optional<Rule> rule = RuleNamed(seen["rule"].Text());
    if (!ecosystem || !rule) {
      report.Fail(Error(Code::kUnavailable,
                        "the image's build saw something under the unknown rule '{:.50}'",
                        seen["rule"].Text())
                      .Hint("upgrade tidegate"));
      continue;
    }
    const Subject subject(*ecosystem, seen["name"].Text(), seen["version"].Text());
    Finding finding = gate.Raise(subject, seen["integrity"].Text(), *rule, seen["message"].Text(),
                                 seen["next_step"].Text(), seen["detail"].Text());
    finding.output = seen["output"].Text();
    report.Add(subject, {SoftenedIfEveryday(std::move(finding))});
  }
}

/// Whether the facts are about a script that the image's build did not run.
bool WasSkipped(const ContentFacts& facts, const Release& release, const ImageContents& image) {
  if (!facts.script || facts.script->is_load) return false;
  const std::string& carried = facts.script->carried;
  return std::ranges::count(image.skipped_scripts, carried.empty() ? release.ToString() : carried) >
         0;
}

std::vector<PackageId> RegistryPackagesOf(const ImageContents& image) {
  std::vector<PackageId> packages;
  for (const auto& [release, integrity] : image.packages) {
    if (!release.package.ecosystem().traits().is_system) packages.push_back(release.package);
  }
  return packages;
}

}  // namespace

Status Admission::Testify(const AdmittedSet& set, const std::set<std::string>& run_keys,
                          const ImageContents& image, const Report& report, Json& evidence) const {
  Json described = Json::Array();
  for (const AdmittedArchive& archive : set.archives()) {
    // An optional package whose script failed has been left out since.
    if (!std::ranges::binary_search(image.packages, archive.release(), {}, &ImagePackage::release))
      continue;
    Json learnt = Json::Array();
    std::vector<ContentFacts> known = TRY(facts_.About(archive.candidate()));
    // Other projects' runs would tell whoever gets the image about those projects.
    std::erase_if(known, [&](const ContentFacts& facts) {
      if (!facts.script || (facts.script->is_load && !facts.script->is_on_own_base)) return false;
      return !run_keys.contains(std::string(Cut(facts.how, ":").second));
    });
    for (const ContentFacts& facts : known) learnt.Push(facts.ToJson());
    Json json = ToJson(archive.candidate());
    if (!known.empty()) json.Add("content", std::move(learnt));
    described.Push(std::move(json));
  }
  evidence.Add("facts", std::move(described)).Add("observations", ObservationsAbout(image, report));
  return Ok{};
}

std::optional<AdmittedImage> Admission::Replay(
    JsonView evidence, const ImageContents& image,
    const std::function<Release(const Release&)>& source_of, Report& report) const {
  using Judgement = std::pair<Release, Findings>;
  const auto judge = [&](JsonView json) -> Result<Judgement> {
    Candidate candidate = TRY(CandidateFromJson(json));
    const Release& release = candidate.release;
    const auto counts = [&](const ContentFacts& facts) {
      return !WasSkipped(facts, release, image);
    };
    // What the evidence knows as a hash of all of a release's files, the image has for the one.
    for (const ImagePackage& listed :
         std::ranges::equal_range(image.packages, release, {}, &ImagePackage::release)) {
      if (!listed.integrity.empty()) candidate.archive = listed.integrity;
    }
    Findings findings = gate_.Judge(candidate);
    const auto add = [&](Findings more) { std::ranges::move(more, std::back_inserter(findings)); };
    // The image may come from another home, and this one may have learnt more since.
    for (const JsonView each : json["content"].Items()) {
      const ContentFacts facts = TRY(ContentFacts::FromJson(each));
      if (counts(facts)) add(gate_.JudgeContent(candidate, facts));
    }
    add(JudgeKnown(candidate, counts));
    return Judgement(std::move(candidate.release), std::move(findings));
  };
  // If this fails, so will each package's own query.
  facts_.ReadTogether([&] { std::ignore = facts_.Prefetch(RegistryPackagesOf(image)); });
  constexpr std::size_t kWorthAThread = 100;
  const std::vector<JsonView> described = evidence["facts"].Items();
  std::vector<std::optional<Result<Judgement>>> rows(described.size());
  ParallelFor(rows.size(), std::min(CoreCount(), rows.size() / kWorthAThread),
              [&](std::size_t i) { rows[i] = judge(described[i]); });
  for (std::optional<Result<Judgement>>& each : rows) {
    if (Result<Judgement>& row = each.value()) {
      report.Add(row->first, row->second);
    } else {
      report.Fail(std::move(row).error().As(Code::kIntegrity));
    }
  }
  // The runtime's packages, and those that came inside others.
  for (const auto& [release, integrity] : image.packages) {
    if (!report.rows().contains(release))
      report.Add(release, AdmitSystem(release, source_of(release), integrity.empty()).findings);
  }
  JudgeObservations(gate_, evidence["observations"], report);
  if (Blocks(report.verdict())) return std::nullopt;
  return AdmittedImage();
}

}  // namespace tidegate
