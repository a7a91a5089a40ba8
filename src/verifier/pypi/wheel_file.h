#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "core/content.h"
#include "core/digest.h"
#include "core/result.h"
#include "verifier/file_kind.h"

namespace tidegate::pypi {

/// The virtual environment's place in an image.
inline constexpr std::string_view kVenvFolder = "opt/venv";
inline constexpr std::string_view kVenvShebang = "#!/opt/venv/bin/python";

/// A file that a wheel installs.
struct WheelFile {
  /// The folder that `path` is relative to. kData is the environment itself.
  enum class Scheme : std::uint8_t { kSitePackages, kScripts, kHeaders, kData };

  /// Where it ends up, from the environment's root and through no link. `python` is "python3.13".
  std::string Location(std::string_view python) const;

  Scheme scheme = Scheme::kSitePackages;
  std::string path;
  Content content;
  Hash sha256;
  bool is_executable = false;
  FileKind kind = FileKind::kOther;
};

/// "lib/python3.13/site-packages" for "python3.13".
std::string SitePackagesOf(std::string_view python);
/// A path from the environment's root, with the link lib64 replaced by its target.
std::string ThroughLib64(std::string_view path);

/// What a command calls. Both are dotted names, so they are safe as they stand in Python source.
struct EntryPoint {
  std::string module;
  std::string function;
};

/// By command, which is a plain file name.
using EntryPoints = std::map<std::string, EntryPoint>;

/// The console and GUI scripts of an entry_points.txt. Fails with Code::kBadInput.
Result<EntryPoints> ReadEntryPoints(std::string_view text);

}  // namespace tidegate::pypi
