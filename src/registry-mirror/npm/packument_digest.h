#pragma once

#include <string>
#include <vector>

#include "core/result.h"

namespace tidegate::npm {

/// The parts of the cached form that packument.h describes.
struct PackumentDigest {
  std::string tags = "{}";
  std::vector<std::string> maintainers;
  std::string index;
  std::string records;
};

/// Reads a registry's JSON in one pass, without building a tree of it.
Result<PackumentDigest> DigestPackument(std::string json);

}  // namespace tidegate::npm
