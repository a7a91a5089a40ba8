#include "sandbox/qemu_installation.h"

#include "core/process.h"
#include "core/text.h"

namespace tidegate {
namespace {

constexpr std::string_view kProgramName = "qemu-system-x86_64";

/// Asks the dynamic loader, as ldd does. Its lines read "libz.so.1 => /lib/libz.so.1 (0x…)".
Result<std::vector<Path>> LibrariesOf(const Path& program) {
  // A static program ignores the variable and runs, so give it something harmless to do.
  const ProcessOutput listing = TRY(RunProcess({.program = program,
                                                .arguments = {"-version"},
                                                .environment = {"LD_TRACE_LOADED_OBJECTS=1"}}));
  std::vector<Path> libraries;
  for (const std::string_view word : Words(listing.out)) {
    if (word.starts_with('/')) libraries.emplace_back(word);
  }
  return libraries;
}

Result<QemuInstallation> Locate() {
  const std::optional<Path> found = FindProgram(kProgramName);
  if (!found) return Error(Code::kUnavailable, "QEMU ({}) is not installed", kProgramName);
  std::error_code error;
  QemuInstallation qemu{.program = std::filesystem::canonical(*found, error)};
  if (error) {
    return Error(Code::kUnavailable, "cannot find {}: {}", found->string(), error.message());
  }
  qemu.support_files = TRY(LibrariesOf(qemu.program));

  const Path prefix = qemu.program.parent_path().parent_path();
  const Path firmware = prefix / "share/qemu";
  qemu.bios = firmware / "qboot.rom";
  for (const Path& file : {qemu.bios, firmware / "pvh.bin"}) {
    if (!Exists(file)) {
      return Error(Code::kUnavailable, "QEMU's firmware {} is missing", file.string());
    }
    qemu.support_files.push_back(file);
  }
  // Only some builds and versions have these.
  constexpr std::string_view kTcgModule = "qemu/accel-tcg-x86_64.so";
  for (const Path& file :
       {prefix / "lib/x86_64-linux-gnu" / kTcgModule, prefix / "lib" / kTcgModule,
        prefix / "lib64" / kTcgModule, firmware / "kvmvapic.bin", Path("/etc/ld.so.cache")}) {
    if (Exists(file)) qemu.support_files.push_back(file);
  }
  return qemu;
}

}  // namespace

Result<QemuInstallation> FindQemu() {
  return Locate().Hint("sudo apt-get install --no-install-recommends qemu-system-x86");
}

}  // namespace tidegate
