#include "ecosystems/npm/archive.h"

#include <algorithm>
#include <set>

#include "core/json_reader.h"
#include "core/limits.h"
#include "core/npm/install_path.h"
#include "core/npm/traits.h"
#include "core/parallel.h"
#include "core/parallel_fetch.h"
#include "core/text.h"
#include "ecosystems/npm/registry.h"
#include "pipeline/code_reading.h"
#include "registry-mirror/npm/registry.h"
#include "resolver/npm/lockfiles/package_lock.h"
#include "verifier/verified_archive.h"

namespace tidegate::npm {
namespace {

void ReadPackageJson(std::string text, ArchiveFacts& facts) {
  constexpr auto kFields =
      std::to_array<std::string_view>({"author", "maintainers", "repository", "description"});
  const Result<JsonDocument> json = ParseJsonExcerpt(std::move(text), kFields);
  if (!json) return;
  for (const JsonView field : {(*json)["author"], (*json)["maintainers"]}) {
    for (const JsonView person : field.IsArray() ? field.Items() : std::vector{field}) {
      const JsonView name = person["name"] ? person["name"] : person["email"];
      AddPerson((person.IsObject() ? name : person).Text(), facts);
    }
  }
  const JsonView repository = (*json)["repository"];
  facts.repository = Shortened((repository.IsObject() ? repository["url"] : repository).Text());
  facts.repository_folder = ConfineToPackage(repository["directory"].Text());
  facts.description = Shortened((*json)["description"].Text());
}

ArchiveFacts FactsIn(const PackageArchive& archive) {
  const PackageDescription& package = archive.packages().at("");
  ArchiveFacts facts{.scripts = package.scripts, .executables = archive.executables()};
  for (const auto& [command, path] : package.manifest.bins) facts.commands.push_back(command);
  for (const auto& [name, dependency] : package.manifest.dependencies) {
    facts.dependencies.emplace(name, dependency.spec);
  }
  if (Result<std::string> text = archive.files().at("package.json").content.ReadAll()) {
    ReadPackageJson(*std::move(text), facts);
  }
  std::set<std::string> carried;
  facts.dropped = archive.warnings();
  for (const auto& [path, release] : CarriedAmong(archive.packages())) {
    carried.insert(release.ToString());
  }
  facts.carried = {carried.begin(), carried.end()};
  return facts;
}

/// Registries rewrite the addresses of repositories and folders, which `source` refuses anyway.
bool AreSameSpec(std::string_view a, std::string_view b) {
  const auto tidy = [](std::string_view spec) -> std::string_view {
    spec = Trim(spec);
    if (spec.starts_with("npm:")) return spec;
    if (spec.find_first_of(":/") != std::string_view::npos) return "/";
    return spec.empty() ? "*" : spec;
  };
  return tidy(a) == tidy(b);
}

void CompareDependencies(const Manifest& listed, const ArchiveFacts& facts,
                         std::vector<std::string>& differences) {
  for (const auto& [name, spec] : facts.dependencies) {
    const auto theirs = listed.dependencies.find(name);
    if (theirs == listed.dependencies.end()) {
      differences.push_back("only the archive depends on " + name);
    } else if (!AreSameSpec(spec, theirs->second.spec)) {
      differences.push_back(fmt::format("the archive needs {}@{}, the registry says {}", name, spec,
                                        theirs->second.spec));
    }
  }
  // npm lists what is bundled among the dependencies when it publishes.
  const std::set<std::string_view> bundled(listed.bundled.begin(), listed.bundled.end());
  for (const auto& [name, dependency] : listed.dependencies) {
    if (!facts.dependencies.contains(name) && !bundled.contains(name)) {
      differences.push_back("only the registry lists a dependency on " + name);
    }
  }
}

/// Publishing tools differ on whether they spell out the script that a binding.gyp implies.
bool IsGypScript(const ArchiveFacts::Script& script) {
  return script.event == "install" && script.command == "node-gyp rebuild";
}

void CompareScripts(const std::vector<ArchiveFacts::Script>& listed, const ArchiveFacts& facts,
                    std::vector<std::string>& differences) {
  if (listed.size() == 1 && listed.front().command.empty()) return;
  for (const ArchiveFacts::Script& script : facts.scripts) {
    if (IsGypScript(script) || std::ranges::count(listed, script) > 0) continue;
    differences.push_back(fmt::format("the archive's {} script, '{:.200}', is not the registry's",
                                      script.event, script.command));
  }
  for (const ArchiveFacts::Script& script : listed) {
    if (!IsGypScript(script) &&
        std::ranges::count(facts.scripts, script.event, &ArchiveFacts::Script::event) == 0) {
      differences.push_back(fmt::format("only the registry lists a {} script", script.event));
    }
  }
}

/// The listing that named the earlier release is in the cache, so any age will do.
Result<std::optional<ArchiveFacts>> OpenEarlier(Context& context, const ReadableRelease& release) {
  const KnownRelease known = TRY(ReadRelease(context, release, kAnyAge));
  if (!known.facts.integrity) return std::nullopt;
  if (auto stored = TRY(RecallArchive(context.facts, known.candidate.archive))) return stored;
  Spool spool(context.store.staging());
  return TRY(OpenPackage(context, release, known.facts, {}, spool)).holds;
}

Result<std::multimap<std::string, LockEntry>> ShrinkwrapIn(const PackageArchive& archive) {
  // npm takes the second if the first is not there.
  for (const char* name : {"npm-shrinkwrap.json", "package-lock.json"}) {
    const std::optional<std::string> text = TRY(ReadFileIn(archive, name));
    if (!text) continue;
    LockTree tree =
        TRY(ParsePackageLock(*text).While(fmt::format("its {}", name)).Hint("pin another release"));
    for (auto& [path, entry] : tree.entries) tree.extraneous.emplace(path, std::move(entry));
    return std::move(tree.extraneous);
  }
  return std::multimap<std::string, LockEntry>();
}

Result<ArchiveManifests> ReadManifestsOf(Context& context, const ArchiveToRead& wanted) {
  Spool spool(context.store.staging());
  OpenedPackage opened =
      TRY(OpenPackage(context, wanted.release, wanted.listed, wanted.pins, spool));
  ArchiveManifests manifests{opened.archive.packages()};
  if (wanted.has_shrinkwrap) manifests.shrinkwrap = TRY(ShrinkwrapIn(opened.archive));
  manifests.findings = context.admission.Learn(
      wanted.release,
      DescribeContent(context, wanted.release, wanted.listed, std::move(opened.holds)));
  return manifests;
}

std::vector<Pin> WithRegistrysPin(std::vector<Pin> pins, const ReleaseFacts& listed) {
  if (listed.integrity) pins.push_back({"the registry", *listed.integrity});
  return pins;
}

Result<VerifiedArchive> FetchArchive(Context& context, const ReadableRelease& release,
                                     const ReleaseFacts& listed, const std::vector<Pin>& pins) {
  if (pins.empty()) {
    return Error(Code::kIntegrity, "nothing gives a hash of its archive")
        .Hint("use a registry that publishes hashes");
  }
  const auto download = [&]() -> Result<std::string> {
    // What is from elsewhere has been fetched already.
    if (release.candidate().source)
      return Error(Code::kUnavailable, "its archive has left the cache");
    return RegistryClient(context.http, context.listings())
        .DownloadArchive(TRY(context.UpstreamFor(release)), release.release(), listed);
  };
  return ObtainArchive(context.store.archives(), pins, download, context.progress);
}

}  // namespace

Result<OpenedPackage> OpenPackage(Context& context, const ReadableRelease& release,
                                  const ReleaseFacts& listed, std::vector<Pin> pins, Spool& spool,
                                  Inflater* inflater) {
  pins = WithRegistrysPin(std::move(pins), listed);
  VerifiedArchive bytes = TRY(FetchArchive(context, release, listed, pins));
  // The name of what is from elsewhere is its project's choice.
  const Release expected =
      release.candidate().source ? Release{release.package()} : release.release();
  const CoreSlot slot;
  PackageArchive archive = TRY(context.admission.NoteIfUnsafe(
      release, inflater ? PackageArchive::Inspect(bytes, expected, *inflater)
                        : PackageArchive::Inspect(bytes, expected, spool)));
  ArchiveFacts holds = FactsIn(archive);
  TRY(ReadCodeOnce(
      context.facts, pins.front().integrity.ToString(), [&] { return ContentsOf(archive); },
      holds));
  return OpenedPackage{std::move(bytes), std::move(archive), std::move(holds)};
}

Result<ListedPackage> ListPackage(Context& context, const ReadableRelease& release,
                                  const ReleaseFacts& listed, const std::vector<Pin>& pins,
                                  ArchiveIndexes& indexes) {
  const std::vector<Pin> all_pins = WithRegistrysPin(pins, listed);
  const auto unpack = [=](Context& later, Inflater& inflater) -> Result<Content> {
    const VerifiedArchive bytes = TRY(FetchArchive(later, release, listed, all_pins));
    const CoreSlot slot;
    return inflater.Inflate(bytes);
  };
  if (std::optional<IndexedArchive> known = indexes.Find(release, all_pins, unpack)) {
    return ListedPackage{
        TRY(PackageArchive::FromIndex(std::move(known->index), known->notes(), known->holds)),
        std::move(known->holds)};
  }
  Inflater& inflater = indexes.inflater();
  OpenedPackage opened =
      TRY(OpenPackage(context, release, listed, pins, inflater.spool(), &inflater));
  indexes.Add(release, all_pins, TRY(opened.archive.Index()), opened.holds);
  return ListedPackage{std::move(opened.archive), std::move(opened.holds)};
}

ContentFacts DescribeContent(Context& context, const ReadableRelease& release,
                             const ReleaseFacts& listed, ArchiveFacts holds) {
  const Candidate& candidate = release.candidate();
  ContentFacts facts{.archive = candidate.archive, .how = "open", .holds = std::move(holds)};
  if (!candidate.source) {
    CompareScripts(candidate.registry.value().publication->scripts, facts.holds,
                   facts.misstatements);
    CompareDependencies(listed.manifest, facts.holds, facts.misstatements);
  }
  context.admission.CompareWithEarlier(
      release, [&](const ReadableRelease& earlier, auto) { return OpenEarlier(context, earlier); },
      facts);
  return facts;
}

std::multimap<std::string, Release> CarriedAmong(
    const std::map<std::string, PackageDescription>& packages) {
  std::multimap<std::string, Release> carried;
  for (const auto& [path, description] : packages) {
    if (path.empty()) continue;
    for (const std::string_view name :
         {InstallPath::Parse(path)->name, std::string_view(description.manifest.name)}) {
      if (const Result<PackageId> id = PackageId::Parse(kEcosystem, name)) {
        carried.emplace(path, Release{*id, description.manifest.version});
      }
    }
  }
  return carried;
}

std::map<std::string, Content> ContentsOf(const PackageArchive& archive) {
  std::map<std::string, Content> contents;
  for (const auto& [path, file] : archive.files())
    contents.emplace_hint(contents.end(), path, file.content);
  return contents;
}

Result<std::optional<std::string>> ReadFileIn(const PackageArchive& archive,
                                              const std::string& path) {
  const auto file = archive.files().find(path);
  if (file == archive.files().end()) return std::nullopt;
  if (file->second.content.size() > limits::kProjectFileBytes)
    return Error(Code::kUnsafeArchive, "{} is over {}", path, HumanSize(limits::kProjectFileBytes));
  return TRY(file->second.content.ReadAll());
}

std::vector<ArchiveManifests> ReadArchiveManifests(Context& context,
                                                   const std::vector<ArchiveToRead>& archives,
                                                   Report& report) {
  std::vector<Result<ArchiveManifests>> results(archives.size(), ArchiveManifests());
  ParallelFetch(archives.size(), kFetchThreads,
                [&](std::size_t i) { results[i] = ReadManifestsOf(context, archives[i]); });
  std::vector<ArchiveManifests> manifests(archives.size());
  for (std::size_t i = 0; i < archives.size(); ++i) {
    if (results[i]) {
      manifests[i] = *std::move(results[i]);
    } else {
      report.Add(archives[i].release.release(), {context.admission.Explain(results[i].error())});
    }
  }
  return manifests;
}

}  // namespace tidegate::npm
