#include "api/access/tokens.h"

#include "core/random.h"
#include "core/text.h"
#include "pipeline/record.h"
#include "store/database.h"

namespace tidegate::api {
namespace {

Result<std::optional<Token>> FindToken(Database& ledger, const std::string& name) {
  for (const auto& [hash, token] : TRY(LoadTokens(ledger))) {
    if (token.name == name) return token;
  }
  return std::nullopt;
}

}  // namespace

std::string HashOfSecret(std::string_view secret) {
  return Digest::Of(secret).Hex();
}

Result<TokenTable> LoadTokens(Database& ledger) {
  TokenTable tokens;
  for (const Row& row : TRY(ledger.Query(
           "SELECT hash, name, role, created_at, expires_at, revoked_at FROM tokens"))) {
    if (const std::optional<Role> role = RoleNamed(row.Text(2)))
      tokens[row.Text(0)] = {row.Text(1), *role, row.Integer(3), row.Integer(4), row.Integer(5)};
  }
  return tokens;
}

Result<std::string> CreateToken(Context& context, const Token& token) {
  if (token.name.empty() || token.name.size() > 64 || !IsAlphanumericOr(token.name, "._@-")) {
    return Error(Code::kBadInput, "'{:.100}' cannot be a token's name", token.name)
        .Hint("use up to 64 letters, digits and ._@-");
  }
  std::string secret = "tg_" + RandomHex(64);
  Database& ledger = context.store.ledger();
  TRY(ledger.Transaction(Durability::kDurable, [&]() -> Status {
    if (TRY(FindToken(ledger, token.name))) {
      return Error(Code::kBadInput, "there is or was a token named '{}'", token.name)
          .Hint("choose another name, so that the log can tell them apart");
    }
    TRY(ledger.Execute("INSERT INTO tokens VALUES (?, ?, ?, ?, ?, 0)",
                       {token.name, HashOfSecret(secret), RoleName(token.role), token.created_at,
                        token.expires_at}));
    return LogEvent(context, "token", Described(token));
  }));
  return secret;
}

Result<Token> RevokeToken(Context& context, const std::string& name) {
  Database& ledger = context.store.ledger();
  std::optional<Token> token = TRY(FindToken(ledger, name));
  if (!token) {
    return Error(Code::kBadInput, "there is no token named '{:.100}'", name)
        .Hint("`tidegate token ls` lists them");
  }
  if (token->revoked_at != 0) return *token;
  token->revoked_at = Now();
  TRY(ledger.Transaction(Durability::kDurable, [&]() -> Status {
    TRY(ledger.Execute("UPDATE tokens SET revoked_at = ? WHERE name = ?",
                       {token->revoked_at, name}));
    return LogEvent(context, "token", Described(*token));
  }));
  return *token;
}

Json Described(const Token& token) {
  const auto time = [](Timestamp at) { return at == 0 ? Json() : Json(FormatTimestamp(at)); };
  return Json::Object({{"name", token.name},
                       {"role", RoleName(token.role)},
                       {"created_at", time(token.created_at)},
                       {"expires_at", time(token.expires_at)},
                       {"revoked_at", time(token.revoked_at)}});
}

}  // namespace tidegate::api
