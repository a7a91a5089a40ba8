#pragma once

// What the ecosystems share in serving stock clients, which ask for one name or file at a time.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/content.h"
#include "core/limits.h"
#include "core/memory_cache.h"
#include "core/unique_fd.h"
#include "pipeline/context.h"

namespace tidegate {

/// Larger archives are sent from a descriptor.
inline constexpr std::uint64_t kMostBytesInMemory = 8 * limits::kMiB;

/// What is sent: bytes, or else the descriptor through which they were hashed.
struct Payload {
  /// A descriptor weighs something too, so that a cache holds few.
  std::uint64_t Weight() const { return file ? kMostBytesInMemory : bytes.view().size(); }

  SharedBytes bytes;
  std::shared_ptr<const UniqueFd> file;
  std::uint64_t size_bytes = 0;
};

/// An archive that matched its registry's hash, is safe to unpack, and is the release that it is
/// listed as. It holds what the gate needs to know of its content, and no verdict.
struct CheckedArchive {
  Payload payload;
  ArchiveFacts holds;
  /// What its own metadata depends on, where the listing does not say.
  std::vector<PackageId> dependencies;
};

/// By release and hash, so an entry outlives any change of policy.
using CheckedArchives = MemoryCache<Result<CheckedArchive>>;

inline Keepable<Result<CheckedArchive>> KeptIfSound(Result<CheckedArchive> archive) {
  if (!archive) return {std::move(archive)};
  std::uint64_t weight_bytes = archive->payload.Weight();
  for (const auto& [path, code] : archive->holds.startup_code)
    weight_bytes += path.size() + code.size();
  return {std::move(archive), weight_bytes, kSecondsPerHour};
}

/// Whether the mirror is in the middle of somebody's install. Thread-safe.
class Traffic {
 public:
  using Clock = std::chrono::steady_clock;

  /// Counts a request as being worked on while it lives.
  class Working {
   public:
    explicit Working(Traffic& traffic) : traffic_(traffic) { ++traffic_.working_; }
    Working(const Working&) = delete;
    Working& operator=(const Working&) = delete;
    ~Working() { --traffic_.working_; }

   private:
    Traffic& traffic_;
  };

  void NoteServed() { last_served_.store(Clock::now(), std::memory_order_relaxed); }

  /// For a request that is Working, and began to wait at `since`: sleeps a moment and returns true,
  /// unless it has waited long enough, or no other request could still bring what it waits for.
  bool Pause(Clock::time_point since);

 private:
  std::atomic<std::int64_t> working_ = 0;
  std::atomic<Clock::time_point> last_served_;
};

/// A release that a listing leaves out.
struct WithheldRelease {
  std::string version;
  /// Its gravest finding.
  Finding finding;
};

/// One request to the mirror. Whenever a step gives nothing, the report or `awaited` says why.
class MirrorRequest {
 public:
  /// The client runs scripts itself, and each archive is judged when the client asks for it.
  MirrorRequest(const Context& home, Traffic& traffic)
      : context(home.Within({.scripts = Scope::Scripts::kAlwaysRun, .opens_archives = true})),
        traffic_(traffic),
        working_(traffic) {}

  /// The version is empty for a listing.
  std::optional<ClearedName> Clear(const Release& release);
  /// A name that lacks only an allowed dependant waits briefly for one, since an install from a
  /// lockfile asks for a package and its dependant in any order.
  std::optional<AdmittedRelease> Admit(const Candidate& candidate);
  /// Has the archive admitted, and gives it unless its code has yet to be loaded.
  std::optional<Payload> Serve(const AdmittedRelease& release, const Result<ContentFacts>& facts,
                               const CheckedArchive& archive);
  /// Returns whether nothing in the report blocks.
  bool RememberDependants(const std::vector<Dependant>& packages);
  /// Reports a failure to look up or verify.
  std::nullopt_t Fail(const Subject& subject, const Error& error);

  Context context;
  Report report;
  /// Whether the registry said that there is no such thing.
  bool is_absent = false;
  /// Set, with nothing in the report that blocks, if the request must be made again once this has
  /// been loaded.
  std::optional<Candidate> awaited;

 private:
  /// Returns whether nothing about loading stands in the way.
  bool CheckLoad(const Candidate& candidate);

  Traffic& traffic_;
  Traffic::Working working_;
};

/// Whether a cached listing has what is asked for. If not, the registry is asked again, so that
/// only the registry ever says that something does not exist.
template <typename Listing>
using Suffices = std::function<bool(const Listing&)>;

/// When a registry does not answer, what it last said stands in. `read` takes the greatest age at
/// which the cache will do.
template <typename Listing, typename Reader>
Result<Listing> ReadOrRecall(Context& context, const PackageId& package,
                             std::int64_t max_age_seconds, const Suffices<Listing>& suffices,
                             const Reader& read) {
  Result<Listing> listing = read(max_age_seconds);
  if (listing && suffices && !suffices(*listing)) {
    listing = read(0);
  } else if (listing.FailedWith(Code::kUnavailable)) {
    Result<Listing> stale = read(kAnyAge);
    if (stale && (!suffices || suffices(*stale))) return stale;
  }
  if (listing.FailedWith(Code::kNotFound)) TRY(context.RememberAbsence(package));
  return listing;
}

}  // namespace tidegate
