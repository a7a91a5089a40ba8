#include "verifier/pypi/source_archive.h"

#include <algorithm>

#include "core/decompress.h"
#include "core/limits.h"
#include "core/parallel.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "verifier/file_kind.h"
#include "verifier/gunzip.h"
#include "verifier/pypi/identity.h"
#include "verifier/tar.h"
#include "verifier/zip_unpack.h"

namespace tidegate::pypi {
namespace {

using SourceFiles = std::map<std::string, SourceFile>;

std::uint16_t SourceMode(bool is_executable) {
  return is_executable ? 0755 : 0644;
}

Result<SourceFiles> ReadSourceZip(const Content& zip, Spool& spool) {
  const std::vector<ZipEntry> entries = TRY(ListZip(zip, limits::kUnpackedBytes));
  const std::vector<HashedContent> contents = TRY(UnpackZip(entries, spool)).entries;
  SourceFiles files;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const ZipEntry& entry = entries[index];
    if (entry.kind == ZipEntry::Kind::kDirectory) continue;
    files[entry.path] = {contents[index].content, SourceMode(entry.is_executable),
                         entry.kind == ZipEntry::Kind::kSymlink, contents[index].kind};
  }
  return files;
}

/// As tar does, a later entry replaces an earlier one.
Status AddTarEntry(const TarEntry& entry, SourceFiles& files) {
  using Kind = TarEntry::Kind;
  const auto refuse = [&](std::string_view reason) {
    return Error(Code::kUnsafeArchive, "'{:.200}' {}", entry.path, reason);
  };
  if (entry.path.starts_with('/')) return refuse("is an absolute path");
  const std::string path = TRY(CleanPath(entry.path).As(Code::kUnsafeArchive));
  if (entry.kind == Kind::kDirectory) return Ok{};
  if (path.empty() || entry.kind == Kind::kOther) return refuse("is not a file, folder or link");
  if (entry.kind == Kind::kFile) {
    files[path] = {entry.content, SourceMode((entry.mode & 0111) != 0), false, entry.file_kind};
  } else if (entry.kind == Kind::kSymlink) {
    files[path] = {.content = Content(entry.link_target), .is_symlink = true};
  } else {
    const auto original = files.find(ResolvePath("", entry.link_target).value_or(""));
    if (original == files.end()) return refuse("is a hard link to no file in the archive");
    files[path] = original->second;
  }
  return Ok{};
}

Result<SourceFiles> ReadSourceTar(const Content& archive, Spool& spool) {
  if (archive.size() > limits::kArchiveBytes) {
    return Error(Code::kUnsafeArchive, "it is larger than the limit of {}",
                 HumanSize(limits::kArchiveBytes));
  }
  const CoreSlot slot;
  const std::string bytes = TRY(archive.ReadAll());
  const Content tar = TRY(spool.Add([&](const Sink& sink) {
    return bytes.starts_with("\x1F\x8B") ? Gunzip(bytes, sink)
                                         : Decompress(bytes, UnpackedLimit(bytes.size()), sink);
  }));
  const TarListing listing = TRY(ListTar(tar));
  if (listing.bad_headers > 0) return Error(Code::kUnsafeArchive, "it has a damaged tar header");
  SourceFiles files;
  for (const TarEntry& entry : listing.entries) TRY(AddTarEntry(entry, files));
  return files;
}

/// Like pip, leaves alone an archive that has no single top folder.
SourceFiles WithoutTopFolder(SourceFiles files) {
  const std::string top = std::string(Cut(files.begin()->first, "/").first) + '/';
  if (!files.begin()->first.starts_with(top) || !files.rbegin()->first.starts_with(top))
    return files;
  SourceFiles inner;
  for (auto& [path, file] : files)
    inner.emplace_hint(inner.end(), path.substr(top.size()), std::move(file));
  return inner;
}

/// Follows links as the kernel would: by text alone, "a/.." would seem to stay inside even if "a"
/// is a link to ".". Each call spends one of `links_left`.
Result<std::string> FollowLink(const SourceFiles& files, const std::string& link, int& links_left) {
  const auto refuse = [&](std::string_view reason) {
    return Error(Code::kUnsafeArchive, "the link '{:.200}' {}", link, reason);
  };
  const Content& content = files.at(link).content;
  if (--links_left < 0) return refuse("leads through too many others");
  if (content.size() == 0 || content.size() > limits::kPathBytes)
    return refuse("has an empty or overlong target");
  const std::string target = TRY(content.ReadAll());
  if (target.starts_with('/') || Contains(target, {"\0", 1}))
    return refuse("leads out of the archive");
  std::string path(ParentOf(link));
  for (const std::string_view name : Words(target, "/")) {
    if (name == "..") {
      if (path.empty()) return refuse("leads out of the archive");
      path.resize(ParentOf(path).size());
    } else if (name != ".") {
      path = JoinPath(path, name);
      const auto next = files.find(path);
      if (next != files.end() && next->second.is_symlink)
        path = TRY(FollowLink(files, next->first, links_left));
    }
  }
  return path;
}

Status CheckSourceTree(const SourceFiles& files) {
  constexpr int kMaxLinksFollowed = 40;
  // One allowance for the whole archive too, as each link may take long to follow.
  int links_left_in_all = 10'000;
  // Hard links can make this far more than the tar held.
  std::uint64_t total_bytes = 0;
  for (const auto& [path, file] : files) {
    total_bytes += file.content.size();
    if (total_bytes > limits::kUnpackedBytes) {
      return Error(Code::kUnsafeArchive, "it unpacks to more than {}",
                   HumanSize(limits::kUnpackedBytes));
    }
    const auto below = files.lower_bound(path + '/');
    if (below != files.end() && IsWithin(below->first, path)) {
      return Error(Code::kUnsafeArchive, "'{:.200}' is both a file and a folder", path);
    }
    if (!file.is_symlink) continue;
    int links_left = std::min(kMaxLinksFollowed, links_left_in_all);
    links_left_in_all -= links_left;
    TRY(FollowLink(files, path, links_left));
    links_left_in_all += links_left;
  }
  return Ok{};
}

/// An archive without PKG-INFO, or of no expected version, is judged by the wheel that it builds.
Result<std::string> ReadPkgInfo(const SourceFiles& files, const Release& expected) {
  const auto info = files.find("PKG-INFO");
  if (info == files.end()) return "";
  if (info->second.content.size() > limits::kManifestBytes) {
    return Error(Code::kUnsafeArchive, "its PKG-INFO is larger than the limit of {}",
                 HumanSize(limits::kManifestBytes));
  }
  std::string text = TRY(info->second.content.ReadAll());
  if (!expected.version.empty()) TRY(CheckIdentity("PKG-INFO", text, expected));
  return text;
}

}  // namespace

Status SourceArchive::Read(const Content& archive, std::string_view filename,
                           const Release& expected, Spool& spool) {
  SourceFiles files = TRY(filename.ends_with(".zip") ? ReadSourceZip(archive, spool)
                                                     : ReadSourceTar(archive, spool));
  if (files.empty()) return Error(Code::kUnsafeArchive, "it holds no files");
  files_ = WithoutTopFolder(std::move(files));
  TRY(CheckSourceTree(files_));
  metadata_ = TRY(ReadPkgInfo(files_, expected));
  ExecutableFinder finder;
  for (const auto& [path, file] : files_) TRY(finder.Add(path, file.kind, file.content));
  executables_ = std::move(finder).Finish();
  return Ok{};
}

Result<SourceArchive> SourceArchive::Inspect(const VerifiedFile& file, std::string_view filename,
                                             const Release& expected, Spool& spool) {
  SourceArchive source;
  if (Status read = source.Read(file.content(), filename, expected, spool); !read) {
    return WithNextStep(std::move(read).error());
  }
  return source;
}

}  // namespace tidegate::pypi
