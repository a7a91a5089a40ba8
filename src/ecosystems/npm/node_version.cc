#include "ecosystems/npm/node_version.h"

#include <algorithm>
#include <array>

#include "core/json_reader.h"
#include "core/limits.h"
#include "core/npm/semver.h"
#include "core/npm/traits.h"
#include "core/parallel_fetch.h"
#include "core/text.h"
#include "core/text_file.h"
#include "ecosystems/npm/manager_choice.h"
#include "ecosystems/npm/registry.h"
#include "resolver/npm/selection.h"
#include "resolver/version_files.h"

namespace tidegate::npm {
namespace {

struct NodeDemand {
  std::string source;
  Range range;
  std::string text;
};

/// Empty for what names no version, such as "system".
std::string NumbersNamedBy(std::string_view text) {
  constexpr auto kNames =
      std::to_array<std::pair<std::string_view, const char*>>({{"lts/fermium", "14"},
                                                               {"lts/gallium", "16"},
                                                               {"lts/hydrogen", "18"},
                                                               {"lts/iron", "20"},
                                                               {"lts/jod", "22"},
                                                               {"lts/krypton", "24"},
                                                               {"lts/*", "24"},
                                                               {"lts", "24"},
                                                               {"node", "26"},
                                                               {"stable", "26"},
                                                               {"latest", "26"}});
  for (const auto& [name, number] : kNames) {
    if (ToLower(text) == name) return number;
  }
  Consume(text, "v");
  return LeadingNumbers(text);
}

/// The first of the version managers' files that names one, and its numbers.
Result<std::pair<std::string, std::string>> NamedNode(const ProjectFiles& files) {
  for (const std::string file : {".nvmrc", ".node-version"}) {
    const std::string bytes = TRY(files.read(file, limits::kMiB)).value_or("");
    for (const ListLine& line : TRY(ReadListLines(bytes).While(files.NameOf(file)))) {
      if (std::string numbers = NumbersNamedBy(line.text); !numbers.empty())
        return std::pair(file, std::move(numbers));
    }
  }
  for (const std::string& text : TRY(ReadToolVersions(files, "nodejs node"))) {
    if (std::string numbers = NumbersNamedBy(text); !numbers.empty())
      return std::pair(std::string(".tool-versions"), std::move(numbers));
  }
  return std::pair<std::string, std::string>();
}

void AddDemand(std::string source, const std::string& text, std::vector<NodeDemand>& demands) {
  if (std::optional<Range> range = text.empty() ? std::nullopt : Range::Parse(text))
    demands.push_back({std::move(source), *std::move(range), text});
}

std::vector<std::string> UnmetBy(const std::string& version,
                                 const std::vector<NodeDemand>& demands) {
  std::vector<std::string> unmet;
  const std::optional<Version> node = Version::Parse(version);
  for (const NodeDemand& demand : demands) {
    if (node && !demand.range.Includes(*node))
      unmet.push_back(fmt::format("{:.250} asks for Node {:.100}", demand.source, demand.text));
  }
  return unmet;
}

Result<VersionNeeds> NodeNeedsOf(const ProjectWork& work, const ProjectFiles& files,
                                 const std::vector<const Manifest*>& packages) {
  if (work.runtime.layout.node.empty())
    return BaseLacks(*work.runtime.base, "Node", "node:24-slim");
  VersionNeeds needs;
  std::vector<NodeDemand> own;
  if (!work.runtime.IsAsked(kNode)) {
    const auto [file, numbers] = TRY(NamedNode(files).As(Code::kBadInput));
    needs = {numbers, fmt::format("{} asks for Node {}", file, numbers)};
    AddDemand(file, kNode.SeriesOf(numbers), own);
  }
  // What is wrong with package.json is for its own reader to say.
  const auto text = files.read("package.json", limits::kManifestBytes);
  if (const auto manifest = JsonDocument::Parse(text ? (*text).value_or("") : ""))
    AddDemand("package.json", (*manifest)["engines"]["node"].Text(), own);
  needs.of_project = [own](const std::string& version) {
    const std::vector<std::string> unmet = UnmetBy(version, own);
    return unmet.empty() ? "" : unmet.front();
  };

  // Most packages share their range with others, and the first speaks for them all.
  std::set<std::string_view> ranges;
  std::vector<NodeDemand> theirs;
  for (const Manifest* each : packages) {
    if (ranges.insert(each->node_range).second)
      AddDemand(each->name + "@" + each->version, each->node_range, theirs);
  }
  needs.of_packages = [theirs](const std::string& version) { return UnmetBy(version, theirs); };
  return needs;
}

std::vector<const Manifest*> InstalledFrom(const ProjectWork& work, const LockTree& tree) {
  std::vector<const Manifest*> manifests;
  for (const std::string& path : SelectEntries(tree, work.runtime.target, work.omit)) {
    const LockEntry& entry = tree.entries.at(path);
    if (entry.kind == LockEntry::Kind::kRegistry) manifests.push_back(&entry.manifest);
  }
  return manifests;
}

/// Nothing for a package that is refused or missing, which the check of the tree then reports.
Manifest PublishedManifest(Context& context, const Manifest& locked) {
  const Result<PackageId> package = PackageId::Parse(kEcosystem, locked.name);
  if (!package) return {};
  const Judged<ClearedName> name = context.admission.Clear({*package, locked.version}, true);
  if (!name) return {};
  Result<KnownRelease> known = LookUpRelease(context, *name);
  return known ? std::move(known->facts.manifest) : Manifest();
}

/// That of the exact release that the project names as its package manager; otherwise empty.
Manifest ManifestOfManager(ProjectWork& work, const ProjectFiles& files, LockFormat format) {
  if (work.settings.package_manager == false) return {};
  const Result<ManagerChoice> choice = ChooseManager(files, format, "");
  const std::optional<Version> version = Version::Parse(choice ? choice->wanted.front().range : "");
  if (!version) return {};
  return PublishedManifest(
      work.context, {.name = choice->wanted.front().package, .version = version->ToString()});
}

}  // namespace

Status ChooseNode(ProjectWork& work, const ProjectFiles& files) {
  return work.runtime.Choose(work.context, kNode, TRY(NodeNeedsOf(work, files, {})), work.report);
}

Status ChooseNode(ProjectWork& work, const ProjectFiles& files, const LockTree& tree) {
  if (!work.runtime.IsFree(kNode)) return Ok{};
  std::vector<const Manifest*> packages = InstalledFrom(work, tree);
  std::vector<Manifest> published(tree.format == LockFormat::kPackageLock ? 0 : packages.size());
  ParallelFetch(published.size(), kFetchThreads, [&](std::size_t i) {
    published[i] = PublishedManifest(work.context, *packages[i]);
    packages[i] = &published[i];
  });
  const Manifest manager = ManifestOfManager(work, files, tree.format);
  packages.push_back(&manager);
  return work.runtime.Choose(work.context, kNode, TRY(NodeNeedsOf(work, files, packages)),
                             work.report);
}

Status CheckNodeFits(ProjectWork& work, const ProjectFiles& files,
                     const std::vector<const Manifest*>& packages) {
  const VersionNeeds needs = TRY(NodeNeedsOf(work, files, packages));
  if (!work.runtime.target.node_version.empty())
    return work.runtime.Check(work.context, kNode, needs, work.report);
  work.report.Note(
      "The version of the base's Node is unknown, so no package's engines were checked.");
  return Ok{};
}

Status CheckNodeFits(ProjectWork& work, const ProjectFiles& files, const LockTree& tree) {
  return CheckNodeFits(work, files, InstalledFrom(work, tree));
}

}  // namespace tidegate::npm
