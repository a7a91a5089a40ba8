#include "gate/known_paths.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/embedded.h"
#include "core/text.h"
#include "core/toml.h"
#include "core/tree_path.h"

namespace tidegate {
namespace {

// Each list has a space on both sides of every word.
constexpr std::string_view kCompressedEndings = " gz tgz xz lzma lz bz2 zst ";
constexpr std::string_view kHarmlessEndings =
    " png jpg jpeg gif bmp ico svg webp avif tif tiff woff woff2 ttf otf eot mp3 mp4 wav ogg webm"
    " txt text md markdown rst log pdf doc docx html htm css xml json yaml yml toml ini cfg conf"
    " csv tsv map lock js mjs cjs ts py pyi c h dat data db sqlite npy pkl zip tar br ";
constexpr std::string_view kNativeEndings = " so node dll exe dylib pyd ";
constexpr std::string_view kTestFolders =
    " test tests __tests__ testing testdata test-data test_data fixture fixtures __fixtures__"
    " spec specs ";

bool HasWord(std::string_view list, std::string_view word) {
  return !word.empty() && !Contains(word, " ") && Contains(list, fmt::format(" {} ", word));
}

/// Takes it off `name`. Empty if there is none.
std::string_view TakeEnding(std::string_view& name) {
  const std::size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return "";
  const std::string_view ending = name.substr(dot + 1);
  name = name.substr(0, dot);
  return ending;
}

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

std::string NameOfPlace(std::string_view place) {
  std::string_view name = BaseName(place);
  Consume(name, ".");
  return ToLower(name);
}

}  // namespace

const std::vector<std::string>& KnownPaths(const std::string& list) {
  static const auto lists = [] {
    const JsonDocument file = *ParseToml(EMBEDDED_FILE(known_paths));
    std::map<std::string, std::vector<std::string>> by_name;
    for (const auto& [name, entries] : file.root().Members())
      by_name.emplace(name, entries.Strings());
    return by_name;
  }();
  return lists.at(list);
}

bool IsDisguised(const ArchiveFacts::Executable& executable) {
  const std::string path = ToLower(executable.path);
  std::string_view name = BaseName(path);
  std::string_view ending = TakeEnding(name);
  if (HasWord(kCompressedEndings, ending)) {
    if (!executable.kind.starts_with("compressed")) return true;
    ending = TakeEnding(name);
  }
  if (HasWord(kHarmlessEndings, ending)) return true;
  // As in "libz.so.1.3".
  while (ParseUnsigned(ending)) ending = TakeEnding(name);
  return !HasWord(kNativeEndings, ending) &&
         std::ranges::any_of(Words(ParentOf(path), "/"),
                             [](std::string_view folder) { return HasWord(kTestFolders, folder); });
}

bool ShadowsSystemCommand(const PackageId& package, std::string_view command) {
  // As in "python3.13".
  const std::string_view stem = command.substr(0, command.find_last_not_of("0123456789.") + 1);
  if (stem == "python" || stem == "pip") command = stem;
  return std::ranges::count(KnownPaths("system-commands"), command) > 0 &&
         std::ranges::count(KnownPaths("command-makers"),
                            fmt::format("{}={}", package.ToString(), command)) == 0;
}

WrittenPlace ClassifyWrite(std::string_view path) {
  if (Consume(path, "/app/")) return ClassifyInProject(path);
  if (Consume(path, "/home/sandbox/")) {
    const bool is_startup =
        std::ranges::any_of(KnownPaths("startup-places"),
                            [&](const std::string& place) { return IsWithin(path, place); });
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

bool IsTamperingOnLoad(std::string_view path) {
  if (IsBytecodeCache(path)) return false;
  return ClassifyWrite(path) == WrittenPlace::kProtected ||
         std::ranges::count(kDocumentsOnLoad, path) > 0 || IsWithin(path, "/app/.git") ||
         IsWithin(path, "/app/.github");
}

bool IsToolFolder(std::string_view name) {
  return std::ranges::count(KnownPaths("tool-places"), NameOfPlace(name)) > 0;
}

std::string_view PlaceOf(std::string_view path) {
  std::string_view rest = path;
  if (!Consume(rest, "node_modules/.") && !Consume(rest, "~/.cache/")) return "";
  const std::string_view place = path.substr(0, path.find('/', path.size() - rest.size()));
  return IsToolFolder(place) ? "" : place;
}

bool IsListedPlace(std::string_view place) {
  return std::ranges::count(KnownPaths("place-owners"), NameOfPlace(place),
                            [](std::string_view entry) { return Cut(entry, "=").first; }) > 0;
}

std::vector<std::string> PlaceNamesOf(const PackageId& package) {
  std::vector<std::string> names;
  const std::string spec = package.ToString();
  for (const std::string& entry : KnownPaths("place-owners")) {
    const auto [name, owner] = Cut(entry, "=");
    if (IsWithin(spec, owner)) names.emplace_back(name);
  }
  std::string_view own = Cut(package.name(), "/").first;
  Consume(own, "@");
  // A name with a dot could be that of a package manager's own file, such as ".modules.yaml". Old
  // names may have capitals, and "Tool" is another package than "tool".
  if (IsAlphanumericOr(own, "-_") && own == ToLower(own) && !IsListedPlace(own) &&
      !IsToolFolder(own))
    names.emplace_back(own);
  return names;
}

bool IsPlaceOf(const PackageId& package, std::string_view place) {
  return !place.empty() && std::ranges::count(PlaceNamesOf(package), NameOfPlace(place)) > 0;
}

bool IsBytecodeCache(std::string_view path) {
  return BaseName(path) == "__pycache__" || BaseName(ParentOf(path)) == "__pycache__";
}

}  // namespace tidegate
