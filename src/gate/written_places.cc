#include "gate/written_places.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate {
namespace {

/// Below the home folder.
constexpr std::array kStartupPlaces = {".bashrc",
                                       ".bash_profile",
                                       ".bash_login",
                                       ".bash_logout",
                                       ".bash_aliases",
                                       ".profile",
                                       ".zshrc",
                                       ".zshenv",
                                       ".zprofile",
                                       ".zlogin",
                                       ".config/fish",
                                       ".config/autostart",
                                       ".config/systemd",
                                       ".config/git",
                                       ".config/pip",
                                       ".pip",
                                       ".gitconfig",
                                       ".npmrc",
                                       ".yarnrc",
                                       ".pypirc",
                                       ".ssh",
                                       ".aws",
                                       ".kube",
                                       ".docker",
                                       ".node_modules",
                                       ".node_libraries",
                                       "node_modules",
                                       ".local/bin",
                                       ".local/lib",
                                       "bin"};

/// gyp writes a makefile for each of these beside where it thinks the dependency's folder is.
bool IsGypLeftover(std::string_view path) {
  return Contains(path, "/node-addon-api/") &&
         (path.ends_with(".target.mk") || path.ends_with(".Makefile"));
}

WrittenPlace ClassifyInProject(std::string_view path) {
  constexpr std::string_view kModules = "node_modules/";
  const std::size_t first = path.find(kModules);
  if (first == std::string_view::npos)
    return BaseName(path) == "node_modules" ? WrittenPlace::kProtected : WrittenPlace::kProject;
  if (IsGypLeftover(path)) return WrittenPlace::kScratch;
  // No package's name starts with a dot, so only commands are run from such a folder.
  const std::string_view name = Cut(path.substr(path.rfind(kModules) + kModules.size()), "/").first;
  if (name == ".cache") return WrittenPlace::kScratch;
  const bool is_at_top = first == path.rfind(kModules);
  return is_at_top && name.starts_with('.') && name != ".bin" && name != ".hooks"
             ? WrittenPlace::kProject
             : WrittenPlace::kProtected;
}

}  // namespace

WrittenPlace ClassifyWrite(std::string_view path) {
  if (Consume(path, "/app/")) return ClassifyInProject(path);
  if (Consume(path, "/home/sandbox/")) {
    const bool is_startup = std::ranges::any_of(
        kStartupPlaces, [&](const char* place) { return IsWithin(path, place); });
    return is_startup ? WrittenPlace::kProtected : WrittenPlace::kScratch;
  }
  constexpr std::array kScratchFolders = {
      "/build", "/dev", "/proc", "/run", "/sys", "/tmp", "/var/tmp", "/var/cache", "/home/sandbox"};
  if (path == "/app" || std::ranges::any_of(kScratchFolders, [&](const char* folder) {
        return IsWithin(path, folder);
      })) {
    return WrittenPlace::kScratch;
  }
  return WrittenPlace::kProtected;
}

bool IsBytecodeCache(std::string_view path) {
  return BaseName(path) == "__pycache__" || BaseName(ParentOf(path)) == "__pycache__";
}

}  // namespace tidegate
