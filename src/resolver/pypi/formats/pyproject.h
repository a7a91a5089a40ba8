#pragma once

#include <string>

#include "core/json_reader.h"
#include "resolver/pypi/formats/package_folder.h"
#include "resolver/pypi/formats/reading.h"

namespace tidegate::pypi::formats {

/// Whether a pyproject.toml lists any dependency, or says where they are listed.
bool ListsDependencies(JsonView pyproject);
/// Whether it is more than settings for tools.
bool DeclaresProject(JsonView pyproject);

/// With what its build said, if that is known.
Result<PackageFolder> ReadPackageFolder(const Reading& reading, const std::string& folder);
/// Reads the `package` in `folder`. `root` is the workspace's pyproject.toml, whose sources its
/// members share.
Result<Declared> ReadPyproject(const Reading& reading, const std::string& folder,
                               const PackageFolder& package, JsonView root);

/// The parts of that which read one tool's tables.
Status ReadPoetryTables(const Reading& reading, JsonView pyproject, Declared& declared);
Status ReadUvTables(const Reading& reading, JsonView pyproject, JsonView root, Declared& declared);
Status ReadPdmTables(JsonView pyproject, Declared& declared);
/// Call these once all groups are read: each takes what its tool installs unless told otherwise.
void TakePoetryDefaults(const Reading& reading, JsonView pyproject, Declared& declared);
Status TakePdmDefaults(const Reading& reading, Declared& declared);

/// Where the modules and entry points of the package in `folder` are. `pyproject` may be missing.
Result<Member> DescribeMember(const ProjectFiles& files, const std::string& folder,
                              const std::string& name, JsonView pyproject);

Result<OwnBuild> DescribeBuild(const Reading& reading, const PackageFolder& package,
                               const std::string& folder, const Member& member, JsonView root = {});
/// Whether only a build can tell its dependencies.
bool ComputesNeeds(JsonView pyproject);

/// Appends a list of PEP 508 strings.
Status ReadDependencyList(JsonView list, std::string_view key, const std::string& folder,
                          Dependencies& into);

}  // namespace tidegate::pypi::formats
