#pragma once

#include <functional>

#include "api/hook/protocol.h"
#include "workflow/vet.h"

namespace tidegate::hook {

/// The gate, here or on a server. It is not asked about a command that installs nothing.
struct GateAccess {
  std::function<Result<Report>(const VetRequest&)> vet;
  /// The URLs that an installer may be pointed at.
  std::function<Result<std::vector<std::string>>()> approved_registries;
};

Result<Answer> Judge(const Event& event, const GateAccess& gate);

}  // namespace tidegate::hook
