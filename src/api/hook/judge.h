#pragma once

#include <functional>

#include "api/hook/protocol.h"
#include "registry-mirror/url.h"
#include "workflow/vet.h"

namespace tidegate::hook {

/// The gate, here or on a server. It is not asked about a command that installs nothing.
struct GateAccess {
  std::function<Result<InstallVerdict>(const VetRequest&, const PackageManager&)> vet;
  /// As ApprovedRegistries() gives them.
  std::function<Result<std::vector<std::string>>(Ecosystem)> approved_registries;
  /// The URLs of the server's mirror. If there are any, a command may choose no other registry.
  std::vector<std::string> mirrors;
};

/// The URLs at which a server mirrors each registry.
std::vector<std::string> MirrorsOf(const Url& server);

/// Whether the gate gives a row for whatever specs this installer is given.
bool JudgesEverySpec(const PackageManager& installer);

/// The command is taken to inherit this process's environment.
Result<Answer> Judge(const Event& event, const GateAccess& gate);

}  // namespace tidegate::hook
