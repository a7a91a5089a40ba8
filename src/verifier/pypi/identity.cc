#include "verifier/pypi/identity.h"

#include "core/pypi/core_metadata.h"
#include "core/pypi/traits.h"
#include "core/pypi/version.h"

namespace tidegate::pypi {
namespace {

/// Builds such as "2.1+cpu" are often named after their metadata was written.
bool IsVersionOf(std::string_view declared, const Release& expected) {
  const std::optional<Version> found = Version::Parse(declared);
  const std::optional<Version> wanted = Version::Parse(expected.version);
  return found && wanted && (*found == *wanted || *found == wanted->Public());
}

}  // namespace

Status CheckIdentity(std::string_view filename, std::string_view text, const Release& expected) {
  const std::optional<CoreMetadata> metadata = CoreMetadata::Parse(text);
  if (!metadata || metadata->All("Name").size() != 1 || metadata->All("Version").size() != 1) {
    return Error(Code::kUnsafeArchive, "its {} needs a Metadata-Version, one Name and one Version",
                 filename);
  }
  const std::string_view name = metadata->First("Name");
  const std::string_view version = metadata->First("Version");
  if (NormalizeName(name) == expected.package.name() && IsVersionOf(version, expected)) return Ok{};
  return Error(Code::kIntegrity, "expected {}, but its {} says {:.200}@{:.200}",
               expected.ToString(), filename, name, version)
      .Hint("compare the mirror's copy with the publisher's release");
}

Error WithNextStep(Error error) {
  if (error.code() != Code::kUnsafeArchive) return error;
  return std::move(error).Hint("choose another release, and tell this one's publisher");
}

}  // namespace tidegate::pypi
