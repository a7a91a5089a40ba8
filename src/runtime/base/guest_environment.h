#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "core/ecosystem.h"
#include "core/target.h"
#include "core/text.h"

namespace tidegate {

inline constexpr std::string_view kGuestSystemPath = "/usr/local/bin:/usr/bin:/bin";
inline constexpr std::string_view kGuestVenvPath = "/opt/venv/bin";
inline constexpr std::string_view kGuestVenv = "VIRTUAL_ENV=/opt/venv";
/// For builds, which start Python many times over layers that hold no bytecode.
inline constexpr std::string_view kGuestBytecodeCache = "PYTHONPYCACHEPREFIX=/tmp/bytecode";
inline constexpr std::string_view kGuestHome = "HOME=/home/sandbox";
inline constexpr std::string_view kGuestLocale = "LANG=C.UTF-8";

/// Those of the ecosystem whose packages this command runs. There must be one.
inline const EcosystemTraits& TraitsOfRuntime(std::string_view command) {
  const auto runtime_of = [](Ecosystem ecosystem) { return ecosystem.traits().runtime; };
  return std::ranges::find(AllEcosystems(), command, runtime_of)->traits();
}

/// The name of the package manager that comes with Node.
inline std::string NodeInstallerName() {
  return std::string(Cut(TraitsOfRuntime("node").installers, " ").first);
}

/// Where a runtime keeps its programs, as absolute paths; empty for one that it lacks. The defaults
/// describe the Debian runtime.
struct RuntimeLayout {
  /// `own`, and after it the runtime's variables of other names.
  std::vector<std::string> WithVariables(std::vector<std::string> own) const {
    const auto name_of = [](std::string_view variable) { return Cut(variable, "=").first; };
    for (const std::string& variable : variables) {
      if (std::ranges::count(own, name_of(variable), name_of) == 0) own.push_back(variable);
    }
    return own;
  }

  std::string search_path{kGuestSystemPath};
  /// As "NAME=value".
  std::vector<std::string> variables;

  std::string node = "/usr/bin/node";
  std::string node_installer = "/usr/bin/" + NodeInstallerName();
  std::string node_gyp = "/usr/bin/node-gyp";
  /// The folder from which Node's installer lends scripts a node-gyp, if none is on the search
  /// path.
  std::string node_gyp_folder;
  /// The folder above include/node.
  std::string node_headers = "/usr";
  std::string python = "/usr/bin/python3";
  /// The folder above lib/python3.N.
  std::string python_prefix = "/usr";
  /// Whether scripts can be given a C and C++ compiler, and make.
  bool has_compiler = true;
};

/// Whether its Python takes -P, which keeps a program's own folder off sys.path.
inline bool HasSafePathFlag(const Target& target) {
  constexpr std::uint64_t kFirstMinor = 11;
  return ParseUnsigned(Split(target.python_version, ".").at(1)) >= kFirstMinor;
}

}  // namespace tidegate
