#include "gate/report.h"

#include <algorithm>
#include <utility>

#include "core/limits.h"
#include "core/text.h"

namespace tidegate {
namespace {

bool AddsTo(const std::vector<Finding>& known, const Finding& finding) {
  std::size_t alike = 0;
  for (const Finding& each : known) {
    if (each.rule != finding.rule || each.detail != finding.detail) continue;
    if (each == finding) return false;
    if (each.verdict == finding.verdict && each.review == finding.review) ++alike;
  }
  return alike < limits::kLikeFindings;
}

}  // namespace

Subject::Subject(Ecosystem of, std::string_view its_name, std::string_view its_version)
    : ecosystem(of),
      name(Abridged(WithoutSecrets(its_name), limits::kQuotedNameBytes)),
      version(Abridged(WithoutSecrets(its_version), limits::kQuotedNameBytes)) {}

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
  for (Finding finding : findings) {
    if (const std::optional<Release> carried = std::exchange(finding.carried, std::nullopt)) {
      if (finding.verdict != Verdict::kAllow)
        Add(*carried, {finding}).via = {fmt::format("{}@{}", subject.name, subject.version)};
      continue;
    }
    finding.message = Abridged(finding.message, limits::kMessageBytes);
    finding.next_step = Abridged(finding.next_step, limits::kMessageBytes);
    if (finding.archive && std::ranges::count(observations_[subject], finding) == 0)
      observations_[subject].push_back(finding);
    finding.archive.reset();
    if (finding.verdict != Verdict::kAllow && AddsTo(row.findings, finding))
      row.findings.push_back(std::move(finding));
  }
  return row;
}

void Report::Merge(const Report& other) {
  for (const auto& [subject, row] : other.rows_) {
    const bool is_new = !rows_.contains(subject);
    ReportRow& merged = Add(subject, row.findings);
    if (is_new) merged.via = row.via;
  }
  for (const std::string& note : other.notes_) {
    if (std::ranges::count(notes_, note) == 0) Note(note);
  }
  if (other.error_) Fail(*other.error_);
}

void Report::Fail(Error error) {
  if (error_) return;
  if (error.message().size() + error.hint().size() > limits::kErrorBytes) {
    error = Error(error.code(), "{}", Abridged(error.message(), limits::kErrorBytes / 2))
                .Hint(Abridged(error.hint(), limits::kErrorBytes / 2));
  }
  error_ = std::move(error);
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

std::vector<Subject> Report::MostUrgentFirst() const {
  std::multimap<std::pair<int, std::size_t>, const Subject*> ranked;
  for (const auto& [subject, row] : rows_) {
    if (row.findings.empty()) continue;
    ranked.emplace(std::pair(-static_cast<int>(row.verdict()), row.via.size()), &subject);
  }
  std::vector<Subject> subjects;
  subjects.reserve(ranked.size());
  for (const auto& [rank, subject] : ranked) subjects.push_back(*subject);
  return subjects;
}

Report Report::ForStoring() const {
  Report report = *this;
  std::size_t findings = 0;
  for (const Subject& subject : MostUrgentFirst()) {
    if (findings >= limits::kStoredFindings) report.rows_.erase(subject);
    findings += rows_.at(subject).findings.size();
  }
  if (const std::size_t left_out = rows_.size() - report.rows_.size(); left_out > 0) {
    report.Note(fmt::format("Findings about {} are not shown; `tidegate vet` shows them all.",
                            tidegate::Count(left_out, "more package")));
  }
  return report;
}

Verdict Report::VerdictOf(const Subject& subject) const {
  const auto row = rows_.find(subject);
  return row == rows_.end() ? Verdict::kAllow : row->second.verdict();
}

}  // namespace tidegate
