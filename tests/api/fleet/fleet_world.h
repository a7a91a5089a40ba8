#pragma once

#include "api/serving.h"
#include "store/database.h"
#include "support/oci_registry.h"
#include "support/postgres.h"

namespace tidegate::test {

/// A home with an empty PostgreSQL and an approved registry beside it, to which it has not moved
/// yet.
class FleetWorld : public ServedWorld {
 public:
  static bool IsPossible() { return Postgres::IsInstalled() && OciRegistry::IsInstalled(); }

  FleetWorld() { SetPolicy("images.registry", blobs.PolicyValue()); }

  std::string Repository() const { return blobs.name() + "/fleet/blobs"; }
  /// Gives the URL in the environment alone.
  ProcessOutput Move(const std::string& repository, const Path& its_home) const {
    Command command = CommandFor({"fleet", "move", "--registry", repository, "--home", its_home,
                                  "--policy", home() / "policy.toml"});
    command.environment.push_back("TIDEGATE_DATABASE_URL=" + database.Url());
    return Must(RunProcess(command, {}, 240));
  }
  ProcessOutput Move() const { return Move(Repository(), home()); }

  /// Another machine's home, made on first use.
  Path Member(const std::string& name) const {
    database.Enrol(scratch(name));
    return scratch(name);
  }
  Reply AskAs(const std::string& member, std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(),
                     {"--home", Member(member), "--policy", home() / "policy.toml"});
    return Ask(std::move(arguments));
  }

  Postgres database;
  OciRegistry blobs;
};

}  // namespace tidegate::test
