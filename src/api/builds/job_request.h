#pragma once

// The "installer" of a request to /v1/vet, and the "advice" of its answer.

#include <cstdint>
#include <string>
#include <vector>

#include "core/json_reader.h"
#include "core/json_writer.h"
#include "core/settings_reader.h"
#include "resolver/package_manager.h"
#include "resolver/selection.h"
#include "workflow/project.h"
#include "workflow/vet.h"

namespace tidegate::api {

void AddAskedVersions(const AskedVersions& asked, Json& body);

Json ToJson(PackageManager installer);
PackageManager ReadInstaller(SettingsReader reader);

Json ToJson(const InstallAdvice& advice);
/// Leaves out pins whose names or versions are not valid.
InstallAdvice ReadAdvice(JsonView json);

inline constexpr std::int64_t kLongestWaitSeconds = 300;

/// The body of a request to vet, build or install.
struct JobRequest {
  enum class Kind : std::uint8_t { kVet, kBuild, kInstall };

  /// Refuses a key that the kind does not have, and a path that could leave its folder.
  static Result<JobRequest> Read(Kind kind, JsonView body);
  /// A build or an install as text, which is the same for two that would do the same. It holds no
  /// credentials.
  std::string Stored() const;
  static Result<JobRequest> FromStored(std::string_view text);

  /// Whether it only brings back an evicted `base_image`. No caller can send such a request.
  bool IsRebuild() const { return kind == Kind::kInstall && specs.empty(); }

  /// `folder` holds `files`, if there are any.
  PackageSource SourceIn(const Path& folder) const;

  Kind kind = Kind::kVet;
  std::vector<std::string> specs;
  FileTexts files;
  std::string project;
  Omit omit;
  Selection selection;
  /// Set to judge what a package manager would take. It may then have both specs and files.
  std::optional<PackageManager> installer;
  bool names_only = false;
  bool run_scripts = true;
  bool update_runtime = false;
  bool frozen = false;
  std::vector<std::string> tags;
  std::string base_image;
  /// Whose recipe of `base_image` is extended. The server chooses it; no request can.
  std::string recipe_owner;
  std::int64_t wait_seconds = 0;
};

}  // namespace tidegate::api
