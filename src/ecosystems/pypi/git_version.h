#pragma once

#include <optional>
#include <string>

#include "core/file.h"

namespace tidegate::pypi {

/// The version that tools such as setuptools-scm would give the checkout in `folder`, as far as
/// the names of its tags tell: the tag of its commit, else a development release after the highest.
/// With no tags, what a source archive or `git archive` recorded. Git is never run.
std::optional<std::string> VersionOfCheckout(const Path& folder);

}  // namespace tidegate::pypi
