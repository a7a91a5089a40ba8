#include "workflow/inspect/install_time.h"

#include <algorithm>
#include <array>
#include <initializer_list>

#include "core/json_reader.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate {
namespace {

bool EndsWithAny(std::string_view path, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(endings, [&](std::string_view each) { return path.ends_with(each); });
}

bool IsReadByBuildTools(std::string_view path) {
  const std::string name = fmt::format("/{}", BaseName(path));
  return path == "setup.py" || path == "pyproject.toml" || path == "npm-shrinkwrap.json" ||
         name.starts_with("/Makefile") ||
         EndsWithAny(
             name, {".gyp", ".gypi", ".m4", ".mk", ".cmake", ".pth", "/configure", "/configure.ac",
                    "/configure.in", "/GNUmakefile", "/CMakeLists.txt", "/meson.build", "/build.rs",
                    "/hatch_build.py", "/pdm_build.py", "/sitecustomize.py", "/usercustomize.py"});
}

bool IsRoot(std::string_view folder, std::string_view word) {
  const std::optional<std::string> path = ResolvePath(folder, word);
  return path && path->empty();
}

/// Code has many uses for "." and "..", and few of them load the package.
bool Requires(std::string_view code, std::string_view word) {
  return Contains(code, fmt::format("require('{}')", word)) ||
         Contains(code, fmt::format("require(\"{}\")", word));
}

class InstallTimeSearch {
 public:
  explicit InstallTimeSearch(const FileContents& files) : files_(files) {}

  Result<std::set<std::string>> Run(const ArchiveFacts& facts) && {
    TRY(ReadManifest());
    for (const auto& [path, content] : files_) {
      if (IsReadByBuildTools(path)) Add(path);
    }
    for (const ArchiveFacts::Script& script : facts.scripts) commands_.push_back(script.command);
    while (!commands_.empty()) {
      const std::string command = std::move(commands_.back());
      commands_.pop_back();
      FollowCommand(command);
    }
    while (!unread_.empty()) {
      const std::string path = std::move(unread_.back());
      unread_.pop_back();
      TRY(FollowFile(path));
    }
    return std::move(found_);
  }

 private:
  static std::vector<std::string_view> WordsOfCode(std::string_view code) {
    return Words(code, " \t\r\n\"'`()[]{}<>,;&|=$!\\");
  }

  Status ReadManifest() {
    const auto manifest = files_.find("package.json");
    if (manifest == files_.end() || manifest->second.size() > limits::kManifestBytes) return Ok{};
    constexpr std::array<std::string_view, 2> kFields = {"scripts", "main"};
    if (const auto json = ParseJsonExcerpt(TRY(manifest->second.ReadAll()), kFields)) {
      main_ = (*json)["main"].Text();
      for (const auto& [name, command] : (*json)["scripts"].Members()) {
        named_scripts_.insert_or_assign(std::string(name), command.Text());
      }
    }
    return Ok{};
  }

  void Add(const std::string& path) {
    if (found_.insert(path).second) unread_.push_back(path);
  }

  void AddIfFile(std::string_view folder, std::string_view word,
                 std::initializer_list<std::string_view> endings) {
    const std::optional<std::string> stem = ResolvePath(folder, word);
    if (!stem) return;
    for (const std::string_view ending : endings) {
      const std::string path =
          ending.starts_with('/') ? JoinPath(*stem, ending.substr(1)) : *stem + std::string(ending);
      // Code reads text and JSON, and does not run them.
      if (files_.contains(path) && !EndsWithAny(path, {".md", ".txt", ".json"})) Add(path);
    }
  }

  void AddNodeModule(std::string_view folder, std::string_view word) {
    const std::initializer_list<std::string_view> endings = {"", ".js", ".node", "/index.js"};
    AddIfFile(folder, word, endings);
    if (IsRoot(folder, word)) AddIfFile("", main_, endings);
  }

  /// As in "kit.tools", or in "..tools" from `folder`.
  void AddPythonModule(std::string_view folder, std::string_view name) {
    std::string path = Consume(name, ".") ? "./" : "";
    if (path.empty()) folder = "";
    while (Consume(name, ".")) path += "../";
    AddIfFile(folder, path + ReplaceAll(name, ".", "/"), {".py", "/__init__.py"});
  }

  /// As in "npm run setup". Taking each out ends any circle.
  void FollowNamedScript(std::string_view name) {
    if (!named_scripts_.contains(std::string(name))) return;
    for (const char* hook : {"pre", "", "post"}) {
      if (auto script = named_scripts_.extract(fmt::format("{}{}", hook, name)))
        commands_.push_back(std::move(script.mapped()));
    }
  }

  void FollowCommand(std::string_view command) {
    bool follows_runner = false;
    for (const std::string_view word : WordsOfCode(command)) {
      AddNodeModule("", word);
      // A command can run a file of any name, as "sh notes.txt" does.
      const std::string path = ResolvePath("", word).value_or("");
      if (files_.contains(path) && !path.ends_with(".json")) Add(path);
      if (follows_runner) FollowNamedScript(word);
      follows_runner = follows_runner || word == "npm" || word == "yarn" || word == "pnpm";
    }
  }

  Status FollowFile(const std::string& path) {
    const Content& content = files_.at(path);
    // These list every file of a package, or none that runs.
    if (EndsWithAny(path, {".toml", ".json"}) || content.size() > limits::kManifestBytes)
      return Ok{};
    const std::string code = TRY(content.ReadAll());
    const std::vector<std::string_view> words = WordsOfCode(code);
    for (const std::string_view word : std::set(words.begin(), words.end())) {
      if (word.size() > limits::kPathBytes) continue;
      if (EndsWithAny(path, {".py", ".pth"})) {
        AddIfFile(ParentOf(path), word.ends_with(".py") ? word.substr(0, word.size() - 3) : word,
                  {".py"});
        // Only dotted words, so that name="kit" does not draw in the whole package.
        if (Contains(word, ".")) AddPythonModule(ParentOf(path), word);
      } else if (word.find_first_of("./") != std::string_view::npos) {
        if (!IsRoot(ParentOf(path), word) || Requires(code, word))
          AddNodeModule(ParentOf(path), word);
        AddIfFile("", word, {""});
      }
    }
    return Ok{};
  }

  const FileContents& files_;
  std::string main_;
  std::map<std::string, std::string> named_scripts_;
  std::vector<std::string> commands_;
  std::vector<std::string> unread_;
  std::set<std::string> found_;
};

}  // namespace

Result<std::set<std::string>> FindInstallTimeFiles(const FileContents& files,
                                                   const ArchiveFacts& facts) {
  return InstallTimeSearch(files).Run(facts);
}

}  // namespace tidegate
