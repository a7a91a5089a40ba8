#include "imagebuild/pypi/venv.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/pypi/traits.h"
#include "core/pypi/version.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "verifier/pypi/startup_code.h"

namespace tidegate::pypi {
namespace {

/// The files of a virtual environment, in which the first to claim a place keeps it. Locations are
/// relative to the environment's root.
class VenvTree {
 public:
  /// Starts with the interpreter's links and pyvenv.cfg, which belong to `interpreter`. `python` is
  /// "python3.13", and `program` its path. It keeps pointers to `interpreter`, and to each owner
  /// and file given later.
  VenvTree(const Release& interpreter, std::string_view python, const std::string& program);

  /// Whether `location` now holds the file's bytes. If not, a collision is noted.
  bool Claim(const Release& owner, const std::string& location, const WheelFile& file);
  /// Changes the bytes at a location that was claimed.
  void Rewrite(const std::string& location, Content content);

  Venv::Finished Finish() &&;

 private:
  struct Holder {
    const Release* owner;
    /// Null for the environment's own files.
    const WheelFile* file;
  };

  using Holders = std::map<std::string, Holder, std::less<>>;
  using PathsByName = std::map<std::string, std::vector<std::string>>;

  /// Adds the outermost places below `folder` that have files of only one package.
  void FindPackages(const std::string& folder, PathsByName& found) const;
  void PutOwn(const std::string& location, FileTree node);
  /// Who has a file above `location`, or files below it. Null if nobody has.
  const Release* OwnerInTheWay(const std::string& location) const;

  const Release& interpreter_;
  FileTree root_;
  Holders holders_;
  /// By winner and loser.
  std::map<std::pair<Release, Release>, std::set<std::string>> lost_;
};

/// bin comes first on PATH, so a file there could pose as any Python. The interpreter also looks
/// beside itself for files that change where it finds its library.
bool IsKeptForInterpreter(std::string_view location) {
  if (!Consume(location, "bin/")) return false;
  std::string_view name = Cut(location, "/").first;
  if (name == "pyvenv.cfg" || name == "pybuilddir.txt" || name.ends_with("._pth")) return true;
  return Consume(name, "python") &&
         name.find_first_not_of("0123456789.tw") == std::string_view::npos;
}

VenvTree::VenvTree(const Release& interpreter, std::string_view python, const std::string& program)
    : interpreter_(interpreter) {
  PutOwn("pyvenv.cfg", FileTree::File(Content(fmt::format(
                           "home = {}\ninclude-system-site-packages = false\nversion = {}\n",
                           ParentOf(program), interpreter.version))));
  PutOwn("bin/python", FileTree::Symlink(program));
  PutOwn("bin/python3", FileTree::Symlink("python"));
  PutOwn(JoinPath("bin", python), FileTree::Symlink("python"));
  PutOwn("lib64", FileTree::Symlink("lib"));
  PutOwn(SitePackagesOf(python), FileTree());
}

void VenvTree::PutOwn(const std::string& location, FileTree node) {
  root_.Put(location, std::move(node));
  holders_.emplace(location, Holder{&interpreter_, nullptr});
}

const Release* VenvTree::OwnerInTheWay(const std::string& location) const {
  const FileTree* node = &root_;
  for (std::string_view rest = location; !rest.empty();) {
    if (!node->is_directory()) {
      return holders_.at(location.substr(0, location.size() - rest.size() - 1)).owner;
    }
    const auto [name, after] = Cut(rest, "/");
    node = node->Find(name);
    if (node == nullptr) return nullptr;
    rest = after;
  }
  return holders_.lower_bound(location + '/')->second.owner;
}

bool VenvTree::Claim(const Release& owner, const std::string& location, const WheelFile& file) {
  const Release* winner = &interpreter_;
  if (const auto held = holders_.find(location); held != holders_.end()) {
    if (held->second.file != nullptr && held->second.file->sha256 == file.sha256) return true;
    winner = held->second.owner;
  } else if (!IsKeptForInterpreter(location)) {
    winner = OwnerInTheWay(location);
  }
  if (winner != nullptr) {
    lost_[{*winner, owner}].insert(JoinPath(kVenvFolder, location));
    return false;
  }
  root_.Put(location, FileTree::File(file.content, file.is_executable ? 0755 : 0644));
  holders_.emplace(location, Holder{&owner, &file});
  return true;
}

void VenvTree::Rewrite(const std::string& location, Content content) {
  root_.Put(location, FileTree::File(std::move(content)));
}

void VenvTree::FindPackages(const std::string& folder, PathsByName& found) const {
  for (const auto& [name, child] : root_.Find(folder)->children()) {
    const std::string place = JoinPath(folder, name);
    // "0" follows "/" in ASCII.
    const auto held = child.is_directory() ? std::pair(holders_.lower_bound(place + '/'),
                                                       holders_.lower_bound(place + '0'))
                                           : holders_.equal_range(place);
    if (held.first == held.second) continue;
    const Release* owner = held.first->second.owner;
    if (std::any_of(held.first, held.second,
                    [&](auto& each) { return each.second.owner != owner; })) {
      FindPackages(place, found);
    } else if (owner != &interpreter_) {
      found[owner->package.name()].push_back(JoinPath(kVenvFolder, place));
    }
  }
}

Venv::Finished VenvTree::Finish() && {
  Venv::Finished finished;
  PathsByName found;
  FindPackages("", found);
  for (auto& [name, paths] : found) finished.packages.push_back({name, std::move(paths)});
  finished.layer.Put(kVenvFolder, std::move(root_));
  for (const auto& [parties, paths] : lost_) {
    finished.collisions.push_back({parties.first, parties.second, {paths.begin(), paths.end()}});
  }
  return finished;
}

using Scheme = WheelFile::Scheme;

WheelFile Generated(std::string path, std::string text, Scheme scheme = Scheme::kSitePackages) {
  Hash sha256 = Hash::Of(HashAlgorithm::kSha256, text);
  return {scheme, std::move(path), Content(std::move(text)), std::move(sha256),
          scheme == Scheme::kScripts};
}

std::string LauncherOf(const EntryPoint& entry) {
  return fmt::format(
      "{}\n"
      "import sys\n"
      "from {} import {}\n"
      "if __name__ == \"__main__\":\n"
      "    sys.exit({}())\n",
      kVenvShebang, entry.module, Cut(entry.function, ".").first, entry.function);
}

std::string CsvField(const std::string& text) {
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  return '"' + ReplaceAll(text, "\"", "\"\"") + '"';
}

std::string RecordRow(const std::string& path, const WheelFile& file) {
  std::string digest = file.sha256.Base64();
  std::erase(digest, '=');
  std::ranges::replace(digest, '+', '-');
  std::ranges::replace(digest, '/', '_');
  return fmt::format("{},sha256={},{}\n", CsvField(path), digest, file.content.size());
}

/// The line of a .pth file that adds a folder of the project.
Result<std::string> PthLineFor(std::string_view import_root) {
  const std::string folder = JoinPath("/app", TRY(CleanPath(import_root)));
  const std::vector<PthLine> read_back = ReadPthFile(folder);
  if (!import_root.starts_with('/') && read_back.front().text == folder) return folder + '\n';
  return Error(Code::kBadInput, "Python cannot import from the folder '{:.200}'", import_root)
      .Hint("keep it inside the project, with no line break or trailing space in its name");
}

}  // namespace

Venv::Venv(const Target& target, std::string interpreter)
    : interpreter_(std::move(interpreter)), python_version_(target.python_version) {
  const auto [major, rest] = Cut(python_version_, ".");
  python_ = fmt::format("python{}.{}", major, Cut(rest, ".").first);
}

std::string Venv::SitePackages() const {
  return JoinPath(kVenvFolder, SitePackagesOf(python_));
}

Status Venv::Add(Package package, const EntryPoints& entry_points) {
  const PackageId id = package.release.package;
  if (const auto earlier = packages_.find(id); earlier != packages_.end()) {
    return Error(Code::kBadInput, "{} and {} cannot share one environment",
                 earlier->second.release.ToString(), package.release.ToString())
        .Hint("keep one of them in the project's requirements");
  }
  std::erase_if(package.files, [&](const WheelFile& file) {
    return file.scheme == Scheme::kScripts && entry_points.contains(file.path);
  });
  for (const auto& [command, entry] : entry_points) {
    package.files.push_back(Generated(command, LauncherOf(entry), Scheme::kScripts));
  }
  package.files.push_back(Generated(package.dist_info + "/INSTALLER", "tidegate\n"));
  // Holds the place until Finish() knows which of the files were installed.
  package.files.push_back(Generated(package.dist_info + "/RECORD", ""));
  packages_.emplace(id, std::move(package));
  return Ok{};
}

Status Venv::Install(const Wheel& wheel) {
  return Add({.release = wheel.release(),
              .dist_info = wheel.dist_info(),
              .files = wheel.files(),
              .startup_files = wheel.startup_files()},
             wheel.entry_points());
}

Status Venv::InstallOwn(const Wheel& wheel) {
  TRY(Install(wheel));
  packages_.at(wheel.release().package).is_linked = true;
  return Ok{};
}

Status Venv::Link(std::string_view name, std::string_view version,
                  const std::vector<std::string>& import_roots, std::string_view entry_points) {
  const PackageId id = TRY(PackageId::Parse(kEcosystem, name));
  const std::optional<Version> parsed = Version::Parse(version);
  if (!parsed) {
    return Error(Code::kBadInput, "the version '{:.200}' of {} is not valid", version, id.name())
        .Hint("write one such as 1.0 in its pyproject.toml");
  }
  Package package{.release = {id, parsed->ToString()}, .is_linked = true};
  const std::string stem = ReplaceAll(id.name(), "-", "_") + '-' + package.release.version;
  package.dist_info = TRY(CleanPath(stem + ".dist-info"));

  std::string folders;
  for (const std::string& root : import_roots) folders += TRY(PthLineFor(root).While(id.name()));
  package.files = {
      Generated(TRY(CleanPath("__editable__." + stem + ".pth")), folders),
      Generated(package.dist_info + "/METADATA",
                fmt::format("Metadata-Version: 2.1\nName: {}\nVersion: {}\n", id.name(),
                            package.release.version)),
      Generated(
          package.dist_info + "/WHEEL",
          "Wheel-Version: 1.0\nGenerator: tidegate\nRoot-Is-Purelib: true\nTag: py3-none-any\n")};
  if (!entry_points.empty()) {
    package.files.push_back(
        Generated(package.dist_info + "/entry_points.txt", std::string(entry_points)));
  }
  const EntryPoints commands =
      TRY(ReadEntryPoints(entry_points).While(id.name()).Hint("mend it in its pyproject.toml"));
  return Add(std::move(package), commands);
}

Status Venv::CheckJointStartupCode() const {
  // Only a path file makes one wheel's files matter to another's.
  const auto has_path_file = [](const auto& package) {
    return !package.second.is_linked &&
           std::ranges::any_of(package.second.files,
                               [](const WheelFile& file) { return file.path.ends_with(".pth"); });
  };
  if (std::ranges::none_of(packages_, has_path_file)) return Ok{};
  std::vector<WheelFile> files;
  std::set<StartupCode> shown;
  for (const auto& [id, package] : packages_) {
    if (package.is_linked) continue;
    files.insert(files.end(), package.files.begin(), package.files.end());
    shown.insert(package.startup_files.begin(), package.startup_files.end());
  }
  for (const StartupCode& code : TRY(FindStartupCode(files))) {
    if (shown.contains(code)) continue;
    return Error(
               Code::kUnsafeArchive,
               "one package's .pth file would make another's '{:.200}' run whenever Python starts",
               code.path)
        .Hint(
            "remove the package that holds that file, or the one whose .pth file names its folder");
  }
  return Ok{};
}

Result<Venv::Finished> Venv::Finish() && {
  TRY(CheckJointStartupCode());
  std::vector<const Package*> by_rank;
  by_rank.reserve(packages_.size());
  for (const auto& [id, package] : packages_) by_rank.push_back(&package);
  std::ranges::stable_partition(by_rank, &Package::is_linked);

  const Release interpreter{TRY(PackageId::Parse(kEcosystem, "python")), python_version_};
  VenvTree tree(interpreter, python_, interpreter_);
  // First of all, so that no package can change what another says about itself.
  for (const Package* package : by_rank) {
    for (const WheelFile& file : package->files) {
      if (file.scheme != Scheme::kSitePackages || !IsWithin(file.path, package->dist_info))
        continue;
      tree.Claim(package->release, file.Location(python_), file);
    }
  }
  const std::string site = SitePackagesOf(python_);
  for (const Package* package : by_rank) {
    const std::string record_path = package->dist_info + "/RECORD";
    const std::string record_location = JoinPath(site, record_path);
    bool holds_record = false;
    std::set<std::string> rows = {CsvField(record_path) + ",,\n"};
    for (const WheelFile& file : package->files) {
      const std::string location = file.Location(python_);
      if (!tree.Claim(package->release, location, file)) continue;
      if (location == record_location) {
        holds_record = true;
      } else {
        rows.insert(RecordRow(RelativePath(site, location), file));
      }
    }
    if (holds_record) tree.Rewrite(record_location, Content(Join(rows, "")));
  }
  return std::move(tree).Finish();
}

}  // namespace tidegate::pypi
