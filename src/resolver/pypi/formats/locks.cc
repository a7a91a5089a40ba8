#include "resolver/pypi/formats/locks.h"

#include "core/limits.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "resolver/pypi/formats/project_text.h"
#include "resolver/pypi/formats/pyproject.h"

namespace tidegate::pypi::formats {

Status AddUnregistered(const Dependency& source, const std::string& version, Reading& reading) {
  if (source.kind != Dependency::Kind::kFolder) {
    reading.AddForeign(source);
    return Ok{};
  }
  const std::string file = JoinPath(source.location, "pyproject.toml");
  const auto document = TRY(ReadDocument(reading.files, file, limits::kManifestBytes));
  const JsonView pyproject = document ? document->root() : JsonView();
  // Old versions of Pipenv make up a name for a folder.
  const std::string name(pyproject["project"]["name"].String().value_or(source.name));
  const PackageId package = TRY(PackageId::Parse(kEcosystem, name));
  Member member =
      TRY(DescribeMember(reading.files, source.location, package.name(), pyproject).While(file));
  if (const auto locked = Version::Parse(version); locked && member.version == "0") {
    member.version = locked->ToString();
  }
  reading.AddMember(member);
  return Ok{};
}

Status CheckLockVersion(const std::string& version, std::uint64_t major) {
  const std::optional<std::uint64_t> found = ParseUnsigned(Cut(version, ".").first);
  if (!found) {
    return Error(Code::kBadInput, "it does not say which version of its format it is")
        .Hint("lock the project again");
  }
  if (*found <= major) return Ok{};
  return Error(Code::kBadInput, "version {:.20} of its format is newer than {}, the last one known",
               version, major)
      .Hint("update tidegate, or export the lockfile as requirements with hashes");
}

}  // namespace tidegate::pypi::formats
