#include "verifier/pypi/wheel.h"

#include "verifier/pypi/inspection.h"

namespace tidegate::test {
namespace {

TEST_CASE_METHOD(PythonInspection, "WheelIsMatchedByNormalisedNameAndVersion") {
  const PythonPackage package{.name = "My.Kit", .version = "1.0", .requirements = {"other>=2"}};
  const VerifiedFile file = Verified(package.Wheel());
  for (const char* version : {"1.0", "1.0.0", "1.0+cpu"}) {
    const Release expected = ReleaseOf({"my-kit", version});
    CHECK(Must(pypi::Wheel::Inspect(file, expected, spool)).metadata() == package.Metadata());
    CHECK(Must(pypi::Wheel::ReadMetadata(file, expected)) == package.Metadata());
  }
}

TEST_CASE_METHOD(PythonInspection, "WheelIsKnownByItsMetadataWhateverVersionItsFolderHas") {
  for (const std::string version : {"1.0_cpu", "1.0+123.ab1", "1.0-1", "0.0.0"}) {
    const PythonPackage package{
        .name = "kit",
        .version = version,
        .files = {{"kit-" + version + ".dist-info/METADATA", PythonPackage{"kit"}.Metadata()}}};
    const VerifiedFile file = Verified(package.Wheel());
    CHECK(Must(pypi::Wheel::Inspect(file, ReleaseOf({"kit", "1.0"}), spool)).dist_info() ==
          "kit-" + version + ".dist-info");
    CHECK(pypi::Wheel::Inspect(file, ReleaseOf({"kit", "0.0.0"}), spool)
              .FailedWith(Code::kIntegrity));
  }
}

TEST_CASE_METHOD(PythonInspection, "WheelOfAnotherReleaseFailsIntegrity") {
  const VerifiedFile file = Verified(PythonPackage{"kit"}.Wheel());
  const Error error = MustFail(pypi::Wheel::Inspect(file, ReleaseOf({"kit", "2.0"}), spool));
  CHECK(error.code() == Code::kIntegrity);
  CHECK(error.message() == "expected kit@2.0, but its METADATA says kit@1.0");
  CHECK(pypi::Wheel::ReadMetadata(file, ReleaseOf({"other"})).FailedWith(Code::kIntegrity));

  const PythonPackage posing{
      .name = "kit-2",
      .files = {{"kit_2-1.0.dist-info/METADATA", PythonPackage{"kit"}.Metadata()}}};
  CHECK(pypi::Wheel::ReadMetadata(Verified(posing.Wheel()), ReleaseOf({"kit"}))
            .FailedWith(Code::kIntegrity));
}

TEST_CASE_METHOD(PythonInspection, "WheelThatIsMalformedOrAmbiguousIsRefused") {
  const std::vector<std::pair<Member, std::string>> cases = {
      {{"other-1.0.dist-info/METADATA"}, "needs one .dist-info folder, and it has 2"},
      {{"kit-1.0.dist-info/METADATA",
        "Metadata-Version: 2.1\nName: kit\nName: other\nVersion: 1.0\n"},
       "one Name"},
      {{"kit-1.0.dist-info/WHEEL", "Wheel-Version: 2.0\r\n"}, "its Wheel-Version is 2.0"},
      {{"kit-1.0.dist-info/WHEEL"}, "no WHEEL file with a Wheel-Version"},
      {{"kit-1.0.data/config/a"}, "is in none of purelib"},
      {{"other.data/purelib/a.pth"}, "a .data folder of another package"},
      {{"kit-extra-1.0.data/purelib/a.pth"}, "a .data folder of another package"},
      {{"kit-1.0.data/scripts"}, "is in none of purelib"},
      {{"kit-1.0.data/purelib/kit-1.0.dist-info/METADATA", "other"},
       "installs two different files"},
  };
  for (const auto& [member, message] : cases) {
    const Error error = MustFail(Inspect({.name = "kit", .files = {member}}));
    CHECK(error.code() == Code::kUnsafeArchive);
    CHECK_CONTAINS(error.message(), message);
    CHECK_CONTAINS(error.hint(), "choose another release");
  }
}

TEST_CASE_METHOD(PythonInspection, "WheelEntryPointsCannotHoldPathsOrCode") {
  for (const std::string line :
       {"../a = kit:main", ".. = kit:main", "a\x1B = kit:main", "= kit:main", "a = kit",
        "a = os;print(1):main", "a = kit:main()", "a = kit:a..b", "a = kit as x:main"}) {
    const Error error =
        MustFail(Inspect({.name = "kit", .entry_points = "[console_scripts]\n" + line}));
    CHECK_CONTAINS(error.message(), "is not 'command = module:function'");
  }
  CHECK(Must(Inspect({.name = "kit", .entry_points = "[plugins]\n../a = any thing"}))
            .entry_points()
            .empty());
}

}  // namespace
}  // namespace tidegate::test
