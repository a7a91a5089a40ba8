#include "runtime/base/base_facts.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "core/debian/traits.h"
#include "core/debian/version.h"
#include "core/json_reader.h"
#include "core/json_writer.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "imagebuild/file_tree.h"
#include "registry-mirror/debian/package_record.h"

namespace tidegate {
namespace {

constexpr std::size_t kLongestVersion = 24;

std::string LeadingVersion(std::string_view text) {
  text = text.substr(0, kLongestVersion);
  text = text.substr(0, text.find_first_not_of("0123456789."));
  while (text.ends_with('.')) text.remove_suffix(1);
  return Contains(text, ".") && IsDigit(text.front()) ? std::string(text) : "";
}

Status AddInstalled(std::string_view status, std::set<Release>& packages) {
  for (const std::string_view paragraph : Split(status, "\n\n")) {
    const debian::Stanza stanza(Trim(paragraph));
    const std::string_view state = stanza["Status"];
    if (stanza["Package"].empty() || state.ends_with("not-installed") ||
        state.ends_with("config-files"))
      continue;
    // To pass over it would hide a package from the policy and from SBOMs.
    PackageId package = TRY(PackageId::Parse(debian::kEcosystem, stanza["Package"]));
    if (!debian::IsValidVersion(stanza["Version"]))
      return Error(Code::kUnsafeArchive, "{} has no valid version", package.name());
    packages.insert({std::move(package), std::string(stanza["Version"])});
    if (packages.size() > limits::kPackagesInTree)
      return Error(Code::kUnsafeArchive, "it lists over {} packages", limits::kPackagesInTree);
  }
  return Ok{};
}

/// Reads a flattened base image as a program inside it would: by absolute path, and through links.
class BaseFiles {
 public:
  /// `root` must outlive this.
  BaseFiles(const FileTree& root, std::string search_path)
      : root_(root), search_path_(std::move(search_path)) {}

  bool HasFile(std::string_view path) const {
    const FileTree* node = FindThroughLinks(root_, path);
    return node != nullptr && node->is_file();
  }

  std::vector<std::string> NamesIn(std::string_view folder) const {
    std::vector<std::string> names;
    if (const FileTree* node = FindThroughLinks(root_, folder)) {
      for (const auto& [name, child] : node->children()) names.push_back(name);
    }
    return names;
  }

  /// Where a path ends up; empty if nowhere.
  std::string Real(std::string_view path) const {
    const Result<std::string> real = RealPath(root_, path);
    return real && !real->empty() && root_.Find(*real) != nullptr ? "/" + *real : "";
  }

  /// The first executable of that name on the search path; empty if there is none.
  std::string Which(std::string_view command) const {
    for (const std::string_view folder : Words(search_path_, ":")) {
      std::string path = JoinPath(folder, command);
      const FileTree* node = FindThroughLinks(root_, path);
      if (node != nullptr && node->is_file() && (node->mode() & 0111) != 0) return path;
    }
    return {};
  }

  /// Empty if there is no such file. Code::kUnsafeArchive if it is too large for text.
  Result<std::string> Text(std::string_view path) const {
    if (!HasFile(path)) return "";
    const Content& content = FindThroughLinks(root_, path)->content();
    if (content.size() <= limits::kProjectFileBytes) return content.ReadAll();
    return Error(Code::kUnsafeArchive, "{:.200} is larger than {}", path,
                 HumanSize(limits::kProjectFileBytes));
  }

  /// The first dotted number that follows `marker` in a file of any size; empty if there is none.
  Result<std::string> VersionAfter(std::string_view path, std::string_view marker) const {
    if (!HasFile(path)) return "";
    const Content& content = FindThroughLinks(root_, path)->content();
    for (std::uint64_t offset = 0; offset < content.size(); offset += limits::kMiB) {
      // Pieces overlap, so that a match that starts in one is whole in it.
      const std::uint64_t size_bytes =
          std::min(content.size() - offset, limits::kMiB + marker.size() + kLongestVersion);
      const std::string piece = TRY(content.Slice(offset, size_bytes).ReadAll());
      for (std::size_t at = piece.find(marker); at < limits::kMiB;
           at = piece.find(marker, at + 1)) {
        std::string version = LeadingVersion(std::string_view(piece).substr(at + marker.size()));
        if (!version.empty()) return version;
      }
    }
    return "";
  }

  /// What dpkg's database calls installed, sorted. None if there is no such database.
  Result<std::vector<Release>> DebianPackages() const {
    std::vector<std::string> paths = {"/var/lib/dpkg/status"};
    // Distroless images have a file for each package instead.
    for (const std::string& name : NamesIn("/var/lib/dpkg/status.d")) {
      if (!name.ends_with(".md5sums")) paths.push_back("/var/lib/dpkg/status.d/" + name);
    }
    std::set<Release> packages;
    for (const std::string& path : paths)
      TRY(AddInstalled(TRY(Text(path)), packages).As(Code::kUnsafeArchive).While(path));
    return std::vector(packages.begin(), packages.end());
  }

 private:
  const FileTree& root_;
  std::string search_path_;
};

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

class FactFinder {
 public:
  FactFinder(const FileTree& root, const std::vector<std::string>& environment)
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
    TRY(LearnNodeInstaller());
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
    version = TraitsOfRuntime("node").normalize_version(version).value_or("");
    return Ok{};
  }

  Status LearnNodeInstaller() {
    RuntimeLayout& layout = facts_.layout;
    layout.node_installer = files_.Which(NodeInstallerName());
    layout.node_gyp = files_.Which("node-gyp");
    facts_.target.node_installer_version.clear();
    if (layout.node_installer.empty()) return Ok{};
    const EcosystemTraits& traits = TraitsOfRuntime("node");
    const std::string package = PrefixOf(files_.Real(layout.node_installer));
    if (const auto manifest = JsonDocument::Parse(TRY(files_.Text(package + "/package.json")))) {
      facts_.target.node_installer_version =
          traits.normalize_version((*manifest)["version"].Text()).value_or("");
    }
    if (!layout.node_gyp.empty()) return Ok{};
    layout.node_gyp = files_.Real(package + "/node_modules/node-gyp/bin/node-gyp.js");
    layout.node_gyp_folder = files_.Real(JoinPath(package, traits.installer_tools));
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
          !TraitsOfRuntime("python3").normalize_version(version))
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

constexpr std::array<std::pair<const char*, std::string Target::*>, 4> kTargetFields = {{
    {"libc", &Target::libc},
    {"glibc_version", &Target::glibc_version},
    {"node_version", &Target::node_version},
    {"python_version", &Target::python_version},
}};

constexpr std::array<std::pair<const char*, std::string RuntimeLayout::*>, 7> kLayoutFields = {{
    {"search_path", &RuntimeLayout::search_path},
    {"node", &RuntimeLayout::node},
    {"node_gyp", &RuntimeLayout::node_gyp},
    {"node_gyp_folder", &RuntimeLayout::node_gyp_folder},
    {"node_headers", &RuntimeLayout::node_headers},
    {"python", &RuntimeLayout::python},
    {"python_prefix", &RuntimeLayout::python_prefix},
}};

}  // namespace

Result<BaseFacts> BaseFacts::Of(const FileTree& root, const std::vector<std::string>& environment) {
  return FactFinder(root, environment).Run();
}

std::string BaseFacts::Serialize() const {
  Json json =
      Json::Object({{"variables", layout.variables}, {"has_compiler", layout.has_compiler}});
  for (const auto& [name, field] : kTargetFields) json.Add(name, target.*field);
  for (const auto& [name, field] : kLayoutFields) json.Add(name, layout.*field);
  json.Add(NodeInstallerName(), layout.node_installer);
  json.Add(NodeInstallerName() + "_version", target.node_installer_version);
  Json releases = Json::Array();
  for (const Release& release : packages)
    releases.Push(Json::Object({{"name", release.package.name()}, {"version", release.version}}));
  return json.Add("packages", std::move(releases)).Compact();
}

Result<BaseFacts> BaseFacts::Deserialize(std::string_view text) {
  const JsonDocument json = TRY(JsonDocument::Parse(text));
  BaseFacts facts;
  for (const auto& [name, field] : kTargetFields) facts.target.*field = json[name].Text();
  for (const auto& [name, field] : kLayoutFields) facts.layout.*field = json[name].Text();
  facts.layout.node_installer = json[NodeInstallerName()].Text();
  facts.target.node_installer_version = json[NodeInstallerName() + "_version"].Text();
  facts.layout.variables = json["variables"].Strings();
  facts.layout.has_compiler = json["has_compiler"].IsTrue();
  for (const JsonView release : json["packages"].Items()) {
    PackageId package = TRY(PackageId::Parse(debian::kEcosystem, release["name"].Text()));
    facts.packages.push_back({std::move(package), release["version"].Text()});
  }
  return facts;
}

}  // namespace tidegate
