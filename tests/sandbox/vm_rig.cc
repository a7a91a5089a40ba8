#include "sandbox/vm_rig.h"

#include "../tests/sandbox/vm_rig.h"
#include "core/target.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "imagebuild/erofs_writer.h"
#include "sandbox/changes.h"
#include "support/catch.h"
#include "workflow/home/home.h"

namespace tidegate::test {
namespace {

Sink AppendTo(std::string& text) {
  return [&text](std::string_view piece) {
    text += piece;
    return Ok{};
  };
}

}  // namespace

VmRig::VmRig()
    : context_(Must(OpenContext({.home = world_.home(), .offline = true}, progress_))),
      machine_(Must(PrepareMachine(*context_))),
      runtime_(Must(OpenFile(world_.LayerOf("empty", 0)))) {
  FileTree tree;
  for (const char* path : {"own/index.js", "own/vendor/h", "other/a", "other/b", "other/c",
                           "other/d", "other/e", "other/f", "other/lib/g"}) {
    tree.Put(JoinPath("app", path), FileTree::File(Content("original")));
  }
  packages_ = Must(WriteScratchErofs(tree, kSandboxUid, context_->store.staging()));
}

Task VmRig::Shell(const std::string& script) const {
  return {.layers = {runtime_.get(), packages_.get()},
          .steps = {{{"sh", "-c", script}, {"PATH=/usr/bin", "HOME=/home/sandbox"}}},
          .workdir = "/app/own",
          .watched_folder = "/app/own",
          .limits = {.timeout_seconds = 200}};
}

Ran VmRig::Run(Task task) const {
  Ran ran;
  std::string stream;
  if (!task.on_stdout) task.on_stdout = AppendTo(ran.out);
  task.on_stderr = AppendTo(ran.err);
  task.on_changes = AppendTo(stream);
  ran.outcome = Must(RunOnMachine(machine_, NoPackages(), task));
  if (!ran.outcome.has_changes) return ran;
  std::vector<std::string> paths;
  for (const Change& change : Must(ParseChanges(Content(stream)))) paths.push_back(change.path);
  ran.changed = Join(paths, " ");
  return ran;
}

}  // namespace tidegate::test
