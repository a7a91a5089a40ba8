#include "runtime/machine.h"

#include <mutex>

#include "core/limits.h"
#include "core/parallel.h"
#include "core/process.h"
#include "core/text.h"
#include "runtime/debian/runtime.h"
#include "sandbox/host_checks.h"
#include "sandbox/microvm.h"
#include "store/database.h"

namespace tidegate {
namespace {

constexpr std::string_view kImageKey = "image";
constexpr std::string_view kModulesKey = "modules";
constexpr std::string_view kUnzipKey = "unzip";

Result<std::optional<Content>> FindPart(const Store& store, std::string_view key) {
  const std::optional<Memo> memo = TRY(store.memos().Find(MemoKind::kGuestKernel, key));
  if (!memo || !memo->blob) return std::nullopt;
  // A missing or damaged part is fetched again.
  Result<Content> part = store.blobs().OpenContent(*memo->blob);
  if (!part) return std::nullopt;
  return *std::move(part);
}

Result<GuestKernel> FetchKernel(Context& context) {
  const ToolPackage package = TRY(FetchKernelPackage(context).While("the microVM's kernel"));
  GuestKernel kernel = TRY(ExtractGuestKernel(package.files));
  const Store& store = context.store;
  const auto store_part = [&](const Content& part) -> Result<Memo> {
    const Blob blob = TRY(store.blobs().Write([&](const Sink& sink) { return part.CopyTo(sink); }));
    return Memo{package.release.version, blob.digest, Now()};
  };
  const Memo image = TRY(store_part(kernel.image));
  const Memo modules = TRY(store_part(kernel.modules));
  // Together, because modules load only into their own kernel.
  TRY(store.ledger().Transaction(Durability::kCache, [&]() -> Status {
    TRY(store.memos().Save(MemoKind::kGuestKernel, kImageKey, image));
    return store.memos().Save(MemoKind::kGuestKernel, kModulesKey, modules);
  }));
  return kernel;
}

Result<GuestKernel> ObtainKernel(Context& context) {
  const std::optional<Content> image = TRY(FindPart(context.store, kImageKey));
  const std::optional<Content> modules = TRY(FindPart(context.store, kModulesKey));
  if (image && modules) return GuestKernel{*image, *modules};
  for (const HostCheck& check : CheckSandboxHost()) {
    if (check.state != HostCheck::State::kMissing) continue;
    return Error(Code::kUnavailable, "cannot start a microVM: {}: {}", check.name, check.detail)
        .Hint(check.fix);
  }
  return FetchKernel(context);
}

/// Nothing if the home has no kernel. Reads no blob.
Result<std::optional<std::string>> StoredKernelId(const Store& store) {
  std::string id;
  for (const std::string_view key : {kImageKey, kModulesKey}) {
    const std::optional<Memo> memo = TRY(store.memos().Find(MemoKind::kGuestKernel, key));
    if (!memo || !memo->blob || !store.blobs().Stat(*memo->blob)) return std::nullopt;
    id += memo->blob->Hex();
  }
  return id;
}

/// Hashing the kernel takes a good part of a restore's time, and a restore does not need it.
Result<KernelSource> FindKernel(Context& context) {
  if (!TRY(StoredKernelId(context.store))) TRY(ObtainKernel(context));
  const auto one_fetch = std::make_shared<std::mutex>();
  return KernelSource{TRY(StoredKernelId(context.store)).value_or(""),
                      [&context, one_fetch]() -> Result<GuestKernel> {
                        const std::scoped_lock lock(*one_fetch);
                        const UniqueFd hold = TRY(context.store.HoldOffCollector());
                        return ObtainKernel(context);
                      }};
}

Result<std::string> HostKernelKey() {
  return Digest::Of(TRY(ReadFile("/proc/version", limits::kMiB))).Hex();
}

/// A success lasts as long as the host's kernel, and a failure for `failure_hours`.
Result<std::optional<KvmTrial>> RecallTrial(const Store& store, std::int64_t failure_hours) {
  const auto memo = TRY(store.memos().Find(MemoKind::kAccelerator, TRY(HostKernelKey())));
  if (!memo || (memo->value != "kvm" && !memo->IsYoungerThan(failure_hours))) return std::nullopt;
  return KvmTrial{memo->value == "kvm", std::string(Cut(memo->value, " ").second)};
}

/// /dev/kvm can open and still never boot a guest, as under some nested virtualisation.
Result<KvmTrial> RunTrial(Context& context, const GuestKernel& kernel) {
  context.progress.Note("Trying whether KVM boots a guest");
  const Status booted = TryKvm(kernel);
  KvmTrial trial{static_cast<bool>(booted), booted ? "" : booted.error().message()};
  TRY(context.store.memos().Save(MemoKind::kAccelerator, TRY(HostKernelKey()),
                                 {booted ? "kvm" : "tcg " + trial.reason, std::nullopt, Now()}));
  return trial;
}

Result<Accelerator> ChooseAccelerator(Context& context, const KernelSource& kernel) {
  constexpr std::int64_t kFailureHours = 24;
  const std::string& wanted = context.policy.sandbox.accelerator;
  if (wanted == "tcg") return Accelerator::kTcg;
  std::optional<KvmTrial> trial = KvmTrial{.reason = "/dev/kvm does not open"};
  if (CanOpenKvm()) trial = TRY(RecallTrial(context.store, wanted == "kvm" ? 0 : kFailureHours));
  if (!trial) {
    trial = TRY(RunTrial(context, TRY(kernel.open())));
    if (!trial->boots && wanted != "kvm")
      context.progress.Note("It does not, so microVMs are emulated: " + trial->reason);
  }
  if (trial->boots) return Accelerator::kKvm;
  if (wanted != "kvm") return Accelerator::kTcg;
  return Error(Code::kUnavailable, "the policy demands KVM, which does not boot a guest here: {}",
               trial->reason)
      .Hint("`tidegate doctor` says what is missing");
}

SnapshotCache SnapshotsOf(Context& context) {
  return {context.store.home() / "snapshots", context.store.staging(),
          [&context](const Error& error) {
            context.progress.Note("Booted a microVM, for want of a snapshot: " + error.message());
          }};
}

}  // namespace

Result<std::optional<KvmTrial>> RetryKvm(Context& context) {
  if (std::optional<KvmTrial> known = TRY(RecallTrial(context.store, 0))) return known;
  const std::optional<Content> image = TRY(FindPart(context.store, kImageKey));
  const std::optional<Content> modules = TRY(FindPart(context.store, kModulesKey));
  if (!image || !modules) return std::nullopt;
  return TRY(RunTrial(context, {*image, *modules}));
}

Result<Machine> PrepareMachine(Context& context) {
  const std::size_t max_vms = context.policy.sandbox.max_vms;
  Machine machine{.kernel = TRY(FindKernel(context)),
                  .slots = context.store.home() / "vm-slots",
                  .max_vms = max_vms > 0 ? max_vms : CoreCount()};
  machine.accelerator = TRY(ChooseAccelerator(context, machine.kernel));
  if (GetEnv("TIDEGATE_COLD_BOOT") != "1") machine.snapshots = SnapshotsOf(context);
  return machine;
}

Result<TaskOutcome> RunOnMachine(const Machine& machine, const MayRun& /*admitted*/,
                                 const Task& task) {
  const UniqueFd slot = TRY(TakeVmSlot(machine.slots, machine.max_vms));
  if (!machine.snapshots) return RunInMicroVm(machine.kernel, machine.accelerator, task);
  return RunFromSnapshot(machine.kernel, machine.accelerator, *machine.snapshots, task);
}

Result<Content> ObtainUnzip(Context& context) {
  const Store& store = context.store;
  if (std::optional<Content> kept = TRY(FindPart(store, kUnzipKey))) return *std::move(kept);
  Content program = TRY(FetchUnzipPackage(context)).files["usr/bin/unzip"];
  if (program.size() == 0) return Error(Code::kUnavailable, "Debian's unzip has no such program");
  const Blob blob =
      TRY(store.blobs().Write([&](const Sink& sink) { return program.CopyTo(sink); }));
  TRY(store.memos().Save(MemoKind::kGuestKernel, kUnzipKey, {"", blob.digest, Now()}));
  return program;
}

Status ForgetGuestKernel(Context& context) {
  TRY(context.store.memos().Save(MemoKind::kGuestKernel, kUnzipKey, {}));
  return context.store.memos().Save(MemoKind::kGuestKernel, kImageKey, {});
}

}  // namespace tidegate
