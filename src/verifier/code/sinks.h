#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "verifier/code/deed_log.h"
#include "verifier/code/heap.h"

namespace tidegate::code {

/// What a function does, with those that it calls.
struct Effects {
  bool IsAny() const { return sends || writes || runs || lists; }
  void Add(const Effects& other);

  std::optional<Spot> sends;
  std::optional<Spot> writes;
  std::optional<Spot> runs;
  bool lists = false;
  bool writes_hidden = false;
  bool writes_remote = false;
  bool makes_executable = false;
  bool runs_shell = false;
  bool has_socket = false;
  bool detaches = false;
  /// Where it sends to, or failing that, a URL that it passes on.
  Value destination;
};

/// Turns the values that reach the network, a process, a file or an evaluator into deeds.
class Sinks {
 public:
  Sinks(Heap& heap, DeedLog& log) : heap_(heap), log_(log) {}

  /// These give what comes back.
  Value Send(Spot at, const Value& destination, const Value& data, std::uint8_t marks = 0);
  Value Run(Spot at, const Value& program, const Value& command, bool is_detached);
  Value Read(Spot at, const Value& path);
  Value List(Spot at, const Value& path);

  void Evaluate(Spot at, const Value& code);
  void Write(Spot at, const Value& path, const Value& data);
  void Remove(Spot at, const Value& path);
  void MakeExecutable(const Value& path);
  void UseWallet(Spot at, const Value& arguments);
  /// `value` is given to something called `name`.
  void Assign(Spot at, std::string_view name, const Value& value);
  void Note(CodeDeed::Kind kind, Spot at, std::string_view subject = "");
  /// Judges the pairs among the effects so far. Those that it reports are then forgotten.
  void EndFunction();
  /// Where following lost a connection's end, the hosts that a small file names may be it.
  void EndPackage(const SourceFiles& files);

  /// Of the function that is being followed.
  Effects effects;
  /// Whether that function runs as its module is loaded.
  bool is_loading = false;

 private:
  /// Adds a deed for each host in `destination`, or one with no subject.
  void AddForHosts(CodeDeed::Kind kind, const Value& destination, std::uint8_t marks, Spot at,
                   Spot source);
  void AddForAddresses(CodeDeed::Kind kind, AddressKind wanted, const Value& value, Spot at);
  bool IsOutside(const Value& path);
  std::uint8_t Marks() const { return is_loading ? CodeDeed::kAtLoad : 0; }

  Heap& heap_;
  DeedLog& log_;
  /// By file, a connection that leads neither to a known host nor where the caller says.
  std::map<std::uint32_t, Spot> blind_sends_;
  /// The last file of a fixed name that was written from the network, and what was written.
  std::string_view downloaded_path_;
  Value downloaded_;
};

}  // namespace tidegate::code
