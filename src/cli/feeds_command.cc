#include <algorithm>

#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/manual/ecosystem_help.h"
#include "cli/output.h"
#include "core/text.h"
#include "core/unicode.h"
#include "gate/feeds/feeds.h"
#include "gate/report_json.h"
#include "workflow/feeds/feeds.h"

namespace tidegate::cli {
namespace {

constexpr std::string_view kAuditNote = "run `tidegate audit` to check stored images again";

struct FeedsOptions {
  std::vector<std::string> names;
  std::string location;
  std::string name;
  std::string format;
  std::string ecosystem;
  std::int64_t top = 0;
  bool if_due = false;
};

Json ToJson(const FeedStatus& status, std::string_view state) {
  return Json::Object({{"name", status.name},
                       {"state", state},
                       {"format", NameOf(status.format)},
                       {"entries", status.entries},
                       {"updated_at", FormatTimestamp(status.updated_at)},
                       {"source", status.source}});
}

std::string SummarizeUpdate(const FeedUpdate& update) {
  const FeedStatus& status = update.status;
  std::string text =
      fmt::format("{}: {}, {} ({})\n", status.name, update.has_changed ? "updated" : "unchanged",
                  Count(status.entries, status.format == FeedFormat::kOsv ? "record" : "name"),
                  NameOf(status.format));
  if (update.skipped.count == 0) return text;
  return text + fmt::format("  skipped {}, such as {}\n", update.skipped.count,
                            Printable(update.skipped.first_reason));
}

/// The outcome of a command over several feeds, of which some may fail.
class Outcome {
 public:
  void Add(Json feed) { feeds_.Push(std::move(feed)); }
  void Fail(const std::string& name, std::string_view state, const Error& error) {
    Add(Json::Object({{"name", name}, {"state", state}, {"error", error.message()}}));
    errors_.push_back(error);
  }
  void Fail(const Error& error) { errors_.push_back(error); }

  Result<int> Conclude(Invocation& invocation, std::string_view text) const {
    Report overall;
    std::string complaints;
    for (const Error& error : errors_) {
      Report one;
      one.Fail(error);
      complaints += Describe(one);
      overall.Fail(error);
    }
    TRY(invocation.Answer(tidegate::ToJson(overall).Add("feeds", feeds_), text));
    if (!invocation.options().json) PrintToStderr(complaints);
    return ExitStatusOf(overall);
  }

 private:
  Json feeds_ = Json::Array();
  std::vector<Error> errors_;
};

Result<int> ImportAll(Invocation& invocation, const std::vector<FeedSource>& sources) {
  Context& context = *TRY(invocation.OpenContext());
  Outcome outcome;
  std::string text;
  bool has_changed = false;
  for (const FeedSource& source : sources) {
    const Result<FeedUpdate> update = UpdateFeed(context, source);
    if (!update) {
      outcome.Fail(source.name.empty() ? source.Redacted() : source.name, "failed", update.error());
      continue;
    }
    has_changed = has_changed || update->has_changed;
    text += SummarizeUpdate(*update);
    outcome.Add(ToJson(update->status, update->has_changed ? "updated" : "unchanged")
                    .Add("skipped", update->skipped.count));
  }
  Result<int> status = outcome.Conclude(invocation, text);
  if (has_changed) invocation.progress().Note(kAuditNote);
  return status;
}

Result<int> UpdateIfDue(Invocation& invocation, const std::vector<FeedSource>& sources) {
  Context& context = *TRY(invocation.OpenContext());
  Outcome outcome;
  for (const FeedSource& source : sources) {
    if (!source.is_public) continue;
    const std::string failure = TRY(RefreshIfDue(context, source));
    if (failure.empty()) continue;
    outcome.Fail(source.name, "failed", Error(Code::kUnavailable, "{}", failure));
  }
  return outcome.Conclude(invocation, "");
}

Result<int> Update(Invocation& invocation, const FeedsOptions& options) {
  const FeedSettings& settings = TRY(invocation.OpenContext())->policy.feeds;
  const std::string hint = "add a [[feeds.source]] to the policy, or use `tidegate feeds import`";
  if (settings.sources.empty())
    return Error(Code::kBadInput, "the policy lists no feed").Hint(hint);
  std::vector<FeedSource> sources;
  for (const std::string& name : options.names) {
    const FeedSource* source = settings.SourceNamed(name);
    if (source == nullptr) {
      return Error(Code::kBadInput, "the policy lists no feed named '{}'", name).Hint(hint);
    }
    sources.push_back(*source);
  }
  if (sources.empty()) sources = settings.sources;
  return options.if_due ? UpdateIfDue(invocation, sources) : ImportAll(invocation, sources);
}

Result<int> Import(Invocation& invocation, const FeedsOptions& options) {
  // A configured feed that is carried in by hand keeps its other settings.
  const FeedSource* configured =
      TRY(invocation.OpenContext())->policy.feeds.SourceNamed(options.name);
  FeedSource source = configured != nullptr ? *configured : FeedSource{.name = options.name};
  source.is_public = false;
  TRY(source.SetLocation(options.location, ""));
  TRY(source.SetFormat(options.format));
  TRY(source.SetEcosystem(options.ecosystem));
  if (options.top > 0) source.top = options.top;
  return ImportAll(invocation, {source});
}

Result<int> ShowStatus(Invocation& invocation, const FeedsOptions& /*options*/) {
  const Context& context = *TRY(invocation.OpenContext());
  const FeedSettings& settings = context.policy.feeds;
  const Timestamp now = Now();
  Outcome outcome;
  std::vector<std::vector<std::string>> rows = {
      {"FEED", "STATE", "FORMAT", "ENTRIES", "UPDATED", "SOURCE"}};
  for (const FeedOverview& feed : TRY(ListFeeds(context))) {
    if (!feed.status && !feed.damage && feed.configured->is_public) {
      outcome.Add(Json::Object({{"name", feed.name}, {"state", "unfetched"}}));
      rows.push_back({feed.name, "unfetched", "", "", "", feed.configured->Redacted()});
      continue;
    }
    if (!feed.status) {
      const std::string state =
          Exists(FeedPath(context.store.feeds(), feed.name)) ? "damaged" : "missing";
      outcome.Fail(feed.name, state, feed.damage.value_or(NeverFetched(feed.name)));
      rows.push_back({feed.name, state, "", "", "", ""});
      continue;
    }
    const FeedStatus& status = *feed.status;
    const Status fresh = CheckAge(status, settings, now);
    const bool is_stale = !fresh && feed.configured != nullptr;
    if (is_stale) outcome.Fail(fresh.error());
    const std::string old_state = is_stale ? "stale" : "old";
    const std::string state = fresh ? "fresh" : old_state;
    outcome.Add(ToJson(status, state).Add("configured", feed.configured != nullptr));
    rows.push_back({feed.name, state, std::string(NameOf(status.format)),
                    std::to_string(status.entries), FormatTimestamp(status.updated_at),
                    status.source});
  }
  return outcome.Conclude(
      invocation, rows.size() > 1 ? Table(rows) : "No feeds: only the built-in lists are in use\n");
}

Result<int> Remove(Invocation& invocation, const FeedsOptions& options) {
  const Context& context = *TRY(invocation.OpenContext());
  TRY(RemoveFeed(context, options.name));
  if (const FeedSource* source = context.policy.feeds.SourceNamed(options.name)) {
    invocation.progress().Note(
        source->is_public
            ? "it is fetched again when next needed, unless the policy says [feeds] public = false"
            : "the policy still lists this feed, so nothing can be checked until it is updated or "
              "taken out");
  }
  invocation.progress().Note(kAuditNote);
  return invocation.Answer(Json::Object({{"verdict", "allow"}, {"removed", options.name}}),
                           "Removed " + options.name + "\n");
}

}  // namespace

void AddFeedsCommands(CommandSpec root) {
  const auto options = std::make_shared<FeedsOptions>();
  CommandSpec feeds = root.Subcommand("feeds", "Keep advisories and lists of names up to date");
  const auto add = [&](const std::string& name, const std::string& help, auto* action) {
    return feeds.Subcommand(name, help).Does([options, action](Invocation& invocation) {
      return action(invocation, *options);
    });
  };
  add("update", "Refresh the public feeds, and those that the policy lists", Update)
      .Flag("--if-due", options->if_due, "Only the public feeds that a command would refresh now")
      .Arguments("NAME", options->names, "Only these");
  add("import", "Read a feed from a file, a folder or a URL", Import)
      .Argument("SOURCE", options->location, "OSV records, a list of names, or download counts")
      .Option("--name", "NAME", options->name, "The feed to create or replace")
      .Option("--format", "FORMAT", options->format,
              "osv, known-typo, hallucinated or popular, if the content does not say")
      .Option("--ecosystem", kEcosystemChoices, options->ecosystem,
              "That of names which state none; others are left out")
      .Number(
          "--top", "N", options->top, 1,
          fmt::format("How many names count as popular (default: {})", FeedSource::kDefaultTop));
  add("status", "List the feeds, with their age and state", ShowStatus);
  add("rm", "Remove a stored feed", Remove).Argument("NAME", options->name, "The feed");
}

}  // namespace tidegate::cli
