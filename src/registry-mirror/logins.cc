#include "registry-mirror/logins.h"

#include <tuple>

#include "core/process.h"
#include "core/text.h"

namespace tidegate {
namespace {

bool IsOwnOrigin(const Upstream& upstream, const Url& url) {
  return upstream.is_in_policy && url.origin() == upstream.url.origin();
}

std::string AsFolder(const Url& url) {
  return url.WithoutQuery().Below("").secret_text();
}

/// Higher is closer: the length of the login's folder if the request lies below it, the same for
/// the registry, and whether it is for the origin at all.
using LoginFit = std::tuple<std::size_t, std::size_t, bool>;

LoginFit FitOf(const Login& login, const Url& registry, const Url& url) {
  const std::string scheme = url.is_https() ? "https:" : "http:";
  const Result<Url> place =
      Url::Parse(login.place.starts_with("//") ? scheme + login.place : login.place);
  if (!place) return {};
  if (login.reach == Login::Reach::kHost) return {0, 0, place->host() == url.host()};
  if (place->origin() != url.origin()) return {};
  const std::string folder = AsFolder(*place);
  const auto depth = [&](const Url& below) {
    return AsFolder(below).starts_with(folder) ? folder.size() : 0;
  };
  return {depth(url), depth(registry), login.reach == Login::Reach::kOrigin};
}

}  // namespace

const Login* LoginFor(const Upstream& upstream, const Url& url) {
  if (!upstream.settings || !IsOwnOrigin(upstream, url)) return nullptr;
  const Login* best = nullptr;
  LoginFit best_fit;
  for (const Login& login : upstream.settings->logins) {
    if (const LoginFit fit = FitOf(login, upstream.url, url); fit > best_fit) {
      best = &login;
      best_fit = fit;
    }
  }
  return best;
}

Result<std::string> AuthorizationFor(const Upstream& upstream, const Url& url) {
  if (upstream.token_env.empty()) {
    const Login* login = LoginFor(upstream, url);
    return login != nullptr ? login->authorization : "";
  }
  if (const auto token = GetEnv(upstream.token_env))
    return IsOwnOrigin(upstream, url) ? fmt::format("Bearer {}", Trim(*token)) : "";
  return Error(Code::kUnavailable, "the variable that token_env names is not set")
      .Hint("export the token under that name; token_env holds the name, not the token");
}

std::string LoginHint(const Upstream& upstream, const Url& url) {
  if (!upstream.token_env.empty() || !upstream.settings)
    return "check the token in the variable that the policy's token_env names";
  if (!IsOwnOrigin(upstream, url)) {
    return fmt::format(
        "{} is sent no login, as it is not the approved origin; have the registry "
        "link to its files at {}",
        url.origin(), upstream.url.origin());
  }
  const Login* login = LoginFor(upstream, url);
  if (login == nullptr) {
    return fmt::format("no login was sent: {}, or set token_env in the policy",
                       upstream.settings->login_advice);
  }
  if (login->unset_variable.empty()) return "check or renew the login in " + login->source;
  return fmt::format("export {}, which the login in {} refers to", login->unset_variable,
                     login->source);
}

}  // namespace tidegate
