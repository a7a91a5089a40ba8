#include "workflow/run/kept_changes.h"

#include <algorithm>

#include "core/text.h"
#include "core/tree_path.h"
#include "workflow/run/app_tree.h"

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

}  // namespace tidegate
