#pragma once

#include <compare>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/package_id.h"
#include "gate/finding.h"

namespace tidegate {

/// What a row of a report is about. The name is as it was given, so it may be invalid.
struct Subject {
  Subject(Ecosystem of, std::string its_name, std::string its_version = {})
      : ecosystem(of), name(std::move(its_name)), version(std::move(its_version)) {}
  Subject(const PackageId& package) : Subject(package.ecosystem(), package.name()) {}
  Subject(const Release& release)
      : Subject(release.package.ecosystem(), release.package.name(), release.version) {}

  /// "npm:express@4.21.2".
  std::string ToString() const;
  auto operator<=>(const Subject&) const = default;

  Ecosystem ecosystem;
  std::string name;
  /// Empty if only the name was judged.
  std::string version;
};

struct ReportRow {
  Verdict verdict() const;

  std::vector<Finding> findings;
  /// The packages through which the project reaches this one, from the top.
  std::vector<std::string> via;
};

/// Everything that one command found.
class Report {
 public:
  /// Gives the subject a row, even with no findings. Drops repeats, and rules set to "allow".
  ReportRow& Add(const Subject& subject, const std::vector<Finding>& findings = {});
  /// A failure that belongs to no one package. The first is kept.
  void Fail(Error error);

  Verdict verdict() const;
  Verdict VerdictOf(const Subject& subject) const;
  const std::map<Subject, ReportRow>& rows() const { return rows_; }
  const std::optional<Error>& error() const { return error_; }

 private:
  std::map<Subject, ReportRow> rows_;
  std::optional<Error> error_;
};

}  // namespace tidegate
