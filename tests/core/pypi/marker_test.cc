#include "core/pypi/marker.h"

#include "core/package_id.h"
#include "core/pypi/traits.h"
#include "support/catch.h"
#include "support/outside_data.h"

namespace tidegate::test {
namespace {

using pypi::Marker;
using pypi::MarkerEnvironment;

TEST_CASE("MarkerIsEvaluatedForTheTarget") {
  MarkerEnvironment environment = MarkerEnvironment::Of({.python_version = "3.10.2"});
  environment.extras = {"a", "b"};
  for (const char* text :
       {"python_version > '3.9'", "python_version == '3.10'", "python_full_version == '3.10.*'",
        "python_version in '2.7 3.10'", "os_name == 'nt' and extra == 'c' or extra == 'B'",
        "extra != 'c'", "platform_machine == 'x86_64' and sys_platform == 'linux'"}) {
    INFO(text);
    CHECK(Must(Marker::Parse(text)).Holds(environment));
  }
  for (const char* text : {"extra != 'a'", "platform_release >= '5'", "python_version > '3.10'",
                           "os_name == 'nt' and (extra == 'c' or extra == 'b')"}) {
    INFO(text);
    CHECK_FALSE(Must(Marker::Parse(text)).Holds(environment));
  }
  CHECK(Marker().Holds(environment));
}

TEST_CASE("MarkerMayBeLongButNotDeep") {
  CHECK_CONTAINS(MustFail(Marker::Parse(std::string(100'000, '('))).message(), "64 nested");
  std::string text;
  for (int i = 0; i < 50'000; ++i) text += "extra == 'a' or ";
  CHECK(Must(Marker::Parse(text + "os_name == 'posix'")).Holds(MarkerEnvironment::Of({})));
}

TEST_CASE("MarkersAreParsedAsPackagingDoes") {
  const auto vectors = Vectors("pep508-marker-syntax");
  if (!vectors) return;
  for (const JsonView row : (*vectors)["cases"].Items()) {
    INFO(row.Dump());
    const Result<Marker> marker = Marker::Parse(row["input"].Text());
    CHECK(static_cast<bool>(marker) == row["valid"].IsTrue());
    if (marker) CHECK(marker->ToString() == row["normalised"].Text());
  }
}

TEST_CASE("MarkersAreEvaluatedAsPackagingDoes") {
  const auto vectors = Vectors("pep508-marker-evaluation");
  if (!vectors) return;
  for (const JsonView row : (*vectors)["cases"].Items()) {
    INFO(row.Dump());
    MarkerEnvironment environment;
    for (const JsonView values : {(*vectors)["base_environment"], row["environment"]}) {
      for (const auto& [key, value] : values.Members()) {
        environment.values[std::string(key)] = value.Text();
        for (const std::string& name : value.Strings()) {
          if (key.starts_with("extra")) environment.extras.insert(pypi::NormalizeName(name));
          if (key == "dependency_groups") environment.dependency_groups.insert(name);
        }
      }
    }
    // Where packaging raises an error the marker is false, so that one odd line in a package's
    // metadata does not stop an install.
    CHECK(Must(Marker::Parse(row["marker"].Text())).Holds(environment) == row["expected"].IsTrue());
  }
}

}  // namespace
}  // namespace tidegate::test
