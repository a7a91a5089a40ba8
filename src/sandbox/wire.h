#pragma once

// What the host and the guest's init say to each other, as frames on one virtio-serial port.
//
//   guest: kReady, after which a snapshot may be taken
//   host:  kWake
//   guest: kReady
//   host:  kTask, then any kStdin and kResize
//   guest: for each step, kStepStarted and any kStdout, kStderr and kEvidence;
//          the last kEvidence; any kChanges; kFinished
//
// The guest learns nothing about a task before kTask. Both sides come from one build and run on
// x86-64, so there is no version, and numbers are sent as they lie in memory.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace tidegate::wire {

enum class Message : std::uint8_t {
  kTask,    ///< See wire_task.h.
  kStdin,   ///< Bytes; none at the end of the input.
  kWake,    ///< The time as a count of nanoseconds since 1970, then random bytes.
  kResize,  ///< A WindowSize.
  kReady,
  kStepStarted,
  kStdout,
  kStderr,
  kEvidence,  ///< See Evidence.
  kChanges,   ///< A piece of the stream of Records.
  kFinished,  ///< A Finished.
  kRefused,   ///< Why the task does not fit the image. Ends the talk.
  kFailed,    ///< Why the guest cannot go on. Ends the talk.
};

/// As TaskOutcome::Ending.
enum class Ending : std::uint8_t {
  kExited,
  kTimedOut,
  kOutOfMemory,
  kOutOfCpu,
  kTooManyProcesses,
  kOutOfScratch,
  kTooMuchOutput,
};

struct Finished {
  std::uint8_t exit_status = 0;
  Ending ending = Ending::kExited;
  /// Not a bool, which an untrusted byte could make invalid.
  std::uint8_t has_changes = 0;
};

struct WindowSize {
  std::uint16_t rows = 0;
  std::uint16_t columns = 0;
};

/// The most that any frame but kTask carries.
inline constexpr std::size_t kChunkBytes = 64 << 10;
inline constexpr std::size_t kTaskBytes = 16 << 20;

template <typename T>
concept Plain = std::has_unique_object_representations_v<T> && !std::is_pointer_v<T>;

template <Plain T>
std::string BytesOf(const T& value) {
  std::string bytes(sizeof value, '\0');
  std::memcpy(bytes.data(), &value, sizeof value);
  return bytes;
}

/// Removes a value from the front of `bytes`. Nothing if they are too few.
template <Plain T>
std::optional<T> Take(std::string_view& bytes) {
  if (bytes.size() < sizeof(T)) return std::nullopt;
  T value{};
  std::memcpy(&value, &bytes.front(), sizeof value);
  bytes.remove_prefix(sizeof value);
  return value;
}

struct Frame {
  /// As it arrived, so possibly none of the named values.
  Message message{};
  std::string payload;
};

inline std::string EncodeFrame(Message message, std::string_view payload) {
  std::string frame = BytesOf(message) + BytesOf(static_cast<std::uint32_t>(payload.size()));
  return frame += payload;
}

/// Cuts a stream of bytes into frames.
class FrameReader {
 public:
  explicit FrameReader(std::size_t max_payload_bytes) : max_payload_bytes_(max_payload_bytes) {}

  void Add(std::string_view bytes) {
    buffer_.erase(0, consumed_);
    consumed_ = 0;
    buffer_ += bytes;
  }

  /// Nothing until a whole frame has arrived, and nothing more once oversized().
  std::optional<Frame> Next() {
    std::string_view rest = std::string_view(buffer_).substr(consumed_);
    const std::optional<Message> message = Take<Message>(rest);
    const std::optional<std::uint32_t> size = Take<std::uint32_t>(rest);
    if (!message || !size) return std::nullopt;
    oversized_ = *size > max_payload_bytes_;
    if (oversized_ || rest.size() < *size) return std::nullopt;
    consumed_ = buffer_.size() - rest.size() + *size;
    return Frame{*message, std::string(rest.substr(0, *size))};
  }

  bool oversized() const { return oversized_; }

 private:
  std::size_t max_payload_bytes_;
  std::string buffer_;
  std::size_t consumed_ = 0;
  bool oversized_ = false;
};

/// The stream in which a guest reports changed files: records of a header, a path and a body,
/// sorted bytewise by path, then a kEnd record, without which a cut stream could pass for a shorter
/// one.
///
/// Not tar, which has no record for a removal, and many that we would have to refuse: owners,
/// devices, hard links, sparse maps.
enum class Record : std::uint8_t {
  kEnd = 1,
  kRemoved,
  kDirectory,
  kFile,
  kExecutableFile,
  kSymlink,
};

struct RecordHeader {
  /// Of a file's content or a link's target. Other records have no body.
  std::uint64_t body_bytes = 0;
  std::uint32_t path_bytes = 0;
  /// A Record.
  std::uint32_t kind = 0;
};

/// All of a record but its body.
inline std::string StartRecord(Record kind, std::string_view path, std::uint64_t body_bytes) {
  std::string bytes = BytesOf(RecordHeader{.body_bytes = body_bytes,
                                           .path_bytes = static_cast<std::uint32_t>(path.size()),
                                           .kind = static_cast<std::uint32_t>(kind)});
  return bytes += path;
}

/// The payload of Message::kEvidence: one Evidence byte, then text. The guest only tells what
/// happened, as it happens. The host keeps the bounds and looks for secrets, which emulation would
/// make slow, and so has what was sent even if the guest then dies.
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
