#pragma once

#include <map>
#include <string>

#include "ecosystems/npm/installation.h"
#include "runtime/base/guest_environment.h"
#include "runtime/load/installed_code.h"

namespace tidegate::npm {

/// What Node would import from a package's files, if they lay at the absolute `folder`.
Result<ReleaseCode> ModulesIn(const FileTree& files, const std::string& folder);

/// The arguments must outlive it.
class InstalledModules : public InstalledCode {
 public:
  InstalledModules(Context& context, const Installation& installation, const RuntimeLayout& layout);

  std::set<Release> Releases() const override;
  std::set<Release> NeedsOf(const Release& release) const override;
  bool IsAltered(const Release& release) const override;
  bool IsLacking(const Release& release) const override;
  Result<ReleaseCode> CodeOf(const Release& release) const override;
  Result<FileTree> LayOut(const std::vector<Release>& releases) const override;
  Result<std::optional<EarlierCode>> OpenEarlier(const Release& release,
                                                 const ClearedName& earlier) const override;
  GuestLoader Loader() const override;

 private:
  Context& context_;
  const Installation& installation_;
  const RuntimeLayout& layout_;
  /// Of the one copy that is loaded.
  std::map<Release, std::string> paths_;
};

}  // namespace tidegate::npm
