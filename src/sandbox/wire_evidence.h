#pragma once

// The payload of Message::kEvidence: one Evidence byte, then text. The guest only tells what
// happened, as it happens. The host keeps the bounds and looks for secrets, which emulation would
// make slow, and so has what was sent even if the guest then dies.

#include <cstdint>
#include <string>
#include <string_view>

#include "sandbox/wire.h"

namespace tidegate::wire {

enum class Evidence : std::uint8_t {
  kCommand,
  kConnection,
  kName,
  kRefusedRequest,
  kDownload,
  kDecoyOpened,  ///< The path of a PlantedFile.
  kChangedElsewhere,
  kWriteTried,
  kLeftRunning,
  kSample,  ///< A place, a NUL, and bytes from there in which to look for secrets.
  kGap,
  kEnd,  ///< A Usage. Without it, the evidence is not whole.
};

struct Usage {
  std::int64_t wall_ms = 0;
  std::int64_t cpu_ms = 0;
  std::int64_t peak_memory_bytes = 0;
  std::int64_t peak_processes = 0;
};

/// A longer text is cut there, and the host counts that as a gap.
inline constexpr std::size_t kEvidenceTextBytes = 8 << 10;

/// A whole frame.
inline std::string EncodeEvidence(Evidence kind, std::string_view text) {
  if (kind != Evidence::kSample) text = text.substr(0, kEvidenceTextBytes);
  return EncodeFrame(Message::kEvidence, BytesOf(kind) += text);
}

/// The samples of one stream overlap by this much, so that each can be searched alone.
inline constexpr std::size_t kSampleOverlapBytes = 256;

/// As many whole frames as it takes.
inline std::string EncodeSample(std::string_view place, std::string_view bytes) {
  constexpr std::size_t kPieceBytes = kChunkBytes - kEvidenceTextBytes - 2;
  const std::string head = std::string(place.substr(0, kEvidenceTextBytes)) + '\0';
  std::string frames;
  while (true) {
    frames += EncodeEvidence(Evidence::kSample, head + std::string(bytes.substr(0, kPieceBytes)));
    if (bytes.size() <= kPieceBytes) return frames;
    bytes.remove_prefix(kPieceBytes - kSampleOverlapBytes);
  }
}

}  // namespace tidegate::wire
