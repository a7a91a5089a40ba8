#include "ecosystems/npm/installed_modules.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/embedded.h"
#include "core/json_reader.h"
#include "core/npm/install_path.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "ecosystems/npm/archive.h"
#include "ecosystems/npm/scripts.h"
#include "runtime/load/loading.h"

namespace tidegate::npm {
namespace {

std::string_view EndingOf(std::string_view path) {
  const std::string_view name = BaseName(path);
  return Contains(name, ".") ? name.substr(name.rfind('.') + 1) : "";
}

bool IsJavaScript(std::string_view path) {
  return IsAmong(EndingOf(path), "js cjs mjs");
}

class ModuleFinder {
 public:
  ModuleFinder(const FileTree& files, const std::string& folder) : files_(files), folder_(folder) {}

  Result<ReleaseCode> Run() && {
    constexpr auto kFields =
        std::to_array<std::string_view>({"name", "main", "module", "exports", "bin", "scripts"});
    AddFiles(files_, "");
    code_.owns = [folder = folder_](std::string_view path) {
      return IsWithin(path, folder) && !IsWithin(path, folder + "/node_modules");
    };
    const FileTree* file = files_.Find("package.json");
    const Result<JsonDocument> parsed = ParseJsonExcerpt(
        file != nullptr && file->is_file() ? TRY(file->content().ReadAll()) : "", kFields);
    const JsonView manifest = parsed ? parsed->root() : JsonView();

    AddExports(manifest["exports"], code_.entries);
    if (!Add(manifest["main"].Text(), code_.entries)) Add("index", code_.entries);
    if (!manifest["exports"] && manifest["module"]) Add(manifest["module"].Text(), code_.entries);
    for (const auto& [command, path] : Manifest::FromJson(manifest).bins) {
      if (IsJavaScript(path) || TRY(IsRunByNode(path))) Add(path, code_.commands);
    }
    // What its own scripts run is a program, and is watched when they do.
    for (const auto& [event, command] : manifest["scripts"].Members()) {
      if (!IsAmong(event, "preinstall install postinstall prepare")) continue;
      for (const std::string_view word : Words(command.String().value_or(""), " \t;&|()'\""))
        code_.modules.erase(Resolve(word));
    }
    return std::move(code_);
  }

 private:
  void AddFiles(const FileTree& tree, const std::string& above) {
    for (const auto& [name, child] : tree.children()) {
      const std::string path = JoinPath(above, name);
      if (child.is_directory() && name != "node_modules") AddFiles(child, path);
      if (child.is_file() && IsJavaScript(name))
        code_.modules[path] = {JoinPath(folder_, path), child.content()};
    }
  }

  /// As `require` does. Empty if there is no such file.
  std::string Resolve(std::string_view target) const {
    const std::string path = ConfineToPackage(target);
    for (const std::string& each :
         {path, path + ".js", path + ".node", JoinPath(path, "index.js")}) {
      const FileTree* file = files_.Find(each);
      if (file != nullptr && file->is_file()) return each;
    }
    return "";
  }

  /// Node takes a file with an ending that it does not know for JavaScript.
  bool Add(std::string_view target, std::vector<std::string>& names) const {
    const std::string path = Resolve(target);
    const std::string_view ending = EndingOf(path);
    if (!path.empty() && (ending.empty() || !IsAmong(ending, "json css scss ts mts cts wasm")))
      names.push_back(JoinPath(folder_, path));
    return !path.empty();
  }

  /// Patterns are left to the choice of changed modules.
  void AddExports(JsonView exports, std::vector<std::string>& names) {
    if (exports.String()) Add(exports.Text(), names);
    for (const JsonView fallback : exports.Items()) AddExports(fallback, names);
    for (const auto& [key, value] : exports.Members()) {
      if (IsAmong(key, ". node node-addons import require module-sync default")) {
        AddExports(value, names);
      } else if (key.starts_with("./")) {
        AddExports(value, code_.exported);
      }
    }
  }

  Result<bool> IsRunByNode(const std::string& path) const {
    constexpr std::uint64_t kLineBytes = 128;
    const FileTree* file = files_.Find(path);
    if (file == nullptr || !file->is_file()) return false;
    const Content& content = file->content();
    const std::string start = TRY(content.Slice(0, std::min(content.size(), kLineBytes)).ReadAll());
    return start.starts_with("#!") && Contains(Cut(start, "\n").first, "node");
  }

  const FileTree& files_;
  const std::string& folder_;
  ReleaseCode code_;
};

}  // namespace

Result<ReleaseCode> ModulesIn(const FileTree& files, const std::string& folder) {
  return ModuleFinder(files, folder).Run();
}

InstalledModules::InstalledModules(Context& context, const Installation& installation,
                                   const RuntimeLayout& layout)
    : context_(context), installation_(installation), layout_(layout) {
  for (const auto& [path, package] : installation.packages) {
    if (!package.integrity.empty()) paths_.emplace(package.release, path);
  }
}

std::set<Release> InstalledModules::Releases() const {
  std::set<Release> releases;
  for (const auto& [release, path] : paths_) releases.insert(releases.end(), release);
  return releases;
}

std::set<Release> InstalledModules::NeedsOf(const Release& release) const {
  std::set<Release> needs;
  for (const std::string& path : installation_.modules.ClosureOf(paths_.at(release))) {
    const auto listed = installation_.packages.find(path);
    if (listed != installation_.packages.end() && !listed->second.integrity.empty())
      needs.insert(listed->second.release);
  }
  needs.erase(release);
  return needs;
}

bool InstalledModules::IsAltered(const Release& release) const {
  return std::ranges::any_of(
      installation_.modules.ClosureOf(paths_.at(release)), [&](const std::string& path) {
        return installation_.patches.contains(path) || !installation_.packages.contains(path);
      });
}

bool InstalledModules::IsLacking(const Release& release) const {
  const NodeModules& modules = installation_.modules;
  return std::ranges::any_of(modules.ClosureOf(paths_.at(release)), [&](const std::string& path) {
    const PackageDescription& package = modules.packages().at(path).description;
    const auto is_absent = [&](const auto& needed) {
      return !needed.second.IsOptional() &&
             std::ranges::none_of(LookupFolders(path), [&](std::string_view folder) {
               return modules.packages().contains(PathInNodeModules(folder, needed.first));
             });
    };
    return std::ranges::any_of(package.manifest.dependencies, is_absent) ||
           (!package.scripts.empty() && IsSkipped(context_, installation_, path));
  });
}

Result<ReleaseCode> InstalledModules::CodeOf(const Release& release) const {
  const std::string& path = paths_.at(release);
  const FileTree none;
  const FileTree* files = installation_.modules.Find(path);
  return ModulesIn(files != nullptr ? *files : none, "/app/" + path);
}

Result<FileTree> InstalledModules::LayOut(const std::vector<Release>& releases) const {
  std::vector<std::string> paths;
  paths.reserve(releases.size());
  for (const Release& release : releases) paths.push_back(paths_.at(release));
  return installation_.modules.LayerFor(paths);
}

Result<std::optional<EarlierCode>> InstalledModules::OpenEarlier(const Release& release,
                                                                 const ClearedName& earlier) const {
  // The listing that named it is in the cache, so any age will do.
  const KnownRelease known = TRY(ReadRelease(context_, earlier, kAnyAge));
  const std::optional<ReadableRelease> readable = ClearEarlier(context_.admission, known.candidate);
  if (!readable) return std::nullopt;
  Spool spool(context_.store.staging());
  const OpenedPackage opened = TRY(OpenPackage(context_, *readable, known.facts, {}, spool));
  const FileTree files = UnpackedPackage(opened.archive).files;
  const std::string folder = "app/" + paths_.at(release);
  return EarlierCode{
      *readable, TRY(ModulesIn(files, "/" + folder)),
      [this, readable, listed = known.facts, holds = opened.holds]() -> Result<ContentFacts> {
        return DescribeContent(context_, *readable, listed, holds);
      },
      [this, release, files, folder]() -> Result<FileTree> {
        FileTree layer = TRY(LayOut({release}));
        FileTree replacement = files;
        if (const FileTree* nested = layer.Find(folder + "/node_modules"))
          replacement.Put("node_modules", *nested);
        layer.Put(folder, std::move(replacement));
        return layer;
      }};
}

GuestLoader InstalledModules::Loader() const {
  return {layout_.node, "load_modules.cjs", EMBEDDED_FILE(load_modules_cjs),
          layout_.WithVariables({"PATH=" + layout_.search_path + ":/app/node_modules/.bin",
                                 std::string(kGuestHome), std::string(kGuestLocale),
                                 std::string(kGuestBytecodeCache)})};
}

}  // namespace tidegate::npm
