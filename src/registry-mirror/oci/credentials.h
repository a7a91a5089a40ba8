#pragma once

#include <string>

#include "registry-mirror/upstream.h"

namespace tidegate::oci {

/// What identifies us to a registry. All empty for an anonymous user.
struct Credentials {
  bool IsAnonymous() const {
    return login.empty() && refresh_token.empty() && bearer_token.empty();
  }

  /// "user:password".
  std::string login;
  /// To be traded for a token at the registry's realm. Docker calls it an identity token.
  std::string refresh_token;
  /// For the registry itself.
  std::string bearer_token;
};

/// From the variable that the upstream's token_env names, which holds "user:password" or a token;
/// else from Docker's config file, or the credential helper that it names. `registry` is the name
/// that references use. No error quotes a secret.
Result<Credentials> FindCredentials(const std::string& registry, const Upstream& upstream);

}  // namespace tidegate::oci
