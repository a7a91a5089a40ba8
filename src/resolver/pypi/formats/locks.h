#pragma once

#include <string>

#include "core/json_reader.h"
#include "resolver/pypi/formats/reading.h"

namespace tidegate::pypi::formats {

/// Each adds what its lockfile installs. A manifest, if there is one, has been read before, and has
/// judged the names in the selection; otherwise the lockfile judges them.
Status ReadUvLock(JsonView lock, Reading& reading);
Status ReadPoetryLock(JsonView lock, Reading& reading);
Status ReadPdmLock(JsonView lock, Reading& reading);
Status ReadPipfileLock(JsonView lock, Reading& reading);
Status ReadPylock(JsonView lock, Reading& reading);

Result<Declared> ReadPipfile(JsonView pipfile, const Reading& reading);

/// Adds a lockfile's entry that is not from an index, as a member or as foreign.
Status AddUnregistered(const Dependency& source, const std::string& version, Reading& reading);
/// Refuses a format that is newer than `major`, or that does not say what it is.
Status CheckLockVersion(const std::string& version, std::uint64_t major);

}  // namespace tidegate::pypi::formats
