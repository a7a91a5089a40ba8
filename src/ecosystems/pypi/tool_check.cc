#include "ecosystems/pypi/tool_check.h"

#include <algorithm>

#include "core/parallel_fetch.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "ecosystems/pypi/archive.h"
#include "ecosystems/pypi/catalog.h"
#include "ecosystems/pypi/needs.h"
#include "ecosystems/pypi/project_check.h"
#include "ecosystems/pypi/work.h"

namespace tidegate::pypi {
namespace {

std::string_view WithoutQueryOrFragment(std::string_view url) {
  return url.substr(0, url.find_first_of("?#"));
}

/// Nothing if it has none, or one of a kind that cannot be compared.
std::optional<std::vector<Hash>> EachHashOf(const LockedFile& file) {
  std::vector<Hash> hashes;
  for (const std::string& text : file.hashes) {
    const auto [name, hex] = Cut(text, ":");
    const std::optional<HashAlgorithm> algorithm = HashAlgorithmNamed(ToLower(name));
    const std::optional<Hash> hash =
        algorithm ? Hash::FromHex(*algorithm, ToLower(hex)) : std::nullopt;
    if (!hash) return std::nullopt;
    hashes.push_back(*hash);
  }
  return hashes.empty() ? std::nullopt : std::optional(hashes);
}

/// For any Python, since the tool need not run on the image's. The tools differ in which of a
/// file's two names they go by.
bool MayInstallOnThisPlatform(const LockedFile& file) {
  const auto fits = [](const std::string& name) {
    const std::string platforms = ToLower(name.substr(name.rfind('-') + 1));
    return !name.ends_with(".whl") ||
           std::ranges::any_of(Words(platforms, "."), [](std::string_view tag) {
             return tag == "any" || (Contains(tag, "linux") && tag.ends_with("x86_64"));
           });
  };
  return fits(file.name) || fits(PercentDecoded(BaseName(WithoutQueryOrFragment(file.location))));
}

std::string OriginOfFile(const LockedFile& file) {
  const Result<Url> url = Url::Parse(file.location);
  return url ? url->origin() : "";
}

class LockedFileCheck {
 public:
  LockedFileCheck(Work& work, const Release& release, const IndexRelease* listed, bool may_fetch)
      : work_(work), release_(release), may_fetch_(may_fetch) {
    if (listed == nullptr) return;
    for (const IndexFile& file : listed->files()) {
      by_name_[file.filename] = &file;
      urls_.insert(PercentDecoded(WithoutQueryOrFragment(file.url.secret_text())));
      // As a lockfile has it once it has been sent to a server.
      urls_.insert(PercentDecoded(WithoutSecrets(file.url.WithoutQuery().secret_text())));
      if (file.sha256) hashes_.insert(file.sha256->hashes().front());
    }
  }

  std::vector<Finding> Run(const std::vector<LockedFile>& files) && {
    std::vector<const LockedFile*> unproven;
    std::set<std::string> origins;
    for (const LockedFile& file : files) {
      if (IsListed(file)) {
        origins.insert(OriginOfFile(file));
      } else {
        unproven.push_back(&file);
      }
    }
    std::size_t for_other_platforms = 0;
    for (const LockedFile* file : unproven) {
      // A mirror need not carry other platforms' wheels, but a tool locks all from one place.
      if (!MayInstallOnThisPlatform(*file) && !IsContradicted(*file) &&
          (origins.empty() || origins.contains(OriginOfFile(*file)))) {
        ++for_other_platforms;
      } else if (std::optional<Finding> finding = Prove(*file)) {
        return {*std::move(finding)};
      }
    }
    if (for_other_platforms == 0) return {};
    return {work_.context.admission.Raise(
        release_, "", Rule::kNoRegistryHash,
        fmt::format("the approved index gave no hash to compare with for {} for other platforms",
                    Count(for_other_platforms, "locked wheel")))};
  }

 private:
  bool IsListed(const LockedFile& file) const {
    if (urls_.contains(PercentDecoded(WithoutQueryOrFragment(file.location)))) return true;
    if (file.name.empty() && IsApprovedIndex(work_.context, file.location)) return true;
    const auto hashes = EachHashOf(file);
    return hashes &&
           std::ranges::all_of(*hashes, [&](const Hash& hash) { return hashes_.contains(hash); });
  }

  bool IsContradicted(const LockedFile& file) const {
    const auto same = by_name_.find(file.name);
    return same != by_name_.end() && same->second->sha256 &&
           std::ranges::any_of(EachHashOf(file).value_or(std::vector<Hash>()),
                               [&](const Hash& hash) {
                                 return same->second->sha256->Contradicts(Integrity(hash));
                               });
  }

  std::optional<Finding> Prove(const LockedFile& file) const {
    const auto refuse = [&](Rule rule, std::string_view reason) {
      return work_.context.admission.Raise(
          release_, "", rule,
          fmt::format("the lockfile has its tool fetch {:.200} from {:.300}, {}",
                      file.name.empty() ? "it" : file.name, WithoutSecrets(file.location), reason),
          "find out who changed this entry, or lock the project again against the approved index");
    };
    if (IsContradicted(file))
      return refuse(Rule::kIntegrity, "with another hash than the approved index lists");
    const auto same = by_name_.find(file.name);
    if (same == by_name_.end())
      return refuse(Rule::kSource, "and the approved index has no such file");
    const auto hashes = EachHashOf(file);
    if (!hashes) {
      return refuse(Rule::kSource,
                    "and its hashes cannot show that this is the approved index's file");
    }
    if (!may_fetch_) return std::nullopt;
    const Judged<ReadableRelease> readable =
        work_.context.admission.ClearForReview({.release = release_, .is_vouched_for = true});
    if (!readable) return GravestOf(readable.findings);
    std::vector<Pin> pins;
    for (const Hash& hash : *hashes) pins.push_back({"the lockfile", Integrity(hash)});
    const Result<VerifiedFile> fetched = FetchFile(work_.context, *readable, *same->second, pins);
    if (fetched) return std::nullopt;
    return work_.context.admission.Explain(fetched.error());
  }

  Work& work_;
  const Release& release_;
  bool may_fetch_;
  std::map<std::string, const IndexFile*> by_name_;
  std::set<std::string> urls_;
  std::set<Hash> hashes_;
};

/// uv, pip and Pipenv fetch a locked package's files from where the lockfile says. Gives a finding
/// for each that could be another file than the approved index has. `listed` is null if the index
/// lacks the release. If `may_fetch`, hashes that the index does not list are compared with its
/// files.
std::vector<Finding> CheckLockedFiles(Work& work, const Release& release,
                                      const LockedPackage& locked, const IndexRelease* listed,
                                      bool may_fetch) {
  if (locked.files.empty()) return {};
  return LockedFileCheck(work, release, listed, may_fetch).Run(locked.files);
}

class ToolChecker {
 public:
  ToolChecker(Work& work, const PackageSet& set)
      : work_(work), admission_(work.context.admission), set_(set) {}

  void Run(const std::vector<LockedPackage>& locked) && {
    for (const LockedPackage& package : locked) Add(package);
    ParallelFetch(entries_.size(), kFetchThreads, [&](std::size_t i) { LookUp(entries_[i]); });
    for (const auto& [id, package] : set_) {
      if (!Blocks(work_.report.VerdictOf(package.indexed.release()))) Vouch(id, package.needs);
    }
    while (ReadMoreVouchers()) {
    }
    for (Entry& entry : entries_) {
      if (entry.indexed) entry.findings = Ask(entry).findings;
    }
    ParallelFetch(entries_.size(), kFetchThreads, [&](std::size_t i) { CheckFiles(entries_[i]); });

    std::vector<std::string> blocked;
    for (const Entry& entry : entries_) {
      if (!entry.findings.empty()) work_.report.Add(entry.release, entry.findings);
      if (!entry.is_judged && Blocks(WorstOf(entry.findings)))
        blocked.push_back(entry.release.ToString());
    }
    if (blocked.empty()) return;
    work_.report.Note(fmt::format(
        "An image would not hold these, but the lockfile's own tool could install them for another "
        "Python or platform: {}.",
        Abridged(Join(blocked, ", "), 1000)));
  }

 private:
  struct Entry {
    const LockedPackage* locked;
    Release release;
    /// Whether it is for the target, and has had its row.
    bool is_judged = false;
    /// Null if the index was not asked, or lacks it.
    const IndexRelease* listed = nullptr;
    bool is_absent = false;
    /// For one that is not judged, with any of its files.
    std::optional<IndexedRelease> indexed;
    bool is_read = false;
    std::vector<Finding> findings;
  };

  void Add(const LockedPackage& locked) {
    for (const auto& [package, pin] :
         ValidPins(admission_, {{locked.name, locked.version}}, work_.report)) {
      Entry entry{&locked, {package, pin.version}};
      entry.is_judged = work_.report.rows().contains(entry.release);
      if (work_.report.VerdictOf(entry.release) >= Verdict::kError) return;
      if (!entry.is_judged) entry.findings = admission_.ClearListed(entry.release).findings;
      entries_.push_back(std::move(entry));
    }
  }

  void LookUp(Entry& entry) const {
    if (WorstOf(entry.findings) >= Verdict::kError) return;
    const PackageId& package = entry.release.package;
    if (const auto held = set_.find(package);
        held != set_.end() && held->second.indexed.release() == entry.release) {
      entry.listed = held->second.indexed.listed;
      // Otherwise the lockfile may be newer than the cached listing.
      if (CheckLockedFiles(work_, entry.release, *entry.locked, entry.listed, false).empty())
        return;
    }
    const Result<std::vector<IndexRelease>>& listing = work_.catalog.List(package);
    if (!listing) {
      // A mirror need not carry other platforms' packages, nor a cache what no build has needed.
      entry.is_absent = listing.FailedWith(Code::kNotFound) || work_.context.http.offline();
      if (!entry.is_absent) entry.findings.push_back(admission_.Explain(listing.error()));
      return;
    }
    const auto listed =
        std::ranges::find(*listing, Version::Parse(entry.release.version), &IndexRelease::version);
    entry.is_absent = listed == listing->end() || listed->files().empty();
    if (entry.is_absent) return;
    entry.listed = &*listed;
    if (entry.is_judged) return;
    const auto wheel = std::ranges::find_if(listed->files(), IsWheel);
    const IndexFile& file = wheel == listed->files().end() ? listed->files().front() : *wheel;
    if (Result<Candidate> candidate =
            DescribeFile(work_.context, *work_.catalog.Cleared(package), *listing, *listed,
                         listed->Fingerprint(), file)) {
      // Its files are held to the lockfile's hashes below.
      candidate->registry->lacks_hash = false;
      entry.indexed = {*std::move(candidate), entry.listed, &file};
      if (file.sha256) entry.indexed->pins.push_back({"the index", *file.sha256});
    } else {
      entry.findings.push_back(admission_.Explain(candidate.error()));
    }
  }

  void Vouch(const PackageId& dependant, const ReleaseNeeds& needs) {
    for (const Requirement& requirement : needs.requirements) {
      if (requirement.url.empty() && requirement.package != dependant)
        vouched_.insert(requirement.package);
    }
  }

  Judged<AdmittedRelease> Ask(const Entry& entry) const {
    Candidate candidate = entry.indexed->candidate;
    candidate.is_vouched_for = vouched_.contains(entry.release.package);
    return admission_.Admit(std::move(candidate));
  }

  /// Reading what a release needs can take its archive, so it is done only for want of a voucher.
  bool ReadMoreVouchers() {
    std::vector<std::pair<Entry*, AdmittedRelease>> readable;
    bool is_any_unfamiliar = false;
    for (Entry& entry : entries_) {
      if (!entry.indexed || entry.is_read) continue;
      const Judged<AdmittedRelease> admitted = Ask(entry);
      is_any_unfamiliar =
          is_any_unfamiliar ||
          std::ranges::count(admitted.findings, Rule::kUnfamiliar, &Finding::rule) > 0;
      if (admitted && !entry.indexed->pins.empty()) readable.emplace_back(&entry, *admitted);
    }
    if (!is_any_unfamiliar) return false;
    ParallelFetch(readable.size(), kFetchThreads, [&](std::size_t i) {
      ReadNeeds(work_, *readable[i].first->indexed, &readable[i].second);
    });
    for (const auto& [entry, admitted] : readable) {
      entry->is_read = true;
      const auto& needs = ReadNeeds(work_, *entry->indexed, &admitted);
      if (needs && *needs) Vouch(entry->release.package, **needs);
    }
    return !readable.empty();
  }

  void CheckFiles(Entry& entry) const {
    if (entry.listed == nullptr && !entry.is_absent) return;
    const bool may_fetch =
        !Blocks(WorstOf(entry.findings)) && !Blocks(work_.report.VerdictOf(entry.release));
    std::ranges::move(
        CheckLockedFiles(work_, entry.release, *entry.locked, entry.listed, may_fetch),
        std::back_inserter(entry.findings));
  }

  Work& work_;
  const Admission& admission_;
  const PackageSet& set_;
  std::vector<Entry> entries_;
  std::set<PackageId> vouched_;
};

}  // namespace

Result<PackageSet> CheckAllThatToolInstalls(Work& work, const PythonProject& project,
                                            const tidegate::PackageSource& source) {
  PackageSet set = CheckProject(work, project, source.selection);
  if (!project.locked) return set;
  Selection selection = source.selection;
  selection.any_platform = true;
  const ProjectLocation location = TRY(ProjectLocation::Of(source.project, source.is_confined));
  const std::optional<PythonProject> anywhere = TRY(LoadProject(location, selection, work.target));
  if (!anywhere || !anywhere->locked) return location.NothingThere();
  ToolChecker(work, set).Run(*anywhere->locked);
  CheckSources(work.context, *anywhere, work.report);
  return set;
}

}  // namespace tidegate::pypi
