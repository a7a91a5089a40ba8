#include "ecosystems/npm/own_files.h"

#include <algorithm>
#include <set>
#include <string>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "ecosystems/npm/scripts.h"
#include "resolver/npm/workspace.h"
#include "runtime/input/app_tree.h"
#include "runtime/input/input_folder.h"
#include "runtime/scripts.h"

namespace tidegate::npm {
namespace {

/// The first step of each path among a manifest's entry points.
void AddEntryNames(JsonView field, std::set<std::string>& names) {
  for (const auto& [key, member] : field.Members()) AddEntryNames(member, names);
  for (const JsonView item : field.Items()) AddEntryNames(item, names);
  const Result<std::string> path = CleanPath(field.Text());
  if (path && !path->empty() && !Contains(Cut(*path, "/").first, "*"))
    names.emplace(Cut(*path, "/").first);
}

/// Entry points that a later step makes, such as dist/, would never reach the copy at `path`. Links
/// them, and adds their paths to `linked`.
void LinkUnmadeEntries(const ProjectFolder& folder, const std::string& path, FileTree& copy,
                       std::set<std::string>& linked) {
  std::set<std::string> names;
  for (const char* field : {"main", "module", "exports", "bin"})
    AddEntryNames(folder.json[field], names);
  for (const std::string& name : names) {
    if (copy.Find(name) != nullptr || copy.Find(name + ".js") != nullptr) continue;
    copy.Put(name, FileTree::Symlink(RelativePath(path, JoinPath(folder.path, name))));
    linked.insert(JoinPath(folder.path, name));
  }
}

/// JavaScript and prose are kept from the compiler, so that editing them compiles nothing again.
bool MayShapeAddon(std::string_view path, std::string_view gyp_files) {
  const std::string_view name = BaseName(path);
  const std::size_t dot = name.rfind('.');
  return dot == std::string_view::npos ||
         !IsAmong(name.substr(dot + 1), "js mjs cjs jsx ts mts cts tsx md") ||
         Contains(gyp_files, name.substr(0, dot));
}

Result<std::string> GypFilesIn(const FileTree& source) {
  std::vector<Content> files;
  WalkTree(source, "", [&](const std::string& path, const FileTree& node) {
    if (node.is_file() && (path.ends_with(".gyp") || path.ends_with(".gypi")) &&
        node.content().size() <= limits::kMiB) {
      files.push_back(node.content());
    }
    return node.is_directory();
  });
  std::string text;
  for (const Content& file : files) text += TRY(file.ReadAll());
  return text;
}

std::string LastLinesOf(const std::string& output) {
  constexpr std::size_t kShownLines = 6;
  std::vector<std::string_view> lines = Words(output, "\r\n");
  // node-gyp ends every failure with a dozen lines about itself.
  const auto own =
      std::ranges::find_if(lines, [](auto line) { return line.starts_with("gyp ERR!"); });
  if (own != lines.end())
    lines.erase(own + std::min<std::ptrdiff_t>(2, lines.end() - own), lines.end());
  std::erase_if(lines, [](auto line) { return line.starts_with("gyp info"); });
  if (lines.size() > kShownLines) lines.erase(lines.begin(), lines.end() - kShownLines);
  return Abridged(Join(lines, " | "), 800);
}

}  // namespace

Result<const FileTree*> OwnFiles::Source() {
  if (!source_) {
    // `run` tells what is left out of the same folder.
    Progress quiet;
    source_ =
        TRY(InputFolder::Read(work_.folder, {}, work_.context.store.home(), spool_, quiet)).files;
    // The build is about to write it.
    source_->Remove("tidegate.lock");
    work_.toolchain().NoteOwnSourceRead();
  }
  return &*source_;
}

Status OwnFiles::AddCopies() {
  std::set<std::string> copied;
  std::set<std::string> linked;
  std::set<std::string> unmade;
  std::vector<std::string> links;
  // In sorted order, which puts parents first.
  for (const auto& [path, folder] : installation_.copies) {
    if (std::ranges::any_of(links,
                            [&, &inner = path](auto& link) { return IsWithin(inner, link); }))
      continue;
    const std::optional<ProjectFolder> own = TRY(ProjectFolder::Load(files_, folder));
    Manifest manifest = own ? Manifest::FromJson(own->json.root()) : Manifest();
    const FileTree* found = has_source_ ? FindThroughLinks(*TRY(Source()), folder) : nullptr;
    if (found != nullptr && found->is_directory()) {
      installation_.modules.Fill(path, *found, std::move(manifest));
      if (own) LinkUnmadeEntries(*own, path, installation_.modules.FolderOf(path), unmade);
      copied.insert(JoinPath(".", folder));
      continue;
    }
    installation_.modules.Link(path, folder, std::move(manifest));
    std::erase_if(installation_.packages,
                  [&link = path](const auto& package) { return IsWithin(package.first, link); });
    links.push_back(path);
    linked.insert(JoinPath(".", folder));
  }
  std::erase_if(installation_.copies, [&](const auto& copy) {
    return std::ranges::any_of(links, [&](auto& link) { return IsWithin(copy.first, link); });
  });
  if (!copied.empty()) {
    work_.report.Note(fmt::format(
        "The image holds a copy of {}, without what git ignores, since a link would find other "
        "peers than the package manager's copy. Build again after changing it.",
        FirstFew(copied)));
  }
  if (!unmade.empty()) {
    work_.report.Note(fmt::format(
        "Warning: the source has no {} yet, so the copy links to it. Code there finds the folder's "
        "own peers, until a command puts real files in the link's place.",
        FirstFew(unmade)));
  }
  if (!linked.empty()) {
    work_.report.Note(fmt::format(
        "Warning: {} is linked, and so finds other peers than the package manager's copy would. A "
        "copy needs its files: build where the source is, and do not let git ignore them.",
        FirstFew(linked)));
  }
  return Ok{};
}

Result<ScriptJob> OwnFiles::JobFor(const OwnScripts& folder, const Target& target) {
  Toolchain& toolchain = work_.toolchain();
  ScriptJob job{.label = "Compiling the project's " + JoinPath(folder.path, "binding.gyp"),
                .workdir = JoinPath("/app", folder.path),
                .watched_folder = "/app",
                .only_paths = {JoinPath(folder.path, "build/Release")},
                .is_observed = false,
                .may_fail = true,
                .compiles = true};
  job.base = {TRY(toolchain.LayerForScript(true))};
  job.steps = TRY(ScriptSteps(folder.path, {.scripts = {{"install", "node-gyp rebuild"}}}, target,
                              toolchain.layout()));
  job.layer = TRY(NodeModules(installation_.modules).TakeLayer());
  const FileTree& source = *TRY(Source());
  const std::string gyp_files = TRY(GypFilesIn(source));
  WalkTree(source, "", [&](const std::string& path, const FileTree& node) {
    if (!node.is_directory() && MayShapeAddon(path, gyp_files)) job.layer.Put("app/" + path, node);
    return node.is_directory();
  });
  return job;
}

Result<std::string> OwnFiles::BuildAddon(const OwnScripts& folder, const AdmittedSet& admitted,
                                         const Target& target) {
  if (!has_source_) return "only the project's manifests are here. Build where its source is";
  if (!work_.may_run_code) return "that would run code. Leave out --scripts=skip";
  const ScriptJob job = TRY(JobFor(folder, target));
  if (Blocks(work_.report.verdict())) return "";
  const ScriptResult result = TRY(work_.toolchain().runner().Run(admitted, job));
  if (!result.Succeeded()) {
    return fmt::format(
        "`node-gyp rebuild` {}: {}. It has no network; libraries go under [runtime] packages in "
        "tidegate.toml",
        result.HasExited() ? "failed" : "met a limit", LastLinesOf(result.output));
  }
  std::vector<std::string> places = {folder.path};
  for (const auto& [path, original] : installation_.copies) {
    if (original == folder.path) places.push_back(path);
  }
  for (const Change& change : result.changes) {
    const std::string_view name = BaseName(change.path);
    if (change.kind != Change::Kind::kFile || ParentOf(change.path) != job.only_paths.front() ||
        name.ends_with(".a")) {
      continue;
    }
    for (const std::string& place : places)
      installation_.modules.FolderOf(JoinPath(place, "build/Release")).Put(name, NodeOf(change));
  }
  return "";
}

Status OwnFiles::BuildAddons(const std::vector<OwnScripts>& folders, const AdmittedSet& admitted,
                             const Target& target) {
  for (const OwnScripts& folder : folders) {
    if (!folder.has_addon) continue;
    const std::string obstacle = TRY(BuildAddon(folder, admitted, target));
    if (obstacle.empty()) continue;
    work_.report.Note(fmt::format("Warning: the image lacks the addon of {}, as {}.",
                                  JoinPath(folder.path, "binding.gyp"), obstacle));
  }
  return Ok{};
}

}  // namespace tidegate::npm
