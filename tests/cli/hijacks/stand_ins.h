#pragma once

// Turns the tables of testdata/hijacks into packages. The README there explains them.

#include <string>
#include <vector>

#include "support/pypi_index.h"
#include "support/world.h"

namespace tidegate::test {

/// One spelling of one attack: an honest release 1.0.0 and a hijacked 1.0.1 of its own package.
struct StandIn {
  /// The name under which the update may bring in another package.
  std::string Dependency() const { return name + "-helper"; }

  std::string ecosystem;
  std::string attack;
  std::string spelling;
  std::string name;
  /// The table's `runs`.
  std::string runs;
  /// The honest code, in which a line of "@@" marks where `added` goes. Empty for the default.
  std::string honest;
  std::string added;
  bool is_module = false;
  bool is_known_to_pass = false;
};

std::vector<StandIn> ReadStandIns(const std::string& ecosystem);

/// The update is ten days old, and the honest release years.
void PublishStandIn(const StandIn& stand_in, NpmRegistry& registry, PypiIndex& index);
/// A few lines in place of setuptools, for the updates that have a setup.py.
void PublishBuildBackend(PypiIndex& index);

}  // namespace tidegate::test
