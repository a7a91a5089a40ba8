#include "verifier/npm/package_archive.h"

#include <algorithm>
#include <array>
#include <set>
#include <string_view>

#include "core/json_reader.h"
#include "core/limits.h"
#include "core/npm/install_path.h"
#include "core/npm/semver.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "verifier/gunzip.h"
#include "verifier/inflater.h"
#include "verifier/tar.h"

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

/// The fields that count, of the package.json that lies in `folder` of `files`.
Result<JsonDocument> ReadManifestIn(const PackageFiles& files, std::string_view folder) {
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
  return ParseJsonExcerpt(TRY(file->second.content.ReadAll()), kFields)
      .As(Code::kUnsafeArchive)
      .While(path);
}

PackageDescription DescribePackage(const PackageFiles& files, std::string_view folder,
                                   JsonView json) {
  PackageDescription package{
      .manifest = Manifest::FromJson(json),
      .scripts = ScriptsOf(json, files.contains(JoinPath(folder, "binding.gyp"))),
  };
  const std::string bin_folder = ConfineToPackage(json["directories"]["bin"].Text());
  if (!json["bin"] && !bin_folder.empty()) {
    package.manifest.bins = BinsInFolder(files, folder, bin_folder);
  }
  if (!package.scripts.empty()) package.manifest_json = json.Dump();
  return package;
}

constexpr std::string_view kUnsafeHint =
    "pin another release, and tell the publisher about this one";

Result<PackageFiles> FilesOf(const TarListing& listing) {
  PackageFiles files;
  std::set<std::string> own_npmignores;
  for (const TarEntry& entry : listing.entries) {
    // The whole path is judged, so that ".." cannot hide in the part that is dropped.
    TRY(CleanPath(entry.path).As(Code::kUnsafeArchive));
    if (entry.kind != TarEntry::Kind::kFile) continue;
    // The first component is dropped whatever it is, even "." or nothing.
    std::string path = TRY(CleanPath(Cut(entry.path, "/").second));
    if (path.empty()) continue;
    if (BaseName(path) == ".npmignore") own_npmignores.insert(path);
    if (BaseName(path) == ".gitignore") {
      path = JoinPath(ParentOf(path), ".npmignore");
      if (own_npmignores.contains(path)) continue;
    }
    const auto mode = static_cast<std::uint16_t>(0644 | (entry.mode & 0111));
    files.insert_or_assign(std::move(path), PackageFile{entry.content, mode, entry.file_kind});
  }
  return files;
}

Status CheckIsTree(const PackageFiles& files) {
  for (auto file = files.begin(); file != files.end(); ++file) {
    // Whatever lies below a path sorts soon after it, and begins with it.
    const auto next = std::next(file);
    if (next == files.end() || !next->first.starts_with(file->first)) continue;
    const auto below = files.lower_bound(file->first + "/");
    if (below != files.end() && IsWithin(below->first, file->first)) {
      return Error(Code::kUnsafeArchive, "'{}' is both a file and a folder", file->first);
    }
  }
  return Ok{};
}

std::vector<std::string> WarningsOf(const TarListing& listing) {
  std::vector<std::string_view> links;
  for (const TarEntry& entry : listing.entries) {
    if (!entry.link_target.empty()) links.push_back(entry.path);
  }
  std::vector<std::string> warnings;
  if (!links.empty()) {
    warnings.push_back(fmt::format("dropped {} from the archive, as npm does: '{}'{}",
                                   Count(links.size(), "link"), links.front(),
                                   links.size() > 1 ? " and more" : ""));
  }
  if (listing.bad_headers > 0) {
    warnings.push_back(fmt::format("skipped {} in the archive, as npm does",
                                   Count(listing.bad_headers, "damaged block")));
  }
  return warnings;
}

Status CheckIdentity(const Manifest& manifest, const Release& expected) {
  if (expected.version.empty()) return Ok{};
  // The registry tidies versions such as "v1.0.0" on publishing, but not the archive's copy.
  const auto version = Version::Parse(manifest.version);
  if (manifest.name == expected.package.name() && version &&
      version == Version::Parse(expected.version)) {
    return Ok{};
  }
  return Error(Code::kIntegrity, "the archive's package.json says that it is '{:.250}@{:.250}'",
               manifest.name, manifest.version)
      .Hint("the registry serves one package under another's name; tell its operator");
}

}  // namespace

Result<PackageArchive> PackageArchive::Inspect(const VerifiedArchive& archive,
                                               const Release& expected, Spool& spool) {
  return Read(spool.Add([&](const Sink& sink) { return Gunzip(archive.bytes(), sink); }), expected);
}

Result<PackageArchive> PackageArchive::Inspect(const VerifiedArchive& archive,
                                               const Release& expected, Inflater& inflater) {
  return Read(inflater.Inflate(archive), expected);
}

Result<PackageArchive> PackageArchive::Read(Result<Content> inflated, const Release& expected) {
  Content tar = TRY(std::move(inflated).Hint(kUnsafeHint));
  const TarListing listing = TRY(ListTar(tar).Hint(kUnsafeHint));
  if (listing.has_ambiguous_header) {
    return Error(Code::kUnsafeArchive, "it has a pax header that readers take differently")
        .Hint(std::string(kUnsafeHint));
  }

  PackageArchive package;
  package.tar_ = std::move(tar);
  package.warnings_ = WarningsOf(listing);
  TRY(package.Take(TRY(FilesOf(listing).Hint(kUnsafeHint))).Hint(kUnsafeHint));
  TRY(CheckIdentity(package.packages_[""].manifest, expected));
  return package;
}

Result<std::optional<Json>> PackageArchive::Index() const {
  ArchiveIndex index{tar_};
  for (const auto& [path, file] : files_)
    index.files.push_back({path, file.content, (static_cast<int>(file.kind) << 16) | file.mode});
  std::vector<Content> shebangs;
  Json manifests = Json::Object();
  for (const auto& [folder, package] : packages_) {
    manifests.Add(folder, manifests_.contains(folder) ? manifests_.at(folder) : "");
    for (const auto& [command, path] : package.manifest.bins) {
      const auto file = files_.find(JoinPath(folder, path));
      if (file == files_.end()) continue;
      const Content& content = file->second.content;
      shebangs.push_back(content.Slice(0, std::min(content.size(), kShebangBytes)));
    }
  }
  return index.ToJson(shebangs, std::move(manifests));
}

Result<PackageArchive> PackageArchive::FromIndex(ArchiveIndex index, JsonView notes,
                                                 const ArchiveFacts& facts) {
  PackageArchive package;
  package.warnings_ = facts.dropped;
  package.executables_ = facts.executables;
  for (auto& [path, content, flags] : index.files) {
    package.files_.emplace_hint(package.files_.end(), std::move(path),
                                PackageFile{std::move(content), static_cast<std::uint16_t>(flags),
                                            static_cast<FileKind>(flags >> 16)});
  }
  for (const auto& [folder, manifest] : notes.Members()) {
    PackageDescription& described = package.packages_[std::string(folder)];
    if (const std::string_view text = manifest.String().value_or(""); !text.empty())
      described = DescribePackage(package.files_, folder, TRY(JsonDocument::Parse(text)).root());
  }
  return package;
}

Result<PackageArchive> PackageArchive::With(PackageFiles files) const {
  PackageArchive package;
  package.warnings_ = warnings_;
  TRY(package.Take(std::move(files)));
  return package;
}

Status PackageArchive::Take(PackageFiles files) {
  TRY(CheckIsTree(files));
  files_ = std::move(files);
  const auto describe = [&](const std::string& folder) -> Status {
    PackageDescription& package = packages_[folder];
    const JsonDocument json = TRY(ReadManifestIn(files_, folder));
    package = DescribePackage(files_, folder, json.root());
    manifests_[folder] = json.root().Dump();
    return Ok{};
  };
  TRY(describe(""));
  ExecutableFinder finder;
  for (const auto& [path, file] : files_) TRY(finder.Add(path, file.kind, file.content));
  executables_ = std::move(finder).Finish();

  for (auto file = files_.lower_bound("node_modules/");
       file != files_.end() && file->first.starts_with("node_modules/"); ++file) {
    for (std::string folder(ParentOf(file->first)); !folder.empty();
         folder.resize(ParentOf(folder).size())) {
      if (packages_.contains(folder) || !IsNestedInstallPath(folder)) continue;
      // Node loads a folder with no package.json too; it is then known by its name alone.
      std::ignore = describe(folder);
    }
  }
  return Ok{};
}

}  // namespace tidegate::npm
