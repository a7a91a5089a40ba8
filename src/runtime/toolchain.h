#pragma once

#include <set>

#include "resolver/project_settings.h"
#include "runtime/base/project_runtime.h"
#include "runtime/debian/runtime.h"
#include "runtime/script_runner.h"

namespace tidegate {

/// What one command runs package code with, and the pins of it that tidegate.lock holds. Each part
/// is pinned and fetched on first use, so that a command which runs nothing asks nothing of Debian.
class Toolchain {
 public:
  struct Request {
    /// Empty for a project that is made up from specs.
    Path project_folder;
    ProjectSettings settings;
    bool needs_python = false;
    /// Its versions may be chosen until the runtime is first asked for.
    ProjectRuntime& runtime;
    bool checks_reproducibility = false;
    bool may_run_code = true;
  };

  /// Debian's packages get their rows in `report`.
  Toolchain(Context& context, Request request, Report& report)
      : context_(context),
        request_(std::move(request)),
        report_(report),
        runner_(context, request_.checks_reproducibility) {}

  /// Call before the runtime is first asked for.
  void RequirePython() { request_.needs_python = true; }

  /// It may block the report; see PinRuntime().
  const Result<PinnedRuntime>& Runtime();
  Result<Blob> RuntimeLayer();
  /// What a script runs on: the runtime, or one with a compiler and headers as well. If a base
  /// image has none to give, the script gets to try without, and the report says so.
  Result<Blob> LayerForScript(bool compiles);
  const RuntimeLayout& layout() const { return request_.runtime.layout; }
  ScriptRunner& runner() { return runner_; }
  /// Of each script and source build, to be kept beside the image.
  Json& evidence() { return evidence_; }
  std::set<std::string>& run_keys() { return run_keys_; }
  /// Says that the build has read more of the project than its manifests and lockfiles.
  void NoteOwnSourceRead() { has_read_own_source_ = true; }
  bool has_read_own_source() const { return has_read_own_source_; }
  bool has_base() const { return request_.runtime.base.has_value(); }

  /// What tidegate.lock says that a source archive is built with.
  Result<std::vector<RuntimePin>> BuildToolsOf(const PackageId& source) const;
  /// Fails only in a frozen build, if one of them is not pinned already.
  Status PinBuildTools(const PackageId& source, std::vector<RuntimePin> tools);

  /// Whether tidegate.lock has a hash for the URL. That file approves nothing.
  Result<bool> LocksDownload(const std::string& url) const;
  /// Code::kIntegrity if it has another.
  Status CheckDownload(const std::string& url, const Hash& sha256) const;
  /// Fails only in a frozen build, if it is not pinned already.
  Status PinDownload(const std::string& url, const Hash& sha256);

  /// What tidegate.lock pins for an archive to which nothing else gives a hash. Thread-safe.
  Result<std::optional<Integrity>> LockedHashOf(const std::string& filename) const;
  void PinHashOf(const std::string& filename, const Integrity& hash) {
    file_hashes_[filename] = hash.ToString();
  }

  /// As in RuntimeLock, but empty if there is no tidegate.lock yet or it is being renewed.
  Result<std::optional<ManagerPins>> SavedManagers() const;
  /// What is to replace those.
  std::optional<ManagerPins>& managers() { return managers_; }

  /// Writes what was pinned to tidegate.lock. Only warns if that fails: a read-only checkout can
  /// still be built. A frozen build writes nothing, and fails if it would have had to.
  Status SavePins(std::optional<BorrowedHashes> borrowed_hashes = {}) const;
  /// What a new tidegate.lock would hold, for a project that has none. Runtime() must be sound.
  RuntimeLock PinsInUse();

 private:
  Path LockFile() const;
  /// Empty if there is none, or it is being renewed.
  Result<RuntimeLock> ReadLock() const;
  Result<PinnedRuntime> Pin(bool is_compiler);
  Result<PinnedRuntime> PinImage(bool is_compiler);
  /// `image` is what `pinned` stands for, unless that is Debian packages.
  Result<Blob> LayerOf(const Result<PinnedRuntime>& pinned, const std::optional<BaseImage>& image);
  Result<Blob> LayerOfBaseAlone();
  void NoteOnce(const std::string& note);
  bool Is(PinUse use) const { return request_.runtime.pin_use == use; }
  /// Makes the failure the command's own, since it is the project that is at fault.
  Error Refuse(Error error) const;

  Context& context_;
  Request request_;
  Report& report_;
  ScriptRunner runner_;
  /// Held from the first layer on.
  UniqueFd collector_hold_;
  std::optional<Result<PinnedRuntime>> runtime_;
  std::optional<Result<PinnedRuntime>> compiler_;
  std::optional<BaseImage> compiler_image_;
  bool has_noted_no_compiler_ = false;
  bool has_read_own_source_ = false;
  BuildToolPins build_tools_;
  std::optional<ManagerPins> managers_;
  std::map<std::string, std::string> downloads_;
  std::map<std::string, std::string> file_hashes_;
  Json evidence_ = Json::Array();
  std::set<std::string> run_keys_;
};

}  // namespace tidegate
