#include "workflow/base/survey.h"

#include <algorithm>
#include <array>

#include "core/debian/version.h"
#include "core/json_reader.h"
#include "core/npm/semver.h"
#include "core/pypi/version.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "workflow/base/base_files.h"

namespace tidegate {
namespace {

/// The programs that tidegate runs in a guest need this.
constexpr std::uint64_t kOldestPythonMinor = 8;

std::string_view VariableIn(const std::vector<std::string>& environment, std::string_view name) {
  std::string_view found;
  for (const std::string& variable : environment) {
    if (const auto [key, value] = Cut(variable, "="); key == name) found = value;
  }
  return found;
}

/// A relative folder would let a package's files stand in for the runtime's programs.
std::string SearchPathOf(const std::vector<std::string>& environment) {
  std::vector<std::string_view> folders = Words(VariableIn(environment, "PATH"), ":");
  std::erase_if(folders, [](std::string_view folder) {
    const Result<std::string> clean = CleanPath(folder);
    return !folder.starts_with('/') || !clean || IsWithin(*clean, "app") ||
           IsWithin(*clean, "node_modules") || IsWithin(*clean, "opt/venv");
  });
  return folders.empty() ? std::string(kGuestSystemPath) : Join(folders, ":");
}

/// An image's config holds no credential and no address.
bool IsInherited(std::string_view variable) {
  const std::string name = ToLower(Cut(variable, "=").first);
  constexpr std::array kOurs = {"", "home", "path", "virtual_env"};
  constexpr std::array kSecretive = {"auth",  "credential", "key",  "pass",
                                     "proxy", "secret",     "token"};
  return Contains(variable, "=") && !Contains(variable, "://") &&
         variable.find('\0') == std::string_view::npos && std::ranges::count(kOurs, name) == 0 &&
         std::ranges::none_of(kSecretive, [&](const char* word) { return Contains(name, word); });
}

/// "/usr/local" for "/usr/local/bin/node".
std::string PrefixOf(std::string_view program) {
  return std::string(ParentOf(ParentOf(program)));
}

/// From the macros of a C header, such as NODE_MAJOR_VERSION; empty unless all three are there.
std::string VersionDefinedIn(std::string_view header, const std::array<const char*, 3>& macros) {
  const std::vector<std::string_view> words = Words(header);
  std::vector<std::string_view> numbers;
  for (const std::string_view macro : macros) {
    const auto found = std::ranges::search(words, std::array{std::string_view("#define"), macro});
    if (found.end() == words.end() || !ParseUnsigned(*found.end())) return {};
    numbers.push_back(*found.end());
  }
  return Join(numbers, ".");
}

class Survey {
 public:
  Survey(const FileTree& root, const std::vector<std::string>& environment)
      : environment_(environment), files_(root, SearchPathOf(environment)) {}

  Result<BaseFacts> Run() && {
    facts_.packages = TRY(files_.DebianPackages());
    RuntimeLayout& layout = facts_.layout;
    layout.search_path = SearchPathOf(environment_);
    std::ranges::copy_if(environment_, std::back_inserter(layout.variables), IsInherited);
    layout.has_compiler = !files_.Which("make").empty() && !files_.Which("cc").empty() &&
                          !(files_.Which("c++") + files_.Which("g++")).empty();
    TRY(LearnLibc());
    TRY(LearnNode());
    TRY(LearnNpm());
    TRY(LearnPython());
    return std::move(facts_);
  }

 private:
  std::string PackagedVersion(std::string_view name) const {
    for (const Release& release : facts_.packages) {
      if (release.package.name() == name) return debian::UpstreamNumbers(release.version);
    }
    return {};
  }

  Status LearnLibc() {
    Target& target = facts_.target;
    for (const char* folder : {"/lib/x86_64-linux-gnu", "/lib64", "/lib"}) {
      target.glibc_version =
          TRY(files_.VersionAfter(JoinPath(folder, "libc.so.6"), "release version "));
      if (!target.glibc_version.empty()) return Ok{};
    }
    target.libc = "musl";
    if (files_.HasFile("/lib/ld-musl-x86_64.so.1")) return Ok{};
    return Error(Code::kBadInput, "it has neither glibc nor musl for x86-64")
        .Hint("choose a base that is made from Debian, Ubuntu, Alpine or the like");
  }

  Status LearnNode() {
    RuntimeLayout& layout = facts_.layout;
    std::string& version = facts_.target.node_version;
    layout.node = files_.Which("node");
    layout.node_headers = version = "";
    if (layout.node.empty()) return Ok{};
    const std::string program = files_.Real(layout.node);
    version = VersionDefinedIn(TRY(files_.Text(PrefixOf(program) + "/include/node/node_version.h")),
                               {"NODE_MAJOR_VERSION", "NODE_MINOR_VERSION", "NODE_PATCH_VERSION"});
    if (!version.empty()) layout.node_headers = PrefixOf(program);
    if (version.empty() && PrefixOf(program) == "/usr") version = PackagedVersion("nodejs");
    // A release build holds the address of its own source.
    if (version.empty()) version = TRY(files_.VersionAfter(program, "/download/release/v"));
    if (version.empty()) version = VariableIn(environment_, "NODE_VERSION");
    if (!npm::Version::Parse(version, npm::Syntax::kStrict)) version.clear();
    return Ok{};
  }

  Status LearnNpm() {
    RuntimeLayout& layout = facts_.layout;
    layout.npm = files_.Which("npm");
    layout.node_gyp = files_.Which("node-gyp");
    facts_.target.node_installer_version.clear();
    if (layout.npm.empty()) return Ok{};
    const std::string package = PrefixOf(files_.Real(layout.npm));
    if (const auto manifest = JsonDocument::Parse(TRY(files_.Text(package + "/package.json")))) {
      if (const auto version = npm::Version::Parse((*manifest)["version"].Text()))
        facts_.target.node_installer_version = version->ToString();
    }
    if (!layout.node_gyp.empty()) return Ok{};
    layout.node_gyp = files_.Real(package + "/node_modules/node-gyp/bin/node-gyp.js");
    layout.node_gyp_folder =
        files_.Real(package + "/node_modules/@npmcli/run-script/lib/node-gyp-bin");
    return Ok{};
  }

  /// "3.12" for a CPython whose standard library is there; otherwise empty.
  std::string PythonSeriesOf(const std::string& program) const {
    const std::string library = PrefixOf(program) + "/lib";
    for (const std::string& name : files_.NamesIn(library)) {
      std::string_view minor = name;
      if (Consume(minor, "python3.") && ParseUnsigned(minor) >= kOldestPythonMinor &&
          (BaseName(program) == name || BaseName(program) == "python3") &&
          files_.HasFile(fmt::format("{}/{}/os.py", library, name)))
        return fmt::format("3.{}", minor);
    }
    return {};
  }

  Status LearnPython() {
    const std::string program = files_.Real(files_.Which("python3"));
    const std::string series = PythonSeriesOf(program);
    facts_.layout.python = series.empty() ? "" : program;
    facts_.layout.python_prefix = PrefixOf(program);
    if (series.empty()) return Ok{};
    const std::string header = TRY(
        files_.Text(fmt::format("{}/include/python{}/patchlevel.h", PrefixOf(program), series)));
    for (const std::string& version :
         {VersionDefinedIn(header, {"PY_MAJOR_VERSION", "PY_MINOR_VERSION", "PY_MICRO_VERSION"}),
          PackagedVersion(fmt::format("python{}-minimal", series)),
          std::string(VariableIn(environment_, "PYTHON_VERSION")), series + ".0"}) {
      if (!version.starts_with(series + ".") || !IsAlphanumericOr(version, ".") ||
          !pypi::Version::Parse(version))
        continue;
      facts_.target.python_version = version;
      return Ok{};
    }
    facts_.layout.python.clear();
    return Ok{};
  }

  const std::vector<std::string>& environment_;
  BaseFiles files_;
  BaseFacts facts_;
};

}  // namespace

Result<BaseFacts> SurveyBase(const FileTree& root, const std::vector<std::string>& environment) {
  return Survey(root, environment).Run();
}

}  // namespace tidegate
