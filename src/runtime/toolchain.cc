#include "runtime/toolchain.h"

#include <algorithm>
#include <utility>

#include "core/debian/traits.h"
#include "core/limits.h"
#include "resolver/debian/closure.h"
#include "runtime/extra_packages.h"
#include "runtime/saved_pins.h"

namespace tidegate {

namespace {

/// A query may hold a token, and the file is meant to be committed, so a hash stands for it.
std::string DownloadKey(const std::string& url) {
  const std::string bare = WithoutLoginOrQuery(url);
  return bare == url ? url : fmt::format("{} {:.16}", bare, Digest::Of(url).Hex());
}

}  // namespace

Path Toolchain::LockFile() const {
  return request_.project_folder.empty() ? Path() : request_.project_folder / "tidegate.lock";
}

Error Toolchain::Refuse(Error error) const {
  report_.Fail(error);
  return error;
}

Result<PinnedRuntime> Toolchain::PinImage(bool is_compiler) {
  if (is_compiler) {
    compiler_image_ = TRY(request_.runtime.PinCompiler(context_, request_.project_folder,
                                                       request_.settings.compiler_base));
  }
  const BaseImage& image = is_compiler ? *compiler_image_ : *request_.runtime.base;
  PinnedRuntime runtime{
      .lock = image.Pins(), .target = image.facts.target, .preinstalled = image.facts.packages};
  if (context_.policy.denylist.Mentions(debian::kEcosystem)) {
    const UniqueFd hold = TRY(context_.store.HoldOffCollector());
    const Blob layer = TRY(BuildBaseLayer(context_, image));
    runtime.sources = TRY(SourcePackages::InBaseLayer(context_.store, layer.digest));
  }
  JudgeRuntime(context_.admission, runtime, report_);
  return runtime;
}

Result<PinnedRuntime> Toolchain::Pin(bool is_compiler) {
  if (request_.runtime.base) return PinImage(is_compiler);
  std::vector<std::string> extras = request_.settings.system_packages;
  if (is_compiler) std::ranges::copy(debian::CompilerPackages(), std::back_inserter(extras));
  ProjectRuntime& chosen = request_.runtime;
  // The compiler's own tools need Debian's.
  const debian::Languages languages{is_compiler || !chosen.IsFromChannel(kNode),
                                    is_compiler || !chosen.IsFromChannel(kPython)};
  std::vector<conda::PinnedInterpreter> interpreters =
      TRY(chosen.PinInterpreters(context_, report_));
  PinnedRuntime runtime =
      TRY(PinRuntime(context_,
                     {LockFile(), std::move(extras), Is(PinUse::kRenew), request_.needs_python,
                      is_compiler, Is(PinUse::kFrozen), languages},
                     report_));
  for (conda::PinnedInterpreter& each : interpreters) runtime.Add(std::move(each));
  for (const Interpreter* each : kInterpreters) {
    if (const auto told = report_.runtimes.find(each->name);
        told != report_.runtimes.end() && !is_compiler)
      told->second.version = runtime.target.*each->version_in;
  }
  return runtime;
}

Result<Blob> Toolchain::LayerOf(const Result<PinnedRuntime>& pinned,
                                const std::optional<BaseImage>& image) {
  if (!pinned) return pinned.error();
  if (pinned->refusal) return *pinned->refusal;
  if (!collector_hold_) collector_hold_ = TRY(context_.store.HoldOffCollector());
  if (image) return BuildBaseLayer(context_, *image);
  const LayerStep step = TRY(ConfigureExtras(context_, *pinned, runner_, request_.may_run_code));
  const BuiltRuntime built = TRY(BuildRuntimeLayer(context_, *pinned, step));
  // No image holds the compiler, so what that lacks is no news.
  if (&pinned != &*runtime_) return built.layer;
  for (const std::string& note : built.notes) NoteOnce(note);
  if (!step.apply && !request_.settings.system_packages.empty()) {
    NoteOnce(
        "With these pins the scripts of the extra Debian packages are not run, so the image lacks "
        "the links and caches that they make; `tidegate build --update-runtime` mends that.");
  }
  return built.layer;
}

void Toolchain::NoteOnce(const std::string& note) {
  if (std::ranges::count(report_.notes(), note) == 0) report_.Note(note);
}

const Result<PinnedRuntime>& Toolchain::Runtime() {
  if (runtime_) return *runtime_;
  runtime_ = Pin(false);
  if (*runtime_ && !(*runtime_)->selection.extras.empty())
    request_.runtime.layout.search_path += ":/usr/sbin:/usr/games";
  return *runtime_;
}

Result<Blob> Toolchain::RuntimeLayer() {
  return LayerOf(Runtime(), request_.runtime.base);
}

Result<Blob> Toolchain::LayerOfBaseAlone() {
  if (layout().has_compiler) return RuntimeLayer();
  const std::string lack =
      fmt::format("the base {} lacks cc, c++ or make", request_.runtime.base->name);
  constexpr const char* kRemedy =
      R"(name its full image under [runtime] in tidegate.toml, as in compiler_base = "node:24")";
  if (request_.settings.always_compiler) {
    return Refuse(
        Error(Code::kBadInput, "tidegate.toml asks for a compiler, but {}", lack).Hint(kRemedy));
  }
  if (!std::exchange(has_noted_no_compiler_, true)) {
    report_.Note(
        fmt::format("A script may need a compiler, but {}. If it does, {}.", lack, kRemedy));
  }
  return RuntimeLayer();
}

Result<Blob> Toolchain::LayerForScript(bool compiles) {
  if (!compiles && !request_.settings.always_compiler) return RuntimeLayer();
  if (request_.runtime.base && request_.settings.compiler_base.empty()) return LayerOfBaseAlone();
  // tidegate.lock cannot hold a compiler alone.
  Runtime();
  if (!compiler_) compiler_ = Pin(true);
  if (compiler_->FailedWith(Code::kBadInput)) return Refuse(compiler_->error());
  return LayerOf(*compiler_, compiler_image_).While("preparing the compiler");
}

Result<RuntimeLock> Toolchain::ReadLock() const {
  const Path file = LockFile();
  if (Is(PinUse::kRenew) || file.empty() || !Exists(file)) return RuntimeLock();
  return RuntimeLock::Parse(TRY(ReadFile(file, limits::kManifestBytes))).While(file.string());
}

Result<std::vector<RuntimePin>> Toolchain::BuildToolsOf(const PackageId& source) const {
  RuntimeLock lock = TRY(ReadLock());
  return lock.python_build_tools[source.name()];
}

Result<bool> Toolchain::LocksDownload(const std::string& url) const {
  return TRY(ReadLock()).script_downloads.contains(DownloadKey(url));
}

Status Toolchain::CheckDownload(const std::string& url, const Hash& sha256) const {
  const std::string hash = Integrity(sha256).ToString();
  const std::string pinned = TRY(ReadLock()).script_downloads[DownloadKey(url)];
  if (pinned.empty() || pinned == hash) return Ok{};
  return Error(Code::kIntegrity, "tidegate.lock pins {} for it, but the file is {}", pinned, hash)
      .Hint("find out why the file changed; `tidegate build --update-runtime` then renews the pin");
}

Status Toolchain::PinDownload(const std::string& url, const Hash& sha256) {
  const std::string hash = Integrity(sha256).ToString();
  std::map<std::string, std::string> pinned = TRY(ReadLock()).script_downloads;
  // Release 0.1 left the query out altogether.
  const std::string bare = WithoutLoginOrQuery(url);
  const std::string key = pinned[bare] == hash ? bare : DownloadKey(url);
  downloads_[key] = hash;
  if (pinned[key].empty() && Is(PinUse::kFrozen))
    return Refuse(MissingPin("tidegate.lock does not pin the download " + bare));
  return Ok{};
}

Result<std::optional<Integrity>> Toolchain::LockedHashOf(const std::string& filename) const {
  RuntimeLock lock = TRY(ReadLock());
  return Integrity::Parse(lock.file_hashes[filename]);
}

Status Toolchain::PinBuildTools(const PackageId& source, std::vector<RuntimePin> tools) {
  if (Is(PinUse::kFrozen)) {
    const std::vector<RuntimePin> pinned = TRY(BuildToolsOf(source));
    for (const RuntimePin& tool : tools) {
      if (std::ranges::count(pinned, tool) > 0) continue;
      return Refuse(MissingPin(fmt::format("tidegate.lock does not pin {} as a build tool of {}",
                                           tool.release.ToString(), source.name())));
    }
  }
  build_tools_[source.name()] = std::move(tools);
  return Ok{};
}

Result<std::optional<ManagerPins>> Toolchain::SavedManagers() const {
  const Path file = LockFile();
  if (Is(PinUse::kRenew) || file.empty() || !Exists(file)) return ManagerPins();
  // Most have none, and parsing would be much of a warm build's time.
  if (!Contains(TRY(ReadFile(file, limits::kManifestBytes)), "package_managers"))
    return std::nullopt;
  return TRY(ReadLock()).managers;
}

RuntimeLock Toolchain::PinsInUse() {
  RuntimeLock lock{.runtime = Runtime()->lock, .interpreters = Runtime()->PinsOfInterpreters()};
  if (compiler_ && *compiler_ && !(*compiler_)->refusal) lock.compiler = (*compiler_)->lock;
  lock.python_build_tools = build_tools_;
  lock.script_downloads = downloads_;
  lock.file_hashes = file_hashes_;
  lock.managers = managers_;
  return lock;
}

Status Toolchain::SavePins(std::optional<BorrowedHashes> borrowed_hashes) const {
  const auto is_sound = [](const auto& pinned) { return pinned && *pinned && !(*pinned)->refusal; };
  const std::optional<BaseImage>& base = request_.runtime.base;
  if (LockFile().empty() || (!base && !is_sound(runtime_))) return Ok{};
  NewPins pins{.runtime = base ? base->Pins() : (*runtime_)->lock,
               .interpreters = base ? InterpreterPins() : (*runtime_)->PinsOfInterpreters(),
               .borrowed_hashes = std::move(borrowed_hashes),
               .python_build_tools = build_tools_,
               .script_downloads = downloads_,
               .file_hashes = file_hashes_,
               .managers = managers_,
               .is_renewal = Is(PinUse::kRenew)};
  if (is_sound(compiler_)) pins.compiler = (*compiler_)->lock;
  if (Is(PinUse::kFrozen)) return CheckPinsAreSaved(LockFile(), pins);
  if (const Status saved = tidegate::SavePins(context_, LockFile(), pins); !saved) {
    context_.progress.Note(fmt::format(
        "Warning: the runtime {} not pinned: {}",
        pins.borrowed_hashes ? "and the registry's hashes are" : "is", saved.error().message()));
  }
  return Ok{};
}

}  // namespace tidegate
