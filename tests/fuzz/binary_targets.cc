#include <sys/socket.h>

#include "core/npm/traits.h"
#include "core/process.h"
#include "core/pypi/traits.h"
#include "core/tree_path.h"
#include "fuzz/layer_targets.h"
#include "fuzz/targets.h"
#include "imagebuild/npm/node_modules.h"
#include "imagebuild/pypi/venv.h"
#include "sandbox/changes.h"
#include "sandbox/task_session.h"

namespace tidegate::test {
namespace {

Status InstallTarball(const std::string& bytes, Spool& spool) {
  const Pin pin{"the fuzzer", Integrity(Hash::Of(HashAlgorithm::kSha1, bytes))};
  const Release release{TRY(PackageId::Parse(npm::kEcosystem, "a")), "1.0.0"};
  const npm::PackageArchive archive =
      TRY(npm::PackageArchive::Inspect(TRY(VerifiedArchive::Verify({pin}, bytes)), release, spool));
  npm::NodeModules modules;
  modules.Place("node_modules/a", npm::UnpackedPackage(archive), [](auto&) { return true; });
  ExpectReadsBack(TRY(std::move(modules).TakeLayer()));
  return Ok{};
}

Status InstallWheel(std::string_view bytes, Spool& spool) {
  const Release release{TRY(PackageId::Parse(pypi::kEcosystem, "a")), "1.0"};
  pypi::Venv venv({});
  TRY(venv.Install(TRY(pypi::Wheel::InspectBuilt(Content(std::string(bytes)), release, spool))));
  ExpectReadsBack(TRY(std::move(venv).Finish()).layer);
  return Ok{};
}

}  // namespace

/// A wheel, or an npm archive with or without gzip.
bool FuzzArchives(std::string_view input) {
  Spool spool(std::filesystem::temp_directory_path());
  return static_cast<bool>(input.starts_with("PK")
                               ? InstallWheel(input, spool)
                               : InstallTarball(WithTarChecksums(std::string(input)), spool));
}

/// All that a guest says about a watched script.
bool FuzzGuestReplies(std::string_view input) {
  std::string stream;
  Task task{
      .steps = {{{"true"}, {}}}, .workdir = "/", .watched_folder = "/app", .is_observed = true};
  task.on_changes = [&](std::string_view piece) {
    stream += piece;
    return Ok{};
  };
  SocketPair port = *SocketPair::Create();
  // More would not fit in the socket's buffer.
  Expect(static_cast<bool>(WriteAll(port.theirs.get(), input.substr(0, wire::kChunkBytes))),
         "the socket takes the input");
  shutdown(port.theirs.get(), SHUT_WR);
  GuestLink link(std::move(port.ours), UniqueFd());
  const Result<TaskOutcome> outcome = RunTaskSession(link, task);

  const Result<std::vector<Change>> changes = ParseChanges(Content(stream));
  if (!outcome || !changes) return false;
  for (const Change& change : *changes) {
    const Result<std::string> clean = CleanPath(change.path);
    Expect(clean && *clean == change.path, "a changed path is clean");
  }
  return true;
}

}  // namespace tidegate::test
