#include "ecosystems/npm/manager.h"

#include <openssl/evp.h>

#include <algorithm>
#include <array>

#include "core/embedded.h"
#include "core/npm/semver.h"
#include "core/npm/traits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "ecosystems/npm/archive.h"
#include "ecosystems/npm/manager_choice.h"
#include "ecosystems/plugin.h"
#include "imagebuild/npm/node_modules.h"

namespace tidegate::npm {
namespace {

/// No other command of a manager's package goes on PATH, where it would come before Node.
constexpr std::string_view kManagerCommands = "npm npx pnpm pnpx pn pnx yarn yarnpkg";

/// A manager whose install script would put a program from another package in its place.
struct NativeManager {
  std::string_view package;
  /// For glibc and for musl. The first that the release depends on is taken.
  std::string_view glibc_packages;
  std::string_view musl_packages;
  std::string_view program;
  std::string_view commands;
};

constexpr auto kNativeManagers = std::to_array<NativeManager>(
    {{"pnpm", "@pnpm/exe.linux-x64", "@pnpm/exe.linux-x64-musl", "pnpm", "pnpm pn"},
     // A baseline build runs on processors without AVX2 too.
     {"bun", "@oven/bun-linux-x64-baseline @oven/bun-linux-x64",
      "@oven/bun-linux-x64-musl-baseline @oven/bun-linux-x64-musl", "bin/bun", "bun bunx"}});

/// As Corepack checks it: for Yarn 2 and later the hash is that of the one program file. SHA-224,
/// which it long wrote, is known to no lockfile, and so not to `Hash`.
Status CheckDeclaredHash(const WantedManager& wanted, const OpenedPackage& opened) {
  if (wanted.hash.empty()) return Ok{};
  const bool is_of_file = wanted.package == kBerryPackage;
  const std::string file =
      is_of_file ? TRY(ReadFileIn(opened.archive, "bin/yarn.js")).value_or("") : "";
  const std::string_view bytes = is_of_file ? file : opened.bytes.bytes();
  const auto [algorithm, hex] = Cut(wanted.hash, ".");
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  std::size_t size_bytes = 0;
  if (!IsAmong(algorithm, "sha1 sha224 sha256 sha384 sha512") ||
      EVP_Q_digest(nullptr, std::string(algorithm).c_str(), nullptr, bytes.data(), bytes.size(),
                   digest.data(), &size_bytes) != 1) {
    return Error(Code::kIntegrity, "package.json pins it by '{:.40}', which is no known hash",
                 wanted.hash)
        .Hint("have `corepack use` write packageManager again");
  }
  std::string actual;
  for (std::size_t i = 0; i < size_bytes; ++i) actual += fmt::format("{:02x}", digest.at(i));
  if (actual == ToLower(hex)) return Ok{};
  return Error(Code::kIntegrity, "package.json pins {:.140}, but the registry's is {}.{}",
               wanted.hash, algorithm, actual)
      .Hint("find out who changed packageManager, and compare the registry's copy with another's");
}

/// Keeps it from installing, and from fetching or starting another version of itself.
void ConfigureManager(const WantedManager& wanted, Manager& manager) {
  if (wanted.command == "npm") manager.variables = {"npm_config_update_notifier=false"};
  if (wanted.command == "yarn") manager.variables = {"YARN_IGNORE_PATH=1"};
  if (wanted.command == "pnpm") {
    manager.variables = {"pnpm_config_verify_deps_before_run=false",
                         "pnpm_config_pm_on_fail=ignore"};
    // Before version 11, only this holds in the scripts that it starts: it then leaves the choice
    // of version to whoever started it.
    if (wanted.is_stand_in)
      manager.variables.push_back(fmt::format("COREPACK_ROOT={}", kManagersFolder));
  }
  if (wanted.package != kBerryPackage) return;
  manager.files.Put("linker.cjs", FileTree::File(Content(std::string(YarnLinkerProgram()))));
  // Yarn's own linkers stand back for a name that is not theirs. Its state is kept out of /app.
  manager.variables.insert(
      manager.variables.end(),
      {fmt::format("YARN_PLUGINS={}/{}/linker.cjs", kManagersFolder, manager.folder),
       "YARN_NODE_LINKER=tidegate", "YARN_INSTALL_STATE_PATH=/tmp/yarn-install-state.gz",
       "YARN_ENABLE_NETWORK=0", "YARN_ENABLE_TELEMETRY=0"});
}

const Release* PinnedAmong(const ManagerPins& pins, const WantedManager& wanted) {
  for (const auto& [release, integrity] : pins) {
    if (release.package.name() == wanted.package && Satisfies(release.version, wanted.range))
      return &release;
  }
  return nullptr;
}

class ManagerFetcher {
 public:
  ManagerFetcher(Context& context, const Target& target, const ManagerPins& pins, Report& report)
      : context_(context),
        target_(target),
        pins_(pins),
        inflater_(context.store),
        report_(report) {}

  Result<std::optional<Manager>> Fetch(const WantedManager& wanted) {
    const Release* pinned = PinnedAmong(pins_, wanted);
    std::optional<KnownRelease> known =
        Find(wanted.package, pinned ? pinned->version : wanted.range);
    // The image's Node may have changed since.
    if (known && pinned && !Runs(*known)) known = Find(wanted.package, wanted.range);
    if (!known) return std::nullopt;
    const Manifest& manifest = known->facts.manifest;
    if (!Runs(*known)) {
      return Error(Code::kBadInput, "{} needs Node {:.100}, and the image has {}",
                   known->candidate.release.ToString(), manifest.node_range, target_.node_version)
          .Hint("choose such a Node with --node");
    }
    Manager manager{.release = known->candidate.release, .folder = wanted.command};
    const std::optional<OpenedPackage> opened = Add(*known, manager);
    if (!opened) return std::nullopt;
    TRY(CheckDeclaredHash(wanted, *opened).While(manager.release.ToString()));
    for (const auto& [command, path] : opened->archive.packages().at("").manifest.bins) {
      if (IsAmong(command, kManagerCommands))
        manager.commands[command] = JoinPath(PlaceOf(manager.release), path);
    }
    if (!AddNativeProgram(manifest, manager)) return std::nullopt;
    TRY(MakeCommandsRun(wanted.command, manager));
    ConfigureManager(wanted, manager);
    return manager;
  }

 private:
  static std::string PlaceOf(const Release& release) {
    return JoinPath("node_modules", release.package.name());
  }

  static Status MakeCommandsRun(const std::string& main, Manager& manager) {
    std::erase_if(manager.commands, [&](const auto& command) {
      const FileTree* file = manager.files.Find(command.second);
      return file == nullptr || !file->is_file();
    });
    for (const auto& [command, path] : manager.commands)
      manager.files.Put(path, FileTree::File(manager.files.Find(path)->content(), 0755));
    if (manager.commands.contains(main)) return Ok{};
    return Error(Code::kBadInput, "{} has no command {}", manager.release.ToString(), main);
  }

  bool Runs(const KnownRelease& known) const {
    return known.facts.manifest.FitsEngines(
        {.node_version = target_.node_version, .node_installer_version = ""});
  }

  /// These names are tidegate's own choice, so none is held to be unfamiliar.
  std::optional<KnownRelease> Find(std::string_view name, const std::string& range) {
    const std::optional<Version> exact = Version::Parse(range);
    const Release asked{*PackageId::Parse(kEcosystem, name), exact ? exact->ToString() : ""};
    const Judged<ClearedName> cleared = context_.admission.Clear(asked, true);
    if (!cleared) {
      report_.Add(asked, cleared.findings);
      return std::nullopt;
    }
    Result<KnownRelease> known =
        exact ? LookUpRelease(context_, *cleared)
              : ChooseRelease(context_, *cleared, *Spec::Parse(range), target_, Freshness::kRecent);
    if (!known) {
      ReportFailure(context_.admission, asked, known.error(), cleared.findings, report_);
      return std::nullopt;
    }
    known->candidate.is_vouched_for = true;
    return *std::move(known);
  }

  std::optional<OpenedPackage> Add(const KnownRelease& known, Manager& manager) {
    const Admission& admission = context_.admission;
    const Release& release = known.candidate.release;
    const Judged<AdmittedRelease> admitted = admission.Admit(known.candidate);
    report_.Add(release, known.explanation);
    report_.Add(release, admitted.findings);
    if (!admitted) return std::nullopt;
    std::vector<Pin> pins;
    if (const auto pin = pins_.find(release); pin != pins_.end())
      pins.push_back({"tidegate.lock", pin->second});
    Result<OpenedPackage> opened =
        OpenPackage(context_, *admitted, known.facts, pins, inflater_.spool(), &inflater_);
    if (!opened) {
      report_.Add(release, {admission.Explain(opened.error())});
      return std::nullopt;
    }
    const Judged<AdmittedArchive> archive = admission.AdmitArchive(
        *admitted, DescribeContent(context_, *admitted, known.facts, opened->holds));
    report_.Add(release, archive.findings);
    if (!archive) return std::nullopt;

    manager.archives.push_back(*archive);
    // Not the registry's hash, which may be stronger on one mirror than on another.
    manager.pins.emplace(
        release, pins.empty() ? Integrity(Hash::Of(HashAlgorithm::kSha512, opened->bytes.bytes()))
                              : pins.front().integrity);
    manager.files.Put(PlaceOf(release), UnpackedPackage(opened->archive).files);
    if (!opened->holds.scripts.empty()) manager.skipped_scripts.push_back(release.ToString());
    for (const auto& [path, carried] : CarriedAmong(opened->archive.packages())) {
      report_.Add(carried);
      manager.carried.push_back(carried);
      manager.links.emplace_back(release, carried);
    }
    return *std::move(opened);
  }

  /// False if it needs one, and the report says why that cannot be had.
  bool AddNativeProgram(const Manifest& manifest, Manager& manager) {
    const auto* const native =
        std::ranges::find(kNativeManagers, manager.release.package.name(), &NativeManager::package);
    if (native == kNativeManagers.end()) return true;
    for (const std::string_view name :
         Words(target_.libc == "musl" ? native->musl_packages : native->glibc_packages)) {
      if (!manifest.dependencies.contains(std::string(name))) continue;
      const std::optional<KnownRelease> known = Find(name, manager.release.version);
      if (!known || !Add(*known, manager)) return false;
      manager.links.emplace_back(manager.release, known->candidate.release);
      manager.commands.clear();
      for (const std::string_view command : Words(native->commands)) {
        manager.commands.emplace(command,
                                 JoinPath(PlaceOf(known->candidate.release), native->program));
      }
      break;
    }
    return true;
  }

  Context& context_;
  const Target& target_;
  const ManagerPins& pins_;
  Inflater inflater_;
  Report& report_;
};

}  // namespace

std::string_view YarnLinkerProgram() {
  return EMBEDDED_FILE(yarn_linker_cjs);
}

Result<std::vector<ManagerOffer>> OfferManagers(ProjectWork& work, const ProjectFiles& files,
                                                LockFormat format, std::string_view lockfile,
                                                const Target& target, const ManagerPins& pins) {
  const ManagerChoice choice = TRY(ChooseManager(files, format, lockfile));
  if (!choice.ignored.empty()) work.report.Note(choice.ignored);
  std::vector<ManagerOffer> offers;
  for (const WantedManager& wanted : choice.wanted) {
    const bool is_pinned = PinnedAmong(pins, wanted) != nullptr;
    // Node comes with an npm, which is enough unless the project names another.
    const bool is_in_runtime =
        wanted.command == "npm" &&
        (wanted.range == "*" || Satisfies(target.node_installer_version, wanted.range));
    if (is_in_runtime) break;
    const auto fetch = [&work, wanted, target, pins,
                        format](Report& report) -> Result<std::optional<Manager>> {
      std::optional<Manager> manager =
          TRY(ManagerFetcher(work.context, target, pins, report).Fetch(wanted));
      if (manager && wanted.package == kBerryPackage && format != LockFormat::kYarnBerry) {
        manager->caveat =
            "Yarn 2 and later run no script without a yarn.lock of their own; `yarn install "
            "--mode=update-lockfile` writes one.";
      }
      return manager;
    };
    const bool is_exact = Version::Parse(wanted.range).has_value();
    offers.push_back({wanted.command + (is_exact ? " " + wanted.range : ""), is_pinned, fetch});
  }
  return offers;
}

}  // namespace tidegate::npm
