#pragma once

// A diff in the order in which a reviewer should read it, before it is given any markup.

#include <string>
#include <vector>

#include "trustgraph/diff.h"

namespace tidegate::trust {

struct DiffSection {
  /// Both parts are untrusted. The second may be empty.
  struct Row {
    std::string about;
    std::string detail;
  };

  std::string title;
  /// What the title counts, which may be more than the rows.
  std::size_t count = 0;
  /// Whether it is a new thing to trust, rather than a routine change.
  bool needs_attention = false;
  std::vector<Row> rows;
};

/// None is empty.
std::vector<DiffSection> SectionsOf(const Diff& diff);

/// One sentence, with no untrusted text.
std::string HeadlineOf(const Diff& diff);

}  // namespace tidegate::trust
