#pragma once

#include <cstdint>

#include "api/http/message.h"

namespace tidegate::api {

/// The clients that must be told a reason in a way of their own. This decides only the wording of
/// an answer, never what may be fetched, so a false User-Agent gains nothing.
enum class Client : std::uint8_t { kOther, kPnpm, kYarnClassic, kBun, kPip, kUv };

inline Client ClientOf(const Request& request) {
  const std::string_view agent = request.Header("user-agent");
  if (agent.starts_with("pnpm/")) return Client::kPnpm;
  if (agent.starts_with("yarn/1.")) return Client::kYarnClassic;
  if (agent.starts_with("Bun/")) return Client::kBun;
  if (agent.starts_with("pip/")) return Client::kPip;
  if (agent.starts_with("uv/")) return Client::kUv;
  return Client::kOther;
}

}  // namespace tidegate::api
