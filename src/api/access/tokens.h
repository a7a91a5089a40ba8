#pragma once

#include <map>
#include <string>

#include "api/access/caller.h"
#include "core/json_writer.h"
#include "pipeline/context.h"

namespace tidegate::api {

struct Token {
  bool IsInForce(Timestamp now) const {
    return revoked_at == 0 && (expires_at == 0 || now < expires_at);
  }
  Caller Holder() const { return {"token:" + name, role}; }

  std::string name;
  Role role = Role::kAgent;
  Timestamp created_at = 0;
  /// Zero for never.
  Timestamp expires_at = 0;
  Timestamp revoked_at = 0;
};

/// By HashOfSecret(), which is all that is stored.
struct TokenTable : std::map<std::string, Token> {};

/// A secret has 256 random bits, so a slow hash would add nothing.
std::string HashOfSecret(std::string_view secret);

Result<TokenTable> LoadTokens(Database& ledger);
/// Both are durable, and logged. This returns the secret.
Result<std::string> CreateToken(Context& context, const Token& token);
Result<Token> RevokeToken(Context& context, const std::string& name);

Json Described(const Token& token);

}  // namespace tidegate::api
