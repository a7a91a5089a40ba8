#include "workflow/code_check.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "core/limits.h"
#include "core/parallel_fetch.h"
#include "core/text.h"
#include "ecosystems/plugin.h"
#include "pipeline/load_standing.h"

namespace tidegate {
namespace {

/// A hijacker may publish many releases. Past this many tries, the one that was held stands.
constexpr int kMostRounds = 6;
/// Of a project's releases that nobody named. A build loads them all.
constexpr std::size_t kMostLoadsForProject = 16;
/// Nobody should wait for a gigabyte to lock it, or because they named an old, well-known release.
constexpr std::uint64_t kMostOptionalBytes = 64 * limits::kMiB;

constexpr std::string_view kTooLargeMark = "too-large";

bool ReadsCodeOf(Ecosystem ecosystem) {
  const Plugin* plugin = PluginFor(ecosystem);
  return plugin != nullptr && plugin->ReadsCode();
}

/// What is denied is never fetched, and nor is what imitates another name.
bool MayBeRead(const ReportRow& row) {
  return row.verdict() < Verdict::kError && std::ranges::none_of(
                                                row.findings,
                                                [](const Finding& each) {
                                                  return each.rule == Rule::kLookalike &&
                                                         Blocks(each.verdict);
                                                });
}

struct Shortlisted {
  Candidate candidate;
  bool is_named = false;
  /// If not, it is read only because it was named.
  bool is_worth_reading = false;
};

/// Those of the releases that the gate was asked about whose code is to be read.
class Shortlist {
 public:
  explicit Shortlist(const std::set<PackageId>& named) : named_(named) {}

  void Note(const Admission& admission, const Candidate& candidate) {
    if (!candidate.registry || candidate.source ||
        !ReadsCodeOf(candidate.release.package.ecosystem()))
      return;
    const bool is_named = named_.contains(candidate.release.package);
    const bool is_worth_reading = admission.IsWorthReading(candidate);
    if (!is_named && !is_worth_reading) return;
    const std::scoped_lock lock(mutex_);
    if (!admission_) admission_.emplace(admission);
    seen_.insert_or_assign(candidate.release, Shortlisted{candidate, is_named, is_worth_reading});
  }

  /// A resolver tries releases that it does not take.
  std::vector<Shortlisted> TakeThoseIn(const Report& report) {
    std::vector<Shortlisted> taken;
    for (auto& [release, entry] : seen_) {
      const auto row = report.rows().find(release);
      if (row != report.rows().end() && MayBeRead(row->second)) taken.push_back(std::move(entry));
    }
    return taken;
  }

  /// It has the project's stricter rules. There is none while the list is empty.
  const Admission& admission() const { return admission_.value(); }

 private:
  const std::set<PackageId>& named_;
  std::mutex mutex_;
  std::optional<Admission> admission_;
  std::map<Release, Shortlisted> seen_;
};

/// Looks into the releases of one report.
class CodeRound {
 public:
  /// `repeated` are the releases for whose sake the command has judged again.
  CodeRound(Context home, const CodeCheck& check, Shortlist& shortlist, Report& report,
            std::set<Release>& repeated)
      : context_(std::move(home)),
        check_(check),
        shortlist_(shortlist),
        report_(report),
        repeated_(repeated),
        chosen_(shortlist.TakeThoseIn(report)) {}

  /// Returns whether the command should judge again. If it `is_last`, it will not.
  bool Run(bool is_last) && {
    ReadAll();
    if (is_stale_ && !is_last) return true;
    if (!check_.load || (check_.is_one_install && report_.verdict() >= Verdict::kError))
      return false;
    LoadAll();
    if (is_stale_ && !is_last) return true;
    TellWhatWasLeft();
    return false;
  }

 private:
  struct Reading {
    std::vector<Finding> findings;
    /// Why it was not read, if that is no reason to stop it.
    std::string excuse;
  };

  const Admission& admission() const { return shortlist_.admission(); }

  void Take(const Release& release, std::vector<Finding> findings, bool are_stored = true) {
    if (findings.empty()) return;
    const std::vector<Finding>& known = report_.rows().at(release).findings;
    std::erase_if(findings, [&](const Finding& each) {
      return std::ranges::any_of(known, [&](const Finding& other) {
        return other.rule == each.rule && other.detail == each.detail;
      });
    });
    if (are_stored && Blocks(WorstOf(findings)) && repeated_.insert(release).second)
      is_stale_ = true;
    report_.Add(release, findings);
  }

  Reading Read(const Shortlisted& entry) {
    const Judged<ReadableRelease> readable = admission().ClearForReview(entry.candidate);
    if (!readable) return {readable.findings};
    if (entry.candidate.archive.empty()) return {.excuse = "no hash yet"};
    // A command that loads nothing installs nothing either, and leaves the last word to a build.
    const bool is_needed = entry.is_worth_reading && check_.load;
    if (!is_needed && context_.facts.IsMarked(entry.candidate, kTooLargeMark))
      return {.excuse = "large"};
    const Result<std::optional<ContentFacts>> facts =
        PluginFor(readable->package().ecosystem())
            ->Read(context_, *readable, is_needed ? limits::kWheelBytes : kMostOptionalBytes);
    // One that waits for review is stopped anyway.
    const bool must_be_read = is_needed && !Blocks(WorstOf(readable.findings));
    if ((facts.FailedWith(Code::kUnavailable) || facts.FailedWith(Code::kNotFound)) &&
        !must_be_read)
      return {.excuse = facts.error().message()};
    if (!facts) return {{admission().Explain(Error(facts.error()).While("reading its code"))}};
    if (!*facts) {
      // Without the mark it is only hashed again.
      std::ignore = context_.facts.Mark(entry.candidate, kTooLargeMark);
      return {.excuse = "large"};
    }
    Reading reading{admission().Learn(*readable, **facts)};
    admission().NoteRead(entry.candidate, **facts);
    return reading;
  }

  void ReadAll() {
    std::vector<const Shortlisted*> unread;
    for (const Shortlisted& each : chosen_) {
      if (admission().HasRead(each.candidate)) {
        // Another request to a server may have read it since it was judged.
        Take(each.candidate.release, admission().Recall(each.candidate));
      } else {
        unread.push_back(&each);
      }
    }
    if (unread.empty()) return;
    std::vector<Reading> readings(unread.size());
    StepCounter counter(context_.progress, "Reading code", unread.size());
    ParallelFetch(unread.size(), kFetchThreads, [&](std::size_t i) {
      readings[i] = Read(*unread[i]);
      counter.Tick();
    });
    for (std::size_t i = 0; i < unread.size(); ++i) {
      const Release& release = unread[i]->candidate.release;
      const std::vector<Finding>& findings = readings[i].findings;
      Take(release, findings, std::ranges::none_of(findings, IsAboutThisFetch));
      if (!readings[i].excuse.empty())
        unread_.push_back(fmt::format("{} ({:.200})", release.ToString(), readings[i].excuse));
    }
    // A load goes by them, and may be another process's.
    if (Status saved = context_.facts.Save(); !saved) report_.Fail(std::move(saved).error());
  }

  static bool IsAboutThisFetch(const Finding& finding) {
    return finding.rule == Rule::kCouldNotCheck || finding.rule == Rule::kIntegrity ||
           finding.rule == Rule::kNotFound;
  }

  /// What was named, then what reading has doubts about, then the youngest. Those that are loaded
  /// already keep their places, so that asking again loads nothing more.
  std::vector<const Shortlisted*> MostPressingFirst(std::vector<const Shortlisted*> wanted) {
    using Rank = std::tuple<bool, bool, Timestamp>;
    std::multimap<Rank, const Shortlisted*, std::greater<>> ranked;
    for (const Shortlisted* each : std::exchange(wanted, {})) {
      const bool is_doubted = !admission().ConcernsOf(each->candidate).empty();
      ranked.emplace(Rank(each->is_named, is_doubted, each->candidate.registry->published), each);
    }
    for (const auto& [rank, each] : ranked) wanted.push_back(each);
    return wanted;
  }

  std::vector<Candidate> ChooseLoads() {
    std::vector<const Shortlisted*> wanted;
    for (const Shortlisted& each : chosen_) {
      if (!admission().WhyLoad(each.candidate).empty()) wanted.push_back(&each);
    }
    const bool has_budget = check_.is_whole_project && wanted.size() > kMostLoadsForProject &&
                            context_.policy.code.load != CodePolicy::Load::kAll;
    if (has_budget) wanted = MostPressingFirst(std::move(wanted));
    std::vector<Candidate> loads;
    for (std::size_t place = 0; const Shortlisted* each : wanted) {
      const Candidate& candidate = each->candidate;
      const Verdict verdict = report_.VerdictOf(candidate.release);
      const bool is_spared = has_budget && !each->is_named && ++place > kMostLoadsForProject &&
                             !Blocks(NotLoaded(admission(), candidate, "").verdict);
      // Only what is admitted may run, even in a microVM.
      if (!Blocks(verdict) && !is_spared) {
        loads.push_back(candidate);
      } else if (verdict < Verdict::kError && !admission().HasLoaded(candidate)) {
        (Blocks(verdict) ? waiting_ : spared_).push_back(candidate.release.ToString());
      }
    }
    return loads;
  }

  /// Takes what is known of their loads, and gives those that are due.
  std::vector<Candidate> TakeStandings(const std::vector<Candidate>& candidates) {
    std::vector<Candidate> due;
    for (const Candidate& candidate : candidates) {
      Result<LoadStanding> standing = StandingOfLoad(context_, admission(), candidate);
      if (!standing) {
        Take(candidate.release, {admission().Explain(standing.error())}, false);
        continue;
      }
      Take(candidate.release, std::move(standing->findings));
      if (Blocks(report_.VerdictOf(candidate.release))) continue;
      if (standing->is_due) {
        due.push_back(candidate);
      } else if (!standing->failure.empty()) {
        const Finding finding = NotLoaded(admission(), candidate, standing->failure);
        if (finding.verdict != Verdict::kAllow) failed_.push_back(candidate.release.ToString());
        Take(candidate.release, {finding}, false);
      }
    }
    return due;
  }

  void LoadAll() {
    const std::vector<Candidate> due = TakeStandings(ChooseLoads());
    if (due.empty()) return;
    const Status loaded = check_.load(due);
    for (const Candidate& candidate : TakeStandings(due)) {
      Take(candidate.release, {admission().Explain(loaded ? StillLoading() : loaded.error())},
           false);
    }
    // A load takes in dependencies, and what they do is their own finding.
    waiting_.clear();
    spared_.clear();
    for (const Shortlisted& each : chosen_) {
      if (Status read = context_.facts.Reread(each.candidate.release.package); !read)
        report_.Fail(std::move(read).error());
      Take(each.candidate.release, admission().Recall(each.candidate));
    }
    ChooseLoads();
  }

  void TellWhatWasLeft() {
    std::vector<std::string> gaps;
    const auto add = [&](const std::vector<std::string>& releases, std::string_view words) {
      if (!releases.empty()) gaps.push_back(fmt::format("{} {}", words, FirstFew(releases)));
    };
    add(unread_, "not read:");
    add(waiting_, "not loaded before a review:");
    add(spared_, "not loaded, to save time:");
    const std::size_t others = CountJudged() - CountChosen();
    std::vector<std::string> told = gaps;
    if (others > 0) told.push_back("not read: " + Count(others, "old, well-known release"));
    if (!told.empty())
      report_.Note(fmt::format("Code {}. `tidegate build` checks all.", Join(told, "; ")));
    add(failed_, "could not be loaded:");
    if (!gaps.empty()) report_.unchecked_code = Join(gaps, "; ");
  }

  std::size_t CountJudged() const {
    return std::ranges::count_if(report_.rows(), [](const auto& row) {
      return !row.first.version.empty() && ReadsCodeOf(row.first.ecosystem) &&
             MayBeRead(row.second);
    });
  }

  std::size_t CountChosen() const {
    return std::ranges::count_if(chosen_, [&](const Shortlisted& each) {
      return report_.VerdictOf(each.candidate.release) < Verdict::kError;
    });
  }

  Context context_;
  const CodeCheck& check_;
  Shortlist& shortlist_;
  Report& report_;
  std::set<Release>& repeated_;
  const std::vector<Shortlisted> chosen_;
  /// Whether something is now held that the report's choices took for allowed.
  bool is_stale_ = false;
  /// What was left undone, for a person to read.
  std::vector<std::string> unread_;
  std::vector<std::string> waiting_;
  std::vector<std::string> spared_;
  std::vector<std::string> failed_;
};

std::set<PackageId> PackagesNamedIn(const Admission& admission,
                                    const std::vector<std::string>& texts) {
  std::set<PackageId> named;
  // What is wrong with a spec is for the command to say.
  const auto specs = SplitSpecs(texts);
  if (!specs) return named;
  Report unused;
  for (const auto& [ecosystem, its_specs] : *specs) {
    for (const std::string& spec : its_specs) {
      if (const auto release = PluginFor(ecosystem)->ReadSpec(admission, spec, unused))
        named.insert(release->package);
    }
  }
  return named;
}

}  // namespace

void JudgeWithCode(const Context& home, const CodeCheck& check, Report& report,
                   const std::function<void(Context&)>& judge) {
  const std::set<PackageId> named = PackagesNamedIn(home.admission, check.specs);
  std::set<Release> repeated;
  for (int round = 1;; ++round) {
    const auto shortlist = std::make_shared<Shortlist>(named);
    // Copies of the context may outlive this call.
    Context watched = home.Watched(
        [weak = std::weak_ptr(shortlist)](const Admission& admission, const Candidate& candidate) {
          if (const auto alive = weak.lock()) alive->Note(admission, candidate);
        });
    report = Report();
    judge(watched);
    if (report.error()) return;
    if (!CodeRound(home, check, *shortlist, report, repeated).Run(round == kMostRounds)) return;
  }
}

}  // namespace tidegate
