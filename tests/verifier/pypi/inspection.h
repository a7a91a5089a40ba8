#pragma once

#include "core/pypi/traits.h"
#include "support/catch.h"
#include "support/temp_dir.h"
#include "support/wheels.h"
#include "verifier/pypi/wheel.h"

namespace tidegate::test {

/// Takes fixture packages through verification.
struct PythonInspection {
  static Release ReleaseOf(const PythonPackage& package) {
    return {Must(PackageId::Parse(pypi::kEcosystem, package.name)), package.version};
  }
  static VerifiedFile Verified(const std::string& bytes) {
    const Integrity integrity(Hash::Of(HashAlgorithm::kSha256, bytes));
    return Must(VerifiedFile::Verify({{"the test", integrity}}, Content(bytes)));
  }
  Result<pypi::Wheel> Inspect(const PythonPackage& package) {
    return pypi::Wheel::Inspect(Verified(package.Wheel()), ReleaseOf(package), spool);
  }

  TempDir folder;
  Spool spool{folder.path()};
};

}  // namespace tidegate::test
