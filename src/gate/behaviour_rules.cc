#include "gate/behaviour_rules.h"

#include <algorithm>

#include "core/digest.h"
#include "core/text.h"
#include "gate/first_few.h"
#include "gate/known_paths.h"

namespace tidegate {
namespace {

using Facts = std::set<std::string>;

constexpr std::string_view kDownloadMark = "download ";

std::string Fingerprint(const Facts& facts) {
  return Digest::Of(Join(facts, std::string(1, '\0'))).Hex();
}

/// All that was seen, one fact a line, for whoever has to decide.
std::string Account(const ObservedRun& run) {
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

std::string_view HostOf(std::string_view request) {
  const std::string_view authority = Cut(Cut(request, "://").second, "/").first;
  return Cut(authority, ":").first;
}

/// Queries are left out: they often hold a time or a random number, and no two runs would agree.
Facts NetworkAttempts(const Behaviour& seen) {
  Facts attempts = seen.connections;
  Facts names = seen.names;
  for (const std::string& url : seen.downloads) names.erase(ToLower(HostOf(url)));
  for (const std::string& request : seen.refused_requests) {
    attempts.emplace(Cut(request, "?").first);
    names.erase(ToLower(HostOf(request)));
  }
  attempts.merge(names);
  return attempts;
}

class BehaviourJudge {
 public:
  BehaviourJudge(const Gate& gate, const ObservedRun& run)
      : gate_(gate), run_(run), seen_(run.behaviour) {}

  std::vector<Finding> Run() && {
    constexpr const char* kDoNotUse = "do not use this release, and report it to its registry";
    Raise(Rule::kScriptSecrets, "read decoy credentials", seen_.keys_read, kDoNotUse);
    Raise(Rule::kScriptSecrets, "copied decoy credentials", seen_.leaks, kDoNotUse);
    CheckSettings();
    CheckWrites();
    Raise(Rule::kScriptNetwork, "tried to reach the network", NetworkAttempts(seen_),
          seen_.refused_requests.empty()
              ? ""
              : "if it needs a download, a reviewer can pin that with `tidegate review pin`");
    Raise(Rule::kScriptDaemon, "left a process running", seen_.left_running, "");
    if (!seen_.gap.empty()) {
      findings_.push_back(gate_.Raise(run_.release, "", Rule::kCouldNotCheck,
                                      "not all that its script did was seen: " + seen_.gap,
                                      "build again; if it happens again, do not use this release"));
    }
    // Once is enough on a screen, but each review must stand by itself.
    bool is_told = false;
    for (Finding& finding : findings_) {
      if (finding.review || (Blocks(finding.verdict) && !is_told)) finding.output = Account(run_);
      is_told |= !finding.output.empty();
    }
    return std::move(findings_);
  }

 private:
  void Raise(Rule rule, std::string_view deed, const Facts& facts, std::string next_step) {
    if (facts.empty()) return;
    findings_.push_back(gate_.Raise(run_.release, run_.integrity, rule,
                                    fmt::format("its script {}: {}", deed, FirstFew(facts)),
                                    std::move(next_step), Fingerprint(facts)));
  }

  void CheckSettings() {
    if (seen_.settings_read.empty() || !seen_.keys_read.empty() || !seen_.leaks.empty()) return;
    Raise(Rule::kScriptSecrets, "read settings that may hold a token, as honest tools also do",
          seen_.settings_read, "");
    findings_.back().verdict = std::min(findings_.back().verdict, Verdict::kWarn);
    findings_.back().review.reset();
    findings_.back().archive.reset();
  }

  void CheckWrites() {
    Facts tampered;
    Facts discarded;
    for (const std::string& path : seen_.writes_tried) {
      if (ClassifyWrite(path) == WrittenPlace::kProtected && !IsBytecodeCache(path))
        tampered.insert(path);
    }
    for (const std::string& path : seen_.changed_elsewhere) {
      const WrittenPlace place = ClassifyWrite(path);
      if (place == WrittenPlace::kProtected) tampered.insert(path);
      if (place == WrittenPlace::kProject) discarded.insert(path);
    }
    Raise(Rule::kScriptTamper, "tried to change what is not its own", tampered,
          "do not use this release, unless that is its purpose: policy can then grant it the path");
    Raise(Rule::kDroppedEntry, "wrote outside its folder, which is not kept", discarded,
          "if the package needs those files, policy can grant it the path");
  }

  const Gate& gate_;
  const ObservedRun& run_;
  const Behaviour& seen_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> JudgeBehaviour(const Gate& gate, const ObservedRun& run) {
  return BehaviourJudge(gate, run).Run();
}

std::string PinnedDownload::Detail() const {
  return fmt::format("{}{} {}", kDownloadMark, sha256.Hex(), url);
}

std::vector<PinnedDownload> DownloadsPinnedFor(const Gate& gate, const Release& release,
                                               const std::string& integrity) {
  std::vector<PinnedDownload> downloads;
  for (const Decision* decision :
       gate.DecisionsAbout(NameOf(release.package.ecosystem()), release.package.name())) {
    const ReviewKey& key = decision->key;
    std::string_view detail = key.detail;
    if (!decision->approved || key.rule != NameOf(Rule::kScriptNetwork) ||
        key.version != release.version || key.integrity != integrity ||
        !Consume(detail, kDownloadMark)) {
      continue;
    }
    const auto [hex, url] = Cut(detail, " ");
    if (const auto sha256 = Hash::FromHex(HashAlgorithm::kSha256, hex))
      downloads.push_back({std::string(url), *sha256});
  }
  return downloads;
}

bool AreAllPinned(std::string_view detail, const std::vector<PinnedDownload>& downloads) {
  Behaviour asked;
  for (const PinnedDownload& download : downloads)
    asked.refused_requests.insert("GET " + download.url);
  return detail == Fingerprint(NetworkAttempts(asked));
}

}  // namespace tidegate
