#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "resolver/pypi/resolve/candidates.h"

namespace tidegate::pypi::resolving {

/// Something that the project or an index says, and that limits the choice.
struct Fact {
  enum class Kind : std::uint8_t { kNeed, kConstraint, kObstacle };

  Kind kind = Kind::kNeed;
  /// The package whose `versions` have the need or the obstacle. Null for the project.
  const Candidates* subject = nullptr;
  std::optional<VersionSet> versions;
  /// The subject's extra that has the need.
  std::string extra;
  /// What is needed, or the constraint, and the package that it is on.
  std::optional<Requirement> requirement;
  const Candidates* target = nullptr;
};

/// Lists facts that cannot all be honoured, from the project outwards, and concludes. PubGrub's
/// intermediate conclusions are left out: they double the length and say nothing that can be
/// changed.
Conflict Explain(const std::vector<const Fact*>& facts);

}  // namespace tidegate::pypi::resolving
