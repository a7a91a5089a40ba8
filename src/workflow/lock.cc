#include "workflow/lock.h"

#include <list>

#include "core/atomic_file.h"
#include "core/limits.h"
#include "core/text.h"
#include "resolver/npm/lockfiles/lockfile.h"
#include "resolver/npm/workspace.h"
#include "workflow/npm/addition.h"
#include "workflow/npm/tree_check.h"
#include "workflow/record.h"

namespace tidegate {
namespace {

/// New contents by path.
using Edits = std::map<Path, std::string>;

/// A second lockfile would leave every later build asking which one is meant.
Result<std::string> LockfileName(const ProjectFiles& files) {
  Result<std::string> name = npm::FindLockfile(files);
  if (name.FailedWith(Code::kNotFound)) return "package-lock.json";
  if (!name || name->ends_with(".json")) return name;
  return Error(Code::kBadInput, "the project is pinned by {}, which tidegate does not write", *name)
      .Hint("change it with its own tool, with scripts off, then run `tidegate vet`");
}

/// Resolves and judges the project in `files`, and adds its lockfile to `edits` if that changes.
Status PlanLockfile(Context& context, const ProjectFiles& files, const npm::ResolveOptions& options,
                    Edits& edits, Report& report) {
  const std::string name = TRY(LockfileName(files));
  TRY(npm::LoadWorkspace(files).As(Code::kBadInput));
  std::optional<ResolvedProject> resolved = TRY(ResolveProject(context, files, options, report));
  if (!resolved) return Ok{};
  npm::CheckTree(context, resolved->project.tree, Target(), {}, report);
  npm::AddDependencyPaths(resolved->project.tree, report);

  const auto plain = [](std::string_view text) {
    return ReplaceAll(WithoutBom(text), "\r\n", "\n");
  };
  const std::optional<std::string> former = TRY(files.read(name, limits::kProjectFileBytes));
  if (!former || plain(*former) != plain(resolved->lockfile)) {
    edits[files.NameOf(name)] = std::move(resolved->lockfile);
  }
  return Ok{};
}

/// Stages every file before it replaces any, so that a full disk changes nothing.
Status Write(const Edits& edits, std::vector<Path>& written) {
  std::list<AtomicFile> staged;
  for (const auto& [path, content] : edits) {
    staged.push_back(TRY(AtomicFile::Create(path.parent_path() / ".")));
    TRY(staged.back().Write(content));
  }
  for (const auto& [path, content] : edits) {
    TRY(staged.front().Commit(path, Durability::kDurable));
    staged.pop_front();
    written.push_back(path);
  }
  return Ok{};
}

LockOutcome Carry(Context& context, std::string command,
                  const std::function<Status(Edits&, Report&)>& plan) {
  LockOutcome outcome;
  Edits edits;
  if (const Status planned = plan(edits, outcome.report); !planned)
    outcome.report.Fail(planned.error());
  RecordVerdict(context, {std::move(command)}, outcome.report);
  if (Blocks(outcome.report.verdict())) return outcome;
  if (const Status done = Write(edits, outcome.written); !done) outcome.report.Fail(done.error());
  return outcome;
}

}  // namespace

LockOutcome Lock(Context& context, const LockRequest& request) {
  return Carry(context, "lock", [&](Edits& edits, Report& report) -> Status {
    const ProjectFiles files = ProjectFiles::OnHost(TRY(FolderOf(request.project)));
    TRY(PlanLockfile(context, files, request.options, edits, report));
    if (!request.check || edits.empty()) return Ok{};
    return Error(Code::kBadInput, "{} is missing or out of date", edits.begin()->first.string())
        .Hint("run `tidegate lock`");
  });
}

LockOutcome Add(Context& context, const AddRequest& request) {
  return Carry(context, "add", [&](Edits& edits, Report& report) -> Status {
    const ProjectFiles files = ProjectFiles::OnHost(TRY(FolderOf(request.project)));
    TRY(LockfileName(files));
    const std::optional<npm::Addition> addition =
        TRY(npm::PlanAddition(context, files, request.specs, request.section, report));
    if (!addition) return Ok{};
    if (TRY(files.read("package.json", limits::kManifestBytes)) != addition->manifest) {
      edits[files.NameOf("package.json")] = addition->manifest;
    }
    return PlanLockfile(context, files.With("package.json", addition->manifest),
                        {.update = addition->names}, edits, report);
  });
}

}  // namespace tidegate
