// Weighs what a release's code can do against what the release before could.

#include <algorithm>
#include <optional>
#include <utility>

#include "core/text.h"
#include "verifier/code/clues.h"
#include "verifier/code/code_facts.h"
#include "verifier/code/deed_log.h"

namespace tidegate {
namespace code {
namespace {

using Did = CodeDeed::Kind;
using Weight = CodeConcern::Weight;
using Verdict = std::optional<Weight>;

constexpr std::size_t kMostConcerns = 8;
/// In a large bundle values can blur until everything seems to reach every request. That is too
/// unsure for a denial, which no reviewer can lift.
constexpr std::uint32_t kMostPlacesOfASureLeak = 8;

bool IsMarked(const CodeDeed& deed, std::uint8_t marks) {
  return (deed.marks & marks) != 0;
}

template <typename... Kinds>
bool IsBeside(const CodeDeed& deed, Kinds... kinds) {
  return (deed.beside & (CodeDeed::Bit(kinds) | ...)) != 0;
}

bool HasHostAsSubject(const CodeDeed& deed) {
  return deed.kind <= Did::kMayContact && !deed.subject.empty();
}

Verdict SuspiciousIf(bool is_suspicious, Verdict otherwise = Weight::kNotable) {
  return is_suspicious ? Weight::kSuspicious : otherwise;
}

Verdict NotableIf(bool is_notable) {
  return is_notable ? Verdict(Weight::kNotable) : std::nullopt;
}

/// Only pairs count, and only those that honest packages do not have.
Verdict WeighAlone(const CodeDeed& deed) {
  const bool has_host = HasHostAsSubject(deed);
  const bool is_at_load = IsMarked(deed, CodeDeed::kAtLoad);
  const bool is_furtive = IsMarked(deed, CodeDeed::kDisguised) || IsIpAddress(deed.subject);
  switch (deed.kind) {
    case Did::kSendsEnvironment:
      return has_host ? Weight::kSecrets : SuspiciousIf(is_at_load || is_furtive);
    case Did::kSendsCredentials:
    case Did::kSendsUserFiles:
      return SuspiciousIf(has_host || is_furtive, NotableIf(is_at_load));
    case Did::kSendsWalletKey:
    case Did::kSendsToken:
      return SuspiciousIf(
          IsMarked(deed, CodeDeed::kDisguised) || (has_host && IsMarked(deed, CodeDeed::kOverDns)),
          std::nullopt);
    case Did::kSendsIdentity:
      return SuspiciousIf(has_host && is_at_load, std::nullopt);
    case Did::kRunsRemoteCode:
      return SuspiciousIf(is_furtive || (has_host && is_at_load), NotableIf(has_host));
    case Did::kFetchesAndRuns:
      return SuspiciousIf(is_furtive || (is_at_load && IsMarked(deed, CodeDeed::kDetached)),
                          NotableIf(is_at_load));
    case Did::kOpensShell:
      return SuspiciousIf(has_host);
    case Did::kContacts:
      return NotableIf(IsMarked(deed, CodeDeed::kDisguised));
    case Did::kRunsHiddenCode:
    case Did::kCopiesMail:
    case Did::kPaysAddress:
      return Weight::kSuspicious;
    case Did::kDropsAndRuns:
    case Did::kDestroysFiles:
    case Did::kWritesStartupFile:
      return SuspiciousIf(is_at_load, std::nullopt);
    case Did::kHidesName:
      return SuspiciousIf(IsMarked(deed, CodeDeed::kDisguised), std::nullopt);
    case Did::kObfuscated:
      return SuspiciousIf(IsBeside(deed, Did::kHooks, Did::kUsesWallet, Did::kStartsProcess,
                                   Did::kUsesNetwork, Did::kEvaluates, Did::kRunsDecodedCode));
    case Did::kHooks:
      return SuspiciousIf(IsBeside(deed, Did::kNamesWallet), std::nullopt);
    case Did::kLoopsForEver:
    case Did::kUnread:
    case Did::kTooIntricate:
      return Weight::kNotable;
    default:
      return std::nullopt;
  }
}

/// Of what an update has gained, this much may well be a new feature, or a fault of reading.
bool IsDoubtfulGain(const CodeDeed& deed) {
  if (deed.count > kMostPlacesOfASureLeak) return true;
  if (WeighAlone(deed) >= Weight::kSuspicious || IsMarked(deed, CodeDeed::kDisguised)) return false;
  switch (deed.kind) {
    case Did::kSendsCredentials:
    case Did::kFetchesAndRuns:
    case Did::kRunsDecodedCode:
      return !IsMarked(deed, CodeDeed::kAtLoad);
    case Did::kContacts:
    case Did::kMayContact:
    case Did::kDestroysFiles:
    case Did::kWritesStartupFile:
    case Did::kHooks:
    case Did::kUnread:
    case Did::kTooIntricate:
      return true;
    default:
      return false;
  }
}

class Comparison {
 public:
  Comparison(const CodeFacts& now, const CodeFacts& before, bool is_new_major)
      : now_(now), before_(before), is_new_major_(is_new_major) {}

  bool IsNewAddress(const CodeDeed& deed) const {
    if (deed.subject.empty() || std::ranges::binary_search(before_.addresses, deed.subject)) {
      return false;
    }
    return std::ranges::none_of(before_.deeds, [&](const CodeDeed& old) {
      return old.subject == deed.subject && (deed.subject != DeedLog::kOtherSubjects ||
                                             (old.kind == deed.kind && old.count >= deed.count));
    });
  }

  Verdict Weigh(const CodeDeed& deed) const {
    if (deed.kind <= Did::kContacts) return WeighTraffic(deed);
    if (deed.kind == Did::kMayContact) {
      return SuspiciousIf(
          IsNewAddress(deed) && !IsEverydayHost(deed.subject) && DoesMore(Did::kUsesNetwork),
          std::nullopt);
    }
    const CodeDeed* const old = Find(deed.kind, deed.subject);
    const bool is_gained = old == nullptr;
    const bool is_now_at_load =
        IsMarked(deed, CodeDeed::kAtLoad) && (is_gained || !IsMarked(*old, CodeDeed::kAtLoad));
    switch (deed.kind) {
      case Did::kRunsHiddenCode:
      case Did::kDropsAndRuns:
      case Did::kObfuscated:
      case Did::kLoopsForEver:
      case Did::kUnread:
        return SuspiciousIf(is_gained || is_now_at_load || deed.count > old->count, std::nullopt);
      case Did::kDestroysFiles:
      case Did::kWritesStartupFile:
      case Did::kHidesName:
      case Did::kTooIntricate:
        return SuspiciousIf(is_gained || is_now_at_load, std::nullopt);
      case Did::kRunsDecodedCode:
        return SuspiciousIf(is_now_at_load || (is_gained && !Could(Did::kEvaluates)),
                            NotableIf(is_gained));
      case Did::kPaysAddress:
      case Did::kCopiesMail:
      case Did::kEnablesAndRuns:
      case Did::kNamesWallet:
        return SuspiciousIf(is_gained, std::nullopt);
      case Did::kSendsMail:
        return SuspiciousIf(IsNewAddress(deed), std::nullopt);
      case Did::kUsesWallet:
        return SuspiciousIf(is_gained && !Could(Did::kNamesWallet), std::nullopt);
      case Did::kHooks:
        return is_gained ? WeighHook(deed) : std::nullopt;
      case Did::kStartsProcess:
        return SuspiciousIf(
            is_now_at_load && IsMarked(deed, CodeDeed::kDetached | CodeDeed::kInterpreter),
            NotableIf(is_now_at_load));
      case Did::kReadsCredentials:
        return SuspiciousIf(is_gained && IsBeside(deed, Did::kUsesNetwork),
                            NotableIf(is_now_at_load));
      case Did::kUsesNetwork:
      case Did::kWritesOutside:
        return NotableIf(is_now_at_load);
      default:
        return std::nullopt;
    }
  }

 private:
  const CodeDeed* Find(Did kind, std::string_view subject) const {
    const auto found = std::ranges::find_if(before_.deeds, [&](const CodeDeed& old) {
      return old.kind == kind && old.subject == subject;
    });
    return found == before_.deeds.end() ? nullptr : &*found;
  }

  bool Could(Did kind) const {
    return std::ranges::find(before_.deeds, kind, &CodeDeed::kind) != before_.deeds.end();
  }

  bool DoesMore(Did kind) const {
    const auto deed = std::ranges::find(now_.deeds, kind, &CodeDeed::kind);
    const CodeDeed* const old = Find(kind, "");
    return deed != now_.deeds.end() && (old == nullptr || deed->count > old->count);
  }

  /// Whether the release before named another host of the same domain. Only the usual subdomains
  /// count, as under some domains anyone can rent one.
  bool IsKnownSite(std::string_view host) const {
    const std::vector<std::string_view> labels = Split(host, ".");
    if (labels.size() != 3 || labels[1].size() <= 3 ||
        !IsAmong(labels[0], "api docs download downloads cdn static auth app status")) {
      return false;
    }
    const std::string_view site = host.substr(labels[0].size());
    return std::ranges::any_of(before_.addresses, [&](const std::string& address) {
      return address == site.substr(1) || address.ends_with(site);
    });
  }

  /// A client's new major version commonly talks to a new service.
  bool IsEverydayHost(std::string_view host) const {
    return IsKnownSite(host) || (is_new_major_ && Could(Did::kUsesNetwork));
  }

  Verdict WeighHook(const CodeDeed& deed) const {
    const bool has_new_host = std::ranges::any_of(now_.deeds, [&](const CodeDeed& other) {
      return other.kind == Did::kContacts && IsNewAddress(other);
    });
    return SuspiciousIf(has_new_host || IsBeside(deed, Did::kNamesWallet, Did::kObfuscated) ||
                        IsBeside(deed, Did::kHidesName, Did::kUsesWallet) ||
                        (!IsMarked(deed, CodeDeed::kByHelper) && !Could(Did::kHooks)));
  }

  Verdict WeighTraffic(const CodeDeed& deed) const {
    const bool is_new_host = IsNewAddress(deed);
    const CodeDeed* const old = Find(deed.kind, deed.subject);
    const bool is_disguised = IsMarked(deed, CodeDeed::kDisguised) &&
                              (old == nullptr || !IsMarked(*old, CodeDeed::kDisguised));
    if (old != nullptr && !is_new_host && !is_disguised) return std::nullopt;
    const bool was_offline = !Could(Did::kUsesNetwork);
    const bool is_elsewhere = is_new_host || is_disguised;
    const bool is_at_load = IsMarked(deed, CodeDeed::kAtLoad);
    switch (deed.kind) {
      case Did::kSendsEnvironment:
      case Did::kSendsCredentials:
        if (Could(deed.kind)) return SuspiciousIf(is_elsewhere, std::nullopt);
        return is_elsewhere || was_offline ? Weight::kSecrets : Weight::kSuspicious;
      case Did::kSendsWalletKey:
      case Did::kSendsUserFiles:
        return SuspiciousIf(is_elsewhere || was_offline, NotableIf(!Could(deed.kind)));
      case Did::kSendsToken:
      case Did::kSendsIdentity:
        return SuspiciousIf(is_elsewhere, NotableIf(HasHostAsSubject(deed) && !Could(deed.kind)));
      case Did::kContacts:
        return SuspiciousIf(is_disguised || (is_new_host && (was_offline || is_at_load ||
                                                             !IsEverydayHost(deed.subject))),
                            NotableIf(is_new_host));
      default:
        return SuspiciousIf(is_elsewhere || !Could(deed.kind), std::nullopt);
    }
  }

  const CodeFacts& now_;
  const CodeFacts& before_;
  bool is_new_major_;
};

/// "{}" stands for the subject.
std::string_view WordsFor(Did kind) {
  constexpr std::string_view kWords[CodeDeed::kKindCount] = {
      "sends the whole environment to {}",
      "sends a file of credentials to {}",
      "sends a private key or a seed to {}",
      "sends a secret from the environment to {}",
      "sends the user's files to {}",
      "sends the name of the machine or its user to {}",
      "runs code from {}",
      "starts a program after a download from {}",
      "connects a shell to {}",
      "contacts {}",
      "may contact {}",
      "runs code that it keeps encoded",
      "runs text that it decodes or keeps as data",
      "decodes a file of its own and starts a program",
      "makes a file executable and starts a program",
      "disguises the name of {}",
      "has obfuscated code",
      "replaces {}",
      "calls on a wallet",
      "gives a wallet the fixed address {}",
      "copies mail to {}",
      "names a wallet's address",
      "overwrites or deletes the user's files",
      "writes to a file that the system or a shell runs",
      "writes outside the project",
      "loops for ever",
      "reads a file of credentials",
      "sends mail to {}",
      "starts a process",
      "uses the network",
      "evaluates text",
      "has code that could not be read: it is {}",
      "has code too intricate to follow",
  };
  return kWords[static_cast<int>(kind)];
}

std::string Describe(const CodeDeed& deed, std::string_view lacking_version) {
  std::string subject = deed.subject == DeedLog::kOtherSubjects ? "one of many" : deed.subject;
  if (subject.empty()) {
    subject = IsMarked(deed, CodeDeed::kDisguised) ? "a host whose name is encoded" : "the network";
  } else if (!lacking_version.empty()) {
    subject += ", which " + std::string(lacking_version) + " did not name";
  }
  std::string words = ReplaceAll(WordsFor(deed.kind), "{}", subject);
  if (deed.kind == Did::kStartsProcess && IsMarked(deed, CodeDeed::kDetached)) {
    words = "starts a detached process";
  }
  if (IsMarked(deed, CodeDeed::kAtLoad) && deed.kind != Did::kUnread) {
    words += lacking_version.empty() ? " when it is loaded" : ", when it is loaded";
  }
  return words;
}

}  // namespace
}  // namespace code

std::vector<CodeConcern> CompareCode(const CodeFacts& now, const CodeFacts* before,
                                     std::string_view before_version, bool is_new_major) {
  std::optional<code::Comparison> comparison;
  if (before != nullptr) comparison.emplace(now, *before, is_new_major);
  std::vector<CodeConcern> concerns;
  for (const CodeDeed& deed : now.deeds) {
    auto weight = comparison ? comparison->Weigh(deed) : code::WeighAlone(deed);
    if (!weight) continue;
    if (deed.count > code::kMostPlacesOfASureLeak)
      weight = std::min(*weight, CodeConcern::Weight::kSuspicious);
    const bool is_new_host =
        comparison && code::HasHostAsSubject(deed) && comparison->IsNewAddress(deed);
    // The deeds come gravest first, and a lesser one on the same line adds nothing.
    const bool is_said = std::ranges::any_of(concerns, [&](const CodeConcern& said) {
      return said.weight >= *weight && !said.places.empty() && !deed.places.empty() &&
             std::ranges::find(said.places, deed.places[0]) != said.places.end();
    });
    if (is_said) continue;
    concerns.push_back({*weight,
                        (before != nullptr ? "now " : "") +
                            code::Describe(deed, is_new_host ? before_version : ""),
                        deed.places, !comparison || code::IsDoubtfulGain(deed)});
  }
  std::ranges::stable_sort(concerns, std::greater(), &CodeConcern::weight);
  if (concerns.size() > code::kMostConcerns) concerns.resize(code::kMostConcerns);
  return concerns;
}

}  // namespace tidegate
