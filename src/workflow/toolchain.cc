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

Result<std::vector<RuntimePin>> Toolchain::BuildToolsOf(const PackageId& source) const {
  const Path file = LockFile();
  if (request_.update || file.empty() || !Exists(file)) return std::vector<RuntimePin>();
  RuntimeLock lock =
      TRY(RuntimeLock::Parse(TRY(ReadFile(file, limits::kManifestBytes))).While(file.string()));
  return lock.python_build_tools[source.name()];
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
               .is_renewal = request_.update};
  if (is_sound(compiler_)) pins.compiler = (*compiler_)->lock;
  if (const Status saved = tidegate::SavePins(context_, LockFile(), pins); !saved) {
    context_.progress.Note(fmt::format("Warning: the runtime {} not pinned: {}",
                                       pins.npm_hashes ? "and the registry's hashes are" : "is",
                                       saved.error().message()));
  }
}

}  // namespace tidegate
