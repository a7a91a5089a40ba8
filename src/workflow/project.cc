#include "workflow/project.h"

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "resolver/public_text.h"

namespace tidegate {
namespace {

Result<ProjectLocation> Locate(const PackageSource& source) {
  if (!source.made_up_files.empty()) {
    ProjectFiles files = ProjectFiles::None();
    for (const auto& [path, text] : source.made_up_files) files = files.With(path, text);
    return ProjectLocation{std::move(files)};
  }
  ProjectLocation location = TRY(ProjectLocation::Of(source.project, source.is_confined));
  if (source.watch) location.files = source.watch(std::move(location.files));
  // It is read before and after a base is fetched, which is time enough for it to change.
  if (const auto settings = location.files.read("tidegate.toml", limits::kMiB);
      settings && *settings)
    location.files = location.files.With("tidegate.toml", **settings);
  return location;
}

}  // namespace

Result<OpenedProject> OpenedProject::Open(const Context& home, const PackageSource& source,
                                          const Scope& scope, Report& report,
                                          const std::function<void(ProjectWork&)>& prepare) {
  const bool is_made_up = !source.specs.empty();
  if (is_made_up && source.pin_use == PinUse::kFrozen)
    return MissingPin("specs have no lockfile", "tidegate add");
  const ProjectLocation location =
      is_made_up ? ProjectLocation{ProjectFiles::None()} : TRY(Locate(source));
  OpenedProject project{
      TRY(ProjectWork::Start(home, location.files, scope, report, location.file))};
  ProjectWork& work = *project.work;
  work.runtime = TRY(ProjectRuntime::Open(
      work.context, location.files,
      {source.pin_use, source.selection.runtimes, source.pins_runtime}, report));
  if (prepare) prepare(work);

  std::map<Ecosystem, Plugin::Specs> specs = TRY(SplitSpecs(source.specs));
  for (std::size_t row = Plugins().size(); row-- > 0;) {
    const Plugin* plugin = Plugins()[row].get();
    std::unique_ptr<ProjectPart> part =
        TRY(is_made_up ? plugin->MakeUp(work, specs[plugin->ecosystem])
                       : plugin->Load(work, location, source));
    if (part) project.parts.emplace(plugin->ecosystem, std::move(part));
  }
  if (project.parts.empty() && !is_made_up) return location.NothingThere();
  work.NoteIgnoredSettings();

  for (auto part = project.parts.begin(); part != project.parts.end();)
    part = TRY(part->second->Resolve()) ? std::next(part) : project.parts.erase(part);
  return project;
}

ProjectPart* OpenedProject::PartOf(Ecosystem ecosystem) const {
  const auto found = parts.find(ecosystem);
  return found == parts.end() ? nullptr : found->second.get();
}

Result<std::string> PublicText(const std::string& path, const std::string& bytes) {
  for (const auto& plugin : Plugins()) {
    if (std::optional<std::string> text = TRY(plugin->PublicText(path, bytes)))
      return *std::move(text);
  }
  return PublicParts(path, bytes);
}

Result<std::string> WithoutCredentials(const std::string& path, const std::string& bytes) {
  // Settings hold tokens outside URLs too, under keys that only their ecosystem knows.
  const bool is_settings = path.ends_with("rc") || path.ends_with(".yml") ||
                           path.ends_with(".yaml") || BaseName(path) == "bunfig.toml";
  // A patch becomes part of the image, so it must stay whole.
  const bool is_patch = path.ends_with(".patch") || path.ends_with(".diff");
  return is_settings || is_patch ? PublicText(path, bytes) : PublicParts(path, bytes);
}

Result<FileTexts> CollectProjectFiles(ProjectLocation location, const Selection& selection,
                                      bool with_unselected) {
  FileTexts collected;
  std::optional<Error> failure;
  ProjectFiles& files = location.files;
  files.read = [&, read = files.read](std::string_view path, std::uint64_t max_bytes) {
    Result<std::optional<std::string>> bytes = read(path, max_bytes);
    if (bytes && !*bytes) return bytes;
    Result<std::string> text = bytes ? PublicText(std::string(path), **bytes) : bytes.error();
    if (!text) {
      failure = failure.value_or(text.error());
    } else if (const auto inside = ResolvePath("", path)) {
      collected[*inside] = *std::move(text);
    }
    return bytes;
  };

  bool has_any = false;
  for (const auto& plugin : Plugins())
    has_any |= plugin->ReadForServer(location, selection, collected);
  if (!has_any) return location.NothingThere();
  std::ignore = ProjectSettings::Load(files);
  std::ignore = files.read("tidegate.lock", limits::kManifestBytes);
  if (failure) return Error(*failure).As(Code::kBadInput);
  for (const auto& plugin : Plugins()) {
    if (with_unselected) plugin->ReadUnselected(location);
  }
  return collected;
}

Result<std::vector<Presence>> ExplainPresence(const Context& home, const Path& project,
                                              std::string_view spec, Report& report) {
  const OpenedProject opened = TRY(OpenedProject::Open(home, {.project = project}, {}, report));
  const std::optional<Ecosystem> only =
      Contains(spec, ":") ? EcosystemNamed(Cut(spec, ":").first) : std::nullopt;
  if (only) spec = Cut(spec, ":").second;
  for (const auto& [ecosystem, part] : opened.parts) {
    if (ecosystem != only.value_or(ecosystem)) continue;
    if (std::vector<Presence> copies = part->Explain(spec); !copies.empty()) return copies;
  }
  return std::vector<Presence>();
}

}  // namespace tidegate
