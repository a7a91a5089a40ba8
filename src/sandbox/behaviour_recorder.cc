#include "sandbox/behaviour_recorder.h"

#include <algorithm>

#include "core/text.h"

namespace tidegate {
namespace {

using wire::Evidence;

constexpr std::size_t kListEntries = 20'000;
constexpr std::size_t kListBytes = 2 << 20;
constexpr std::size_t kCommands = 500;
constexpr std::size_t kCommandBytes = 1000;
constexpr std::size_t kGapBytes = 500;
constexpr std::string_view kMalformedEvidence = "the microVM sent evidence that makes no sense";

std::vector<std::string> SecretsOf(const std::vector<Decoy>& decoys) {
  std::vector<std::string> secrets;
  secrets.reserve(decoys.size());
  for (const Decoy& decoy : decoys) secrets.push_back(decoy.secret);
  return secrets;
}

}  // namespace

BehaviourRecorder::BehaviourRecorder(std::vector<Decoy> decoys)
    : decoys_(std::move(decoys)), finder_(SecretsOf(decoys_)) {}

void BehaviourRecorder::AddEvidence(std::string_view payload) {
  const std::optional<Evidence> kind = wire::Take<Evidence>(payload);
  if (!kind || has_ended_) return NoteGap(kMalformedEvidence);
  switch (*kind) {
    case Evidence::kCommand:
      return AddCommand(payload);
    case Evidence::kConnection:
      return AddTo(behaviour_.connections, "connections", payload);
    case Evidence::kName:
      return AddTo(behaviour_.names, "DNS names", payload);
    case Evidence::kRefusedRequest:
      AddTo(behaviour_.refused_requests, "requests", payload);
      if (behaviour_.refused_requests.size() > refused_in_order_.size())
        refused_in_order_.emplace_back(payload.substr(0, wire::kEvidenceTextBytes));
      return;
    case Evidence::kDownload:
      return AddTo(behaviour_.downloads, "downloads", payload);
    case Evidence::kDecoyOpened:
      return AddOpenedDecoy(payload);
    case Evidence::kChangedElsewhere:
      return AddTo(behaviour_.changed_elsewhere, "changed paths", payload);
    case Evidence::kWriteTried:
      return AddTo(behaviour_.writes_tried, "attempts to write", payload);
    case Evidence::kLeftRunning:
      return AddTo(behaviour_.left_running, "processes left running",
                   payload.substr(0, kCommandBytes));
    case Evidence::kSample: {
      const auto [place, bytes] = Cut(payload, std::string_view("\0", 1));
      LeakFinder::Window window = 0;
      return Search(place, bytes, window);
    }
    case Evidence::kGap:
      return NoteGap(payload.empty() ? kMalformedEvidence : payload);
    case Evidence::kEnd:
      return AddUsage(payload);
  }
  NoteGap(kMalformedEvidence);
}

void BehaviourRecorder::AddOutput(wire::Message stream, std::string_view bytes) {
  Search("its output", bytes, output_windows_[stream]);
}

void BehaviourRecorder::NoteGap(std::string_view reason) {
  if (behaviour_.gap.empty()) behaviour_.gap = reason.substr(0, kGapBytes);
}

Behaviour BehaviourRecorder::Finish() && {
  if (!has_ended_) NoteGap("the microVM did not finish its report");
  return std::move(behaviour_);
}

void BehaviourRecorder::AddCommand(std::string_view command) {
  command = command.substr(0, kCommandBytes);
  if (behaviour_.commands.size() < kCommands && known_commands_.emplace(command).second) {
    behaviour_.commands.emplace_back(command);
  }
}

void BehaviourRecorder::AddOpenedDecoy(std::string_view path) {
  const auto decoy = std::ranges::find(decoys_, path, &Decoy::name);
  if (decoy == decoys_.end() || decoy->kind == Decoy::Kind::kVariable) {
    return NoteGap(kMalformedEvidence);
  }
  (decoy->kind == Decoy::Kind::kKey ? behaviour_.keys_read : behaviour_.settings_read)
      .emplace(path);
}

void BehaviourRecorder::AddUsage(std::string_view bytes) {
  const std::optional<wire::Usage> usage = wire::Take<wire::Usage>(bytes);
  if (!usage || !bytes.empty() ||
      std::min({usage->wall_ms, usage->cpu_ms, usage->peak_memory_bytes, usage->peak_processes}) <
          0) {
    return NoteGap(kMalformedEvidence);
  }
  behaviour_.wall_ms = usage->wall_ms;
  behaviour_.cpu_ms = usage->cpu_ms;
  behaviour_.peak_memory_bytes = usage->peak_memory_bytes;
  behaviour_.peak_processes = usage->peak_processes;
  has_ended_ = true;
}

void BehaviourRecorder::AddTo(std::set<std::string>& list, std::string_view what,
                              std::string_view text) {
  if (text.size() >= wire::kEvidenceTextBytes) {
    NoteGap(fmt::format("one of its {} was too long to record", what));
  }
  std::string entry(text.substr(0, wire::kEvidenceTextBytes));
  if (list.contains(entry)) return;
  std::size_t& size_bytes = list_bytes_[what];
  if (list.size() == kListEntries || size_bytes + entry.size() > kListBytes) {
    return NoteGap(fmt::format("there were too many {} to record", what));
  }
  size_bytes += entry.size();
  list.insert(std::move(entry));
}

void BehaviourRecorder::Search(std::string_view place, std::string_view bytes,
                               LeakFinder::Window& window) {
  for (const std::size_t index : finder_.Find(bytes, window)) {
    // A tool that rewrites its own settings keeps the token in them.
    const std::string& name = decoys_[index].name;
    if (name != place) AddTo(behaviour_.leaks, "leaks", fmt::format("{} in {}", name, place));
  }
}

}  // namespace tidegate
