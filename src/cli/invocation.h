#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/client/server_client.h"
#include "cli/output.h"
#include "core/json_writer.h"
#include "gate/report.h"
#include "pipeline/context.h"
#include "workflow/home/home.h"

namespace tidegate::cli {

struct GlobalOptions {
  std::string home;
  std::string policy;
  std::string server;
  bool json = false;
  bool offline = false;
  bool quiet = false;
  /// All that followed "--".
  std::vector<std::string> trailing;
};

/// What a command's action works with.
class Invocation {
 public:
  explicit Invocation(const GlobalOptions& options) : options_(options) {}

  const GlobalOptions& options() const { return options_; }
  ContextOptions context_options() const {
    return {options_.home, options_.policy, options_.offline};
  }
  Progress& progress() { return options_.quiet ? silence_ : terminal_; }
  /// Applies --server, or else $TIDEGATE_SERVER if `command` is one that a server can carry out.
  Status ChooseServer(std::string_view command);
  /// Null if the command works on this machine's home.
  const api::ServerClient* server() const { return server_ ? &*server_ : nullptr; }
  /// Opens the home and the policy, on first use. Fails if there is a server, or if
  /// $TIDEGATE_SERVER names one and the command would judge packages without it.
  Result<Context*> OpenContext();
  /// Where the policy is read from. The home's need not exist.
  Result<Path> PolicyFile();
  /// What --format or --json asks for, or else `usual`. `given` is empty without --format.
  Result<std::string> ChooseFormat(const std::string& given, std::string_view usual) const;

  /// If the command opened the home, evicts what is over its budget, and says so.
  void KeepHomeToBudget();

  /// Prints a command's result in the form that was asked for, and returns exit status 0.
  Result<int> Answer(const Json& json, std::string_view text) const;
  /// Prints a report as JSON, or else its findings on standard error, and returns its exit status.
  int Conclude(const Report& report) const;
  /// The same for a report whose JSON a server wrote.
  int Conclude(const Report& report, const Json& json) const;

 private:
  const GlobalOptions& options_;
  Progress silence_;
  TerminalProgress terminal_;
  bool is_hook_ = false;
  std::unique_ptr<Context> context_;
  std::optional<api::ServerClient> server_;
  /// Why the home may not be opened. It waits till then, so that --help works.
  std::optional<Error> refusal_;
};

}  // namespace tidegate::cli
