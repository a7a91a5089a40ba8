#include "workflow/pypi/installation.h"

#include "workflow/layer_cache.h"
#include "workflow/pypi/bytecode.h"

namespace tidegate::pypi {
namespace {

std::string VenvKey(const Work& work, const PackageSet& set, const std::vector<Member>& members,
                    const std::vector<Blob>& bytecode) {
  Json inputs = Json::Array(
      {kVenvLayoutRevision, work.target.python_version, work.toolchain.layout().python});
  for (const Blob& layer : bytecode) inputs.Push(layer.digest.ToString());
  for (const auto& [id, package] : set) {
    const IndexFile& file = *package.indexed.file;
    inputs.Push(file.filename);
    for (const Pin& pin : package.indexed.pins) inputs.Push(pin.integrity.ToString());
    if (!IsWheel(file)) inputs.Push(work.built.at(file.filename)->digest.ToString());
  }
  for (const Member& member : members) {
    inputs.Push(
        Json::Array({member.name, member.version, member.import_roots, member.entry_points}));
  }
  return Digest::Of(inputs.Compact()).Hex();
}

}  // namespace

Result<std::vector<Blob>> Install(Work& work, const PackageSet& set,
                                  const std::vector<Member>& members, bool with_bytecode) {
  const Store& store = work.context.store;
  std::vector<Blob> none;
  if (!BuildSources(work, set)) return none;
  std::vector<Blob> layers;
  if (with_bytecode) layers.push_back(TRY(StandardLibraryBytecode(work)));

  const std::string key = VenvKey(work, set, members, layers);
  if (const auto cached = TRY(RecallLayer(store, MemoKind::kPythonLayer, key))) {
    const JsonDocument notes = TRY(JsonDocument::Parse(cached->notes));
    if (const Result<VenvContents> contents = VenvContents::FromJson(notes.root())) {
      JudgeContents(work, set, *contents);
      layers.push_back(cached->blob);
      return Blocks(work.report.verdict()) ? none : layers;
    }
  }

  std::optional<UnpackedSet> unpacked = TRY(UnpackAll(work, set, members));
  if (unpacked) JudgeContents(work, set, unpacked->contents);
  if (Blocks(work.report.verdict())) return none;
  if (with_bytecode) TRY(AddBytecode(work, *unpacked));
  // So that the sandbox's user owns it even if no other layer says so.
  unpacked->layer.MakeDirectory("app");
  layers.push_back(TRY(StoreLayer(store, unpacked->layer, kSandboxUid, MemoKind::kPythonLayer, key,
                                  unpacked->contents.ToJson().Compact())));
  return layers;
}

}  // namespace tidegate::pypi
