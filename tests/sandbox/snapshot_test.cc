#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <thread>

#include "core/text.h"
#include "sandbox/microvm.h"
#include "sandbox/snapshot_file.h"
#include "sandbox/vm_rig.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

namespace fs = std::filesystem;

bool IsSound(const Path& path) {
  const Result<SnapshotFile> snapshot = SnapshotFile::Open(path);
  return snapshot && snapshot->Verify();
}

TEST_CASE("TwoTasksShareNoFileProcessOrRandomBytesAndLeaveTheSeedsSnapshotAsItWas") {
  if (!World::CanBootVms()) return;
  const VmRig rig;
  const std::vector<Path> before = Must(ListDirectory(rig.snapshots()));
  const Task task = rig.Shell(R"(
    od -An -N16 -tx8 /dev/urandom; cat /proc/sys/kernel/random/boot_id; grep stack /proc/self/maps
    date +%s
    cat /tmp/left /dev/shm/left ~/left left 2> /dev/null; grep -ls sleep /proc/[0-9]*/comm
    echo left | tee /tmp/left /dev/shm/left ~/left > left; sleep 1000 &
    head -c 8000000 /usr/lib/x86_64-linux-gnu/libnode.so.* > /tmp/fills-memory)");
  const std::time_t start = std::time(nullptr);
  const Ran first = rig.Run(task);
  const Ran second = rig.Run(task);
  const std::vector<std::string_view> ours = Words(first.out, "\n");
  const std::vector<std::string_view> theirs = Words(second.out, "\n");
  INFO(first.out << second.out << second.err);
  REQUIRE(ours.size() == 4);
  REQUIRE(theirs.size() == 4);
  for (std::size_t line = 0; line < 3; ++line) CHECK(ours[line] != theirs[line]);
  const auto guest_time = static_cast<std::time_t>(*ParseUnsigned(theirs[3]));
  CHECK(guest_time >= start - 1);
  CHECK(guest_time <= std::time(nullptr) + 1);

  CHECK(rig.notes().empty());
  CHECK(Must(ListDirectory(rig.snapshots())) == before);
  for (const Path& snapshot : before) {
    CHECK(fs::is_symlink(snapshot));
    CHECK(IsSound(snapshot));
  }
}

TEST_CASE("ADamagedSnapshotIsMadeAgainForTasksThatStartTogether") {
  if (!World::CanBootVms()) return;
  const VmRig rig;
  for (const Path& link : Must(ListDirectory(rig.snapshots()))) {
    const Path original = fs::read_symlink(link);
    fs::remove(link);
    REQUIRE(RunTool("cp", {"--sparse=always", original, link}).status == 0);
    const UniqueFd file(open(link.c_str(), O_WRONLY | O_CLOEXEC));
    REQUIRE(pwrite(file.get(), "damage", 6, 20 << 20) == 6);
  }
  const std::size_t count = Must(ListDirectory(rig.snapshots())).size();
  Task task = rig.Shell("exit 7");
  std::atomic<int> status_sum = 0;
  const auto run = [&] {
    if (const auto outcome = RunOnMachine(rig.machine(), VmRig::NoPackages(), task))
      status_sum += outcome->exit_status;
  };
  std::thread other(run);
  run();
  other.join();
  CHECK(status_sum == 14);
  CHECK(rig.notes().empty());
  const std::vector<Path> after = Must(ListDirectory(rig.snapshots()));
  CHECK(after.size() == count);
  CHECK(std::ranges::count_if(after, IsSound) == 1);
}

TEST_CASE("ATaskBootsItsOwnVmWhereNoSnapshotCanBeKept") {
  if (!World::CanBootVms()) return;
  const VmRig rig;
  fs::remove_all(rig.snapshots());
  WriteFile(rig.snapshots(), "not a folder");
  CHECK(rig.Run(rig.Shell("echo booted")).out == "booted\n");
  CHECK_CONTAINS(rig.notes(), "for want of a snapshot");
}

TEST_CASE("ASnapshotFileIsCheckedInEveryPartWhereverItsHolesAre") {
  const TempDir folder;
  std::string memory(5 * 4096, '\0');
  memory[4096] = memory[(3 * 4096) + 7] = 'x';
  const UniqueFd ram = Must(CreateMemoryFile(memory));
  Must(WriteSnapshot(folder / "sparse", folder.path(), ram.get(), "state"));
  const SnapshotFile snapshot = Must(SnapshotFile::Open(folder / "sparse"));
  CHECK(Must(snapshot.Verify()) == "state");
  CHECK((fcntl(snapshot.fd(), F_GETFL) & O_ACCMODE) == O_RDONLY);

  const std::string whole = Slurp(folder / "sparse");
  REQUIRE(whole.starts_with(memory));
  const auto is_sound = [&](std::string_view bytes) {
    WriteFile(folder / "copy", bytes);
    return IsSound(folder / "copy");
  };
  CHECK(is_sound(whole));
  for (std::size_t offset = 0; offset < whole.size(); offset += offset < memory.size() ? 2048 : 1) {
    std::string flipped = whole;
    flipped[offset] ^= 1;
    CHECK_FALSE(is_sound(flipped));
    CHECK_FALSE(is_sound(whole.substr(0, offset)));
  }
}

TEST_CASE("AVmSlotIsWaitedForWhileAllAreHeld") {
  const TempDir folder;
  UniqueFd first = Must(TakeVmSlot(folder / "slots", 2));
  const UniqueFd second = Must(TakeVmSlot(folder / "slots", 2));
  std::atomic<bool> is_released = false;
  bool came_after_release = false;
  std::thread waiter([&] {
    const Result<UniqueFd> third = TakeVmSlot(folder / "slots", 2);
    came_after_release = third && is_released;
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  is_released = true;
  first.Close();
  waiter.join();
  CHECK(came_after_release);
}

}  // namespace

}  // namespace tidegate::test
