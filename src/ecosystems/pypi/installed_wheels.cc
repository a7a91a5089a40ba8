#include "ecosystems/pypi/installed_wheels.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "core/embedded.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "ecosystems/pypi/archive.h"
#include "ecosystems/pypi/wheels.h"
#include "runtime/load/loading.h"
#include "runtime/load/module_choice.h"

namespace tidegate::pypi {
namespace {

/// Past this, the release before is not worth its download.
constexpr std::uint64_t kMostComparedBytes = 256 * limits::kMiB;

/// "a.b" for "a/b.py", "a/b/__init__.py" and "a/b.abi3.so". Empty if nothing can import the file.
std::string ModuleNameOf(std::string_view path) {
  const auto [stem, ending] = Cut(BaseName(path), ".");
  if (ending != "py" && ending != "pyc" && ending != "so" && !ending.ends_with(".so")) return "";
  const std::string dotless =
      stem == "__init__" ? std::string(ParentOf(path)) : JoinPath(ParentOf(path), stem);
  return IsAlphanumericOr(dotless, "_/") ? ReplaceAll(dotless, "/", ".") : "";
}

/// The outermost packages, which may lie in a namespace, and the modules at the top.
std::vector<std::string> TopPathsOf(const ReleaseCode& code) {
  std::set<std::string_view> packages;
  std::vector<std::string> paths;
  for (const auto& [path, module] : code.modules) {
    if (BaseName(path).starts_with("__init__.")) packages.insert(ParentOf(path));
    if (ParentOf(path).empty()) paths.push_back(path);
  }
  for (const std::string_view package : packages) {
    std::string_view above = ParentOf(package);
    while (!above.empty() && !packages.contains(above)) above = ParentOf(above);
    if (above.empty()) paths.push_back(JoinPath(package, "__init__.py"));
  }
  return paths;
}

}  // namespace

ReleaseCode ModulesIn(const Wheel& wheel, const std::string& site_packages) {
  ReleaseCode code;
  for (const WheelFile& file : wheel.files()) {
    if (file.scheme != WheelFile::Scheme::kSitePackages) continue;
    if (std::string name = ModuleNameOf(file.path); !name.empty())
      code.modules[file.path] = {std::move(name), file.content};
  }
  const std::vector<std::string> top = TopPathsOf(code);
  // Some ship their tests by mistake, and some are called "testing".
  const bool has_library = !std::ranges::all_of(top, IsBesideTheLibrary);
  std::vector<std::string> places;
  for (const std::string& path : top) {
    if (!has_library || !IsBesideTheLibrary(path)) code.entries.push_back(ModuleNameOf(path));
    places.push_back(JoinPath(site_packages, ParentOf(path).empty() ? path : ParentOf(path)));
  }
  // Starting Python runs that code, so any module will do.
  if (!wheel.startup_files().empty()) code.entries.emplace_back("site");
  for (const auto& [command, target] : wheel.entry_points()) {
    if (std::ranges::count(code.entries, target.module) == 0)
      code.commands.push_back(target.module);
  }
  code.owns = [places = std::move(places)](std::string_view path) {
    return std::ranges::any_of(places,
                               [&](const std::string& place) { return IsWithin(path, place); });
  };
  return code;
}

std::set<Release> InstalledWheels::Releases() const {
  std::set<Release> releases;
  for (const auto& [id, package] : set_) releases.insert(package.indexed.release());
  return releases;
}

std::set<Release> InstalledWheels::NeedsOf(const Release& release) const {
  std::call_once(demands_made_, [&] {
    for (const Demand& demand : FollowRequirements(set_, roots_, work_.target)) {
      const Requirement& asked = demand.requirement;
      extras_[asked.package].insert(asked.extras.begin(), asked.extras.end());
    }
  });
  MarkerEnvironment environment = MarkerEnvironment::Of(work_.target);
  std::set<Release> needs;
  for (std::vector<PackageId> pending = {release.package}; !pending.empty();) {
    const auto package = set_.find(pending.back());
    pending.pop_back();
    if (package == set_.end() || !needs.insert(package->second.indexed.release()).second) continue;
    const auto extras = extras_.find(package->first);
    environment.extras = extras == extras_.end() ? std::set<std::string>() : extras->second;
    for (const Requirement& requirement : package->second.needs.requirements) {
      if (requirement.marker.Holds(environment)) pending.push_back(requirement.package);
    }
  }
  needs.erase(release);
  return needs;
}

const Wheel& InstalledWheels::WheelOf(const Release& release) const {
  return *std::ranges::find(wheels_, release.package,
                            [](const Wheel& wheel) { return wheel.release().package; });
}

std::string InstalledWheels::SitePackages() const {
  return "/" + Venv(work_.target).SitePackages();
}

Result<ReleaseCode> InstalledWheels::CodeOf(const Release& release) const {
  return ModulesIn(WheelOf(release), SitePackages());
}

Result<FileTree> InstalledWheels::LayOut(const std::set<Release>& releases,
                                         const Wheel* also) const {
  Venv venv(work_.target, work_.toolchain.layout().python);
  for (const Release& release : releases) TRY(venv.Install(WheelOf(release)));
  if (also != nullptr) TRY(venv.Install(*also));
  return TRY(std::move(venv).Finish()).layer;
}

Result<FileTree> InstalledWheels::LayOut(const std::vector<Release>& releases) const {
  std::set<Release> all(releases.begin(), releases.end());
  for (const Release& release : releases) all.merge(NeedsOf(release));
  return LayOut(all, nullptr);
}

Result<std::optional<EarlierCode>> InstalledWheels::OpenEarlier(const Release& release,
                                                                const ClearedName& earlier) const {
  std::uint64_t size_bytes = 0;
  for (const WheelFile& file : WheelOf(release).files()) size_bytes += file.content.size();
  const std::optional<Version> version = Version::Parse(earlier.release().version);
  if (size_bytes > kMostComparedBytes || !version) return std::nullopt;
  const IndexedRelease indexed = TRY(work_.catalog.LookUp(release.package, *version, nullptr));
  const std::optional<ReadableRelease> readable =
      ClearEarlier(work_.context.admission, indexed.candidate);
  if (!readable || !IsWheel(*indexed.file)) return std::nullopt;
  Spool spool(work_.context.store.staging());
  const auto opened = std::make_shared<const OpenedFile>(
      TRY(OpenIndexFile(work_.context, *readable, *indexed.file, indexed.pins, spool)));
  return EarlierCode{
      *readable, ModulesIn(opened->wheel.value(), SitePackages()),
      [this, readable, opened, file = indexed.file] {
        return DescribeContent(work_.context, *readable, *file, opened->holds);
      },
      [this, release, opened] { return LayOut(NeedsOf(release), &opened->wheel.value()); }};
}

GuestLoader InstalledWheels::Loader() const {
  const RuntimeLayout& layout = work_.toolchain.layout();
  return {JoinPath(kGuestVenvPath, "python"), "load_modules.py", EMBEDDED_FILE(load_modules_py),
          layout.WithVariables({fmt::format("PATH={}:{}", kGuestVenvPath, layout.search_path),
                                std::string(kGuestVenv), std::string(kGuestHome),
                                std::string(kGuestLocale), std::string(kGuestBytecodeCache),
                                "PYTHONUNBUFFERED=1"})};
}

}  // namespace tidegate::pypi
