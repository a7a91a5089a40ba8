#pragma once

#include <compare>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/dependency_path.h"
#include "core/package_id.h"
#include "gate/finding.h"

namespace tidegate {

/// What a row of a report is about. The name is as it was given, so it may be invalid. A name or
/// version that is longer than any valid one is abridged.
struct Subject {
  Subject(Ecosystem of, std::string_view its_name, std::string_view its_version = {});
  Subject(const PackageId& package) : Subject(package.ecosystem(), package.name()) {}
  Subject(const Release& release)
      : Subject(release.package.ecosystem(), release.package.name(), release.version) {}

  /// "ECOSYSTEM:NAME@VERSION".
  std::string ToString() const;
  auto operator<=>(const Subject&) const = default;

  Ecosystem ecosystem;
  std::string name;
  /// Empty if only the name was judged.
  std::string version;
};

struct ReportRow {
  Verdict verdict() const { return WorstOf(findings); }

  /// A finding's next step, and how to have it reviewed if that could let the package in.
  std::string NextStepFor(const Finding& finding) const;

  std::vector<Finding> findings;
  DependencyPath via;
};

/// Which Node or Python packages were judged for, and why.
struct ChosenRuntime {
  std::string version;
  /// "Debian", "conda-forge" or a base image.
  std::string source;
  /// Empty if nothing asked for another.
  std::string reason;
};

/// Everything that one command found.
class Report {
 public:
  /// Gives the subject a row, even with no findings. Drops repeats, rules set to "allow", and
  /// all but the first few findings that differ only in their words. One about a package that the
  /// subject carries goes to that package's row.
  ReportRow& Add(const Subject& subject, const std::vector<Finding>& findings = {});
  /// Takes the rows, notes and error of another. A row that is here already keeps its path.
  void Merge(const Report& other);
  /// A failure that belongs to no one package. The first is kept.
  void Fail(Error error);
  /// Something about the check itself that its reader should know.
  void Note(std::string note) { notes_.push_back(std::move(note)); }
  /// One that will hold for as long as the project's files stay as they are.
  void NoteLasting(std::string note) {
    Note(std::move(note));
    ++lasting_notes_;
  }

  Verdict verdict() const;
  Verdict VerdictOf(const Subject& subject) const;
  const std::map<Subject, ReportRow>& rows() const { return rows_; }
  /// Those that have an `archive`, even if policy or a reviewer let them through.
  const std::map<Subject, std::vector<Finding>>& observations() const { return observations_; }
  const std::optional<Error>& error() const { return error_; }
  const std::vector<std::string>& notes() const { return notes_; }
  /// Whether a note tells of something that was resolved or left out just now.
  bool HasPassingNotes() const { return notes_.size() > lasting_notes_; }
  /// How many rows have this verdict.
  std::size_t Count(Verdict verdict) const;
  /// Whether a finding went unenforced because the policy only observes.
  bool HasObserved() const;
  /// Without the rows that have no finding.
  Report OnlyFindings() const;
  /// The subjects that have findings: the worst verdicts first, then the nearest to the project.
  std::vector<Subject> MostUrgentFirst() const;
  /// Without the least urgent rows that have findings, past limits::kStoredFindings, and with a
  /// note that says so.
  Report ForStoring() const;

  /// The names of the feeds behind the verdict, once it is recorded. None means built-in lists
  /// alone.
  std::optional<std::vector<std::string>> feeds_used;
  /// By the interpreters' names.
  std::map<std::string, ChosenRuntime, std::less<>> runtimes;
  /// The releases whose code called for reading or loading and did not get it, in words.
  std::string unchecked_code;

 private:
  std::map<Subject, ReportRow> rows_;
  std::map<Subject, std::vector<Finding>> observations_;
  std::optional<Error> error_;
  std::vector<std::string> notes_;
  std::size_t lasting_notes_ = 0;
};

}  // namespace tidegate
