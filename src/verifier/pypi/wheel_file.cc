#include "verifier/pypi/wheel_file.h"

#include <algorithm>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "core/unicode.h"

namespace tidegate::pypi {

std::string SitePackagesOf(std::string_view python) {
  return fmt::format("lib/{}/site-packages", python);
}

std::string ThroughLib64(std::string_view path) {
  return Consume(path, "lib64/") ? JoinPath("lib", path) : std::string(path);
}

std::string WheelFile::Location(std::string_view python) const {
  if (scheme == Scheme::kSitePackages) return JoinPath(SitePackagesOf(python), path);
  if (scheme == Scheme::kScripts) return JoinPath("bin", path);
  if (scheme == Scheme::kHeaders) return fmt::format("include/site/{}/{}", python, path);
  return ThroughLib64(path);
}

namespace {

constexpr std::size_t kMaxCommands = 10'000;

bool IsCommandName(std::string_view name) {
  return !name.empty() && name != "." && name != ".." && name.size() <= limits::kFileNameBytes &&
         name.find_first_of("/\\") == std::string_view::npos && Printable(name) == name;
}

/// Dashes make a command that cannot run, but uv installs such wheels, and their modules work.
bool IsDottedName(std::string_view name) {
  const auto is_allowed = [](char c) {
    return IsAlphanumeric(c) || c == '_' || c == '-' || c == '.' ||
           static_cast<unsigned char>(c) >= 0x80;
  };
  return std::ranges::all_of(name, is_allowed) && Printable(name) == name &&
         std::ranges::none_of(Split(name, "."), &std::string_view::empty);
}

}  // namespace

Result<EntryPoints> ReadEntryPoints(std::string_view text) {
  EntryPoints commands;
  bool in_scripts = false;
  for (std::string_view line : NonEmptyLines(text)) {
    line = Trim(line);
    if (line.starts_with('[') && line.ends_with(']')) {
      const std::string_view group = Trim(line.substr(1, line.size() - 2));
      in_scripts = group == "console_scripts" || group == "gui_scripts";
      continue;
    }
    if (!in_scripts || line.empty() || line.starts_with('#') || line.starts_with(';')) continue;
    const auto [command, target] = Cut(line, "=");
    // Extras may follow in brackets. Installers ignore them.
    const auto [module, function] = Cut(Cut(target, "[").first, ":");
    if (!IsCommandName(Trim(command)) || !IsDottedName(Trim(module)) ||
        !IsDottedName(Trim(function))) {
      return Error(Code::kBadInput, "the entry point '{:.200}' is not 'command = module:function'",
                   line);
    }
    commands[std::string(Trim(command))] = {std::string(Trim(module)), std::string(Trim(function))};
    if (commands.size() > kMaxCommands) {
      return Error(Code::kBadInput, "there are more than {} entry points", kMaxCommands);
    }
  }
  return commands;
}

}  // namespace tidegate::pypi
