#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/behaviour.h"
#include "sandbox/decoys.h"
#include "sandbox/wire.h"

namespace tidegate {

/// Builds a Behaviour, in bounded memory, from the untrusted evidence of a guest. Each list has a
/// bound of its own, so flooding one pushes nothing out of another.
class BehaviourRecorder {
 public:
  explicit BehaviourRecorder(std::vector<Decoy> decoys);

  /// Takes the payload of a Message::kEvidence.
  void AddEvidence(std::string_view payload);
  /// Takes that of a kStdout or a kStderr.
  void AddOutput(wire::Message stream, std::string_view bytes);
  /// The first reason is the one that is kept.
  void NoteGap(std::string_view reason);

  const std::vector<std::string>& refused_in_order() const { return refused_in_order_; }
  Behaviour Finish() &&;

 private:
  void AddCommand(std::string_view command);
  void AddOpenedDecoy(std::string_view path);
  void AddUsage(std::string_view bytes);
  void AddTo(std::set<std::string>& list, std::string_view what, std::string_view text);
  void Search(std::string_view place, std::string_view bytes, LeakFinder::Window& window);

  std::vector<Decoy> decoys_;
  LeakFinder finder_;
  Behaviour behaviour_;
  std::vector<std::string> refused_in_order_;
  std::set<std::string, std::less<>> known_commands_;
  /// By the `what` of AddTo().
  std::map<std::string_view, std::size_t> list_bytes_;
  std::map<wire::Message, LeakFinder::Window> output_windows_;
  bool has_ended_ = false;
};

}  // namespace tidegate
