#include "runtime/extra_packages.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/embedded.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "imagebuild/debian/dpkg_database.h"
#include "imagebuild/debian/runtime_tree.h"
#include "imagebuild/erofs_writer.h"
#include "runtime/base/guest_environment.h"
#include "runtime/scripts.h"

namespace tidegate {

std::string_view ConfigureProgram() {
  return EMBEDDED_FILE(configure_sh);
}

namespace {

using debian::PackageRecord;
using NameSet = std::set<std::string>;

/// Raise it whenever the same packages and program would give another layer or other notes.
constexpr int kConfiguringRevision = 1;
constexpr std::string_view kConfigureLog = "var/log/configure.log";
constexpr std::size_t kMostNamesInNote = 12;

std::string ListOf(const NameSet& names) {
  return FirstFew(names, ", ", kMostNamesInNote);
}

/// What only the run itself needed, and the accounts, which stay those of the plain runtime.
bool IsLeftover(std::string_view path) {
  constexpr std::array kLeftovers = {"var/backups",   "var/cache/debconf", "var/cache/ldconfig",
                                     "var/cache/man", "var/lib/dpkg",      "var/lib/ucf"};
  const bool is_account_file =
      ParentOf(path) == "etc" &&
      IsAmong(Cut(BaseName(path), "-").first, "passwd group shadow gshadow subuid subgid");
  return is_account_file || Contains(path, "/__pycache__") ||
         std::ranges::any_of(kLeftovers, [&](const char* top) { return IsWithin(path, top); });
}

/// Those that hold the time or random numbers, and so would give each home another digest.
bool DiffersEachTime(std::string_view path) {
  return IsAmong(path, "etc/machine-id var/lib/dbus/machine-id etc/ssl/certs/java/cacerts") ||
         path.starts_with("etc/ssh/ssh_host_") || path.starts_with("etc/ssl/private/");
}

/// One run of the scripts, and what there is to say of it.
class Configuring {
 public:
  Configuring(Context& context, const PinnedRuntime& runtime, NameSet added, NameSet skipped)
      : context_(context),
        runtime_(runtime),
        added_(std::move(added)),
        skipped_(std::move(skipped)) {}

  Result<std::vector<std::string>> Run(ScriptRunner& runner, const AdmittedSet& admitted,
                                       const std::vector<debian::DebArchive>& archives,
                                       FileTree& root) && {
    for (std::size_t i = 0; i < archives.size(); ++i) {
      const PackageRecord& record = runtime_.records[i];
      if (added_.contains(record.name()))
        Look(record, TRY(archives[i].ReadControl().While("Debian package " + record.name())));
    }
    if (!recommended_.empty()) {
      notes_.push_back(
          fmt::format("The image lacks what Debian only recommends for its packages: {}.",
                      ListOf(recommended_)));
    }
    if (!unrun_.empty()) {
      notes_.push_back(fmt::format(
          "Skipped the scripts of Debian's {}, so the image lacks the links and caches that they "
          "make.",
          ListOf(unrun_)));
    }
    if (!has_scripts_) return std::move(notes_);

    const ScriptResult result = TRY(runner.Run(admitted, TRY(JobFor(archives, root))));
    if (!result.Succeeded()) {
      const std::vector<std::string_view> lines = NonEmptyLines(result.output);
      const Finding failure = DescribeFailure(
          context_, runtime_.selection.extras.front().package, "configuring the Debian packages",
          result, "build with `--scripts skip`, or ask for fewer packages");
      return Error(Code::kUnavailable, "{}: {}", failure.message, lines.empty() ? "" : lines.back())
          .Hint(failure.next_step);
    }
    TRY(Keep(result, root));
    return std::move(notes_);
  }

 private:
  void Look(const PackageRecord& record, const debian::ControlFiles& control) {
    if (control.contains("control")) NoteRelations(record, debian::Stanza(control.at("control")));
    // A library has a trigger alone, which asks for the loader's cache.
    if (!control.contains("preinst") && !control.contains("postinst") &&
        !control.contains("triggers"))
      return;
    if (skipped_.contains(record.name())) {
      unrun_.insert(record.name());
    } else {
      has_scripts_ = true;
    }
  }

  /// Says where apt would have done otherwise.
  void NoteRelations(const PackageRecord& record, const debian::Stanza& control) {
    for (const debian::Alternatives& conflict : debian::ParseRelations(control["Conflicts"])) {
      for (const PackageRecord* other : index_.Matching(conflict.front())) {
        if (other == &record) continue;
        notes_.push_back(fmt::format(
            "Debian's {} conflicts with {}, so one may not work. Ask for only one of them.",
            record.name(), other->name()));
      }
    }
    // What was asked for is often a small package in front of others from the same source.
    const auto is_kin = [&](const debian::Spec& extra) {
      const PackageRecord* asked = index_.Meeting({{.name = extra.package.name()}});
      return asked != nullptr && runtime_.sources.Of(asked->release).package ==
                                     runtime_.sources.Of(record.release).package;
    };
    if (std::ranges::none_of(runtime_.selection.extras, is_kin)) return;
    for (const debian::Alternatives& any : debian::ParseRelations(control["Recommends"])) {
      if (index_.Meeting(any) == nullptr)
        recommended_.emplace("deb:" + std::string(any.front().name));
    }
  }

  /// The whole root is the job's own layer, so that the sandbox's user may write anywhere in it.
  Result<ScriptJob> JobFor(const std::vector<debian::DebArchive>& archives, FileTree root) const {
    using State = debian::DpkgDatabase::State;
    debian::DpkgDatabase database;
    for (std::size_t i = 0; i < archives.size(); ++i) {
      const std::string& name = runtime_.records[i].name();
      // One with no scripts is configured too, as it orders those on either side of it.
      const bool is_configured = added_.contains(name) && !skipped_.contains(name);
      TRY(database.Add(archives[i], is_configured ? State::kUnpacked : State::kInstalled)
              .While("Debian package " + name));
    }
    std::move(database).PutInto(root);
    TRY(debian::AddDocumentation(archives, root));
    return ScriptJob{
        .label = "Configuring the Debian packages",
        .layer = std::move(root),
        .steps = {{{"/usr/bin/bash", "-c", std::string(ConfigureProgram())},
                   {"PATH=/usr/bin", "HOME=/tmp", std::string(kGuestLocale),
                    "DEBIAN_FRONTEND=noninteractive", "DEBCONF_NONINTERACTIVE_SEEN=true",
                    // fontconfig trusts a cache only if it has the time of the fonts' folder.
                    fmt::format("SOURCE_DATE_EPOCH={}", kImageFileTime), "FORCE_SOURCE_DATE=1",
                    "PERL_HASH_SEED=0", "PYTHONHASHSEED=0"}}},
        .workdir = "/",
        .watched_folder = "/",
        .only_paths = {"etc", "opt", "srv", "usr", "var"},
        .unwatched = {"usr/share/doc", "usr/share/info", "usr/share/locale", "usr/share/man",
                      "usr/share/node_modules"},
        // Their scripts are meant to change the system, and Debian's signature answers for it.
        .is_observed = false,
        // Fonts, certificates and the like take as long as compiling does.
        .compiles = true};
  }

  Status Keep(const ScriptResult& result, FileTree& root) {
    NameSet dropped;
    for (const Change& change : result.changes) {
      if (change.path == kConfigureLog && change.content.size() <= kMostScriptOutputBytes)
        NoteLog(TRY(change.content.ReadAll()));
      if (DiffersEachTime(change.path)) {
        dropped.insert("/" + change.path);
      } else if (IsKept(change.path, change.kind)) {
        Apply(change, root);
      }
    }
    if (!dropped.empty()) {
      notes_.push_back(
          fmt::format("The image lacks {}, which would differ in every build.", ListOf(dropped)));
    }
    NameSet varying;
    for (const std::string& path : result.varying_paths) {
      if (!DiffersEachTime(path) && IsKept(path, Change::Kind::kFile)) varying.insert("/" + path);
    }
    if (!varying.empty()) {
      notes_.push_back("Warning: two runs of the Debian packages' scripts differ in " +
                       ListOf(varying));
    }
    return Ok{};
  }

  /// A program may need the folder for its log, but not what a script logged there.
  static bool IsKept(std::string_view path, Change::Kind kind) {
    const bool is_log = IsWithin(path, "var/log") || path.ends_with(".log");
    return !IsLeftover(path) && (!is_log || kind != Change::Kind::kFile);
  }

  static void Apply(const Change& change, FileTree& root) {
    if (change.kind == Change::Kind::kRemoved) {
      root.Remove(change.path);
    } else if (change.kind == Change::Kind::kDirectory) {
      root.MakeDirectory(change.path);
    } else if (change.kind == Change::Kind::kSymlink) {
      root.Put(change.path, FileTree::Symlink(change.link_target));
    } else {
      root.Put(change.path, FileTree::File(change.content, change.executable ? 0755 : 0644));
    }
  }

  void NoteLog(std::string_view log) {
    NameSet wanting_accounts;
    std::string_view last_words;
    for (std::string_view line : NonEmptyLines(log)) {
      if (Consume(line, "wants an account: ")) {
        wanting_accounts.emplace(line);
      } else if (Consume(line, "dpkg: error processing package ")) {
        notes_.push_back(fmt::format(
            "Warning: a script of Debian's {:.100} failed, so the image may lack what it makes. "
            "It said: '{:.300}'",
            TakeUntil(line, ": "), last_words));
      } else {
        last_words = line;
      }
    }
    if (wanting_accounts.empty()) return;
    notes_.push_back(fmt::format(
        "The image lacks the system accounts of Debian's {}; all runs as the user sandbox.",
        ListOf(wanting_accounts)));
  }

  Context& context_;
  const PinnedRuntime& runtime_;
  const debian::PackageIndex index_{runtime_.records};
  /// The packages that the extras bring, and those of them whose scripts may not run.
  const NameSet added_;
  const NameSet skipped_;
  NameSet unrun_;
  NameSet recommended_;
  bool has_scripts_ = false;
  std::vector<std::string> notes_;
};

}  // namespace

Result<LayerStep> ConfigureExtras(Context& context, const PinnedRuntime& runtime,
                                  ScriptRunner& runner, bool may_run_code) {
  if (runtime.selection.extras.empty()) return LayerStep();
  NameSet added;
  NameSet skipped;
  for (const Release& release : TRY(debian::NeedingScripts(runtime.records, runtime.selection))) {
    added.insert(release.package.name());
    if (!may_run_code || context.policy.scripts.skip.Covers(release))
      skipped.insert(release.package.name());
  }
  std::string inputs = fmt::format("{} {} {} {}", kConfiguringRevision, ConfigureProgram(),
                                   Join(skipped, ","), runner.checks_reproducibility());
  for (const debian::Spec& extra : runtime.selection.extras) inputs += " " + extra.package.name();
  return LayerStep{
      .key = Digest::Of(inputs).Hex(),
      .apply = [&context, &runtime, &runner, added, skipped](
                   const AdmittedSet& admitted, const std::vector<debian::DebArchive>& archives,
                   FileTree& root) {
        return Configuring(context, runtime, added, skipped).Run(runner, admitted, archives, root);
      }};
}

}  // namespace tidegate
