#include "store/postgres/database_url.h"

#include <algorithm>
#include <map>
#include <memory>

#include "core/process.h"
#include "core/text.h"
#include "store/postgres/pq_library.h"

namespace tidegate::postgres {
namespace {

constexpr std::uint64_t kLongestUrlBytes = 8192;

Error MalformedUrl() {
  return Error(Code::kBadInput, "this is not a PostgreSQL URL")
      .Hint(
          "write postgresql://USER:PASSWORD@HOST:PORT/DATABASE on one line, with each @ / % or "
          "space in the password as %40 %2F %25 or %20");
}

/// libpq would take part of such a password for the host or the port, and quote it in errors.
bool HasStrayAtSign(std::string_view after_scheme) {
  const auto [authority, rest] = Cut(after_scheme, "/");
  return std::ranges::count(authority, '@') > 1 || Contains(rest, "@");
}

bool NamesOnlyThisMachine(std::string_view hosts) {
  return std::ranges::all_of(Words(hosts, ","), [](std::string_view host) {
    return host.starts_with('/') || host == "localhost" || host == "127.0.0.1" || host == "::1";
  });
}

}  // namespace

Result<DatabaseUrl> DatabaseUrl::Parse(std::string_view text) {
  text = Trim(WithoutBom(text));
  const auto [scheme, rest] = Cut(text, "://");
  if ((scheme != "postgresql" && scheme != "postgres") || HasStrayAtSign(rest) ||
      std::ranges::any_of(text, [](unsigned char c) { return c <= ' '; })) {
    return MalformedUrl();
  }
  TRY(LoadPq());
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      Pq().conninfoParse(std::string(text).c_str(), nullptr), Pq().conninfoFree);
  if (!options) return MalformedUrl();
  std::map<std::string_view, std::string> given = {{"host", GetEnv("PGHOST").value_or("")},
                                                   {"hostaddr", GetEnv("PGHOSTADDR").value_or("")},
                                                   {"service", GetEnv("PGSERVICE").value_or("")}};
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) given[option->keyword] = option->val;
  }
  return DatabaseUrl(text, NamesOnlyThisMachine(given["host"]) &&
                               NamesOnlyThisMachine(given["hostaddr"]) && given["service"].empty());
}

Result<std::optional<DatabaseUrl>> DatabaseUrl::Find(const Path& home) {
  if (const std::optional<std::string> text = GetEnv(std::string(kUrlVariable)))
    return TRY(Parse(*text).While(kUrlVariable));
  const Path file = home / kUrlFile;
  // A broken link must not pass for "no URL": the home would use a ledger that lacks rejections.
  std::error_code ignored;
  if (std::filesystem::symlink_status(file, ignored).type() ==
      std::filesystem::file_type::not_found) {
    return std::nullopt;
  }
  const std::string text = TRY(ReadFile(file, kLongestUrlBytes).As(Code::kBadInput));
  return TRY(Parse(text).While(file.string()));
}

}  // namespace tidegate::postgres
