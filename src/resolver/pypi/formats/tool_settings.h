#pragma once

#include <string_view>

#include "resolver/pypi/formats/reading.h"

namespace tidegate::pypi::formats {

/// The keys of uv's settings that say where packages come from, and those that ReadToolSettings()
/// obeys.
inline constexpr std::string_view kUvIndexKeys = "index index-url extra-index-url find-links";
inline constexpr std::string_view kUvLimitKeys =
    "exclude-newer exclude-newer-package no-build no-build-package resolution prerelease";
/// The files of tools whose lists of packages are not read.
inline constexpr std::string_view kUnreadPythonFiles =
    "environment.yml environment.yaml conda-lock.yml pixi.toml pixi.lock requirements.lock "
    "hatch.toml pdm.toml pip.conf";

/// Reads what uv, Poetry and PDM are told of the whole install, in pyproject.toml and in files of
/// their own, and lists the rest as ignored.
Status ReadToolSettings(Reading& reading);

/// Adds the indexes that the value of one of kUvIndexKeys names.
void AddUvIndexes(JsonView value, const std::string& place, std::vector<IndexOption>& indexes);
/// Adds pip's list of names for --only-binary.
void AddOnlyWheels(std::string_view list, Names& names);

}  // namespace tidegate::pypi::formats
