#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/world.h"

namespace tidegate::test {

struct Call {
  std::string method = "GET";
  std::string path;
  std::string token;
  /// Sent as application/json, unless a header says otherwise.
  std::string body;
  /// These replace the usual ones of the same spelling, such as "Host".
  std::map<std::string, std::string> headers;
};

struct Served {
  /// Throws if the body is not JSON. Its status is the HTTP one.
  Reply Parsed() const;

  int status = 0;
  /// By name in lower case.
  std::map<std::string, std::string> headers;
  std::string body;
};

/// A World with `tidegate serve` on a free port of loopback. Set the policy, then call Start().
class ServedWorld : public World {
 public:
  using World::World;

  /// Returns once it listens. Throws if it does not.
  void Start(std::vector<std::string> options = {});
  /// Sends it a signal, and returns its exit status.
  int Stop(int signal);

  /// "http://127.0.0.1:PORT".
  const std::string& url() const { return url_; }
  /// What it has written to standard error.
  std::string Logs() const;

  /// Creates a token, and returns its secret.
  std::string Token(const std::string& role);

  /// These may be called from many threads. They throw if there is no answer.
  UniqueFd Connect() const;
  Served Send(const Call& call) const;
  Served Get(const std::string& path, const std::string& token = {}) const;
  Reply Post(const std::string& path, const std::string& body, const std::string& token = {}) const;

 private:
  std::optional<ChildProcess> server_;
  std::string url_;
  int tokens_made_ = 0;
};

}  // namespace tidegate::test
