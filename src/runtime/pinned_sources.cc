#include "runtime/pinned_sources.h"

#include <optional>
#include <string>
#include <utility>

#include "core/parallel.h"
#include "core/spool.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "imagebuild/erofs_writer.h"
#include "imagebuild/oci/tar_layer.h"
#include "pipeline/record.h"
#include "registry-mirror/git_client.h"
#include "runtime/download_source.h"
#include "verifier/git_pack.h"

namespace tidegate {
namespace {

Result<FileTree> TreeOfCommit(std::string_view pack, const Hash& commit, std::string_view folder) {
  FileTree tree;
  for (const TarEntry& entry : TRY(FilesOfCommit(pack, commit))) {
    std::string_view path = entry.path;
    if (!folder.empty() && !Consume(path, fmt::format("{}/", folder))) continue;
    tree.Put(TRY(CleanPath(JoinPath("package", path)).As(Code::kUnsafeArchive)),
             entry.kind == TarEntry::Kind::kFile ? FileTree::File(entry.content, entry.mode)
                                                 : FileTree::Symlink(entry.link_target));
  }
  if (!tree.children().empty()) return tree;
  return Error(Code::kUnavailable, "the commit has no files in /{}", folder);
}

Status DownloadCommit(const VerifiedFile::OpenSink& open_sink, Context& context,
                      const PinnedSource& source, std::string_view folder) {
  const DownloadSource place = TRY(DownloadSource::Of(context.policy.scripts, source.url));
  const Hash commit = Hash::FromHex(HashAlgorithm::kSha1, source.pin).value();
  context.progress.Note("Fetching " + source.WithCommit());
  const std::string pack = TRY(FetchGitPack(context.http, place.upstream, place.url, commit));
  const CoreSlot slot;
  const FileTree tree = TRY(TreeOfCommit(pack, commit, folder));
  // That tar form depends on the files alone, and stays the same between releases.
  Spool spool(context.store.staging());
  const Content layer = TRY(spool.Add([&](const Sink& sink) -> Status {
    TRY(WriteErofs(tree, 0, sink));
    return Ok{};
  }));
  return WriteTarLayer(layer, TRY(open_sink()));
}

Result<VerifiedFile> ObtainSource(Context& context, const AdmittedRelease& release,
                                  std::string_view folder) {
  const PinnedSource& source = release.candidate().source.value();
  const Store& store = context.store;
  const auto download = [&](const VerifiedFile::OpenSink& open_sink) -> Status {
    TRY(LogEvent(context, "download",
                 Json::Object({{"package", Subject(release.package()).ToString()},
                               {"url", source.WithCommit()}})));
    if (source.is_repository) return DownloadCommit(open_sink, context, source, folder);
    return DownloadTo(open_sink, context, source.url)
        .As(Code::kUnavailable)
        .Hint("check the address, or name a mirror under [[scripts.mirror]] in the policy");
  };
  const auto obtain = [&](std::string_view pinned_by, const Integrity& integrity) {
    return VerifiedFile::Obtain(store.archives(), store.staging(), {{pinned_by, integrity}},
                                download, context.progress);
  };
  if (!source.is_repository) return obtain("the project", Integrity::Parse(source.pin).value());

  // With the address, or one project's approval would hand it a private repository of another's.
  const std::string key = fmt::format("commit {} {}", source.WithCommit(), folder);
  if (const std::optional<Memo> known = TRY(store.memos().Find(MemoKind::kDownload, key))) {
    if (const auto first = Integrity::Parse(known->value)) return obtain("this home", *first);
  }
  VerifiedFile file = TRY(VerifiedFile::FetchUnpinned(store.archives(), store.staging(), download));
  TRY(store.memos().Save(MemoKind::kDownload, key, {Integrity(file.hash()).ToString(), {}, Now()}));
  return file;
}

}  // namespace

Candidate CandidateFrom(Release release, const PinnedSource& source) {
  return {.release = std::move(release), .source = source};
}

Result<VerifiedFile> FetchPinnedSource(Context& context, const AdmittedRelease& release,
                                       std::string_view folder) {
  return ObtainSource(context, release, folder).While(release.candidate().source->Location());
}

Status PinCommits(Toolchain& toolchain, const AdmittedSet& admitted) {
  for (const AdmittedArchive& archive : admitted.archives()) {
    const std::optional<PinnedSource>& source = archive.candidate().source;
    if (!source || !source->is_repository) continue;
    const Hash sha256 = Integrity::Parse(archive.candidate().archive).value().hashes().front();
    TRY(toolchain.CheckDownload(source->WithCommit(), sha256).While(source->WithCommit()));
    TRY(toolchain.PinDownload(source->WithCommit(), sha256));
  }
  return Ok{};
}

}  // namespace tidegate
