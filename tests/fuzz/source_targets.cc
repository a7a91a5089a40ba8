#include "core/text.h"
#include "core/tree_path.h"
#include "fuzz/targets.h"
#include "verifier/git_pack.h"
#include "verifier/unified_diff.h"

namespace tidegate::test {
namespace {

void ExpectCleanPath(const std::string& path) {
  const Result<std::string> clean = CleanPath(path);
  Expect(clean && *clean == path, "a path is clean");
}

}  // namespace

/// A file's text, a line of "====", and a patch.
bool FuzzPatches(std::string_view input) {
  const auto [text, patch] = Cut(input, "====\n");
  const Result<std::vector<FileDiff>> diffs = ParseUnifiedDiff(patch);
  if (!diffs) return false;
  bool applies = false;
  for (const std::vector<FileDiff>& each : {*diffs, Reversed(*diffs)}) {
    for (const FileDiff& diff : each) {
      ExpectCleanPath(diff.to);
      applies = ApplyHunks(text, diff.hunks) || applies;
    }
  }
  return applies;
}

/// A commit's id in hex, and a pack.
bool FuzzGitPacks(std::string_view input) {
  const std::optional<Hash> commit = Hash::FromHex(HashAlgorithm::kSha1, input.substr(0, 40));
  if (!commit) return false;
  const Result<std::vector<TarEntry>> files = FilesOfCommit(input.substr(40), *commit);
  if (!files) return false;
  for (const TarEntry& file : *files) ExpectCleanPath(file.path);
  return true;
}

}  // namespace tidegate::test
