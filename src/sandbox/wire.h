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
  kEvidence,  ///< See wire_evidence.h.
  kChanges,   ///< A piece of the stream of wire_changes.h.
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

/// Every VM has the same disks, so that one snapshot fits every task: the layers, lowest first, and
/// then the served files.
inline constexpr std::size_t kLayerDisks = 6;
inline constexpr std::size_t kServedDisk = kLayerDisks;
inline constexpr std::size_t kDisks = kServedDisk + 1;

inline std::string DiskSerial(std::size_t index) {
  return "disk" + std::to_string(index);
}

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

}  // namespace tidegate::wire
