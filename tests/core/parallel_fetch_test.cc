#include "core/parallel_fetch.h"

#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "core/parallel.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

TEST_CASE("FetchingAddsThreadsOnlyForWorkThatWaits") {
  std::mutex mutex;
  std::set<std::thread::id> threads;
  std::multiset<std::size_t> done;
  const std::size_t most = CoreCount() + 5;
  ParallelFetch(1000, most, [&](std::size_t i) {
    const std::scoped_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
    done.insert(i);
  });
  CHECK(threads.size() <= CoreCount());
  CHECK(done.size() == 1000);

  // None is answered until all that may be asked at once have been.
  threads.clear();
  std::condition_variable answered;
  ParallelFetch(3 * most, most, [&](std::size_t /*i*/) {
    NoteWaiting();
    std::unique_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
    answered.notify_all();
    answered.wait(lock, [&] { return threads.size() >= most; });
  });
  CHECK(threads.size() == most);
}

}  // namespace
}  // namespace tidegate::test
