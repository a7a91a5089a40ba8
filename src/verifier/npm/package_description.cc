#include "verifier/npm/package_description.h"

#include <array>

#include "core/json_excerpt.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate::npm {
namespace {

/// Every file below `directories.bin`, dotfiles aside.
std::map<std::string, std::string> BinsInFolder(const PackageFiles& files, std::string_view folder,
                                                const std::string& bin_folder) {
  std::map<std::string, std::string> bins;
  const std::string prefix = JoinPath(folder, bin_folder) + "/";
  for (auto file = files.lower_bound(prefix);
       file != files.end() && file->first.starts_with(prefix); ++file) {
    const std::string below = file->first.substr(prefix.size());
    if (below.starts_with('.') || Contains(below, "/.")) continue;
    bins[std::string(BaseName(below))] = JoinPath(bin_folder, below);
  }
  return bins;
}

std::vector<InstallScript> ScriptsOf(JsonView json, bool has_binding_gyp) {
  std::vector<InstallScript> scripts;
  const auto add = [&](std::string event) {
    std::string command = json["scripts"][event].Text();
    if (!command.empty()) scripts.push_back({std::move(event), std::move(command)});
  };
  add("preinstall");
  add("install");
  if (scripts.empty() && has_binding_gyp && json["gypfile"].Bool().value_or(true)) {
    scripts.push_back({"install", "node-gyp rebuild"});
  }
  add("postinstall");
  return scripts;
}

}  // namespace

Result<PackageDescription> DescribePackage(const PackageFiles& files, std::string_view folder) {
  const std::string path = JoinPath(folder, "package.json");
  const auto file = files.find(path);
  if (file == files.end()) return Error(Code::kUnsafeArchive, "the archive has no {}", path);
  if (file->second.content.size() > limits::kManifestBytes) {
    return Error(Code::kUnsafeArchive, "{} is larger than {}", path,
                 HumanSize(limits::kManifestBytes));
  }
  constexpr auto kFields = std::to_array<std::string_view>(
      {"name", "version", "dependencies", "optionalDependencies", "peerDependencies",
       "peerDependenciesMeta", "bin", "directories", "scripts", "gypfile", "config", "engines"});
  const JsonDocument json = TRY(ParseJsonExcerpt(TRY(file->second.content.ReadAll()), kFields)
                                    .As(Code::kUnsafeArchive)
                                    .While(path));

  PackageDescription package{
      .manifest = Manifest::FromJson(json.root()),
      .scripts = ScriptsOf(json.root(), files.contains(JoinPath(folder, "binding.gyp"))),
  };
  const std::string bin_folder = ConfineToPackage(json["directories"]["bin"].Text());
  if (!json["bin"] && !bin_folder.empty()) {
    package.manifest.bins = BinsInFolder(files, folder, bin_folder);
  }
  if (!package.scripts.empty()) package.manifest_json = json.root().Dump();
  return package;
}

}  // namespace tidegate::npm
