#pragma once

#include <map>
#include <utility>
#include <vector>

#include "core/json_reader.h"
#include "core/json_writer.h"
#include "trustgraph/graph.h"

namespace tidegate::trust {

/// A graph whose packages are still arriving, in any order.
class Draft {
 public:
  /// Adds it unless it is there. The reference stays valid.
  Package& Add(const Subject& subject);
  /// Null if it is not there.
  Package* Find(const Subject& subject);

  /// Both must be of this draft. Repeats, and a package that needs itself, are dropped.
  void Link(const Package& from, const Package& to) { links_.emplace_back(&from, &to); }

  std::map<Subject, Package>& packages() { return packages_; }
  Graph Finish(Origin origin) &&;

 private:
  std::map<Subject, Package> packages_;
  std::vector<std::pair<const Package*, const Package*>> links_;
};

// What a build keeps of its graph in the image's evidence: all that neither the image's config nor
// the gate's facts hold. With it, the graph needs no network and no archive, on any machine.

Json OutlineOf(const Graph& graph);

/// Fills in the packages that the draft already has, and passes over any other. False if `outline`
/// is missing, or of a version that this tidegate does not know.
bool ApplyOutline(JsonView outline, Draft& draft);

}  // namespace tidegate::trust
