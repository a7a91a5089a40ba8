#pragma once

#include <string>
#include <vector>

#include "support/catch.h"
#include "support/pypi_index.h"
#include "support/served_world.h"

namespace tidegate::test {

/// A world whose commands run as an account with settings of its own.
struct OperatorWorld : ServedWorld {
  OperatorWorld() : index(registry().server()) {
    std::filesystem::create_directories(account());
    variables = {"HOME=" + account().string()};
  }

  Path account() const { return scratch("account"); }
  /// The registry as an .npmrc's keys spell it.
  std::string Place() { return registry().url().substr(std::string_view("http:").size()); }

  PypiIndex index;
};

/// What the latest request whose path has `part` sent; "none" for no header.
inline std::string LastAuthorization(const HttpServer& server, std::string_view part) {
  std::string sent = "no request";
  for (const Request& request : server.requests()) {
    if (request.path.find(part) == std::string::npos) continue;
    sent = request.headers.contains("authorization") ? request.headers.at("authorization") : "none";
  }
  return sent;
}

}  // namespace tidegate::test
