#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/target.h"

namespace tidegate {

inline constexpr std::string_view kGuestSystemPath = "/usr/local/bin:/usr/bin:/bin";
inline constexpr std::string_view kGuestVenvPath = "/opt/venv/bin";
inline constexpr std::string_view kGuestVenv = "VIRTUAL_ENV=/opt/venv";
/// For builds, which start Python many times over layers that hold no bytecode.
inline constexpr std::string_view kGuestBytecodeCache = "PYTHONPYCACHEPREFIX=/tmp/bytecode";
inline constexpr std::string_view kGuestHome = "HOME=/home/sandbox";
inline constexpr std::string_view kGuestLocale = "LANG=C.UTF-8";

/// Where a runtime keeps its programs, as absolute paths; empty for one that it lacks. The defaults
/// describe the Debian runtime.
struct RuntimeLayout {
  /// `own`, and after it the runtime's variables of other names.
  std::vector<std::string> WithVariables(std::vector<std::string> own) const;

  std::string search_path{kGuestSystemPath};
  /// As "NAME=value".
  std::vector<std::string> variables;

  std::string node = "/usr/bin/node";
  std::string npm = "/usr/bin/npm";
  std::string node_gyp = "/usr/bin/node-gyp";
  /// The folder from which npm lends scripts a node-gyp, if none is on the search path.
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
bool HasSafePathFlag(const Target& target);

}  // namespace tidegate
