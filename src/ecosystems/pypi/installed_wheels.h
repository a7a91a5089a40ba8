#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "ecosystems/pypi/work.h"
#include "runtime/load/installed_code.h"
#include "verifier/pypi/wheel.h"

namespace tidegate::pypi {

/// What Python would import from a wheel, if it lay in the absolute `site_packages`.
ReleaseCode ModulesIn(const Wheel& wheel, const std::string& site_packages);

/// The arguments must outlive it.
class InstalledWheels : public InstalledCode {
 public:
  InstalledWheels(Work& work, const PackageSet& set, Roots roots, const std::vector<Wheel>& wheels)
      : work_(work), set_(set), roots_(std::move(roots)), wheels_(wheels) {}

  std::set<Release> Releases() const override;
  std::set<Release> NeedsOf(const Release& release) const override;
  Result<ReleaseCode> CodeOf(const Release& release) const override;
  Result<FileTree> LayOut(const std::vector<Release>& releases) const override;
  Result<std::optional<EarlierCode>> OpenEarlier(const Release& release,
                                                 const ClearedName& earlier) const override;
  GuestLoader Loader() const override;

 private:
  const Wheel& WheelOf(const Release& release) const;
  Result<FileTree> LayOut(const std::set<Release>& releases, const Wheel* also) const;
  std::string SitePackages() const;

  Work& work_;
  const PackageSet& set_;
  const Roots roots_;
  /// One for each of `set_`.
  const std::vector<Wheel>& wheels_;
  mutable std::once_flag demands_made_;
  /// The extras that anything asks of each package.
  mutable std::map<PackageId, std::set<std::string>> extras_;
};

}  // namespace tidegate::pypi
