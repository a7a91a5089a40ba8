#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/hook/shell/script.h"

namespace tidegate::hook {

using WordSpan = std::span<const Word>;

/// The flags of a program, parted by spaces.
struct KnownFlags {
  std::string_view plain;
  std::string_view valued;
  /// As with npm's "--audit false" and "--audit=false".
  bool plain_take_booleans = false;
};

struct Flag {
  std::string name;
  Word value;
};

/// Walks a command's arguments from left to right, since where a program's own flags end depends
/// on its operands.
class Arguments {
 public:
  Arguments(WordSpan words, KnownFlags known) : rest_(words), known_(known) {}

  /// For a subcommand whose flags are not those of the program.
  void Expect(KnownFlags known) { known_ = known; }
  /// Reads flags up to an operand, and returns all from there on.
  WordSpan UpToOperand();
  std::optional<Word> NextOperand();
  std::vector<Word> AllOperands();

  /// These look at the flags that were read so far. `names` are parted by spaces.
  bool Has(std::string_view names) const;
  /// Whether one of these plain flags is given, and no "false" or "--no-" form may undo it.
  bool IsOn(std::string_view names) const;
  std::vector<Word> ValuesOf(std::string_view names) const;
  const std::vector<Flag>& flags() const { return flags_; }
  /// The first that is not among the known ones.
  const std::optional<std::string>& unknown_flag() const { return unknown_flag_; }
  /// The words that were not read yet.
  WordSpan rest() const { return rest_; }
  /// The first flag after which it is unsure what the arguments mean.
  const std::optional<std::string>& doubtful_flag() const { return doubtful_flag_; }

 private:
  Word Take();
  void ReadLongFlag(const Word& word);
  void ReadShortFlags(const Word& word);
  void ReadBoolean(Flag& flag, bool has_value);
  void Doubt(const std::string& name);
  void DoubtIfOperandFollows(const std::string& name);

  WordSpan rest_;
  KnownFlags known_;
  bool flags_ended_ = false;
  std::vector<Flag> flags_;
  std::optional<std::string> doubtful_flag_;
  std::optional<std::string> unknown_flag_;
};

}  // namespace tidegate::hook
