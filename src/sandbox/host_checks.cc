#include "sandbox/host_checks.h"

#include <fcntl.h>

#include "core/text.h"
#include "sandbox/jail.h"
#include "sandbox/qemu_launch.h"

namespace tidegate {
namespace {

/// `found` is the detail to show, or why the thing is not there.
HostCheck Describe(std::string name, const Result<std::string>& found,
                   HostCheck::State otherwise = HostCheck::State::kMissing) {
  if (found) return {.name = std::move(name), .detail = *found};
  return {std::move(name), otherwise, found.error().message(), found.error().hint()};
}

Result<std::string> VersionOf(const Path& program) {
  const ProcessOutput output = TRY(RunProcess({.program = program, .arguments = {"--version"}}));
  if (output.status != 0) {
    return Error(Code::kUnavailable, "{} does not start: {}", program.string(), Trim(output.err))
        .Hint("install it again");
  }
  return std::string(Cut(output.out, "\n").first);
}

Result<std::string> CheckQemu() {
  return VersionOf(TRY(FindQemu()).program);
}

Result<std::string> CheckBubblewrap() {
  return VersionOf(TRY(FindBubblewrap()));
}

Result<std::string> CheckNamespaces() {
  TRY(TryNamespaces(TRY(FindBubblewrap().While("cannot be tried"))));
  return "bubblewrap can create them";
}

Result<std::string> CheckKvm() {
  if (UniqueFd(open("/dev/kvm", O_RDWR | O_CLOEXEC))) return "/dev/kvm opens";
  const Error error = Error::FromErrno("open /dev/kvm");
  return Error(Code::kUnavailable, "{}; guests are emulated, which is slower and isolates less",
               error.message())
      .Hint(error.code() == Code::kNotFound
                ? "turn on virtualisation in the firmware, or nested virtualisation for this VM"
                : "sudo usermod -aG kvm $USER, then log in again");
}

}  // namespace

std::vector<HostCheck> CheckSandboxHost() {
  return {Describe("QEMU", CheckQemu()), Describe("bubblewrap", CheckBubblewrap()),
          Describe("user namespaces", CheckNamespaces()),
          Describe("KVM", CheckKvm(), HostCheck::State::kDegraded)};
}

bool CanOpenKvm() {
  return static_cast<bool>(CheckKvm());
}

}  // namespace tidegate
