#pragma once

#include <functional>
#include <string_view>
#include <utility>

#include "sandbox/wire.h"

namespace tidegate::guest {

using wire::Evidence;

/// The way of evidence to the host.
class EvidenceLog {
 public:
  /// `send` takes whole frames.
  explicit EvidenceLog(std::function<void(std::string_view)> send) : send_(std::move(send)) {}

  void Tell(Evidence kind, std::string_view text) const { send_(wire::EncodeEvidence(kind, text)); }
  /// Has the host search `bytes` for the secrets of the decoys.
  void Sample(std::string_view place, std::string_view bytes) const {
    send_(wire::EncodeSample(place, bytes));
  }

 private:
  std::function<void(std::string_view)> send_;
};

}  // namespace tidegate::guest
