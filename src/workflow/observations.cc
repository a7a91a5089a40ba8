#include "workflow/observations.h"

#include <algorithm>
#include <utility>

#include "gate/archive_rules.h"

namespace tidegate {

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

}  // namespace tidegate
