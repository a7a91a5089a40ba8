#include "core/parallel.h"

#include <sched.h>
#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <future>
#include <vector>

namespace tidegate {
namespace {

/// POSIX's, because libstdc++ 12's std::counting_semaphore can lose a wake-up.
sem_t& FreeCores() {
  static sem_t semaphore;
  [[maybe_unused]] static const int initialised =
      sem_init(&semaphore, 0, static_cast<unsigned>(CoreCount()));
  return semaphore;
}

}  // namespace

std::size_t CoreCount() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void ParallelFor(std::size_t count, std::size_t threads,
                 const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto drain = [&] {
    for (std::size_t index = next++; index < count; index = next++) work(index);
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t started = 1; started < std::min(threads, count); ++started) {
    helpers.push_back(std::async(std::launch::async, drain));
  }
  drain();
  for (std::future<void>& helper : helpers) helper.get();
}

CoreSlot::CoreSlot() {
  TEMP_FAILURE_RETRY(sem_wait(&FreeCores()));
}

CoreSlot::~CoreSlot() {
  sem_post(&FreeCores());
}

}  // namespace tidegate
