#pragma once

// Finds the line of a lockfile or manifest that names a package. The parsers of those dozen formats
// keep no positions, and a wrong line only misplaces a remark, so this reads them all by their
// common shape: a name starts a line or a quoted string, and an entry's version follows closely.

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/json_writer.h"
#include "gate/report.h"

namespace tidegate::trust {

struct NamingFile {
  /// As the reader of the result knows it.
  std::string path;
  std::string text;
  /// Nothing if it may name packages of any.
  std::optional<Ecosystem> ecosystem;
};

struct NamingLine {
  std::string path;
  /// From 1.
  std::size_t line = 1;
};

/// A place for each row that has findings: its own entry; or else the line that names the direct
/// dependency which brings it in; or else the top of the first file of its ecosystem. Earlier files
/// win ties.
std::map<Subject, NamingLine> FindNamingLines(const Report& report,
                                              const std::vector<NamingFile>& files);

/// A report as a SARIF 2.1.0 log, with a result for each finding, placed in `files`.
Json SarifOf(const Report& report, const std::vector<NamingFile>& files);

}  // namespace tidegate::trust
