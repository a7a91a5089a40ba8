#include "core/target.h"
#include "core/text.h"
#include "imagebuild/erofs_writer.h"
#include "sandbox/vm_rig.h"
#include "sandbox/wire_disks.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

/// Fills a task up with layers. Each has a file of its own, of more than a block, and /app/top.
std::vector<UniqueFd> StackMostLayers(Task& task, const Path& scratch) {
  std::vector<UniqueFd> files;
  while (task.layers.size() < wire::kMostLayers) {
    const std::string name = std::to_string(task.layers.size());
    FileTree tree;
    tree.Put("app/each/" + name, FileTree::File(Content(std::string(5000, '\n') + name + "\n")));
    tree.Put("app/top", FileTree::File(Content(name + "\n")));
    files.push_back(Must(WriteScratchErofs(tree, kSandboxUid, scratch)));
    task.layers.push_back(files.back().get());
  }
  return files;
}

TEST_CASE("TheMostLayersAreOneTreeInWhichChangesAreStillTold") {
  if (!World::CanBootVms()) return;
  const VmRig rig;
  Task task = rig.Shell(
      "cat /app/top; cat /app/each/* | grep . | sort -n | tr '\\n' ' '; "
      "touch /app/each/2; echo >> /app/each/57; echo > made");
  task.is_observed = true;
  const std::vector<UniqueFd> files = StackMostLayers(task, rig.snapshots());
  std::string expected = fmt::format("{}\n", wire::kMostLayers - 1);
  for (std::size_t index = 2; index < wire::kMostLayers; ++index) {
    expected += fmt::format("{} ", index);
  }
  const Ran ran = rig.Run(task);
  CHECK(ran.out == expected);
  CHECK(ran.changed == "made");
  CHECK(Join(ran.outcome.behaviour->changed_elsewhere, " ") == "/app/each/57");
  CHECK(rig.notes().find("snapshot") == std::string::npos);

  task.layers.push_back(task.layers.back());
  CHECK(CheckTask(task).FailedWith(Code::kBadInput));
}

}  // namespace
}  // namespace tidegate::test
