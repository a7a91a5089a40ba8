#pragma once

#include "api/hook/shell/script.h"

namespace tidegate::hook {

/// The state of ReadScript(). Commands and words hold each other, so the two halves of the grammar,
/// in script.cc and words.cc, share it.
class ShellReader {
 public:
  ShellReader(std::string_view text, std::vector<Step>& steps, int depth)
      : rest_(text), size_(text.size()), steps_(steps), depth_(depth) {}

  /// Reads commands up to the end of the text, or past the ")" of a subshell.
  Status ReadList(bool in_subshell);

 private:
  struct HereDocument {
    std::string delimiter;
    bool is_literal = false;
    bool strips_tabs = false;
    /// The index of its command, once that is complete.
    std::optional<std::size_t> step;
  };
  struct ListState;

  Status ReadSubshell();
  Result<bool> ReadKeyword(ListState& list);
  Status ReadCasePatterns();
  Status ReadCondition();
  Status ReadLoopHead(ListState& list);
  Status ReadCommand(const ListState& list);
  Result<bool> ReadRedirection(Step& step, std::vector<HereDocument>& documents);
  Status ReadHereDocuments();
  void SkipBlanks();
  bool ConsumeWord(std::string_view word);

  bool AtWord() const;
  Result<Word> ReadWord();
  /// Reads as between double quotes: past `end`, or all that is left if there is none.
  Status ReadQuoted(Word& word, std::optional<char> end);
  Status ReadEscapedString(Word& word);
  Status ReadExpansion(Word& word);
  Status ReadBackquoted();
  /// Reads past the `close` that matches an `open` which was just read.
  Status ReadBalanced(char open, char close);
  bool AtArithmetic() const;
  Status Descend();
  char Take();

  std::string_view rest_;
  std::size_t size_;
  std::vector<Step>& steps_;
  int depth_;
  /// Whether the list that holds the current one may be skipped.
  bool is_in_branch_ = false;
  /// Those whose text starts on the next line.
  std::vector<HereDocument> pending_;
};

}  // namespace tidegate::hook
