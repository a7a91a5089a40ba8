#pragma once

// A home may be a folder that also holds its user's files, even in a tmp/ or an archives/. So what
// is ours is told by its name, and nothing else is removed or has its permissions changed.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/file.h"

namespace tidegate {

/// The entries of one of the home's folders, such as tmp/, that have names which tidegate gives
/// there.
Result<std::vector<Path>> ListOwnEntries(const Path& folder);

/// Creates the folder, and those above it, so that only this account can enter the last.
Status MakePrivateFolder(const Path& folder);

/// The same for a folder in a home, which stays usable by whoever the home is for: `image mount`
/// runs as root in a user's home.
Status MakeFolderInHome(const Path& folder);

/// Closes a home to other accounts. If it has folders that are not ours, only our own entries are
/// closed, since it could be /srv or /tmp. What this account does not own is left as it is.
void CloseToOthers(const Path& home);

/// Whether this is root in a home that is not root's, whose owner could not use what root wrote.
bool IsRootInAnothersHome(const Path& home);

/// Whether a command has used this folder as a home, or an operator has prepared it as one.
bool IsHome(const Path& folder);

/// What a home has had, so that its loss is noticed. Each entry is a file in last-seen/, and not a
/// row: these are true of one machine, must outlive the ledger, and may quote a credential.
class LastSeen {
 public:
  explicit LastSeen(const Path& home) : folder_(home / "last-seen") {}

  /// An entry's name may lie in a group, as "feeds/osv" does.
  Path PathOf(std::string_view name) const { return folder_ / name; }
  Result<std::optional<std::string>> Find(std::string_view name) const;
  /// Without the group's own name, sorted.
  Result<std::vector<std::string>> NamesIn(std::string_view group) const;

  Status Save(std::string_view name, std::string_view text = {}) const;
  Status Forget(std::string_view name) const;

 private:
  Path folder_;
};

}  // namespace tidegate
