#include "ecosystems/npm/resolution.h"

#include "core/limits.h"
#include "core/text.h"
#include "ecosystems/npm/gated_source.h"
#include "resolver/npm/overrides.h"
#include "resolver/npm/resolve/resolve.h"

namespace tidegate::npm {
namespace {

Result<std::optional<std::string>> ReadLockfile(const ProjectFiles& files) {
  std::optional<std::string> text =
      TRY(files.read("npm-shrinkwrap.json", limits::kProjectFileBytes));
  if (text) return text;
  return files.read("package-lock.json", limits::kProjectFileBytes);
}

/// The names for which a dependant's own words say little about what will be requested.
Result<std::set<std::string>> NamesDecidedByProject(const ResolveInput& input) {
  std::set<std::string> names;
  TRY(OverrideRule::Read(input.workspace.front()))->CollectNames(names);
  for (const ProjectFolder& folder : input.workspace) {
    if (!folder.path.empty()) names.insert(folder.manifest.name);
    for (const auto& [name, dependency] : folder.manifest.dependencies) names.insert(name);
  }
  return names;
}

Result<std::optional<std::string>> ResolveLockfile(Context& context, const ProjectFiles& files,
                                                   const ResolveOptions& options, Report& report) {
  const ResolveInput input{.workspace = TRY(LoadWorkspace(files)),
                           .lockfile = options.update_all ? std::nullopt : TRY(ReadLockfile(files)),
                           .update = {options.update.begin(), options.update.end()},
                           .fill_hashes = options.fill_hashes,
                           .legacy_peer_deps = options.legacy_peer_deps};
  GatedSource source(context, {.refresh_all = options.update_all || options.installer.sees_refused,
                               .refresh = input.update,
                               .looks_ahead = !input.lockfile,
                               .follows_peers = !options.legacy_peer_deps,
                               .never_ahead = TRY(NamesDecidedByProject(input)),
                               .target = options.target,
                               .installer = options.installer});
  Result<Resolution> resolution = Resolve(files, input, source);
  if (!resolution) {
    if (source.ReportFatalRefusal(resolution.error(), report)) return std::nullopt;
    return std::move(resolution).error();
  }
  for (const Choice& choice : resolution->choices) {
    source.AddFindings(*choice.package, choice.via, report);
  }
  for (const std::string& conflict : resolution->unmet_peers) {
    report.Note(fmt::format("A peer dependency stays unmet, as it would with npm: {}.", conflict));
  }
  if (resolution->lockfile.empty()) return std::nullopt;
  for (const std::string& name : input.update) {
    // It is a folder's name, or what an alias stands for.
    if (Contains(resolution->lockfile, fmt::format(R"(node_modules/{}")", name)) ||
        Contains(resolution->lockfile, fmt::format(R"("{}")", name))) {
      continue;
    }
    report.Note(fmt::format("The project does not hold {}, so there was nothing to update.", name));
  }
  return std::move(resolution->lockfile);
}

}  // namespace

Result<std::optional<ResolvedProject>> ResolveProject(Context& context, const ProjectFiles& files,
                                                      const ResolveOptions& options,
                                                      Report& report) {
  std::optional<std::string> lockfile = TRY(ResolveLockfile(context, files, options, report));
  if (!lockfile) return std::nullopt;
  const std::string name = "package-lock.json";
  Project project = TRY(Project::Load(files.With(name, *lockfile), name));
  return ResolvedProject{std::move(project), *std::move(lockfile)};
}

std::pair<ProjectFiles, ResolveOptions> MakeUpProject(const std::vector<PackageSpec>& specs) {
  Json dependencies = Json::Object();
  ResolveOptions options;
  for (const PackageSpec& spec : specs) {
    dependencies.Add(spec.folder_name, spec.WithSelector(spec.versions.selector));
    options.update.push_back(spec.folder_name);
  }
  const Json manifest = Json::Object({{"name", "app"}, {"dependencies", dependencies}});
  return {ProjectFiles::None().With("package.json", manifest.Pretty()), std::move(options)};
}

void ReportNames(const Admission& admission, const std::vector<PackageSpec>& specs,
                 Report& report) {
  for (const PackageSpec& spec : specs) {
    const std::vector<Finding> findings = admission.Admit({spec.Pinned()}).findings;
    if (!findings.empty()) report.Add(spec.Pinned(), findings);
  }
}

}  // namespace tidegate::npm
