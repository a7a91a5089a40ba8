#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "resolver/pypi/resolve/resolve.h"

namespace tidegate::test {

/// An index and a gate in memory. Releases are named as in "a 1.0".
class MemorySource : public pypi::ReleaseSource {
 public:
  struct Entry {
    pypi::Offer offer;
    pypi::ReleaseNeeds needs;
    bool is_allowed = true;
  };

  Entry& Add(std::string_view release, const std::vector<std::string>& requirements = {});
  /// The choices, as in "a 1.0, b 2.0 (not 3.0)", or the conflict's explanation.
  std::string Outcome(const pypi::Problem& problem);

  void Expect(const pypi::Requirement& requirement) override;
  Result<std::vector<pypi::Offer>> List(const PackageId& package) override;
  Result<bool> Allows(const PackageId& package, const pypi::Version& version) override;
  Result<pypi::ReleaseNeeds> NeedsOf(const PackageId& package,
                                     const pypi::Version& version) override;

  std::map<std::string, std::map<pypi::Version, Entry, std::greater<>>> packages;
  /// Such as "expect a>=1", "list a", "allows a 1.0" and "needs a 1.0".
  std::vector<std::string> calls;
  /// A call that fails.
  std::string broken_call;

 private:
  Status Note(std::string call);
};

PackageId PypiName(std::string_view name);
std::vector<pypi::Requirement> ParsedRequirements(const std::vector<std::string>& texts);
/// For the default target.
pypi::Problem Needing(const std::vector<std::string>& requirements);

}  // namespace tidegate::test
