#include "sandbox/guest/watch/planted_files.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include <cstring>

#include "core/target.h"
#include "sandbox/guest/system.h"

namespace tidegate::guest {
namespace {

void Plant(const wire::PlantedFile& file) {
  const std::string& path = file.path;
  const uid_t owner = file.is_decoy ? kSandboxUid : 0;
  for (std::size_t end = path.find('/', 1); end != std::string::npos;
       end = path.find('/', end + 1)) {
    const std::string folder = path.substr(0, end);
    if (mkdir(folder.c_str(), 0755) == 0) Check(chown(folder.c_str(), owner, owner), "plant", path);
  }
  unlink(path.c_str());
  const UniqueFd made(Check(
      open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file.is_decoy ? 0600 : 0644),
      "plant", path));
  Check(fchown(made.get(), owner, owner), "plant", path);
  WriteAll(made.get(), file.content);
}

}  // namespace

PlantedFiles::PlantedFiles(const std::vector<wire::PlantedFile>& files, const EvidenceLog& log)
    : log_(log), events_(Check(inotify_init1(IN_CLOEXEC | IN_NONBLOCK), "watch the decoys")) {
  for (const wire::PlantedFile& file : files) {
    Plant(file);
    if (!file.is_decoy) continue;
    const int watch = inotify_add_watch(events_.get(), file.path.c_str(), IN_OPEN | IN_ONESHOT);
    decoy_of_watch_[Check(watch, "watch", file.path)] = file.path;
  }
}

void PlantedFiles::ReportOpened() const {
  // The events of a watch on a file carry no name, and there are at most two of each.
  const std::string events = ReadSome(events_.get(), 4096);
  for (std::size_t start = 0; start < events.size(); start += sizeof(inotify_event)) {
    inotify_event event;
    std::memcpy(&event, &events[start], sizeof event);
    if ((event.mask & IN_OPEN) != 0)
      log_.Tell(Evidence::kDecoyOpened, decoy_of_watch_.at(event.wd));
  }
}

}  // namespace tidegate::guest
