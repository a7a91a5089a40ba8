#include "cli/registries/operator_world.h"
#include "core/text.h"
#include "sandbox/host_checks.h"
#include "support/outside_data.h"

namespace tidegate::test {
namespace {

/// "state: detail".
std::string DoctorOn(const World& world, std::string_view name) {
  const Reply reply = world.Ask({"doctor"});
  for (const JsonView check : reply.json["checks"].Items()) {
    if (check["name"].String() == name)
      return check["state"].Text() + ": " + check["detail"].Text();
  }
  return "";
}

TEST_CASE("DebiansMirrorIsFoundThoughAptHasNoLists") {
  if (!Needs(FindProgram("apt-get").has_value(), "apt")) return;
  const auto mirror_for = [](std::string_view file, std::string_view sources) {
    OperatorWorld world;
    world.SetPolicy("debian.mirror", R"("")");
    const Path apt = world.scratch("apt");
    std::filesystem::create_directories(apt / "lists");
    WriteFile(apt / "parts/a-vendor.list", "deb http://vendor.example/debian bookworm main\n");
    WriteFile(apt / "parts" / file, sources);
    WriteFile(apt / "apt.conf", fmt::format(R"(Dir::State::lists "{0}/lists"; Dir::Cache "{0}";
        Dir::Etc::sourcelist "{0}/none"; Dir::Etc::sourceparts "{0}/parts";)",
                                            apt.string()));
    world.variables.push_back("APT_CONFIG=" + (apt / "apt.conf").string());
    return DoctorOn(world, "Debian mirror");
  };
  CHECK(mirror_for("z.sources",
                   "Types: deb\nURIs: http://security.example/debian-security\n"
                   "Suites: trixie-security\nComponents: main\n\n"
                   "Types: deb\nURIs: http://mirror.example/debian\n"
                   "Suites: trixie trixie-updates\nComponents: main\n") ==
        "ok: http://mirror.example/debian/");
  CHECK(mirror_for("debian.sources",
                   "Types: deb\nURIs: http://mirror.example/debian\nSuites: sid\n"
                   "Components: main\n") == "ok: http://mirror.example/debian/");
  CHECK(mirror_for("z.list", "deb http://ubuntu.example/ubuntu noble-updates main\n")
            .starts_with("missing: "));
}

TEST_CASE("DoctorCallsKvmOkOnlyAfterATrialInAMicroVm") {
  CHECK_FALSE(DoctorOn(World(), "KVM").starts_with("ok"));
  if (!World::CanBootVms() || !CanOpenKvm()) return;
  const std::string tried = DoctorOn(World(World::Runtime::kReal), "KVM");
  INFO(tried);
  CHECK((tried == "ok: a trial guest booted" ||
         tried.starts_with("degraded: /dev/kvm opens, but guests are emulated: the microVM ")));
}

}  // namespace
}  // namespace tidegate::test
