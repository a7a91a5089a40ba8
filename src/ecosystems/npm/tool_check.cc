#include "ecosystems/npm/tool_check.h"

#include <algorithm>

#include "core/npm/install_path.h"
#include "core/parallel_fetch.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "ecosystems/npm/archive.h"
#include "ecosystems/npm/entry_check.h"
#include "ecosystems/npm/patching.h"
#include "ecosystems/npm/registry.h"
#include "ecosystems/npm/unpinned_check.h"
#include "registry-mirror/npm/registry.h"
#include "resolver/npm/consistency.h"
#include "resolver/npm/lock_tree.h"
#include "resolver/npm/lockfiles/locations.h"
#include "resolver/npm/lockfiles/lock_graph.h"
#include "resolver/npm/selection.h"
#include "resolver/npm/sources.h"

namespace tidegate::npm {
namespace {

const std::string& UrlOf(const LockEntry& entry) {
  return entry.resolved.empty() ? entry.tool_url : entry.resolved;
}

/// A tool takes an archive that matches any one hash of the kind that it prefers, and bun takes any
/// archive if it cannot read the hash. So each word counts, and one that is no hash spoils all.
std::vector<Hash> EachHashOf(std::string_view integrity, LockFormat format) {
  std::vector<Hash> hashes;
  for (const std::string_view word : Words(integrity)) {
    const std::optional<Integrity> parsed = Integrity::Parse(word);
    if (!parsed || (format == LockFormat::kBun && parsed->ToString() != integrity)) return {};
    hashes.push_back(parsed->hashes().front());
  }
  return hashes;
}

/// `tree` with its extraneous entries in their places, or set aside if those are taken.
LockTree WithExtraneous(LockTree tree) {
  PathSet linked;
  for (const auto& [path, entry] : tree.entries) {
    if (entry.kind == LockEntry::Kind::kLink) linked.insert(entry.resolved);
  }
  for (const auto& [path, entry] : tree.extraneous) {
    if (entry.kind == LockEntry::Kind::kProject) {
      if (!linked.contains(path)) continue;
      DoubtUndeclared(tree, {}, tree.entries.emplace(path, entry).first->second);
    } else if (!tree.entries.emplace(path, entry).second) {
      SetAside(tree, entry).left_out = entry.left_out;
    }
  }
  return tree;
}

class ToolChecker {
 public:
  /// `locked` is as the lockfile has it, and `tree` as CheckTree() left it.
  ToolChecker(Context& context, const LockTree& locked, LockTree tree, const Target& target,
              Omit omit, Report& report)
      : context_(context),
        admission_(context.admission),
        locked_(locked),
        tree_(std::move(tree)),
        target_(target),
        omit_(omit),
        report_(report) {}

  /// Gives what the registry says of each release that it was asked about.
  PublishedDependencies Run(const CheckedTree& checked) && {
    seen_ = checked.selected;
    if (IsNpmFormat(tree_.format)) TakeNpmsView();
    for (const Candidate& candidate : checked.candidates) judged_.insert(candidate.release);
    for (const LockedRelease& each : checked.admitted) {
      published_[each.release()] = each.facts.manifest.dependencies;
      if (each.admitted.candidate().source) continue;
      for (const std::string& path : each.paths)
        Queue(each.admitted.candidate(), each.facts, each.pins, tree_.entries.at(path), true);
    }
    ReadQueued();
    CheckUnseen();
    Unbundle();
    // An archive's shrinkwrap can bring more archives that have one.
    do {
      ReadQueued();
    } while (CheckUnseen());
    NoteWhyJudged();
    return std::move(published_);
  }

 private:
  struct Unseen {
    std::string path;
    Release release;
    ClearedName name;
    std::optional<Result<KnownRelease>> known;
  };

  /// npm goes by the lockfile's edges, whatever its flags say, and prunes what they do not lead to.
  void TakeNpmsView() {
    const auto reached = locked_.Predecessors();
    for (auto& [path, entry] : tree_.entries) {
      if (reached.contains(path)) {
        const LockEntry& own = locked_.entries.at(path);
        std::tie(entry.dev, entry.optional, entry.dev_optional, entry.peer) =
            std::tie(own.dev, own.optional, own.dev_optional, own.peer);
      } else if (tree_.extraneous.contains(path)) {
        entry.left_out = true;
      }
    }
  }

  /// Whether the tool would fetch the entry from another place than the registry gives for it.
  bool IsFetchedElsewhere(const LockEntry& entry, const Release& release,
                          std::string_view listed_url = {}) {
    if (UrlOf(entry).empty()) return false;
    const std::string url = PercentDecoded(Cut(UrlOf(entry), "#").first);
    // A lockfile that was sent to a server, or kept in a recipe, has lost the registry's token.
    const auto is_it = [&](std::string_view own) {
      return url == PercentDecoded(own) || url == PercentDecoded(WithoutSecrets(own));
    };
    if (!url.empty() && is_it(listed_url)) return false;
    const Result<Url> registry = context_.RegistryUrlOf(release.package);
    return !registry || !is_it(registry->Below(ArchivePath(release)).secret_text());
  }

  void FlagUrl(const LockEntry& entry, Rule rule, std::string_view reason) {
    Flag(admission_, entry, rule,
         fmt::format("the lockfile has its tool fetch it from {:.300}, and {}",
                     WithoutSecrets(UrlOf(entry)), reason),
         "lock the project again against the approved registry", report_);
  }

  /// Holds each of the entry's hashes to the registry's archive, and has that read if it must be.
  void Queue(const Candidate& candidate, const ReleaseFacts& facts, std::vector<Pin> pins,
             const LockEntry& entry, bool is_for_target) {
    bool must_read = entry.has_shrinkwrap || (is_for_target && !facts.manifest.bundled.empty());
    const bool is_elsewhere = IsFetchedElsewhere(entry, candidate.release, facts.tarball_url);
    const std::vector<Hash> hashes = EachHashOf(entry.integrity, tree_.format);
    if (is_elsewhere && tree_.format == LockFormat::kYarnBerry) {
      FlagUrl(entry, Rule::kSource,
              "yarn's checksum cannot show that it is the registry's archive");
    } else if (is_elsewhere && !IsPlainDownload(UrlOf(entry))) {
      FlagUrl(entry, Rule::kSource, "the tool may take that for a repository and check no hash");
    } else if (is_elsewhere && hashes.empty()) {
      FlagUrl(entry, Rule::kIntegrity, "its hash is missing, malformed or of an unknown kind");
    }
    const auto sha1 = Hash::FromHex(HashAlgorithm::kSha1, facts.record["dist"]["shasum"].Text());
    for (const Hash& hash : hashes) {
      if (hash == sha1 || (facts.integrity && facts.integrity->Accepts(hash))) continue;
      const LockEntry alone{.manifest = entry.manifest, .integrity = Integrity(hash).ToString()};
      pins.push_back(CheckPins(admission_, alone, tree_.format, facts, report_).front());
      must_read = must_read || is_elsewhere;
    }
    if (!must_read || Blocks(report_.VerdictOf(candidate.release))) return;
    if (const Judged<ReadableRelease> readable = admission_.ClearForReview(candidate)) {
      queued_.push_back({*readable, facts, std::move(pins), entry.has_shrinkwrap});
    } else {
      report_.Add(candidate.release, readable.findings);
    }
  }

  void ReadQueued() {
    const std::vector<ArchiveToRead> archives = std::exchange(queued_, {});
    if (archives.empty()) return;
    std::set<std::pair<Subject, std::string>> listed;
    for (const auto& [path, entry] : tree_.entries) {
      if (entry.kind != LockEntry::Kind::kBundled && !IsOmitted(entry, omit_)) {
        listed.emplace(SubjectOf(entry), entry.integrity);
      }
    }
    const std::vector<ArchiveManifests> read = ReadArchiveManifests(context_, archives, report_);
    for (std::size_t i = 0; i < read.size(); ++i) {
      if (!read[i].findings.empty()) report_.Add(archives[i].release.release(), read[i].findings);
      for (const auto& [path, release] : CarriedAmong(read[i].packages))
        in_archives_.insert(release);
      for (const auto& [path, entry] : read[i].shrinkwrap) {
        if (entry.kind == LockEntry::Kind::kProject || entry.kind == LockEntry::Kind::kLink)
          continue;
        in_archives_.insert(SubjectOf(entry));
        if (listed.emplace(SubjectOf(entry), entry.integrity).second) SetAside(tree_, entry);
      }
    }
  }

  /// npm heeds no entry's own claim to be bundled. It fetches each that the bundler's list of names
  /// does not lead to.
  void Unbundle() {
    PathSet bundled;
    for (const auto& [path, entry] : locked_.entries) {
      const auto checked = tree_.entries.find(path);
      if (entry.kind != LockEntry::Kind::kRegistry || checked == tree_.entries.end()) continue;
      for (const std::string& name : checked->second.manifest.bundled) {
        if (tree_.format != LockFormat::kPackageLock ||
            std::ranges::count(entry.manifest.bundled, name) > 0) {
          AddWithDependenciesInside(path, PathInNodeModules(path, name), bundled);
        }
      }
    }
    for (auto& [path, entry] : tree_.entries) {
      const auto is_bundled = [&](std::string_view folder) { return bundled.contains(folder); };
      if (entry.kind != LockEntry::Kind::kBundled ||
          std::ranges::any_of(LookupFolders(path), is_bundled)) {
        continue;
      }
      entry.kind = LockEntry::Kind::kRegistry;
      seen_.erase(path);
    }
  }

  void AddWithDependenciesInside(const std::string& bundler, std::string first,
                                 PathSet& bundled) const {
    for (std::vector<std::string> pending = {std::move(first)}; !pending.empty();) {
      const std::string path = std::move(pending.back());
      pending.pop_back();
      if (!locked_.entries.contains(path) || !bundled.insert(path).second) continue;
      for (const Edge& edge : locked_.EdgesFrom(path)) {
        if (edge.to != bundler && IsWithin(edge.to, bundler)) pending.emplace_back(edge.to);
      }
    }
  }

  /// Returns whether there were any.
  bool CheckUnseen() {
    const std::size_t seen_before = seen_.size();
    std::vector<Unseen> unseen = TakeUnseen();
    if (unseen.empty()) return seen_.size() > seen_before;
    ParallelFetch(unseen.size(), kFetchThreads, [&](std::size_t i) {
      unseen[i].known = LookUpRelease(context_, unseen[i].name);
    });
    const PathSet elsewhere_by_lockfile = OnlyForOtherPlatforms();
    for (const Unseen& each : unseen) {
      if (!*each.known) continue;
      const ReleaseFacts& facts = (*each.known)->facts;
      LockEntry& entry = tree_.entries.at(each.path);
      entry.doubted.clear();
      AdoptPublished(tree_, facts, entry);
      std::tie(entry.manifest.os, entry.manifest.cpu, entry.manifest.libc) =
          std::tie(facts.manifest.os, facts.manifest.cpu, facts.manifest.libc);
      published_[each.release] = facts.manifest.dependencies;
    }
    const PathSet needed = Needed({});
    const PathSet needed_here = Needed(Misfits());
    for (Unseen& each : unseen) {
      const LockEntry& entry = tree_.entries.at(each.path);
      if (!*each.known) {
        ReportFailure(each, elsewhere_by_lockfile.contains(each.path));
        continue;
      }
      const bool is_elsewhere = needed.contains(each.path) && !needed_here.contains(each.path);
      KnownRelease& known = **each.known;
      std::vector<Pin> pins = CheckPins(admission_, entry, tree_.format, known.facts, report_);
      if (known.candidate.integrity.empty() && !pins.empty())
        known.candidate.archive = known.candidate.integrity = pins.front().integrity.ToString();
      known.candidate.is_vouched_for = true;
      // Those have their publisher's word, and would only repeat its package's reviews.
      if (!is_elsewhere && !entry.left_out && !in_archives_.contains(each.release) &&
          judged_.insert(each.release).second) {
        known.candidate.is_vouched_for = needed.contains(each.path);
        report_.Add(each.release, admission_.Admit(known.candidate).findings);
      }
      Queue(known.candidate, known.facts, std::move(pins), entry, !is_elsewhere && !entry.left_out);
    }
    return true;
  }

  /// Judges by local lists what has not been looked at, and gives what the registry must tell more
  /// of.
  std::vector<Unseen> TakeUnseen() {
    const PathSet settled = PinnedExactlyForOtherPlatforms();
    std::vector<Unseen> unseen;
    for (auto& [path, entry] : tree_.entries) {
      if (entry.kind == LockEntry::Kind::kProject || !seen_.insert(path).second) continue;
      DoubtUndeclared(tree_, {}, entry);
      if (IsOmitted(entry, omit_) || (entry.manifest.version.empty() && UrlOf(entry).empty()))
        continue;
      Report local;
      const std::optional<Release> release = CheckOrigin(admission_, entry, local, &context_);
      const Judged<ClearedName> name =
          release ? admission_.ClearListed(*release) : Judged<ClearedName>();
      if (release) local.Add(*release, name.findings);
      for (const auto& [subject, row] : local.rows()) {
        if (!row.findings.empty()) report_.Add(subject, row.findings);
      }
      beyond_image_.insert(SubjectOf(entry));
      if (!name || report_.VerdictOf(*release) >= Verdict::kError) continue;
      const bool is_plain = (entry.left_out || settled.contains(path)) && !entry.has_shrinkwrap;
      if (!is_plain || IsFetchedElsewhere(entry, *release))
        unseen.push_back({path, *release, *name});
    }
    return unseen;
  }

  /// Such as esbuild's two dozen, about which a lockfile has no say and the registry nothing to
  /// add.
  PathSet PinnedExactlyForOtherPlatforms() const {
    PathSet paths;
    for (const std::string& path : seen_) {
      const LockEntry& dependant = tree_.entries.at(path);
      for (const Edge& edge : tree_.EdgesFrom(path)) {
        const Manifest& held = tree_.entries.find(edge.to)->second.manifest;
        if (held.name == edge.name && held.version == edge.dependency->spec &&
            !dependant.doubted.contains(edge.name) && held.dependencies.empty() &&
            !held.FitsPlatform(target_)) {
          paths.emplace(edge.to);
        }
      }
    }
    return paths;
  }

  PathSet Misfits() const {
    PathSet paths;
    for (const auto& [path, entry] : tree_.entries) {
      if (!entry.manifest.FitsPlatform(target_)) paths.insert(path);
    }
    return paths;
  }

  PathSet OnlyForOtherPlatforms() const {
    PathSet paths = Misfits();
    const auto here = tree_.Predecessors(paths);
    for (const auto& [path, from] : tree_.Predecessors()) {
      if (!here.contains(path)) paths.emplace(path);
    }
    return paths;
  }

  /// What manifests lead to, at versions that they ask for.
  PathSet Needed(const PathSet& avoided) const {
    std::set<const Dependency*> false_edges;
    for (const auto& [path, entry] : tree_.entries) {
      for (const Edge& edge : tree_.EdgesFrom(path)) {
        if (entry.doubted.contains(edge.name) || !HoldsWhatIsAsked(tree_, edge)) {
          false_edges.insert(edge.dependency);
        }
      }
    }
    PathSet paths;
    const auto is_false = [&](const Dependency& edge) { return false_edges.contains(&edge); };
    for (const auto& [path, from] : tree_.Predecessors(avoided, is_false)) paths.emplace(path);
    return paths;
  }

  /// A mirror need not carry other platforms' packages, nor a cache what no build has needed.
  void ReportFailure(const Unseen& each, bool is_for_other_platforms) {
    const LockEntry& entry = tree_.entries.at(each.path);
    const Error& error = each.known->error();
    const bool is_absent = error.code() == Code::kNotFound;
    if (!is_absent && !(context_.http.offline() && (is_for_other_platforms || entry.left_out))) {
      report_.Add(each.release, {admission_.Explain(error)});
    } else if (IsFetchedElsewhere(entry, each.release)) {
      FlagUrl(entry, is_for_other_platforms || !is_absent ? Rule::kNoRegistryHash : Rule::kSource,
              "the approved registry gave no hash to compare with");
    }
  }

  void NoteWhyJudged() {
    std::vector<std::string> names;
    for (const Subject& subject : beyond_image_) {
      if (Blocks(report_.VerdictOf(subject))) names.push_back(subject.ToString());
    }
    if (names.empty()) return;
    report_.Note(fmt::format(
        "An image would not hold these, but the lockfile's own tool could install them, here or on "
        "another platform: {}. Remove from the lockfile those that nothing needs.",
        Abridged(Join(names, ", "), 1000)));
  }

  Context& context_;
  const Admission& admission_;
  const LockTree& locked_;
  LockTree tree_;
  const Target& target_;
  Omit omit_;
  Report& report_;

  PathSet seen_;
  /// By every rule.
  std::set<Release> judged_;
  /// What verified archives carry, or list in their shrinkwraps.
  std::set<Subject> in_archives_;
  std::set<Subject> beyond_image_;
  PublishedDependencies published_;

  std::vector<ArchiveToRead> queued_;
};

}  // namespace

CheckedTree CheckAllThatToolInstalls(Context& context, Project& project, const Target& target,
                                     Omit omit, Report& report) {
  LockTree locked = WithExtraneous(project.tree);
  if (omit.dev || omit.optional || omit.peer) ComputeGroups(locked);
  CheckedTree checked = CheckTree(context, project.tree, target, omit, report);
  const PublishedDependencies published =
      ToolChecker(context, locked, WithExtraneous(project.tree), target, omit, report).Run(checked);
  CheckUnpinned(context, locked, {published, target, omit, !project.settings.legacy_peer_deps},
                report);
  CheckPatches(context, project.tree, checked, report);
  AddDependencyPaths(locked, report);
  AddDependencyPaths(project.tree, report);
  return checked;
}

}  // namespace tidegate::npm
