#pragma once

// The lexers take any bytes, in linear time, and never fail: what the language would refuse cannot
// run, so it need only be got past. They rely on the NUL that ends a std::string.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "verifier/code/token.h"

namespace tidegate::code {

class Lexer {
 public:
  Lexer(const Lexer&) = delete;
  Lexer& operator=(const Lexer&) = delete;
  virtual ~Lexer() = default;

  /// Gives kEnd for ever at the end.
  virtual void Next(Token& token) = 0;
  /// Goes on from `offset`, which must be at the same depth of brackets.
  void SkipTo(std::uint32_t offset) { at_ = start_ + offset; }
  /// Where the text first had a spelling that serves only to mislead a reader; 0 if nowhere.
  std::uint32_t disguise() const { return disguise_; }

 protected:
  static constexpr std::uint8_t kStopsString = 16;
  static constexpr std::uint8_t kInName = 32;
  static constexpr std::uint8_t kBlank = 64;
  /// Those, and the kinds of byte in strings.
  static constexpr std::array<std::uint8_t, 256> kByteBits = [] {
    std::array<std::uint8_t, 256> bits = {};
    for (int c = 0; c < 256; ++c) {
      const bool is_letter = (c | 32) >= 'a' && (c | 32) <= 'z';
      if (is_letter || (c >= '0' && c <= '9') || c == '_' || c == '$') bits[c] |= kInName;
      if (c >= 128) bits[c] |= kHasWideByte;
      if (IsOneOf(c, '.', '/', ':', '~')) bits[c] |= kHasPunctuation;
      if (IsOneOf(c, 0, '\n', '\\', '"', '\'', '`', '$', '{')) bits[c] |= kStopsString;
      if (IsOneOf(c, ' ', '\t', '\n', '\r', '\v', '\f')) bits[c] |= kBlank | kHasSpace;
    }
    return bits;
  }();
  static std::uint8_t BitsOf(char c) { return kByteBits[static_cast<unsigned char>(c)]; }

  Lexer(const std::string& text, std::uint32_t offset)
      : start_(text.c_str()), end_(start_ + text.size()), at_(start_ + offset) {}

  std::uint32_t Offset(const char* at) const { return static_cast<std::uint32_t>(at - start_); }
  void NoteDisguise() { disguise_ = disguise_ != 0 ? disguise_ : Offset(at_) + 1; }
  /// Code after this many blanks is off the edge of an editor.
  void CheckGap(const char* from);

  Name TakeAsciiName() {
    Name name = kEmptyName;
    const char* at = at_;
    while ((BitsOf(*at) & kInName) != 0) name = Extended(name, *at++);
    at_ = at;
    return name;
  }
  /// Moves to the next byte that could end a string, and gives the kinds of those passed.
  std::uint8_t TakePlainText() {
    std::uint8_t seen = 0;
    const char* at = at_;
    for (std::uint8_t bits = 0; ((bits = BitsOf(*at)) & kStopsString) == 0; ++at) seen |= bits;
    at_ = at;
    return seen & (kHasPunctuation | kHasSpace | kHasWideByte);
  }
  void TakeEscape();
  void TakeNumber();
  /// An operator that both languages have, after its first character.
  Lexeme TakeOperator(char first);
  bool Take(char c) {
    if (*at_ != c) return false;
    ++at_;
    return true;
  }

  // NOLINTBEGIN(readability-identifier-naming)
  const char* const start_;
  const char* const end_;
  const char* at_;
  // NOLINTEND(readability-identifier-naming)

 private:
  std::uint32_t disguise_ = 0;
};

class JavaScriptLexer final : public Lexer {
 public:
  JavaScriptLexer(const std::string& text, std::uint32_t offset);
  void Next(Token& token) override;

 private:
  /// What a closing bracket ends, which tells a division after it from a regular expression.
  enum class Bracket : std::uint8_t { kValue, kStatement, kTemplateField };

  void SkipLine();
  void SkipComment();
  bool SkipWideBlank();
  bool StartsLine(const char* at) const;
  bool Scan(Token& token);
  void ScanName(Token& token);
  Name TakeOddName(Name name);
  void ScanString(Token& token, char quote);
  void ScanTemplate(Token& token, bool is_head);
  bool ScanSlash(Token& token);
  Lexeme TakeQuestion();
  bool ScanRareToken(Token& token, char first);
  void OpenCurly();
  Bracket Close();
  bool FollowsValue() const;
  bool StartsStatement() const;

  std::vector<Bracket> brackets_;
  /// The depths at which a function or a class that is a value awaits its body.
  std::vector<std::size_t> awaited_bodies_;
  Lexeme last_ = Lexeme::kSemicolon;
  /// Where the blanks and comments before this token began.
  const char* gap_ = nullptr;
  /// The last name, unless it was a member's.
  Name last_word_ = 0;
  Bracket last_closed_ = Bracket::kValue;
  bool is_step_postfix_ = false;
  /// No regular expression ends before this, so none is looked for twice.
  const char* no_regex_before_ = nullptr;
};

class PythonLexer final : public Lexer {
 public:
  PythonLexer(const std::string& text, std::uint32_t offset) : Lexer(text, offset) {}
  void Next(Token& token) override;

 private:
  struct Quote {
    char mark = '"';
    bool is_triple = false;
    bool is_raw = false;
    bool has_fields = false;
    /// The depth of brackets within its open field.
    std::size_t depth = 0;
  };

  bool Scan(Token& token);
  bool ScanNewline(Token& token);
  void ScanName(Token& token);
  void StartString(Token& token, Quote quote);
  void ScanString(Token& token, Quote quote, bool is_head);
  bool TakeClosingQuote(const Quote& quote);
  bool EndsField(Token& token);

  std::size_t depth_ = 0;
  std::vector<Quote> fields_;
};

}  // namespace tidegate::code
