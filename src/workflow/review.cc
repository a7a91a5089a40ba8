#include "workflow/review.h"

#include <algorithm>
#include <set>

#include "core/text.h"
#include "gate/decision_file.h"
#include "gate/decisions.h"
#include "gate/downloads.h"
#include "pipeline/record.h"
#include "resolver/project_edits.h"
#include "store/database.h"

namespace tidegate {
namespace {

bool Refers(const std::string& reference, const ReviewKey& key) {
  if (!Contains(reference, ":")) return reference == key.Id();
  const auto [ecosystem, rest] = Cut(reference, ":");
  const std::size_t split = std::min(rest.find_first_of("@=", 1), rest.size());
  std::string name(rest.substr(0, split));
  if (const auto known = EcosystemNamed(key.ecosystem)) name = known->NormalizeName(name);
  const std::string_view version =
      rest.substr(std::min(rest.find_first_not_of("@=", split), rest.size()));
  return ToLower(ecosystem) == key.ecosystem && name == key.name &&
         (version.empty() || key.version.empty() || version == key.version);
}

/// Every reference must pick something out of `items`, which have a `key`.
template <typename Item>
Result<std::vector<Item>> Pick(const std::vector<Item>& items, const ReviewSelection& selection,
                               std::string_view noun, std::string_view hint) {
  std::map<ReviewKey, Item> picked;
  for (const std::string& reference : selection.references) {
    std::set<ReviewKey> matches;
    for (const Item& item : items) {
      if (!Refers(reference, item.key) ||
          (!selection.rule.empty() && selection.rule != item.key.rule)) {
        continue;
      }
      picked.emplace(item.key, item);
      matches.insert(item.key);
    }
    // An id is short enough for an author to make two findings that share one.
    if (matches.size() > 1 && !Contains(reference, ":")) {
      return Error(Code::kBadInput, "the id {} stands for several findings, which is no accident",
                   reference)
          .Hint("inspect each, and name it as ECOSYSTEM:NAME@VERSION with --rule");
    }
    if (matches.empty()) {
      return Error(Code::kBadInput, "no {} matches '{:.250}'", noun, reference)
          .Hint(std::string(hint));
    }
  }
  std::vector<Item> in_order;
  in_order.reserve(picked.size());
  for (auto& entry : picked) in_order.push_back(std::move(entry.second));
  return in_order;
}

Result<std::vector<Decision>> Save(Context& context, std::string_view event,
                                   std::vector<Decision> decisions) {
  TRY(context.store.ledger().Transaction(Durability::kDurable, [&]() -> Status {
    for (const Decision& decision : decisions) {
      TRY(context.store.reviews().Decide(decision));
      TRY(LogEvent(context, event, ToJson(decision)));
    }
    return Ok{};
  }));
  return decisions;
}

/// Copying decisions between a home and a file must not quietly turn a rejection into an approval.
bool KeepsRejection(Context& context, const Decision& standing, const Decision& incoming) {
  if (standing.approved || !incoming.approved || !standing.IsInForce(context.now())) return false;
  context.progress.Note(
      fmt::format("Keeping {}'s rejection of {}", standing.by, standing.key.Spec()));
  return true;
}

/// Whether writing `incoming` over `kept` would undo what someone decided or revoked since. What
/// has ended may have been revoked, so it still replaces an approval.
bool IsOutOfDate(const Decision& incoming, const Decision& kept, Timestamp now) {
  const bool is_older = incoming.decided_at < kept.decided_at;
  if (!incoming.approved) return is_older && !kept.approved && kept.IsInForce(now);
  const bool was_revoked =
      incoming.decided_at == kept.decided_at && kept.approved && !kept.IsInForce(now);
  return incoming.IsInForce(now) && (is_older || was_revoked);
}

/// A file that was exported before a revocation still holds the approval.
bool KeepsRevocation(Context& context, const Decision& kept, const Decision& incoming) {
  const Timestamp now = context.now();
  if (!kept.approved || kept.IsInForce(now) || !IsOutOfDate(incoming, kept, now)) return false;
  context.progress.Note(fmt::format(
      "The approval of {} has ended here since; `tidegate review approve` gives a new one",
      kept.key.Spec()));
  return true;
}

Result<Release> ParseExactRelease(std::string_view text) {
  const std::size_t split = std::min(text.find_first_of("@=", text.find(':') + 2), text.size());
  const std::optional<PackageId> package =
      TRY(ReleasePattern::Parse(text.substr(0, split))).OnlyPackage();
  const std::string_view version =
      text.substr(std::min(text.find_first_not_of("@=", split), text.size()));
  if (package) {
    if (const auto exact = package->ecosystem().traits().normalize_version(version))
      return Release{*package, *exact};
  }
  std::vector<std::string> examples;
  for (const Ecosystem ecosystem : RegistryEcosystems()) {
    examples.push_back(
        fmt::format("{}:NAME{}1.2.3", NameOf(ecosystem), ecosystem.traits().exact_sign));
  }
  return Error(Code::kBadInput, "'{:.250}' is not one release", text)
      .Hint("give an exact version, as in " + JoinWithOr(examples));
}

/// With those of skipped scripts, which an installer that tidegate only vets for would still run.
Result<std::vector<WaitingReview>> ListUnanswered(Context& context) {
  std::vector<WaitingReview> open = TRY(context.store.reviews().Queued());
  std::erase_if(open, [&](const WaitingReview& review) {
    return context.decisions().Answer(review.key) ||
           (review.lapses_at != 0 && review.lapses_at <= context.now());
  });
  return open;
}

Result<std::vector<WaitingReview>> PickNetworkReviews(Context& context,
                                                      const std::vector<std::string>& references) {
  return Pick(TRY(context.store.reviews().Queued()),
              {references, std::string(NameOf(Rule::kScriptNetwork))},
              "script that tried to reach the network",
              "build the package first, so that its evidence is there");
}

}  // namespace

Result<Timestamp> ExpiryOf(std::string_view text, Timestamp now) {
  if (text.empty()) return 0;
  std::optional<Timestamp> time = ParseTimestamp(text);
  if (const auto days = ParseUnsigned(text.substr(0, text.size() - 1));
      days && *days < 100'000 && text.ends_with('d')) {
    time = now + (static_cast<Timestamp>(*days) * kSecondsPerDay);
  }
  if (time && *time > now) return *time;
  return Error(Code::kBadInput, "'{}' is not a time in the future", text)
      .Hint("give a number of days such as 30d, or a date such as 2030-01-31");
}

Result<std::vector<WaitingReview>> ListWaiting(Context& context) {
  std::vector<WaitingReview> waiting = TRY(ListUnanswered(context));
  std::erase_if(waiting, [&](const WaitingReview& review) {
    return review.key.rule.starts_with("script-") &&
           context.decisions().On(SkipKey(review.key)) != nullptr;
  });
  return waiting;
}

Result<std::vector<Decision>> ApplyRuling(Context& context, const std::set<ReviewKey>& keys,
                                          const Ruling& ruling) {
  if (Trim(ruling.reason).empty()) {
    return Error(Code::kBadInput, "a decision needs a reason").Hint("say why with --reason");
  }
  const Timestamp now = context.now();
  const Timestamp expires_at = TRY(ExpiryOf(ruling.expires, now));
  const std::string by = ruling.by.empty() ? CurrentUser() : ruling.by;
  std::vector<Decision> decisions;
  decisions.reserve(keys.size());
  for (ReviewKey key : keys) {
    const std::optional<DownloadReview> downloads = DownloadReview::Of(key);
    if (downloads && !ruling.fetches_downloads) key.detail = downloads->fingerprint;
    decisions.push_back({std::move(key), ruling.approved, by, ruling.reason, now, expires_at});
  }
  return Save(context, "decision", std::move(decisions));
}

Result<std::vector<Decision>> Decide(Context& context, const ReviewSelection& selection,
                                     const Ruling& ruling) {
  // A rejection may overturn an approval at once; the other way round takes a revocation first.
  const std::vector<WaitingReview> open =
      TRY(ruling.approved ? ListUnanswered(context) : context.store.reviews().Queued());
  std::set<ReviewKey> keys;
  for (const WaitingReview& review : TRY(Pick(
           open, selection, "waiting review",
           "`tidegate review` lists what waits; a finding joins that list when it is vetted"))) {
    keys.insert(review.key);
  }
  return ApplyRuling(context, keys, ruling);
}

Result<std::vector<Decision>> PinDownload(Context& context, const std::string& reference,
                                          const std::string& url, std::string_view sha256,
                                          const Ruling& ruling) {
  Consume(sha256, "sha256:");
  const std::optional<Hash> hash = Hash::FromHex(HashAlgorithm::kSha256, sha256);
  if (!hash) {
    return Error(Code::kBadInput, "a download needs its SHA-256")
        .Hint("give 64 hex digits with --sha256");
  }
  const PinnedDownload download{TRY(Url::Parse(url).As(Code::kBadInput)).secret_text(), *hash};
  std::set<ReviewKey> keys;
  for (WaitingReview& review : TRY(PickNetworkReviews(context, {reference}))) {
    review.key.detail = download.Detail();
    keys.insert(review.key);
  }
  if (keys.size() == 1) return ApplyRuling(context, keys, ruling);
  return Error(Code::kBadInput, "'{}' stands for several archives", reference)
      .Hint("give the id that `tidegate review` shows");
}

Result<std::vector<Decision>> SkipScripts(Context& context, const ReviewSelection& selection,
                                          const Ruling& ruling) {
  std::set<ReviewKey> keys;
  for (const WaitingReview& review : TRY(PickNetworkReviews(context, selection.references)))
    keys.insert(SkipKey(review.key));
  return ApplyRuling(context, keys, ruling);
}

Result<std::vector<Decision>> SetAside(Context& context, const std::string& release,
                                       const std::vector<std::string>& advisories,
                                       const Ruling& ruling) {
  if (Blocks(context.policy.VerdictOf(Rule::kSetAside))) {
    return Error(Code::kBadInput, "the policy's rule set-aside lets no advisory be set aside")
        .Hint("report the mistake to the advisory's publisher");
  }
  const Release exact = TRY(ParseExactRelease(release));
  const Result<Feeds>& feeds = context.feeds();
  if (!feeds) return feeds.error();
  std::vector<std::string> given;
  for (const Advisory& advisory : TRY(feeds->AdvisoriesFor(exact.package))) {
    if (advisory.Affects(exact.version)) given.push_back(advisory.id);
  }
  std::set<ReviewKey> keys;
  for (const std::string& id : advisories) {
    const auto found = std::ranges::find(given, ToLower(id), ToLower);
    if (found == given.end()) {
      return Error(Code::kBadInput, "no feed gives {:.100} for {}", id, exact.ToString())
          .Hint(given.empty() ? "check the name and version with `tidegate vet`"
                              : "they give " + Join(given, ", "));
    }
    keys.insert(SetAsideKey(exact, *found));
  }
  return ApplyRuling(context, keys, ruling);
}

Result<std::vector<Decision>> Revoke(Context& context, const ReviewSelection& selection) {
  const Timestamp now = context.now();
  std::vector<Decision> standing = TRY(context.store.reviews().Decisions());
  std::erase_if(standing, [&](const Decision& decision) { return !decision.IsInForce(now); });
  std::vector<Decision> revoked =
      TRY(Pick(standing, selection, "decision in this home",
               "`tidegate review decisions` lists them; one from a file is removed in that file"));
  // Kept as expired, so that an export carries the revocation into the file.
  for (Decision& decision : revoked) decision.expires_at = now;
  return Save(context, "revocation", std::move(revoked));
}

Result<std::vector<Decision>> ImportDecisions(Context& context, const Path& file) {
  std::vector<Decision> decisions = TRY(LoadDecisions(file));
  std::map<ReviewKey, Decision> kept;
  for (const Decision& decision : TRY(context.store.reviews().Decisions())) {
    kept.emplace(decision.key, decision);
  }
  std::erase_if(decisions, [&](const Decision& decision) {
    const auto ours = kept.find(decision.key);
    if (ours != kept.end() && KeepsRevocation(context, ours->second, decision)) return true;
    const Decision* standing = context.decisions().On(decision.key);
    // A rejection that stands here is lifted by revoking it here, and in no other way.
    return standing != nullptr &&
           (KeepsRejection(context, *standing, decision) || !standing->approved);
  });
  return Save(context, "decision", std::move(decisions));
}

Result<std::vector<Decision>> ExportDecisions(Context& context, const Path& file) {
  std::vector<Decision> decisions = TRY(context.store.reviews().Decisions());
  if (Exists(file)) {
    for (Decision& earlier : TRY(LoadDecisions(file))) {
      const auto ours = std::ranges::find(decisions, earlier.key, &Decision::key);
      if (ours == decisions.end()) {
        decisions.push_back(std::move(earlier));
      } else if (KeepsRejection(context, earlier, *ours) ||
                 IsOutOfDate(*ours, earlier, context.now())) {
        *ours = std::move(earlier);
      }
    }
  }
  TRY(MakeDirectories(file.parent_path() / "."));
  TRY(ReplaceFile(TRY(FileBehind(file, true)), FormatDecisions(decisions)));
  return decisions;
}

Json ToJson(const ReviewKey& key) {
  return Json::Object({{"id", key.Id()},
                       {"ecosystem", key.ecosystem},
                       {"name", key.name},
                       {"version", NullIfEmpty(key.version)},
                       {"integrity", NullIfEmpty(key.integrity)},
                       {"rule", key.rule},
                       {"detail", NullIfEmpty(key.detail)}});
}

Json ToJson(const Decision& decision) {
  return ToJson(decision.key)
      .Add("outcome", decision.approved ? "approved" : "rejected")
      .Add("by", decision.by)
      .Add("reason", decision.reason)
      .Add("decided_at", FormatTimestamp(decision.decided_at))
      .Add("expires_at", decision.expires_at == 0 ? Json() : FormatTimestamp(decision.expires_at));
}

}  // namespace tidegate
