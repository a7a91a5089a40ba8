// The gate's rules about what a script did, or a release when it was loaded.

#include <algorithm>

#include "core/digest.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "gate/downloads.h"
#include "gate/finding.h"
#include "gate/gate.h"
#include "gate/known_paths.h"

namespace tidegate {
namespace {

using Facts = std::set<std::string>;

constexpr const char* kUnlessItsPurpose =
    "do not use this release, unless that is its purpose: policy can then grant it the path";

/// All that was seen, one fact a line, for whoever has to decide.
std::string Account(const ScriptFacts& run) {
  const Behaviour& seen = run.behaviour;
  std::string text;
  const auto list = [&](std::string_view verb, const auto& facts) {
    constexpr std::size_t kShown = 20;
    for (std::size_t count = 0; const std::string_view fact : facts) {
      if (count++ < kShown) text += fmt::format("{} {:.300}\n", verb, ReplaceAll(fact, "\n", " "));
    }
    if (facts.size() > kShown) text += fmt::format("{} {} more\n", verb, facts.size() - kShown);
  };
  list("ran", seen.commands);
  list("looked up", seen.names);
  list("connected to", seen.connections);
  list("asked for", seen.refused_requests);
  list("was served", seen.downloads);
  list("read", seen.keys_read);
  list("read", seen.settings_read);
  list("leaked", seen.leaks);
  list("tried to write", seen.writes_tried);
  list("changed", seen.changed_elsewhere);
  list("left running", seen.left_running);
  // With a prefix, so that the script's words cannot pass for the watcher's.
  list("printed", Words(run.output, "\r\n"));
  return text;
}

class BehaviourJudge {
 public:
  BehaviourJudge(const Gate& gate, const Release& release, const ScriptFacts& run)
      : gate_(gate), release_(release), run_(run), seen_(run.behaviour) {}

  std::vector<Finding> Run() && {
    constexpr const char* kDoNotUse = "do not use this release, and report it to its registry";
    Raise(Rule::kScriptSecrets, "read decoy credentials", seen_.keys_read, kDoNotUse);
    Raise(Rule::kScriptSecrets, "copied decoy credentials", seen_.leaks, kDoNotUse);
    if (run_.is_load) {
      CheckLoad();
    } else {
      CheckSettings();
      CheckWrites();
      CheckNetwork();
    }
    Raise(Rule::kScriptDaemon, "left a process running", seen_.left_running, "");
    if (!seen_.gap.empty()) {
      findings_.push_back(gate_.Raise(
          release_, "", Rule::kCouldNotCheck,
          fmt::format("not all that {} was seen: {}",
                      run_.is_load ? "it did when loaded" : "its script did", seen_.gap),
          "build again; if it happens again, do not use this release"));
    }
    // Once is enough on a screen, but each review must stand by itself.
    bool is_told = false;
    for (Finding& finding : findings_) {
      if (finding.review || (Blocks(finding.verdict) && !is_told)) finding.output = Account(run_);
      is_told |= !finding.output.empty();
    }
    CheckResults();
    return std::move(findings_);
  }

 private:
  void Raise(Rule rule, std::string_view deed, const Facts& facts, std::string next_step) {
    if (facts.empty()) return;
    findings_.push_back(
        gate_.Raise(release_, run_.integrity, rule,
                    fmt::format("{} {}: {}", run_.is_load ? "when loaded, it" : "its script", deed,
                                FirstFew(facts)),
                    std::move(next_step), FingerprintOf(facts)));
  }

  /// Nothing is downloaded for a load, and nothing that it writes is kept.
  void CheckLoad() {
    Facts tampered = seen_.writes_tried;
    tampered.insert(seen_.changed_elsewhere.begin(), seen_.changed_elsewhere.end());
    Raise(Rule::kScriptTamper, "tried to change what is not its own", tampered, kUnlessItsPurpose);
    Raise(Rule::kScriptNetwork, "tried to reach the network", NetworkAttempts(seen_), "");
    if (run_.hang.empty()) return;
    findings_.push_back(gate_.Raise(release_, run_.integrity, Rule::kLoadHang,
                                    "when loaded, it " + run_.hang,
                                    "choose another release; if it is only slow, raise [code] "
                                    "load_timeout_seconds in the policy"));
  }

  void CheckSettings() {
    if (seen_.settings_read.empty() || !seen_.keys_read.empty() || !seen_.leaks.empty()) return;
    Raise(Rule::kScriptSecrets, "read settings that may hold a token, as honest tools also do",
          seen_.settings_read, "");
    findings_.back().verdict = std::min(findings_.back().verdict, Verdict::kWarn);
    findings_.back().review.reset();
  }

  bool IsAccepted(const Facts& attempts) const {
    return gate_
               .Raise(release_, run_.integrity, Rule::kScriptNetwork, "", "",
                      FingerprintOf(attempts))
               .verdict == Verdict::kAllow;
  }

  std::string SkipOffer() const {
    if (run_.is_source_build) return "";
    return gate_.decisions().SkipsScripts(release_, run_.integrity)
               ? ". A reviewer chose to skip the script, but this installer would run it"
               : ". `tidegate review skip` installs the package without its script";
  }

  /// Downloads get a finding of their own, since approving them does more than let it pass.
  void CheckNetwork() {
    Facts others = NetworkAttempts(seen_);
    if (others.empty() || IsAccepted(others)) return;
    const bool takes_approvals = gate_.VerdictOf(Rule::kScriptNetwork) == Verdict::kReview;
    Facts downloads;
    Facts unfetchable;
    DownloadReview review;
    for (const std::string& request : seen_.refused_requests) {
      const std::string attempt(Cut(request, "?").first);
      const std::optional<std::string_view> url = DownloadUrlOf(request);
      if (url && takes_approvals &&
          gate_.decisions().ApprovalToFetch(release_, run_.integrity, *url) != nullptr) {
        others.erase(attempt);
      } else if (url && (review.folders.size() < kMostDownloadFolders || review.Covers(*url))) {
        review.folders.insert(DownloadFolderOf(*url));
        downloads.insert(attempt);
        others.erase(attempt);
      } else {
        unfetchable.insert(attempt);
      }
    }
    others.merge(unfetchable);
    review.fingerprint = FingerprintOf(downloads);
    if (!downloads.empty() && !IsAccepted(downloads)) RaiseDownloads(downloads, review);
    if (others.empty()) return;
    Raise(Rule::kScriptNetwork, "tried to reach the network", others, "");
    if (run_.has_failed && downloads.empty() && findings_.back().review) {
      findings_.back().message +=
          ". It then failed, and approval alone cannot help: only a GET for a plain URL is "
          "fetched. `tidegate review pin` gives it a file by URL and hash" +
          SkipOffer();
    }
  }

  void RaiseDownloads(const Facts& requests, const DownloadReview& review) {
    Facts urls;
    for (const std::string& request : requests) urls.emplace(Cut(request, " ").second);
    constexpr std::size_t kShownUrls = 4;
    Finding finding = gate_.Raise(
        release_, run_.integrity, Rule::kScriptNetwork,
        fmt::format("its script tried to download {}", FirstFew(urls, ", ", kShownUrls)), "",
        review.Detail());
    if (run_.is_compiled_instead) {
      finding.message += ", and is compiled meanwhile";
      // The run that compiles is judged by itself. The review stays, as an offer.
      finding.verdict = Verdict::kAllow;
    } else if (run_.has_failed) {
      finding.message += ", and failed, so approval with no download cannot help";
    }
    if (finding.review) {
      finding.message += fmt::format(
          ". On approval the host fetches and pins what it asks for below {}, up to {} URLs of {} "
          "bytes, and runs it again{}",
          Join(review.folders, ", "), kMostDownloads, kDownloadUrlBytes, SkipOffer());
    }
    findings_.push_back(std::move(finding));
  }

  /// Whether a change that was not watched is one that the package may miss.
  bool IsMissed(std::string_view path) const {
    // Older runs did not watch its own places.
    if (Consume(path, "/app/")) return !IsPlaceOf(release_.package, PlaceOf(path));
    if (!Consume(path, "/home/sandbox/") || seen_.downloads.empty()) return false;
    return !IsToolFolder(Cut(path, "/").first) &&
           std::ranges::none_of(run_.granted_paths, [&](const std::string& granted) {
             return IsWithin(granted, JoinPath("~", path));
           });
  }

  /// For a scoped package gyp makes a folder for its stray makefiles. Any other file in there is
  /// judged by itself.
  bool IsGypsFolder(const std::string& path) const {
    const auto below = seen_.writes_tried.lower_bound(path + "/");
    return path.ends_with("/node-addon-api") && below != seen_.writes_tried.end() &&
           IsWithin(*below, path) && ClassifyWrite(*below) == WrittenPlace::kScratch;
  }

  void CheckWrites() {
    Facts tampered;
    Facts discarded(run_.dropped_places.begin(), run_.dropped_places.end());
    for (const std::string& path : seen_.writes_tried) {
      if (ClassifyWrite(path) == WrittenPlace::kProtected && !IsBytecodeCache(path))
        tampered.insert(path);
    }
    for (const std::string& path : seen_.changed_elsewhere) {
      const WrittenPlace place = ClassifyWrite(path);
      if (place == WrittenPlace::kProtected) tampered.insert(path);
      const bool is_in_home = place == WrittenPlace::kScratch && IsWithin(path, "/home/sandbox");
      if ((place == WrittenPlace::kProject || is_in_home) && IsMissed(path))
        discarded.insert(is_in_home ? ReplaceAll(path, "/home/sandbox", "~") : path);
    }
    std::erase_if(tampered, [&](const std::string& path) { return IsGypsFolder(path); });
    Raise(Rule::kScriptTamper, "tried to change what is not its own", tampered, kUnlessItsPurpose);
    Raise(Rule::kDroppedEntry, "wrote outside its folder, which is not kept", discarded,
          "if the package needs those files, the policy can keep them: see [[scripts.grant]]");
  }

  void CheckResults() {
    if (const std::vector<std::string>& paths = run_.varying_paths; !paths.empty()) {
      findings_.push_back(gate_.Raise(
          release_, run_.integrity, Rule::kNotReproducible,
          fmt::format("two runs of its script differ in {}: {:.600}", Count(paths.size(), "file"),
                      Join(paths, ", ")),
          "another machine will get another digest; build the image once, and share it"));
      findings_.back().output = Join(paths, "\n");
    }
    if (const std::vector<std::string>& links = run_.dropped_links; !links.empty()) {
      findings_.push_back(gate_.Raise(
          release_, run_.integrity, Rule::kDroppedEntry,
          fmt::format(
              "dropped {} that its script made and that may lead out of node_modules, such as '{}'",
              Count(links.size(), "link"), links.front())));
    }
  }

  const Gate& gate_;
  const Release& release_;
  const ScriptFacts& run_;
  const Behaviour& seen_;
  std::vector<Finding> findings_;
};

/// What it did for want of a download or a place that it now has says nothing of its next run.
void ForgetWhatWasLacking(const Policy& policy, const Decisions& decisions, const Release& release,
                          ScriptFacts& run) {
  Behaviour& seen = run.behaviour;
  for (const PinnedDownload& download : decisions.DownloadsPinnedFor(release, run.integrity)) {
    if (std::ranges::count(run.served_urls, download.url) == 0)
      seen.connections = seen.names = seen.refused_requests = {};
  }
  for (const std::string& path : policy.scripts.GrantedPaths(release)) {
    if (std::ranges::count(run.granted_paths, path) > 0) continue;
    seen.writes_tried = seen.changed_elsewhere = {};
    run.dropped_places.clear();
  }
}

void ForgetWhatLoadMayDo(const Policy& policy, const Release& release, ScriptFacts& run) {
  // With more time it is loaded again.
  if (run.timeout_seconds < policy.code.load_timeout_seconds) run.hang.clear();
  for (const std::string& granted : policy.scripts.GrantedPaths(release)) {
    std::string_view rest = granted;
    const std::string_view top = Consume(rest, "~/") ? "/home/sandbox" : "/app";
    const auto is_granted = [&](const std::string& path) {
      return IsWithin(path, JoinPath(top, rest));
    };
    std::erase_if(run.behaviour.writes_tried, is_granted);
    std::erase_if(run.behaviour.changed_elsewhere, is_granted);
  }
}

}  // namespace

std::vector<Finding> Gate::JudgeScript(const Release& release, ScriptFacts run) const {
  if (run.is_load) {
    ForgetWhatLoadMayDo(policy_, release, run);
  } else {
    ForgetWhatWasLacking(policy_, decisions(), release, run);
  }
  std::vector<Finding> findings = BehaviourJudge(*this, release, run).Run();
  for (Finding& finding : findings) {
    finding.is_about_code = run.is_load && finding.rule != Rule::kCouldNotCheck;
    if (!run.suspects.empty())
      finding.message += fmt::format(". That may be the doing of {}", FirstFew(run.suspects));
  }
  // A script runs its dependencies' code too. Once one of them is denied, that may be to blame,
  // which is for a reviewer to say.
  const auto is_denied = [&](const std::string& text) {
    const std::optional<Release> dependency = ReleaseBeside(release, text);
    return dependency && WorstOf(JudgeListed(*dependency)) == Verdict::kDeny;
  };
  if (WorstOf(findings) != Verdict::kDeny ||
      (run.suspects.empty() && std::ranges::none_of(run.dependencies, is_denied)))
    return findings;
  for (Finding& finding : findings) {
    if (finding.verdict != Verdict::kDeny) continue;
    finding.verdict = Verdict::kReview;
    finding.next_step =
        run.suspects.empty()
            ? "a package that it depended on is denied by now, and may have done this"
            : "use none of them until it is known whose code does this";
    finding.output = Account(run);
    Settle(release, run.integrity, finding);
  }
  return findings;
}

}  // namespace tidegate
