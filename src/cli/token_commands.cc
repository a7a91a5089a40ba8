#include <map>

#include "api/access/tokens.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "workflow/review.h"

namespace tidegate::cli {
namespace {

struct TokenOptions {
  std::string name;
  std::string role = "agent";
  std::string expires;
};

Result<int> MakeToken(Invocation& invocation, const TokenOptions& options) {
  const Timestamp now = Now();
  const api::Token token{options.name, api::RoleNamed(options.role).value(), now,
                         TRY(ExpiryOf(options.expires, now))};
  const std::string secret = TRY(api::CreateToken(*TRY(invocation.OpenContext()), token));
  invocation.progress().Note("Keep this token now: only its hash is stored");
  return invocation.Answer(api::Described(token).Add("token", secret).Add("verdict", "allow"),
                           secret + "\n");
}

std::string StandingOf(const api::Token& token) {
  if (token.revoked_at != 0) return "revoked";
  if (token.expires_at == 0) return "in force";
  return token.IsInForce(Now()) ? "until " + FormatTimestamp(token.expires_at) : "expired";
}

Result<int> ListTokens(Invocation& invocation) {
  std::map<std::string, api::Token> by_name;
  for (const auto& [hash, token] :
       TRY(api::LoadTokens(TRY(invocation.OpenContext())->store.ledger())))
    by_name[token.name] = token;
  Json list = Json::Array();
  std::vector<std::vector<std::string>> rows = {{"NAME", "ROLE", "CREATED", "STANDING"}};
  for (const auto& [name, token] : by_name) {
    list.Push(api::Described(token));
    rows.push_back({name, std::string(api::RoleName(token.role)), FormatTimestamp(token.created_at),
                    StandingOf(token)});
  }
  return invocation.Answer(Json::Object({{"verdict", "allow"}, {"tokens", list}}), Table(rows));
}

Result<int> EndToken(Invocation& invocation, const TokenOptions& options) {
  const api::Token token = TRY(api::RevokeToken(*TRY(invocation.OpenContext()), options.name));
  return invocation.Answer(api::Described(token).Add("verdict", "allow"),
                           "Revoked " + token.name + "\n");
}

}  // namespace

void AddTokenCommands(CommandSpec root) {
  const auto options = std::make_shared<TokenOptions>();
  CommandSpec token = root.Subcommand("token", "Create, list and revoke the server's tokens");
  token.Subcommand("create", "Create a token, and print it once")
      .Argument("NAME", options->name, "Who it is for, as the log will show it")
      .Choice("--role", options->role, {"agent", "ci", "reviewer", "admin"}, "By default agent")
      .Option("--expires", "WHEN", options->expires,
              "A date, or days such as 30d; by default never")
      .Does([options](Invocation& invocation) { return MakeToken(invocation, *options); });
  token.Subcommand("ls", "List tokens").Does(ListTokens);
  token.Subcommand("revoke", "End a token at once")
      .Argument("NAME", options->name, "As `tidegate token ls` shows it")
      .Does([options](Invocation& invocation) { return EndToken(invocation, *options); });
}

}  // namespace tidegate::cli
