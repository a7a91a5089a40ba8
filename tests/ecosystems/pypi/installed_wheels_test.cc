#include "ecosystems/pypi/installed_wheels.h"

#include "core/pypi/traits.h"
#include "core/text.h"
#include "support/catch.h"
#include "support/temp_dir.h"
#include "support/wheels.h"

namespace tidegate::test {
namespace {

ReleaseCode WheelCodeOf(std::vector<Member> files, std::string entry_points = "") {
  const TempDir folder;
  Spool spool(folder / "");
  const PythonPackage package{
      .name = "kit", .files = std::move(files), .entry_points = std::move(entry_points)};
  const Release release{Must(PackageId::Parse(pypi::kEcosystem, "kit")), "1.0"};
  return pypi::ModulesIn(Must(pypi::Wheel::InspectBuilt(Content(package.Wheel()), release, spool)),
                         "/site");
}

TEST_CASE("AWheelsOutermostModulesAreItsEntries") {
  const ReleaseCode code = WheelCodeOf({{"solo.py"},
                                        {"_fast.abi3.so"},
                                        {"corp/kit/__init__.py"},
                                        {"corp/kit/inner/__init__.py"},
                                        {"corp/kit/data-files/x.py"},
                                        {"tests/__init__.py"}},
                                       "[console_scripts]\nkit = corp.kit.cli:main\n");
  CHECK(Join(code.entries, " ") == "_fast solo corp.kit");
  CHECK(Join(code.commands, " ") == "corp.kit.cli");
  CHECK(code.modules.at("corp/kit/inner/__init__.py").name == "corp.kit.inner");
  CHECK_FALSE(code.modules.contains("corp/kit/data-files/x.py"));
  CHECK(code.owns("/site/corp/kit/table.py"));
  CHECK_FALSE(code.owns("/site/corp/other/__init__.py"));
}

TEST_CASE("AWheelCannotAvoidLoadingByTheNameOfItsOnlyPackage") {
  CHECK(Join(WheelCodeOf({{"tests/__init__.py"}}).entries, " ") == "tests");
}

}  // namespace

}  // namespace tidegate::test
