#pragma once

#include <string>

#include "resolver/npm/resolve/node.h"

namespace tidegate::npm {

/// Says who needs what on both sides, each as a chain from the project. `rival` is what stands in
/// the way of `need`, or null if that is not one package.
std::string DescribeConflict(const Need& need, const Node* rival);

/// The same, with the ways out.
Error ConflictError(const Need& need, const Node* rival);

}  // namespace tidegate::npm
