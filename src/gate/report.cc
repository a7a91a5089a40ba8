#include "gate/report.h"

#include <algorithm>

namespace tidegate {

std::string Subject::ToString() const {
  return fmt::format("{}:{}{}{}", NameOf(ecosystem), name, version.empty() ? "" : "@", version);
}

Verdict ReportRow::verdict() const {
  Verdict highest = Verdict::kAllow;
  for (const Finding& finding : findings) highest = std::max(highest, finding.verdict);
  return highest;
}

ReportRow& Report::Add(const Subject& subject, const std::vector<Finding>& findings) {
  ReportRow& row = rows_[subject];
  for (const Finding& finding : findings) {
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

Verdict Report::VerdictOf(const Subject& subject) const {
  const auto row = rows_.find(subject);
  return row == rows_.end() ? Verdict::kAllow : row->second.verdict();
}

}  // namespace tidegate
