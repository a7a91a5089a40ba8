#pragma once

// What the fuzzer calls. The tests call the same functions on testdata/fuzz/, so that an input
// which is saved there is a regression test.

#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tidegate::test {

/// Gives whether a parser took the input. Throws if it broke a promise.
using FuzzTarget = bool (*)(std::string_view input);

/// By the name of their folder in testdata/fuzz/.
const std::map<std::string, FuzzTarget>& FuzzTargets();

inline void Expect(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

bool FuzzVersions(std::string_view input);
bool FuzzRanges(std::string_view input);
bool FuzzMarkers(std::string_view input);
bool FuzzShell(std::string_view input);
bool FuzzCode(std::string_view input);
bool FuzzDebianIndex(std::string_view input);
bool FuzzRegistryPages(std::string_view input);
bool FuzzNpmLockfiles(std::string_view input);
bool FuzzPythonProjects(std::string_view input);
bool FuzzGuestReplies(std::string_view input);
bool FuzzArchives(std::string_view input);
bool FuzzPatches(std::string_view input);
bool FuzzGitPacks(std::string_view input);
bool FuzzErofs(std::string_view input);
bool FuzzBaseLayers(std::string_view input);
bool FuzzOci(std::string_view input);

}  // namespace tidegate::test
