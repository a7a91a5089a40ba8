#include "gate/report.h"

#include <algorithm>

namespace tidegate {

std::string Subject::ToString() const {
  return fmt::format("{}:{}{}{}", NameOf(ecosystem), name, version.empty() ? "" : "@", version);
}

std::string ReportRow::NextStepFor(const Finding& finding) const {
  if (!finding.review || verdict() == Verdict::kDeny) return finding.next_step;
  return fmt::format("{}{}ask a reviewer to look at {} in `tidegate review`", finding.next_step,
                     finding.next_step.empty() ? "" : "; otherwise ", finding.review->Id());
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
