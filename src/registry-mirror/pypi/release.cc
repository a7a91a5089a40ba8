#include "registry-mirror/pypi/release.h"

#include <algorithm>
#include <set>

#include "core/digest.h"
#include "core/text.h"

namespace tidegate::pypi {

std::optional<Timestamp> IndexRelease::Published() const {
  std::optional<Timestamp> newest;
  for (const IndexFile& file : files) {
    if (!file.uploaded) return std::nullopt;
    newest = std::max(newest, file.uploaded);
  }
  return newest;
}

std::optional<std::string> IndexRelease::Yanked() const {
  std::optional<std::string> reason;
  for (const IndexFile& file : files) {
    if (!file.yanked) return std::nullopt;
    if (!reason || reason->empty()) reason = file.yanked;
  }
  return reason;
}

std::string IndexRelease::Fingerprint() const {
  // Approvals hold this value, so its recipe must not change.
  std::set<std::string> lines;
  for (const IndexFile& file : files) {
    lines.insert(fmt::format("{} {} {}\n", file.filename.size(), file.filename,
                             file.sha256 ? file.sha256->hashes().front().Hex() : ""));
  }
  return Digest::Of(Join(lines, "")).ToString();
}

}  // namespace tidegate::pypi
