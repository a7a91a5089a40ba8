#include "workflow/toolchain.h"

#include "core/limits.h"
#include "resolver/debian/runtime_selection.h"
#include "workflow/saved_pins.h"

namespace tidegate {

Path Toolchain::LockFile() const {
  return request_.project_folder.empty() ? Path() : request_.project_folder / "tidegate.lock";
}

Result<PinnedRuntime> Toolchain::Pin(bool is_compiler) {
  std::vector<std::string> extras = request_.settings.system_packages;
  if (is_compiler) std::ranges::copy(debian::CompilerPackages(), std::back_inserter(extras));
  return PinRuntime(
      context_,
      {LockFile(), std::move(extras), request_.update, request_.needs_python, is_compiler},
      report_);
}

Result<Blob> Toolchain::LayerOf(const Result<PinnedRuntime>& pinned) {
  if (!pinned) return pinned.error();
  if (!collector_hold_) collector_hold_ = TRY(context_.store.HoldOffCollector());
  return BuildRuntimeLayer(context_, *pinned);
}

const Result<PinnedRuntime>& Toolchain::Runtime() {
  if (!runtime_) runtime_ = Pin(false);
  return *runtime_;
}

Result<Blob> Toolchain::RuntimeLayer() {
  return LayerOf(Runtime());
}

Result<Blob> Toolchain::LayerForScript(bool compiles) {
  if (!compiles && !request_.settings.always_compiler) return RuntimeLayer();
  // tidegate.lock cannot hold a compiler alone.
  Runtime();
  if (!compiler_) compiler_ = Pin(true);
  return LayerOf(*compiler_).While("preparing the compiler");
}

Result<RuntimeLock> Toolchain::ReadLock() const {
  const Path file = LockFile();
  if (request_.update || file.empty() || !Exists(file)) return RuntimeLock();
  return RuntimeLock::Parse(TRY(ReadFile(file, limits::kManifestBytes))).While(file.string());
}

Result<std::vector<RuntimePin>> Toolchain::BuildToolsOf(const PackageId& source) const {
  RuntimeLock lock = TRY(ReadLock());
  return lock.python_build_tools[source.name()];
}

Status Toolchain::PinDownload(const std::string& url, const Hash& sha256) {
  // A query may hold a token, and the file is meant to be committed.
  const std::string key = WithoutSecrets(url);
  const std::string hash = Integrity(sha256).ToString();
  const std::string pinned = TRY(ReadLock()).script_downloads[key];
  downloads_[key] = hash;
  if (pinned.empty() || pinned == hash || key != url) return Ok{};
  return Error(Code::kIntegrity, "tidegate.lock pins {} for {}, but the reviewer pinned {}", pinned,
               key, hash)
      .Hint("find out why the file changed; `tidegate build --update-runtime` then renews the pin");
}

void Toolchain::PinBuildTools(const PackageId& source, std::vector<RuntimePin> tools) {
  build_tools_[source.name()] = std::move(tools);
}

void Toolchain::SavePins(std::optional<BorrowedHashes> npm_hashes) const {
  const auto is_sound = [](const auto& pinned) { return pinned && *pinned && !(*pinned)->refusal; };
  if (LockFile().empty() || !is_sound(runtime_)) return;
  NewPins pins{.runtime = (*runtime_)->lock,
               .npm_hashes = std::move(npm_hashes),
               .python_build_tools = build_tools_,
               .script_downloads = downloads_,
               .is_renewal = request_.update};
  if (is_sound(compiler_)) pins.compiler = (*compiler_)->lock;
  if (const Status saved = tidegate::SavePins(context_, LockFile(), pins); !saved) {
    context_.progress.Note(fmt::format("Warning: the runtime {} not pinned: {}",
                                       pins.npm_hashes ? "and the registry's hashes are" : "is",
                                       saved.error().message()));
  }
}

}  // namespace tidegate
