#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/context.h"
#include "registry-mirror/debian/repository.h"
#include "resolver/debian/package_index.h"
#include "resolver/runtime_lock.h"
#include "verifier/debian/deb_archive.h"

namespace tidegate::debian {

/// A package from the cache, else its mirror, else a snapshot, verified against its record and
/// opened. Errors name the package. Thread-safe.
Result<DebArchive> FetchPackage(Context& context, const AdmittedRelease& admitted,
                                const PackageRecord& package, Spool& spool);

/// What Debian's signed indexes list. Answers are remembered for the keyring that vouched for
/// them, so that asking again reads no index and contacts nothing.
class Catalog {
 public:
  static Result<Catalog> Open(Context& context);

  enum class Age : std::uint8_t { kRecent, kCurrent };
  using Chooser = std::function<Result<std::vector<PackageRecord>>(const PackageIndex&)>;
  /// What `choose` picks from the mirrors' indexes; `request` must cover all else that it depends
  /// on. A recent answer is as old as the policy lets metadata be, or of any age when offline.
  Result<std::vector<PackageRecord>> Choose(std::string_view request, Age age,
                                            const Chooser& choose);

  /// For each pin, the record that bears it out, or why none does: Code::kIntegrity for another
  /// hash, Code::kUnavailable for a version that is gone.
  Result<std::vector<Result<PackageRecord>>> Confirm(const SystemPins& lock);

  /// A list of records that is kept whole under `request`, at any age. Empty if there is none.
  Result<std::vector<PackageRecord>> RecallList(std::string_view request) const;
  Status RememberList(std::string_view request, const std::vector<PackageRecord>& packages) const;

 private:
  Catalog(Context& context, std::string scope) : context_(context), scope_(std::move(scope)) {}

  Result<std::vector<PackageRecord>> ReadIndex(const Repository& repository);
  Result<std::vector<Repository>> Mirrors();
  Result<std::vector<Repository>> SourcesFor(const SystemPins& lock);

  std::string KeyOf(std::string_view subject) const;
  Result<std::optional<PackageRecord>> Recall(const Release& release) const;
  Status Remember(const std::vector<PackageRecord>& packages) const;

  Context& context_;
  /// The keyring's hash and the architecture.
  std::string scope_;
};

}  // namespace tidegate::debian
