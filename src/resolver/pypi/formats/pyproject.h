#pragma once

#include <string>

#include "core/json_reader.h"
#include "resolver/pypi/formats/reading.h"

namespace tidegate::pypi::formats {

/// Whether a pyproject.toml lists any dependency, or says where they are listed.
bool ListsDependencies(JsonView pyproject);
/// Whether it is more than settings for tools.
bool DeclaresProject(JsonView pyproject);

/// Reads the pyproject.toml in `folder`. `root` is the workspace's, whose sources its members
/// share.
Result<Declared> ReadPyproject(const Reading& reading, const std::string& folder,
                               JsonView pyproject, JsonView root);

/// The parts of that which read one tool's tables.
Status ReadPoetryTables(const Reading& reading, JsonView pyproject, Declared& declared);
Status ReadUvTables(const Reading& reading, JsonView pyproject, JsonView root, Declared& declared);

/// Where the modules and entry points of the package in `folder` are. `pyproject` may be missing.
Result<Member> DescribeMember(const ProjectFiles& files, const std::string& folder,
                              const std::string& name, JsonView pyproject);

/// Appends a list of PEP 508 strings.
Status ReadDependencyList(JsonView list, std::string_view key, const std::string& folder,
                          Dependencies& into);

}  // namespace tidegate::pypi::formats
