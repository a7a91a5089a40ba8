#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/digest.h"
#include "trustgraph/graph.h"

namespace tidegate::trust {

/// Whose packages the runtime holds.
struct Distro {
  std::string name = "debian";
  /// Such as "13"; empty if that is not known.
  std::string release;
};

Distro DistroOf(const Graph& graph);

/// Nothing for a package whose name is not valid.
std::optional<std::string> PurlOf(const Package& package, const Distro& distro);

/// Nothing if it has none, or if any of several would do.
std::optional<Hash> ArchiveHashOf(const Package& package);

/// An image goes by its digest, since tags move.
std::string StableNameOf(const Origin& origin);

/// A "urn:uuid:" that is made from a document's content, so that only equal documents share one.
std::string UrnOf(const Json& content);

/// What the project or image itself needs: its direct dependencies, and all that no package needs.
std::vector<std::size_t> TopLevelOf(const Graph& graph);

/// `text` as an SPDX expression, if it is one over well-known licences. Packages declare all sorts
/// of things, and a single identifier that is not on SPDX's list makes a whole document invalid, so
/// anything else is to be quoted as a name.
std::optional<std::string> KnownLicenseExpression(std::string_view text);

}  // namespace tidegate::trust
