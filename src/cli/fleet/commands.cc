#include "cli/fleet/commands.h"

#include "cli/invocation.h"
#include "core/text.h"
#include "core/unicode.h"
#include "workflow/fleet/move.h"

namespace tidegate::cli {
namespace {

Result<int> MoveToFleet(Invocation& invocation, const std::string& repository) {
  if (repository.empty()) {
    return Error(Code::kBadInput, "a fleet needs a place for its blobs")
        .Hint("name a repository, as in --registry registry.example/tidegate/blobs");
  }
  const GlobalOptions& options = invocation.options();
  const fleet::Moved moved = TRY(fleet::MoveHome({options.home, options.policy, options.offline},
                                                 repository, invocation.progress()));
  const std::string what =
      moved.was_done_before
          ? "This home was moved already"
          : fmt::format("Moved {} to PostgreSQL, and {} to {}", Count(moved.rows, "row"),
                        Count(moved.blobs, "blob"), repository);
  return invocation.Answer(
      Json::Object({{"verdict", "allow"},
                    {"already_moved", moved.was_done_before},
                    {"rows", moved.rows},
                    {"blobs", moved.blobs},
                    {"log_hash", moved.log_hash},
                    {"url_file", moved.url_file.string()}}),
      fmt::format("{}\nThe audit log verifies, up to {}\nThe database's URL is in {}\n"
                  "ledger.sqlite is kept, and no longer used\n",
                  what, moved.log_hash, Printable(moved.url_file.string())));
}

}  // namespace

void AddFleetCommands(CommandSpec root) {
  const auto repository = std::make_shared<std::string>();
  root.Subcommand("fleet", "Share one ledger and its blobs between machines")
      .Subcommand("move", "Move this home to the PostgreSQL database in $TIDEGATE_DATABASE_URL")
      .Option("--registry", "HOST/NAME", *repository, "The OCI repository to keep blobs in")
      .Does([repository](Invocation& invocation) { return MoveToFleet(invocation, *repository); });
}

}  // namespace tidegate::cli
