#pragma once

// The workflow's functions of the same names, carried out by a server.

#include <optional>

#include "api/client/server_client.h"
#include "workflow/build.h"
#include "workflow/review.h"
#include "workflow/vet.h"

namespace tidegate::api {

struct RemoteOutcome {
  Report report;
  /// What `--json` prints, as the server wrote it.
  Json json;
  std::optional<Digest> image;
};

Result<RemoteOutcome> VetOn(const ServerClient& server, const VetRequest& request);
/// With `judges_every_spec`, an answer that has no row for the specs is nonsense.
Result<InstallVerdict> VetInstallOn(const ServerClient& server, const VetRequest& request,
                                    const PackageManager& installer, bool judges_every_spec);
Result<std::vector<std::string>> ApprovedRegistriesOn(const ServerClient& server,
                                                      Ecosystem ecosystem);
/// Waits for the build to end. It writes the project's tidegate.lock, as a local build does.
Result<RemoteOutcome> BuildOn(const ServerClient& server, const BuildRequest& request,
                              Progress& progress);

/// The path that asks for a build. Fails unless `id` could be one's.
Result<std::string> BuildPath(std::string_view id, std::int64_t wait_seconds);

// The functions of workflow/review.h, carried out by a server.

Result<std::vector<WaitingReview>> ListWaiting(const ServerClient& server);
Result<std::vector<Decision>> DecisionsOn(const ServerClient& server);
Result<std::vector<Decision>> Decide(const ServerClient& server, const ReviewSelection& selection,
                                     const Ruling& ruling);
Result<std::vector<Decision>> Revoke(const ServerClient& server, const ReviewSelection& selection);
Result<std::vector<Decision>> SkipScripts(const ServerClient& server,
                                          const ReviewSelection& selection, const Ruling& ruling);
Result<std::vector<Decision>> PinDownload(const ServerClient& server, const std::string& reference,
                                          const std::string& url, const std::string& sha256,
                                          const Ruling& ruling);
Result<std::vector<Decision>> SetAside(const ServerClient& server, const std::string& release,
                                       const std::vector<std::string>& advisories,
                                       const Ruling& ruling);

}  // namespace tidegate::api
