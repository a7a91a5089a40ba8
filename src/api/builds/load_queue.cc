#include "api/builds/load_queue.h"

#include <algorithm>

#include "api/monitor.h"
#include "workflow/loading.h"

namespace tidegate::api {
namespace {

constexpr std::size_t kMostLoadJobs = 4;
constexpr std::size_t kMostLoadsInAJob = 64;
constexpr std::size_t kMostWaitingLoads = 4096;
/// A client asks for many archives within a moment.
constexpr std::chrono::milliseconds kGathering(300);
/// One job at a time loads nothing twice, but a slow build from source must not hold up the rest.
constexpr std::chrono::seconds kHeadStart(60);

}  // namespace

Status LoadQueue::Await(const std::vector<Candidate>& releases, Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  if (is_closed_ || waiting_.size() >= kMostWaitingLoads) {
    return Error(Code::kUnavailable, "the server cannot take on loading its code now")
        .Hint("try again in a few minutes");
  }
  while (workers_.size() < kMostLoadJobs)
    workers_.emplace_back([this](const std::stop_token& stop) { Work(stop); });

  Batch awaited;
  for (const Candidate& release : releases) {
    std::shared_ptr<Load>& load = loads_[Subject(release.release).ToString() + release.archive];
    if (!load) {
      if (waiting_.empty()) gathered_at_ = Clock::now() + kGathering;
      load = waiting_.emplace_back(std::make_shared<Load>(release));
    }
    awaited.push_back(load);
  }
  changed_.notify_all();
  changed_.wait_until(lock, deadline, [&] {
    return is_closed_ ||
           std::ranges::all_of(awaited, [](auto& each) { return each->end.has_value(); });
  });
  for (const std::shared_ptr<Load>& load : awaited) TRY(load->end.value_or(StillLoading()));
  return Ok{};
}

void LoadQueue::Close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  for (std::jthread& worker : workers_) worker.request_stop();
  changed_.notify_all();
}

LoadQueue::Batch LoadQueue::TakeBatch() {
  std::unique_lock lock(mutex_);
  while (!is_closed_) {
    const Clock::time_point start = std::max(gathered_at_, next_start_);
    if (waiting_.empty()) {
      changed_.wait(lock);
    } else if (Clock::now() < start) {
      changed_.wait_until(lock, start);
    } else {
      const auto end = waiting_.begin() +
                       static_cast<std::ptrdiff_t>(std::min(waiting_.size(), kMostLoadsInAJob));
      Batch batch(waiting_.begin(), end);
      waiting_.erase(waiting_.begin(), end);
      next_start_ = Clock::now() + kHeadStart;
      return batch;
    }
  }
  return {};
}

void LoadQueue::Work(const std::stop_token& stop) {
  for (Batch batch = TakeBatch(); !batch.empty(); batch = TakeBatch()) {
    std::vector<Candidate> releases;
    std::vector<std::string> names;
    for (const std::shared_ptr<Load>& load : batch) {
      releases.push_back(load->release);
      names.push_back(Subject(load->release.release).ToString());
    }
    Progress silence;
    const JobEnd end =
        RunJobProcess(service_, "server", "load", LoadRequestFor(releases), silence, stop);
    const Status status = end.message ? Status(Ok{}) : end.message.error();
    service_.monitor().SetHealth("loads", status);
    service_.monitor().Tell("load", Json::Object({{"packages", names}}));

    const std::scoped_lock lock(mutex_);
    for (const std::shared_ptr<Load>& load : batch) load->end = status;
    std::erase_if(loads_, [](const auto& each) { return each.second->end.has_value(); });
    next_start_ = {};
    // A client that has just been answered is about to ask for more.
    gathered_at_ = Clock::now() + kGathering;
    changed_.notify_all();
  }
}

Result<Json> LoadInJobProcess(const JobContext& job, JsonView input) {
  TRY(LoadAsRequested(job.context, input));
  return Json::Object();
}

}  // namespace tidegate::api
