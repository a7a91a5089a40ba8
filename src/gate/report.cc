#include "gate/report.h"

#include <algorithm>

#include "core/text.h"

namespace tidegate {

std::string Subject::ToString() const {
  return fmt::format("{}:{}{}{}", NameOf(ecosystem), name, version.empty() ? "" : "@", version);
}

std::string ReportRow::NextStepFor(const Finding& finding) const {
  if (!finding.review || verdict() == Verdict::kDeny) return finding.next_step;
  const std::string ask =
      fmt::format("ask a reviewer to look at {} in `tidegate review`", finding.review->Id());
  // The reader did not type this name, and cannot ask for another in its place.
  if (finding.rule == Rule::kLookalike && !via.empty()) {
    // Agents trust a next step, so it takes from a package nothing but a plain name and version.
    const bool is_plain = IsAlphanumericOr(via.back(), "@/._-+");
    return fmt::format(
        "{} asks for it: check in that project's source that it does not mean {}, then {}",
        is_plain ? via.back() : "a dependency", finding.suggestion, ask);
  }
  return finding.next_step.empty() ? ask : fmt::format("{}; otherwise {}", finding.next_step, ask);
}

ReportRow& Report::Add(const Subject& subject, const std::vector<Finding>& findings) {
  ReportRow& row = rows_[subject];
  for (const Finding& finding : findings) {
    if (finding.archive && std::ranges::count(observations_[subject], finding) == 0)
      observations_[subject].push_back(finding);
    if (finding.verdict != Verdict::kAllow && std::ranges::count(row.findings, finding) == 0) {
      row.findings.push_back(finding);
    }
  }
  return row;
}

void Report::Fail(Error error) {
  if (!error_) error_ = std::move(error);
}

Verdict Report::verdict() const {
  Verdict highest = Verdict::kAllow;
  if (error_) highest = error_->code() == Code::kIntegrity ? Verdict::kDeny : Verdict::kError;
  for (const auto& entry : rows_) highest = std::max(highest, entry.second.verdict());
  return highest;
}

std::size_t Report::Count(Verdict verdict) const {
  return std::ranges::count(rows_, verdict,
                            [](const auto& entry) { return entry.second.verdict(); });
}

bool Report::HasObserved() const {
  return std::ranges::any_of(rows_, [](const auto& entry) {
    return std::ranges::any_of(entry.second.findings, &Finding::IsObserved);
  });
}

Report Report::OnlyFindings() const {
  Report report = *this;
  std::erase_if(report.rows_, [](const auto& entry) { return entry.second.findings.empty(); });
  return report;
}

Verdict Report::VerdictOf(const Subject& subject) const {
  const auto row = rows_.find(subject);
  return row == rows_.end() ? Verdict::kAllow : row->second.verdict();
}

}  // namespace tidegate
