#include "workflow/npm/resolution.h"

#include "core/limits.h"
#include "core/text.h"
#include "resolver/npm/overrides.h"
#include "resolver/npm/resolve/resolve.h"
#include "workflow/npm/gated_source.h"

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

}  // namespace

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

}  // namespace tidegate::npm
