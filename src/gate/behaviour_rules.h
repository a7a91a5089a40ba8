#pragma once

#include "core/behaviour.h"
#include "core/digest.h"
#include "gate/gate.h"

namespace tidegate {

/// One run of a release's install scripts, or of its build from source.
struct ObservedRun {
  Release release;
  /// Of its archive. An approval is bound to this, and to the behaviour that was found.
  std::string integrity;
  const Behaviour& behaviour;
  /// The end of what it printed.
  std::string_view output;
};

/// Raises the `script-*` rules. Evidence with a gap is `could-not-check`.
std::vector<Finding> JudgeBehaviour(const Gate& gate, const ObservedRun& run);

/// A download that a reviewer lets the scripts of one archive have. It is kept as an approval under
/// `script-network`, so that it is logged, exported and revoked like any other.
struct PinnedDownload {
  /// What tells that approval from others.
  std::string Detail() const;

  std::string url;
  Hash sha256;
};

std::vector<PinnedDownload> DownloadsPinnedFor(const Gate& gate, const Release& release,
                                               const std::string& integrity);

/// Whether the `script-network` finding with this detail was about these downloads and no more.
bool AreAllPinned(std::string_view detail, const std::vector<PinnedDownload>& downloads);

}  // namespace tidegate
