#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/spool.h"
#include "ecosystems/manager.h"
#include "ecosystems/project.h"
#include "pipeline/package_layers.h"
#include "resolver/package_manager.h"
#include "resolver/project_edits.h"
#include "trustgraph/draft.h"

namespace tidegate {

/// What one ecosystem adds to an image.
struct Installed {
  std::vector<InstalledFiles> layers;
  std::vector<ImagePackage> packages;
  /// A folder for the front of PATH, and variables as "NAME=value".
  std::string commands_folder;
  std::vector<std::string> variables;
  /// As in ImageContents.
  std::vector<std::string> skipped_scripts;
  std::string lock_fingerprint;
  /// For tidegate.lock, if the project's own lockfile has no hashes that can be checked.
  std::optional<BorrowedHashes> borrowed_hashes;
};

/// One copy of a package in a project, and why it is there.
struct Presence {
  struct Reason {
    DependencyPath via;
    std::string spec;
    std::string_view kind = "regular";
  };

  Subject subject;
  std::string location;
  std::vector<Reason> reasons;
  /// For a reader: what to call it, and what to say if there is no reason.
  std::string title;
  std::string_view if_unneeded;
};

/// One ecosystem's part of a project. Findings go into the work's report, and an error means that
/// the command cannot go on. A command calls Resolve(), and then one of Vet(), Draw(), Explain() or
/// Admit() and Install().
class ProjectPart {
 public:
  ProjectPart() = default;
  ProjectPart(const ProjectPart&) = delete;
  ProjectPart& operator=(const ProjectPart&) = delete;
  virtual ~ProjectPart() = default;

  /// Chooses what versions it can before the runtime is known. False if the gate stopped that.
  virtual Result<bool> Resolve() { return true; }
  /// Has its releases admitted, with all else that its lockfile's own tool could install.
  virtual Status Vet() = 0;
  /// Has its releases admitted, and then fetches their archives and has those admitted.
  virtual Result<std::vector<AdmittedArchive>> Admit(const Target& target) = 0;
  /// Runs its scripts, lays out its files, and adds its packages to `graph`.
  virtual Result<Installed> Install(const AdmittedSet& admitted, trust::Draft& graph) = 0;
  /// Adds to `graph` what a build would hold, refused or not, and runs nothing. Gives what the gate
  /// was told of each release.
  virtual Result<std::vector<Candidate>> Draw(const Target& target, trust::Draft& graph) = 0;

  /// The ways to give it its package manager, best first. `pins` are its ecosystem's.
  virtual Result<std::vector<ManagerOffer>> OfferManagers(const Target& /*target*/,
                                                          const ManagerPins& /*pins*/) {
    return std::vector<ManagerOffer>();
  }
  /// Adds the files and members from which the same image is built again. Call after Install().
  virtual Status AddToRecipe(FileTexts& /*files*/, std::vector<Member>& /*members*/) {
    return Ok{};
  }
  virtual std::vector<Presence> Explain(std::string_view /*spec*/) { return {}; }
  /// What its lockfile pins, as far as the registry has not been asked just now.
  virtual std::vector<Release> Pinned() const { return {}; }
  /// Whether the refusal of this package may have kept others from being found.
  virtual bool IsCutShortBy(const Subject& /*refused*/) const { return false; }

  /// Its own, if it has one.
  std::string name;
  Path lockfile;
  /// The manifests and the lockfile, whether they were read or made up.
  FileTexts files;
  /// Whether the same files will give the same releases next time.
  bool is_pinned = false;
};

/// An archive that was opened for a reviewer.
struct InspectedArchive {
  ReadableRelease release;
  ContentFacts facts;
  /// By clean path, as they would be installed or built.
  std::map<std::string, Content> files;

  // For the comparison with its repository. Each may be unset.
  /// Whether a build tool writes this file, so that no repository has it.
  std::function<bool(std::string_view path)> is_generated;
  /// Where else in the package's folder a file may have come from.
  std::function<std::vector<std::string>(const std::string& path)> other_origins;
  /// The file that publishing rewrites, and whether the archive's adds to what the repository's
  /// would install.
  std::string manifest;
  std::function<Result<bool>(const Content& theirs)> manifest_adds;
};

/// An ecosystem. It gathers facts and lays out files, and decides nothing: every verdict comes from
/// the context's Admission. A spec here is the text after "NAME:". What has a body is optional.
class Plugin {
 public:
  using Part = Result<std::unique_ptr<ProjectPart>>;
  using Specs = std::vector<std::string>;

  explicit Plugin(Ecosystem its_ecosystem) : ecosystem(its_ecosystem) {}
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;
  virtual ~Plugin() = default;

  // Specs.

  /// With the version if the spec is exact. Nothing, with a row in `report`, for an invalid name or
  /// a source that is no registry.
  virtual std::optional<Release> ReadSpec(const Admission& admission, const std::string& spec,
                                          Report& report) const = 0;
  /// A project that has only these. Null if each was refused.
  virtual Part MakeUp(ProjectWork& work, const Specs& specs) const = 0;
  /// Has them admitted with all that they bring in. They need not fit in one image.
  virtual Status VetSpecs(ProjectWork& work, const Specs& specs) const;
  /// Chooses the release that a build would, and opens it unless it is denied. Sets `chosen` as
  /// soon as that is known.
  virtual Result<std::optional<InspectedArchive>> Inspect(Context& context, const ClearedName& name,
                                                          const std::string& spec, Spool& spool,
                                                          std::optional<Candidate>& chosen,
                                                          Report& report) const;

  // Code, outside builds.

  virtual bool ReadsCode() const { return false; }
  /// Opens the very archive that the candidate names. May give nothing for one that is larger than
  /// `most_bytes`.
  virtual Result<std::optional<ContentFacts>> Read(Context& /*context*/,
                                                   const ReadableRelease& /*release*/,
                                                   std::uint64_t /*most_bytes*/) const {
    return std::nullopt;
  }
  /// What a project must ask for, so that it can install that archive.
  virtual AskedVersions RuntimesFor(const Candidate& /*candidate*/) const { return {}; }

  // Projects.

  /// Whether a file that a user names is for this ecosystem to read. Later rows are asked first.
  virtual bool Reads(std::string_view file_name) const = 0;
  /// Adds what the project tells its package manager.
  virtual Status ReadSettings(const ProjectLocation& /*location*/,
                              ProjectSettings& /*settings*/) const {
    return Ok{};
  }
  /// Null if the location has nothing of this ecosystem. Asks no registry about a package.
  virtual Part Load(ProjectWork& work, const ProjectLocation& location,
                    const PackageSource& source) const = 0;
  /// Has every name in the project judged, by what is known locally. False if it has none.
  virtual Result<bool> VetNames(ProjectWork& work, const ProjectLocation& location) const;
  /// The same for what the folder asks for beside the selection.
  virtual void VetUnselected(ProjectWork& /*work*/, const ProjectLocation& /*location*/,
                             const Selection& /*selection*/) const {}
  /// These resolve, have the result admitted, and put the files' new text in `edits`. Lock() gives
  /// false if the location has nothing of this ecosystem; `is_alone` says that it had none before.
  virtual Result<bool> Lock(ProjectWork& work, const ProjectLocation& location,
                            const LockRequest& request, bool is_alone, ProjectEdits& edits) const;
  virtual Status Add(ProjectWork& work, const ProjectFiles& files, const Specs& specs,
                     const AddRequest& request, ProjectEdits& edits) const;
  /// The lockfile, then the manifest.
  virtual std::vector<std::string> NamingFiles(const ProjectLocation& /*location*/,
                                               const Selection& /*selection*/) const {
    return {};
  }
  /// Reads every file that a server would, and adds to `sent` any that it must only find there.
  /// False if the location has nothing of this ecosystem.
  virtual bool ReadForServer(const ProjectLocation& /*location*/, const Selection& /*selection*/,
                             FileTexts& /*sent*/) const {
    return false;
  }
  /// Reads those that only VetUnselected() would.
  virtual void ReadUnselected(const ProjectLocation& /*location*/) const {}
  /// What of one of its files may leave the machine; nothing if it is not one of them.
  virtual Result<std::optional<std::string>> PublicText(const std::string& /*path*/,
                                                        const std::string& /*bytes*/) const {
    return std::nullopt;
  }

  /// Readies `copy`, the input of a run, which `files` reads. Gives the `lock_fingerprint` that a
  /// build of it would, or Code::kNotFound if there is no lockfile to tell by.
  virtual Result<std::string> PrepareRunInput(const ProjectFiles& /*files*/,
                                              FileTree& /*copy*/) const {
    return "";
  }

  // Scripts that say in their own text what they need.

  /// The command that runs a script of this name; empty if it is none of this ecosystem's.
  virtual std::string_view InterpreterOf(std::string_view /*file_name*/) const { return {}; }
  /// The files of a project that needs the same.
  virtual Result<FileTexts> ProjectOfScript(const Path& /*file*/, std::string_view /*text*/,
                                            Progress& /*progress*/) const {
    return FileTexts();
  }

  // Its registry and its package managers.

  /// Asks afresh, and gives those of `versions` that are gone. Code::kNotFound if the package is.
  virtual Result<std::vector<std::string>> MissingVersions(
      Context& /*context*/, const ClearedName& /*name*/,
      const std::vector<std::string>& /*versions*/) const {
    return std::vector<std::string>();
  }
  /// Zero if the registry does not say.
  virtual Timestamp PublicationTime(Context& /*context*/, const ClearedName& /*name*/,
                                    const std::string& /*version*/) const {
    return 0;
  }
  /// Has admitted what `installer` would take for `specs`, in the project of `source` if it has
  /// one.
  virtual Status VetInstall(ProjectWork& work, const PackageSource& source, const Specs& specs,
                            const PackageManager& installer) const;
  /// The command that running a spec would start, given the report of its install. May be empty.
  virtual std::string CommandOf(Context& /*context*/, const std::string& /*spec*/,
                                const Report& /*report*/) const {
    return "";
  }

  const Ecosystem ecosystem;
};

/// Registers a plug-in and its ecosystem's traits. Call before any thread starts.
void AddPlugin(std::unique_ptr<const Plugin> plugin);
const std::vector<std::unique_ptr<const Plugin>>& Plugins();
/// Null for one, like the operating system's, whose packages no project names.
const Plugin* PluginFor(Ecosystem ecosystem);
/// Whether that ecosystem is to read the location.
bool StandsFor(const ProjectLocation& location, Ecosystem ecosystem);

/// Whether an argument is a spec, with an ecosystem's prefix or as a package URL, and not a path.
bool LooksLikeSpec(std::string_view text);
/// Sorts them by ecosystem. Fails only for one that names none.
Result<std::map<Ecosystem, Plugin::Specs>> SplitSpecs(const std::vector<std::string>& texts);
/// The finding for a spec whose versions cannot be read.
Finding MalformedSpec(const Admission& admission, const PackageId& package, const Error& error);
/// For a failed look-up: says why, beside what was found of the name, such as a likelier spelling.
void ReportFailure(const Admission& admission, const Release& release, const Error& error,
                   const std::vector<Finding>& about_name, Report& report);

/// Keeps the scripts that it has, since a bundled copy of a release may have others.
void AddScripts(const std::vector<ArchiveFacts::Script>& listed, trust::Package& package);
void AddArchiveFacts(const ArchiveFacts& facts, trust::Package& package);
/// Adds what the gate stopped before it had a place among the rest.
void AddRefused(const Report& report, trust::Draft& graph);

}  // namespace tidegate
