#include "core/pypi/core_metadata.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

std::string Declared(const std::string& fields) {
  return DeclaredLicense(pypi::CoreMetadata::Parse("Metadata-Version: 2.4\r\n" + fields).value());
}

std::string Classifier(const std::string& name) {
  return "Classifier: License :: OSI Approved :: " + name + "\n";
}

TEST_CASE("LicenseExpressionOutranksTheFieldWhichOutranksClassifiers") {
  const std::string mit = Classifier("MIT License");
  CHECK(Declared(mit + "License: ISC\nlicense-expression: 0BSD\n") == "0BSD");
  CHECK(Declared(mit + "License: Apache License, Version 2.0\r\n") == "Apache-2.0");
  CHECK(Declared(mit + "License: MPL-2.0 AND MIT\n") == "MPL-2.0 AND MIT");
  CHECK(Declared(mit + "License: Dual License\n") == "MIT");
}

TEST_CASE("EveryLicenseClassifierCounts") {
  CHECK(Declared(Classifier("GNU General Public License v3 or later (GPLv3+)") +
                 Classifier("Sleepycat License") + Classifier("Apache Software License")) ==
        "Apache-2.0 AND GPL-3.0-or-later AND LicenseRef-Sleepycat-License");
}

TEST_CASE("BsdVariantIsNotGuessed") {
  const std::string bsd = Classifier("BSD License");
  CHECK(Declared("License: BSD\n" + bsd) == "BSD");
  CHECK(Declared("License: BSD 3-Clause License\n   \n   Terms: many\n" + bsd) == "BSD-3-Clause");
}

TEST_CASE("UndeclaredLicenseIsEmpty") {
  CHECK(Declared("License: UNKNOWN\n").empty());
  CHECK(Declared("License: Copyright\n  and terms\n").empty());
  CHECK(Declared("\r\nLicense: MIT\n").empty());
}

}  // namespace
}  // namespace tidegate::test
