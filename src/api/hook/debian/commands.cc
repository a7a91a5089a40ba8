// What apt and apt-get would install.

#include "api/hook/install_finder.h"
#include "core/debian/traits.h"
#include "core/limits.h"
#include "core/text.h"

namespace tidegate::hook {
namespace {

constexpr KnownFlags kAptFlags = {
    "-y -q -f -m -s -d -u -V -U -h -v --yes --assume-yes --assume-no --quiet --silent --fix-broken "
    "--fix-missing --ignore-missing --simulate --dry-run --just-print --no-act --download-only "
    "--show-upgraded --verbose-versions --update --reinstall --no-upgrade --only-upgrade "
    "--no-remove --purge --autoremove --auto-remove --mark-auto --show-progress --help --version "
    "--allow-downgrades --allow-change-held-packages --install-recommends "
    "--no-install-recommends --no-install-suggests",
    "-o -t -c -a --option --target-release --default-release --config-file --host-architecture",
    true};

/// As in "trixie". Never empty, which would say that it is the runtime's.
std::string CodenameOfThisMachine() {
  const Result<std::string> text = ReadFile("/etc/os-release", limits::kMiB);
  for (std::string_view line : NonEmptyLines(text ? std::string_view(*text) : "")) {
    if (Consume(line, "VERSION_CODENAME=") && !line.empty()) return ReplaceAll(line, "\"", "");
  }
  return "unknown";
}

/// Reads the options that bear on what is taken, and from where.
void FollowAptOptions(InstallFinder& finder, const Arguments& arguments, Install& install) {
  install.installer.ignores_recommends =
      arguments.IsOn("--no-install-recommends") && !arguments.Has("--install-recommends");
  for (const Flag& flag : arguments.flags()) {
    const std::string setting = ToLower(flag.value.text);
    const bool is_option = IsAmong(flag.name, "-o --option") && flag.value.is_known;
    if (is_option && setting.starts_with("apt::install-recommends=")) {
      install.installer.ignores_recommends = IsAmong(Cut(setting, "=").second, "0 no false off");
      continue;
    }
    const bool is_harmless =
        is_option && IsAmong(Cut(setting, "=").first,
                             "dpkg::use-pty dpkg::lock::timeout dpkg::options:: acquire::retries "
                             "acquire::forceipv4 acquire::http::timeout apt::get::assume-yes");
    if (IsAmong(flag.name, kAptFlags.valued) && !is_harmless) {
      finder.Doubt(fmt::format("It does not know how {:.100} {:.100} changes what is installed",
                               flag.name, flag.value.text));
    }
  }
  finder.DoubtUnknownFlags(arguments);
}

void FollowAptOperand(InstallFinder& finder, const Word& operand, Install& install) {
  const std::string text = ReplaceAll(operand.text, ":amd64", "");
  const std::string_view name = Cut(text, "=").first;
  // A name that ends in "-" is one to remove.
  if (operand.is_known && IsAlphanumericOr(name, "+-.") && name.ends_with('-')) return;
  // The rest are files, other releases and architectures, tasks and patterns.
  if (operand.is_known && IsAlphanumericOr(name, "+-._") && !name.ends_with(".deb")) {
    install.specs.push_back("deb:" + text);
  } else {
    finder.Doubt(fmt::format("It cannot tell what apt will install for {:.100}", operand.text));
  }
}

}  // namespace

bool FollowApt(InstallFinder& finder, std::string_view program, WordSpan words) {
  if (!IsAmong(program, "apt apt-get")) return false;
  Arguments arguments(words, kAptFlags);
  const std::string verb = arguments.NextOperand().value_or(Word()).text;
  // Upgrades and the like, and whatever an unknown flag may hide, are for a person to judge.
  if (!IsAmong(verb, "install reinstall")) return false;
  const std::vector<Word> operands = arguments.AllOperands();
  if (arguments.Has("-h --help")) return true;

  Install install{.installer = {.name = "apt",
                                .ecosystem = debian::kEcosystem,
                                .runtime_version = CodenameOfThisMachine()}};
  FollowAptOptions(finder, arguments, install);
  for (const Word& operand : operands) FollowAptOperand(finder, operand, install);
  if (operands.empty()) finder.Doubt("It cannot tell what apt will install to mend the system");
  finder.Add(std::move(install));
  return true;
}

}  // namespace tidegate::hook
