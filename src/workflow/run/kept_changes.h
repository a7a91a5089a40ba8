#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "imagebuild/file_tree.h"
#include "sandbox/changes.h"

namespace tidegate {

/// The changes of many runs, folded into one list that can be laid over any input.
class KeptChanges {
 public:
  KeptChanges() = default;
  /// Takes what List() gave.
  explicit KeptChanges(const std::vector<Change>& list);

  /// Adds the changes of a run that started with `start`, which is `input` under the earlier ones.
  /// Returns whether any was worth keeping.
  Result<bool> Fold(const std::vector<Change>& changes, const FileTree& input,
                    const FileTree& start);

  /// In the order and form that ParseChanges() accepts.
  std::vector<Change> List() const;

 private:
  struct Entry {
    /// Whether what the input has at this path is gone.
    bool hides_input = false;
    /// Never a removal.
    std::optional<Change> made;
  };

  void Remove(const std::string& path, bool is_in_input);
  void Make(const Change& change);
  void MakeParentsFolders(std::string_view path);
  void ForgetBelow(const std::string& path);

  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace tidegate
