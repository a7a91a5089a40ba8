#pragma once

#include <string>
#include <string_view>

#include "core/json_reader.h"
#include "resolver/project_files.h"

namespace tidegate::pypi::formats {

/// A folder's pyproject.toml, with what that leaves to setup.cfg, setup.py or its build written
/// into the standard tables. A field that only a build can tell is `dynamic`, and has no value.
struct PackageFolder {
  /// `metadata` is the METADATA that its build wrote, or empty.
  static Result<PackageFolder> Read(const ProjectFiles& files, const std::string& folder,
                                    std::string_view metadata = {});

  JsonView pyproject() const { return document.root(); }

  JsonDocument document;
  /// The one that declares the project, from the project's top; empty if the folder has none.
  std::string file;
  /// The setup.py that passes anything to setup(), or a setting of setup.cfg that takes a build.
  std::string needs_build_for;
};

bool IsDynamic(JsonView pyproject, std::string_view key);

}  // namespace tidegate::pypi::formats
