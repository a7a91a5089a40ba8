#include "workflow/run/workspace.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "core/atomic_file.h"
#include "core/json_reader.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "runtime/input/app_tree.h"
#include "sandbox/changes.h"

namespace tidegate {
namespace {

/// Packages come from each run's own image. Python takes its bytecode for fresh if the source has
/// the same time and size, and every file of a layer has the same time.
bool IsNeverKept(std::string_view path) {
  return std::ranges::any_of(Words(path, "/"), [](std::string_view name) {
    return name == "node_modules" || name == "__pycache__";
  });
}

Result<bool> WasOnlyTouched(const Change& change, const FileTree& start) {
  const FileTree* old = start.Find(change.path);
  if (!old || change.kind != Change::Kind::kFile) return false;
  return AreSame(*old, NodeOf(change));
}

constexpr std::int64_t kWorkspaceFormat = 1;
constexpr std::string_view kRecordFile = "record.json";
constexpr std::string_view kChangesFile = "changes";

Path WorkspacesFolder(const Store& store) {
  return store.home() / "workspaces";
}

Result<Path> WorkspaceFolder(const Store& store, const std::string& name) {
  if (name.empty() || name.size() > 128 || !IsAlphanumeric(name.front()) ||
      !IsAlphanumericOr(name, "._-")) {
    return Error(Code::kBadInput, "'{:.200}' is not a valid name for a workspace", name)
        .Hint("start with a letter or digit, and use up to 128 of those and . _ -");
  }
  return WorkspacesFolder(store) / name;
}

/// What a killed run was writing.
bool IsStaged(const Path& file) {
  return file.filename().string().starts_with(".tidegate-");
}

/// The home may be a folder in which its user has a workspaces/ too.
Status CheckIsWorkspace(const Path& folder) {
  for (const Path& file : TRY(ListDirectory(folder))) {
    if (file.filename() == kRecordFile || file.filename() == kChangesFile || IsStaged(file))
      continue;
    return Error(Code::kBadInput, "{} is not a workspace of tidegate's: it holds {}",
                 folder.string(), file.filename().string())
        .Hint("move that away, or name another workspace");
  }
  return Ok{};
}

Result<UniqueFd> LockWorkspace(const Path& folder) {
  UniqueFd lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock) return Error::FromErrno("open " + folder.string());
  const bool is_locked = flock(lock.get(), LOCK_EX | LOCK_NB) == 0;
  if (!is_locked && errno != EWOULDBLOCK) return Error::FromErrno("lock " + folder.string());
  // With no links left, it was removed between the open and the lock.
  struct stat status{};
  if (is_locked && fstat(lock.get(), &status) == 0 && status.st_nlink > 0) return lock;
  return Error(Code::kUnavailable, "the workspace '{}' is in use", folder.filename().string())
      .Hint("wait for the other run to end, or name another workspace");
}

Error Damaged(const std::string& name, std::string_view how) {
  return Error(Code::kBadInput, "the workspace '{}' is damaged: {}", name, how)
      .Hint(fmt::format("`tidegate workspace rm {}` starts it afresh", name));
}

Result<WorkspaceRecord> ReadRecord(const Path& folder) {
  WorkspaceRecord record{.name = folder.filename()};
  std::error_code missing;
  const std::uint64_t size_bytes = std::filesystem::file_size(folder / kChangesFile, missing);
  if (!missing) record.size_bytes = size_bytes;
  if (missing && !Exists(folder / kRecordFile)) return record;

  const Result<std::string> text = ReadFile(folder / kRecordFile, limits::kProjectFileBytes);
  if (!text) return Damaged(record.name, text.error().message());
  const Result<JsonDocument> json = JsonDocument::Parse(*text);
  if (!json) return Damaged(record.name, json.error().message());
  const std::int64_t version = (*json)["version"].Integer().value_or(0);
  if (version > kWorkspaceFormat) {
    return Error(Code::kBadInput, "the workspace '{}' was written by a later tidegate", record.name)
        .Hint("upgrade tidegate, or name another workspace");
  }
  record.quota_mib = (*json)["quota_mib"].Integer().value_or(0);
  if (version < 1 || record.quota_mib < 1) return Damaged(record.name, "its record is incomplete");
  for (const JsonView use : (*json)["images"].Items()) {
    record.images.push_back({use["image"].Text(), use["runs"].Integer().value_or(0),
                             ParseTimestamp(use["last_run_at"].Text()).value_or(0)});
  }
  for (const auto& [path, digest] : (*json)["bases"].Members())
    record.bases.emplace(path, digest.Text());
  return record;
}

Json ImageUses(const WorkspaceRecord& record) {
  Json images = Json::Array();
  for (const auto& [image, runs, last_run_at] : record.images) {
    images.Push(Json::Object(
        {{"image", image}, {"runs", runs}, {"last_run_at", FormatTimestamp(last_run_at)}}));
  }
  return images;
}

}  // namespace

KeptChanges::KeptChanges(const std::vector<Change>& list) {
  for (const Change& change : list) {
    if (change.kind == Change::Kind::kRemoved) {
      Remove(change.path, true);
    } else {
      Make(change);
    }
  }
}

Result<bool> KeptChanges::Fold(const std::vector<Change>& changes, const FileTree& input,
                               const FileTree& start) {
  bool is_changed = false;
  for (const Change& change : changes) {
    if (IsNeverKept(change.path) || TRY(WasOnlyTouched(change, start))) continue;
    is_changed = true;
    if (change.kind == Change::Kind::kRemoved) {
      Remove(change.path, input.Find(change.path) != nullptr);
    } else {
      Make(change);
    }
  }
  return is_changed;
}

std::vector<Change> KeptChanges::List() const {
  std::vector<Change> list;
  for (const auto& [path, entry] : entries_) {
    if (entry.hides_input) list.push_back({Change::Kind::kRemoved, path});
    if (entry.made) list.push_back(*entry.made);
  }
  return list;
}

void KeptChanges::Remove(const std::string& path, bool is_in_input) {
  ForgetBelow(path);
  // A file that only a run had made leaves no trace, so that the input can later have that name.
  if (is_in_input || entries_[path].hides_input) {
    entries_[path] = {.hides_input = true};
    MakeParentsFolders(path);
  } else {
    entries_.erase(path);
  }
}

void KeptChanges::Make(const Change& change) {
  if (change.kind != Change::Kind::kDirectory) ForgetBelow(change.path);
  entries_[change.path].made = change;
  MakeParentsFolders(change.path);
}

/// An honest guest has said so already. A list with a change below a link could not be read back.
void KeptChanges::MakeParentsFolders(std::string_view path) {
  for (std::string_view parent = ParentOf(path); !parent.empty(); parent = ParentOf(parent)) {
    const auto found = entries_.find(parent);
    if (found != entries_.end()) found->second.made = {Change::Kind::kDirectory, found->first};
  }
}

void KeptChanges::ForgetBelow(const std::string& path) {
  // '0' is the byte after '/'.
  entries_.erase(entries_.lower_bound(path + '/'), entries_.lower_bound(path + '0'));
}

Json ToJson(const WorkspaceRecord& record) {
  return Json::Object({{"name", record.name},
                       {"size_bytes", record.size_bytes},
                       {"quota_mib", record.quota_mib},
                       {"images", ImageUses(record)}});
}

Result<Workspace> Workspace::Open(const Store& store, const std::string& name) {
  const Path folder = TRY(WorkspaceFolder(store, name));
  TRY(MakeDirectories(folder.parent_path()));
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) {
    return Error::FromErrno("create " + folder.string());
  }
  UniqueFd lock = TRY(LockWorkspace(folder));
  TRY(CheckIsWorkspace(folder));
  Workspace workspace(folder, std::move(lock));
  workspace.record_ = TRY(ReadRecord(folder));
  for (const Path& file : TRY(ListDirectory(folder))) {
    if (IsStaged(file)) unlink(file.c_str());
  }
  if (!Exists(folder / kChangesFile)) return workspace;
  UniqueFd file = TRY(OpenFile(folder / kChangesFile));
  const auto changes = ParseChanges(TRY(Content::OfWholeFile(std::move(file))));
  if (!changes) return Damaged(name, changes.error().message());
  workspace.kept_ = KeptChanges(*changes);
  return workspace;
}

Status Workspace::BeginRun(const Digest& image, std::int64_t quota_mib) {
  if (quota_mib > 0) record_.quota_mib = quota_mib;
  WorkspaceRecord::ImageUse use{image.ToString(), 1, Now()};
  const auto old = std::ranges::find(record_.images, use.image, &WorkspaceRecord::ImageUse::image);
  if (old != record_.images.end()) {
    use.runs += old->runs;
    record_.images.erase(old);
  }
  record_.images.push_back(std::move(use));
  return SaveRecord();
}

Status Workspace::SaveRecord() const {
  Json bases = Json::Object();
  for (const auto& [path, digest] : record_.bases) bases.Add(path, digest);
  const Json json = Json::Object({{"version", kWorkspaceFormat},
                                  {"quota_mib", record_.quota_mib},
                                  {"images", ImageUses(record_)},
                                  {"bases", bases}});
  return ReplaceFile(folder_ / kRecordFile, json.Pretty());
}

Status Workspace::NoteBases(const std::vector<Change>& changes, const FileTree& input,
                            const FileTree& start) {
  for (const Change& change : changes) {
    const FileTree* file = input.Find(change.path);
    const FileTree* seen = start.Find(change.path);
    if (file == nullptr || seen == nullptr || file->is_directory()) continue;
    if (TRY(HaveSameBytes(*file, *seen)))
      record_.bases[change.path] = TRY(DigestOf(*file)).ToString();
  }
  return SaveRecord();
}

Result<std::set<std::string>> Workspace::DivergedFrom(const FileTree& input) const {
  std::set<std::string> paths;
  for (const Change& change : Changes()) {
    const FileTree* file = input.Find(change.path);
    if (file == nullptr || file->is_directory() || TRY(HaveSameBytes(*file, NodeOf(change))))
      continue;
    const auto base = record_.bases.find(change.path);
    if (base == record_.bases.end() || base->second != TRY(DigestOf(*file)).ToString())
      paths.insert(change.path);
  }
  return paths;
}

Status Workspace::Keep(const std::vector<Change>& changes, const FileTree& input,
                       const FileTree& start) {
  KeptChanges folded = kept_;
  if (!TRY(folded.Fold(changes, input, start))) return Ok{};
  const std::vector<Change> list = folded.List();
  const auto past = [&](const std::string& limit) {
    return Error(Code::kUnavailable, "the workspace '{}' would pass {}, so it stays as it was",
                 record_.name, limit);
  };
  if (list.size() > limits::kArchiveEntries) {
    return past(Count(limits::kArchiveEntries, "file")).Hint("write to /tmp what need not be kept");
  }

  AtomicFile file = TRY(AtomicFile::Create(folder_));
  std::uint64_t size_bytes = 0;
  const Sink write = [&](std::string_view piece) -> Status {
    size_bytes += piece.size();
    if (size_bytes <= record_.quota_mib * limits::kMiB) return file.Write(piece);
    return past(fmt::format("its quota of {} MiB", record_.quota_mib))
        .Hint("raise --workspace-quota, or write to /tmp what need not be kept");
  };
  for (const Change& change : list) TRY(WriteChange(change, write));
  TRY(EndChanges(write));
  TRY(file.Commit(folder_ / kChangesFile, Durability::kDurable));
  kept_ = std::move(folded);
  record_.size_bytes = size_bytes;
  // Last, since a base that is missing only stops an export, and one that is too new would not.
  return NoteBases(changes, input, start);
}

Result<std::vector<std::string>> WorkspaceNames(const Store& store) {
  std::vector<std::string> names;
  for (const Path& folder : TRY(ListDirectory(WorkspacesFolder(store)))) {
    names.push_back(folder.filename());
  }
  return names;
}

Result<WorkspaceRecord> DescribeWorkspace(const Store& store, const std::string& name) {
  return ReadRecord(TRY(WorkspaceFolder(store, name)));
}

Status RemoveWorkspace(const Store& store, const std::string& name) {
  const Path folder = TRY(WorkspaceFolder(store, name));
  if (!Exists(folder)) {
    return Error(Code::kBadInput, "there is no workspace '{}'", name)
        .Hint("`tidegate workspace ls` lists them");
  }
  const UniqueFd lock = TRY(LockWorkspace(folder));
  TRY(CheckIsWorkspace(folder));
  // The files go before their record, so that a kill leaves a sound, empty workspace.
  std::error_code error;
  std::filesystem::remove(folder / kChangesFile, error);
  if (!error) std::filesystem::remove_all(folder, error);
  if (error) return Error(Code::kSystem, "cannot remove {}: {}", folder.string(), error.message());
  return Ok{};
}

}  // namespace tidegate
