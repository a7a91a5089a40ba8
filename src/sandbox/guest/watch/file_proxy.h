#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <utility>

#include "sandbox/guest/watch/evidence_log.h"
#include "sandbox/guest/watch/file_request.h"
#include "sandbox/wire_task.h"

namespace tidegate::guest {

/// Changes files for the task, with the task's rights, and reports each attempt outside its scope.
///
/// Looking at a call and then letting it go on would not do: another thread could rewrite the path
/// or swap a link in between. Here the path is our copy, and no link changes but through us, one
/// call at a time. So what is reported is what is done.
class FileProxy {
 public:
  struct Answer {
    int error = 0;
    /// For the thread to have, after a kOpen.
    UniqueFd opened;
    /// The call would block, on a FIFO that has no reader yet.
    bool must_wait = false;
  };

  FileProxy(const wire::Scope& scope, const EvidenceLog& log) : scope_(scope), log_(log) {}

  Answer Perform(FileRequest request);

 private:
  Answer OpenFile(const FileRequest& request, const Place& place);
  /// These return an error number, or 0.
  int ChangeEntry(const FileRequest& request, const Place& place, const Place& source);
  int ChangeMode(const FileRequest& request, const Place& place);
  int Link(const Place& source, const Place& place);

  void NoteAttempt(const std::string& path);
  /// A folder of the task's own may hold one that is not, which nobody would watch in /tmp.
  void NoteCarriedAlong(const std::string& moved);
  /// A write through a hard link is one to the file that was linked, too.
  void NoteWrite(const Place& place);

  const wire::Scope& scope_;
  const EvidenceLog& log_;
  std::string last_noted_;
  /// The files from elsewhere that the task has linked to.
  std::map<std::pair<dev_t, ino_t>, std::string> linked_;
};

}  // namespace tidegate::guest
