#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

#include "core/parallel.h"
#include "ecosystems/npm/archive.h"
#include "ecosystems/npm/registry.h"
#include "resolver/npm/resolve/source.h"

namespace tidegate::npm {

/// The approved registry as the resolver sees it: through the gate, and fetched ahead of need.
/// A name that the gate denies is never requested, and no archive is fetched before it is allowed.
class GatedSource : public PackageSource {
 public:
  struct Options {
    /// The names for which cached metadata will not do.
    bool refresh_all = false;
    std::set<std::string> refresh;
    /// Whether to fetch the dependencies of a chosen release before the resolver asks for them.
    bool looks_ahead = true;
    bool follows_peers = true;
    std::set<std::string> never_ahead;
    Target target;
    PackageManager installer;
  };

  GatedSource(Context& context, Options options)
      : context_(context), options_(std::move(options)) {}

  PackagePtr Choose(const Request& request) override;
  void Expect(const Request& request) override;
  Result<ArchiveContents> Open(const Package& package) override;

  /// Says why an answer of Choose() is a failure, or an older release than the best match.
  void AddFindings(const Package& package, const std::vector<std::string>& via, Report& report);
  /// If `error` arose from a failure of this source, reports that failure and returns true.
  bool ReportFatalRefusal(const Error& error, Report& report);

 private:
  struct Answer {
    std::once_flag made;
    PackagePtr package;
    /// Set if the resolver will want its archive opened.
    std::optional<ArchiveToRead> archive;
    Report findings;
  };
  /// Requests for one name take turns, so that its metadata is fetched once.
  struct Listing {
    std::mutex turn;
    bool is_fetched = false;
    std::optional<Error> trouble;
  };
  using Answers = std::map<Request, Answer>;

  void SettleSoon(Answers::value_type& slot);
  const Answer& Settle(Answers::value_type& slot);
  Result<Package> Consult(const Request& request, Answer& answer);
  Result<KnownRelease> Ask(const ClearedName& name, const Spec& spec, bool is_direct);
  void LookAhead(const Package& package);

  Context& context_;
  const Options options_;
  /// These belong to the resolver's thread.
  std::unordered_map<const Package*, const Answer*> given_;
  std::vector<const Answer*> failed_;
  Report archive_findings_;

  std::mutex mutex_;
  Answers answers_;
  std::map<PackageId, Listing> listings_;

  /// Cached metadata is read fastest by few threads. Once one has had to wait, many take over.
  std::atomic<bool> has_waited_ = false;
  /// Last, so that their threads end first, and in this order: readers hand work to fetchers.
  WorkQueue fetchers_{kFetchThreads};
  WorkQueue readers_{CoreCount()};
};

}  // namespace tidegate::npm
