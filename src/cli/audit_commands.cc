#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "core/json_reader.h"
#include "core/text.h"
#include "core/unicode.h"
#include "gate/report_json.h"
#include "store/image_states.h"
#include "workflow/audit.h"

namespace tidegate::cli {
namespace {

struct AuditOptions {
  std::int64_t last = 50;
  std::string known_hash;
};

Result<int> AuditAll(Invocation& invocation) {
  Context& context = *TRY(invocation.OpenContext());
  const Audit audit = TRY(AuditImages(context, AuditDepth::kThorough));
  const std::set<Digest> evicted = TRY(ImageStates(context.store.ledger()).Evicted());
  Json images = Json::Array();
  std::string text;
  std::size_t refused = 0;
  for (const auto& [record, report] : audit.images) {
    const bool is_evicted = evicted.contains(record.digest);
    images.Push(ToJson(report)
                    .Add("image", record.digest.ToString())
                    .Add("tags", record.tags)
                    .Add("evicted", is_evicted));
    const bool is_refused = audit.refused.contains(record.digest);
    refused += is_refused ? 1 : 0;
    text += fmt::format("{}{}{}{}\n{}\n", record.digest.ToString(),
                        record.tags.empty() ? "" : " " + Join(record.tags, ","),
                        is_evicted ? " (evicted)" : "",
                        is_refused ? " (run and mount refuse it)" : "", Describe(report));
  }
  for (const std::string& note : audit.overall.notes()) text += Printable(note) + "\n";
  if (const std::optional<Error>& error = audit.overall.error()) {
    Report failure;
    failure.Fail(*error);
    // An image's own error has been shown with it.
    if (const std::string lines = Describe(failure); !Contains(text, lines)) text += lines;
  }
  text += fmt::format("Checked {}: {} with findings, {} refused\n",
                      Count(audit.images_checked, "image"), audit.images.size(), refused);
  TRY(invocation.Answer(ToJson(audit.overall).Add("images", std::move(images)), text));
  return ExitStatusOf(audit.overall);
}

std::string Outline(JsonView event) {
  if (event["event"].Text() == "token") {
    return fmt::format("{} {} ({})", event["revoked_at"] ? "revoked" : "created",
                       event["name"].Text(), event["role"].Text());
  }
  if (event["event"].Text() == "confirmation") return Join(event["losses"].Strings(), "; ");
  if (event["event"].Text() != "verdict") {
    const std::string version = event["version"].Text();
    const bool is_revoked = event["event"].Text() == "revocation";
    return fmt::format(
        "{}:{}{} {}: {}", event["ecosystem"].Text(), event["name"].Text(),
        version.empty() ? "" : "@" + version, event["rule"].Text(),
        is_revoked ? "no longer " + event["outcome"].Text()
                   : fmt::format("{} ({})", event["outcome"].Text(), event["reason"].Text()));
  }
  const std::vector<std::string> packages = event["packages"].Strings();
  std::string about = event["image"].Text();
  if (about.empty())
    about = packages.size() == 1 ? packages.front() : Count(packages.size(), "package");
  return fmt::format("{} {}: {}", event["command"].Text(), about, event["verdict"].Text());
}

Result<int> ListLog(Invocation& invocation, const AuditOptions& options) {
  Json entries = Json::Array();
  std::vector<std::vector<std::string>> rows;
  for (const LogEntry& entry : TRY(TRY(invocation.OpenContext())->store.log().Tail(options.last))) {
    const JsonDocument event = TRY(JsonDocument::Parse(entry.event).As(Code::kIntegrity));
    entries.Push(Json(event.root())
                     .Add("number", entry.number)
                     .Add("at", FormatTimestamp(entry.at))
                     .Add("hash", entry.hash));
    rows.push_back({std::to_string(entry.number), FormatTimestamp(entry.at), event["user"].Text(),
                    event["event"].Text(), std::string(Trim(Outline(event.root())))});
  }
  return invocation.Answer(Json::Object({{"verdict", "allow"}, {"entries", entries}}), Table(rows));
}

Result<int> VerifyLog(Invocation& invocation, const AuditOptions& options) {
  const LogEntry head = TRY(TRY(invocation.OpenContext())->store.log().Verify(options.known_hash));
  return invocation.Answer(
      Json::Object({{"verdict", "allow"}, {"entries", head.number}, {"head", head.hash}}),
      fmt::format("The log is whole up to entry {}, whose hash is {}\n", head.number, head.hash));
}

}  // namespace

void AddAuditCommands(CommandSpec root) {
  const auto options = std::make_shared<AuditOptions>();
  CommandSpec audit =
      root.Subcommand("audit", "Judge every stored image by today's lists, or read the log");
  audit.Does(AuditAll);
  audit.Subcommand("log", "List the latest verdicts and decisions")
      .Number("--last", "N", options->last, 1, "How many; 50 by default")
      .Does([options](Invocation& invocation) { return ListLog(invocation, *options); });
  audit.Subcommand("verify", "Check the log's chain of hashes, and print the last")
      .NonEmptyOption("--includes", "HASH", options->known_hash,
                      "A hash that an earlier check printed")
      .Does([options](Invocation& invocation) { return VerifyLog(invocation, *options); });
}

}  // namespace tidegate::cli
