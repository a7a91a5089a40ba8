#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/once_map.h"
#include "ecosystems/pypi/work.h"
#include "runtime/load/installed_code.h"
#include "verifier/pypi/wheel.h"

namespace tidegate::pypi {

/// What Python would import from a wheel, if it lay in the absolute `site_packages`.
ReleaseCode ModulesIn(const Wheel& wheel, const std::string& site_packages);

/// The arguments must outlive it.
class InstalledWheels : public InstalledCode {
 public:
  /// A wheel that is not among `opened`, as when the layer is stored, is opened if it is needed.
  InstalledWheels(Work& work, const PackageSet& set, Roots roots, const std::vector<Wheel>* opened)
      : work_(work), set_(set), roots_(std::move(roots)), opened_(opened) {}

  std::set<Release> Releases() const override;
  std::set<Release> NeedsOf(const Release& release) const override;
  Result<ReleaseCode> CodeOf(const Release& release) const override;
  Result<FileTree> LayOut(const std::vector<Release>& releases) const override;
  Result<std::optional<EarlierCode>> OpenEarlier(const Release& release,
                                                 const ClearedName& earlier) const override;
  GuestLoader Loader() const override;

 private:
  Result<const Wheel*> WheelOf(const Release& release) const;
  Result<FileTree> LayOut(const std::set<Release>& releases, const Wheel* also) const;
  std::string SitePackages() const;

  Work& work_;
  const PackageSet& set_;
  const Roots roots_;
  const std::vector<Wheel>* opened_;
  mutable OnceMap<Release, Result<OpenedFile>> reopened_;
  mutable std::once_flag demands_made_;
  /// The extras that anything asks of each package.
  mutable std::map<PackageId, std::set<std::string>> extras_;
};

}  // namespace tidegate::pypi
