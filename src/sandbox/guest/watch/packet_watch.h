#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "core/unique_fd.h"
#include "sandbox/guest/watch/evidence_log.h"

namespace tidegate::guest {

/// Routes every address to the guest's own loopback, and reads where the task's packets were meant
/// to go. That sees every way of sending alike, leaves nothing to race, and holds up no call.
class PacketWatch {
 public:
  explicit PacketWatch(const EvidenceLog& log);

  int fd() const { return socket_.get(); }
  /// Whether there was a packet.
  bool ReadNext();
  /// Once nobody sends any more.
  void Finish();

 private:
  void Inspect(std::string_view bytes);

  const EvidenceLog& log_;
  UniqueFd socket_;
  /// The ports and "address:port" of connections to loopback, which count unless one is answered.
  std::set<std::pair<std::uint16_t, std::string>> local_attempts_;
  std::set<std::uint16_t> answering_ports_;
};

}  // namespace tidegate::guest
