#include "ecosystems/pypi/bytecode.h"

#include "core/embedded.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "pipeline/layers.h"
#include "runtime/base/guest_environment.h"
#include "runtime/scripts.h"

namespace tidegate::pypi {
namespace {

/// By the module's path in the image.
using Bytecode = std::map<std::string, std::pair<std::string, Content>>;

Result<Bytecode> Compile(Work& work, const AdmittedSet& admitted, const std::string& label,
                         FileTree layer, const std::string& folder) {
  ScriptJob job{.label = "Compiling " + label,
                .layer = std::move(layer),
                .workdir = "/",
                .watched_folder = "/bytecode",
                .is_observed = false};
  job.base.push_back(TRY(work.toolchain.RuntimeLayer()));
  job.layer.MakeDirectory("bytecode");
  // The runtime's own Python with -S and -P, so that nothing of the wheel is run.
  const RuntimeLayout& layout = work.toolchain.layout();
  job.steps = {{{layout.python, HasSafePathFlag(work.target) ? "-SP" : "-S", "-c",
                 std::string(BytecodeProgram()), "/" + folder, job.watched_folder},
                layout.WithVariables({std::string(kGuestLocale), "PYTHONHASHSEED=0"})}};
  const ScriptResult result = TRY(work.toolchain.runner().Run(admitted, job));
  if (!result.Succeeded()) {
    const Finding failure =
        DescribeFailure(work.context, Subject(kEcosystem, label), "compiling " + label, result,
                        "take `bytecode` out of tidegate.toml");
    return Error(Code::kUnavailable, "{}", failure.message).Hint(failure.next_step);
  }

  Bytecode bytecode;
  for (const Change& change : result.changes) {
    const std::string_view cache = ParentOf(change.path);
    const std::size_t tag = change.path.rfind(".cpython-");
    if (change.kind != Change::Kind::kFile || BaseName(cache) != "__pycache__" ||
        !change.path.ends_with(".pyc") || tag == std::string::npos)
      continue;
    const std::string module =
        fmt::format("{}.py", BaseName(std::string_view(change.path).substr(0, tag)));
    bytecode[JoinPath(folder, JoinPath(ParentOf(cache), module))] = {JoinPath(folder, change.path),
                                                                     change.content};
  }
  return bytecode;
}

/// Another wheel's file may have taken the module's place, and this bytecode would then outrank it.
Result<bool> IsInstalled(const FileTree& own, const FileTree& shared, std::string_view module,
                         bool lost_any) {
  const FileTree* compiled = own.Find(module);
  const FileTree* installed = shared.Find(module);
  if (!compiled || !installed || !installed->is_file()) return false;
  return !lost_any || TRY(compiled->content().ReadAll()) == TRY(installed->content().ReadAll());
}

}  // namespace

Status AddBytecode(Work& work, const AdmittedSet& admitted, UnpackedSet& unpacked) {
  for (const Wheel& wheel : unpacked.wheels) {
    Venv alone(work.target);
    TRY(alone.Install(wheel));
    const std::string folder = alone.SitePackages();
    const FileTree own = TRY(std::move(alone).Finish()).layer;
    const bool lost_any =
        !unpacked.contents.wheels.at(wheel.release().package.name()).lost_files.empty();
    for (const auto& [module, compiled] :
         TRY(Compile(work, admitted, wheel.release().ToString(), own, folder))) {
      if (TRY(IsInstalled(own, unpacked.layer, module, lost_any)))
        unpacked.layer.Put(compiled.first, FileTree::File(compiled.second));
    }
  }
  return Ok{};
}

Result<Blob> StandardLibraryBytecode(Work& work, const AdmittedSet& admitted) {
  const Store& store = work.context.store;
  const std::string key =
      TRY(work.toolchain.RuntimeLayer()).digest.Hex() + Digest::Of(BytecodeProgram()).Hex();
  if (const auto cached = TRY(RecallLayer(store, MemoKind::kStdlibBytecode, key)))
    return cached->blob;

  const std::string& version = work.target.python_version;
  FileTree layer;
  for (const auto& [module, compiled] :
       TRY(Compile(work, admitted, "Python's standard library", {},
                   TRY(CleanPath(work.toolchain.layout().python_prefix + "/lib/python" +
                                 version.substr(0, version.rfind('.'))))))) {
    layer.Put(compiled.first, FileTree::File(compiled.second));
  }
  return WriteLayer(store, admitted,
                    {.files = std::move(layer),
                     .owner = kRootUid,
                     .kind = MemoKind::kStdlibBytecode,
                     .key = key});
}

std::string_view BytecodeProgram() {
  return EMBEDDED_FILE(compile_bytecode_py);
}

}  // namespace tidegate::pypi
