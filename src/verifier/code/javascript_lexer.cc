#include <algorithm>
#include <cstring>
#include <string_view>

#include "core/text.h"
#include "verifier/code/lexer.h"

namespace tidegate::code {
namespace {

/// The size of a space or a line break outside ASCII, or 0.
std::size_t WideBlankSize(std::string_view text) {
  if (text.starts_with("\xc2\xa0")) return 2;
  if (text.size() < 3) return 0;
  if (text.starts_with("\xe2\x80")) {
    const auto last = static_cast<unsigned char>(text[2]);
    return last <= 0x8a || IsOneOf(last, 0xa8, 0xa9, 0xaf) ? 3 : 0;
  }
  const std::string_view head = text.substr(0, 3);
  return IsOneOf(head, "\xef\xbb\xbf", "\xe1\x9a\x80", "\xe2\x81\x9f", "\xe3\x80\x80") ? 3 : 0;
}

bool PrecedesValue(Name word) {
  return IsOneOf(word, "return"_name, "typeof"_name, "case"_name, "in"_name, "of"_name, "void"_name,
                 "instanceof"_name, "new"_name, "delete"_name, "throw"_name, "yield"_name,
                 "await"_name);
}

}  // namespace

JavaScriptLexer::JavaScriptLexer(const std::string& text, std::uint32_t offset)
    : Lexer(text, offset) {
  if (offset == 0 && WithoutBom(text).starts_with("#!")) SkipLine();
}

void JavaScriptLexer::Next(Token& token) {
  gap_ = at_;
  do {
    const char* const from = at_;
    const char* at = from;
    while ((BitsOf(*at) & kBlank) != 0) ++at;
    at_ = at;
    if (at - from > 128) CheckGap(from);
    token.begin = Offset(at);
  } while (!Scan(token));
  last_ = token.kind;
}

void JavaScriptLexer::SkipLine() {
  while (true) {
    at_ += std::strcspn(at_, "\n\r\xe2");
    if (at_ == end_ || IsOneOf(*at_, '\n', '\r')) return;
    if (*at_ != 0 && at_[1] == '\x80' && IsOneOf(at_[2], '\xa8', '\xa9')) return;
    ++at_;
  }
}

void JavaScriptLexer::SkipComment() {
  const std::string_view rest(at_, end_);
  std::size_t slash = 1;
  do {
    slash = rest.find('/', slash + 1);
  } while (slash != std::string_view::npos && rest[slash - 1] != '*');
  at_ = slash == std::string_view::npos ? end_ : at_ + slash + 1;
}

bool JavaScriptLexer::SkipWideBlank() {
  const std::size_t size = WideBlankSize({at_, end_});
  at_ += size;
  return size != 0;
}

bool JavaScriptLexer::StartsLine(const char* at) const {
  for (std::string_view gap(gap_, at); !gap.empty(); gap.remove_suffix(1)) {
    if (IsOneOf(gap.back(), '\n', '\r') || gap.ends_with("\xe2\x80\xa8") ||
        gap.ends_with("\xe2\x80\xa9")) {
      return true;
    }
  }
  return gap_ == start_;
}

[[gnu::always_inline]] inline bool JavaScriptLexer::Scan(Token& token) {
  const char first = *at_;
  if ((BitsOf(first) & kInName) != 0 && !IsDigit(first)) {
    ScanName(token);
    return true;
  }
  ++at_;
  token.detail = static_cast<std::uint8_t>(first);
  switch (first) {
    case '(': {
      const bool is_condition = last_ == Lexeme::kName && IsOneOf(last_word_, "if"_name, "for"_name,
                                                                  "while"_name, "with"_name);
      brackets_.push_back(is_condition ? Bracket::kStatement : Bracket::kValue);
      token.kind = Lexeme::kOpenParen;
      break;
    }
    case ')':
      last_closed_ = Close();
      token.kind = Lexeme::kCloseParen;
      break;
    case '{':
      OpenCurly();
      token.kind = Lexeme::kOpenCurly;
      break;
    case '}':
      last_closed_ = Close();
      token.kind = Lexeme::kCloseCurly;
      if (last_closed_ == Bracket::kTemplateField) ScanTemplate(token, false);
      break;
    case '[':
      token.kind = Lexeme::kOpenSquare;
      break;
    case ']':
      token.kind = Lexeme::kCloseSquare;
      break;
    case ',':
      token.kind = Lexeme::kComma;
      break;
    case ';':
      token.kind = Lexeme::kSemicolon;
      break;
    case ':':
      token.kind = Lexeme::kColon;
      break;
    case '.':
      token.kind = Lexeme::kDot;
      return (*at_ != '.' && !IsDigit(*at_)) || ScanRareToken(token, first);
    case '"':
    case '\'':
      ScanString(token, first);
      break;
    case '/':
      return ScanSlash(token);
    case '=':
    case '!':
    case '&':
    case '|':
      token.kind = TakeOperator(first);
      break;
    default:
      return ScanRareToken(token, first);
  }
  return true;
}

Lexeme JavaScriptLexer::TakeQuestion() {
  if (Take('?')) return Take('=') ? Lexeme::kAssign : Lexeme::kLogical;
  return *at_ == '.' && !IsDigit(at_[1]) && Take('.') ? Lexeme::kDot : Lexeme::kQuestion;
}

bool JavaScriptLexer::ScanRareToken(Token& token, char first) {
  if (at_ > end_) {
    at_ = end_;
    token.kind = Lexeme::kEnd;
  } else if (IsDigit(first) || (first == '.' && IsDigit(*at_))) {
    TakeNumber();
    token.kind = Lexeme::kNumber;
    token.end = Offset(at_);
  } else if (first == '.') {
    Take('.');
    Take('.');
    token.kind = Lexeme::kSpread;
  } else if (first == '`') {
    ScanTemplate(token, true);
  } else if (first == '?') {
    token.kind = TakeQuestion();
  } else if (first == '-' && at_[0] == '-' && at_[1] == '>' && StartsLine(at_ - 1)) {
    // A comment in a script, and an error in a module.
    SkipLine();
    return false;
  } else if (IsOneOf(first, '+', '-') && Take(first)) {
    is_step_postfix_ = FollowsValue();
    token.kind = Lexeme::kStep;
  } else if (first == '#') {
    return false;
  } else if (first == '\\' || (BitsOf(first) & kHasWideByte) != 0) {
    --at_;
    if (SkipWideBlank()) return false;
    ScanName(token);
  } else {
    // A comment in a script and three operators in a module: nobody can tell what runs.
    if (first == '<' && std::string_view(at_, end_).starts_with("!--")) NoteDisguise();
    token.kind = TakeOperator(first);
  }
  return true;
}

[[gnu::always_inline]] inline void JavaScriptLexer::ScanName(Token& token) {
  Name name = TakeAsciiName();
  if (*at_ == '\\' || (BitsOf(*at_) & kHasWideByte) != 0) [[unlikely]] {
    name = TakeOddName(name);
  }
  token.kind = Lexeme::kName;
  token.name = name;
  token.end = Offset(at_);
  if (IsOneOf(name, "function"_name, "class"_name) && last_ != Lexeme::kDot && *at_ != ':' &&
      !StartsStatement()) {
    awaited_bodies_.push_back(brackets_.size());
  }
  last_word_ = last_ == Lexeme::kDot ? 0 : name;
}

Name JavaScriptLexer::TakeOddName(Name name) {
  while (true) {
    const std::string_view rest(at_, end_);
    if (rest.starts_with('\\')) {
      std::size_t size = rest.starts_with("\\u") ? 6 : 1;
      // Any number of zeros may come first.
      if (rest.starts_with("\\u{"))
        size = std::min(rest.find_first_not_of("0123456789abcdefABCDEF", 3), rest.size()) + 1;
      const std::string letter = Unescaped(rest.substr(0, size), Language::kJavaScript);
      if (size > 1 && letter.size() == 1 && IsLetter(letter[0])) NoteDisguise();
      for (const char c : letter) name = Extended(name, c);
      at_ += std::min(size, rest.size());
    } else if ((BitsOf(*at_) & (kInName | kHasWideByte)) != 0 && WideBlankSize(rest) == 0) {
      // The Hangul fillers are letters that show as nothing.
      if (rest.starts_with("\xe3\x85\xa4") || rest.starts_with("\xef\xbe\xa0")) NoteDisguise();
      name = Extended(name, *at_++);
    } else {
      return name;
    }
  }
}

void JavaScriptLexer::ScanString(Token& token, char quote) {
  token.kind = Lexeme::kString;
  token.begin = Offset(at_);
  std::uint8_t bits = 0;
  while (true) {
    bits |= TakePlainText();
    if (*at_ == quote || *at_ == '\n' || at_ == end_) break;
    if (*at_ == '\\') {
      bits |= kHasEscape;
      TakeEscape();
    } else {
      ++at_;
    }
  }
  token.detail = bits;
  token.end = Offset(at_);
  Take(quote);
}

void JavaScriptLexer::ScanTemplate(Token& token, bool is_head) {
  token.begin = Offset(at_);
  token.detail = 0;
  while (true) {
    token.detail |= TakePlainText();
    token.end = Offset(at_);
    if (at_ == end_ || Take('`')) {
      token.kind = is_head ? Lexeme::kString : Lexeme::kTemplateTail;
      return;
    }
    if (*at_ == '\\') {
      token.detail |= kHasEscape;
      TakeEscape();
    } else if (*at_++ == '$' && Take('{')) {
      brackets_.push_back(Bracket::kTemplateField);
      token.kind = is_head ? Lexeme::kTemplateHead : Lexeme::kTemplateMiddle;
      return;
    }
  }
}

bool JavaScriptLexer::ScanSlash(Token& token) {
  if (IsOneOf(*at_, '/', '*')) {
    *at_ == '/' ? SkipLine() : SkipComment();
    return false;
  }
  if (!FollowsValue() && (no_regex_before_ == nullptr || at_ > no_regex_before_)) {
    bool is_in_class = false;
    const char* at = at_;
    for (; at != end_ && *at != '\n' && (*at != '/' || is_in_class); ++at) {
      if (IsOneOf(*at, '[', ']')) is_in_class = *at == '[';
      if (*at == '\\' && at + 1 != end_) ++at;
    }
    if (*at == '/') {
      token.begin = Offset(at_);
      token.end = Offset(at);
      at_ = at + 1;
      TakeAsciiName();
      token.kind = Lexeme::kRegex;
      return true;
    }
    no_regex_before_ = at;
  }
  token.kind = Take('=') ? Lexeme::kAssign : Lexeme::kArithmetic;
  return true;
}

void JavaScriptLexer::OpenCurly() {
  bool is_value = !StartsStatement() && last_ != Lexeme::kArrow;
  if (!awaited_bodies_.empty() && awaited_bodies_.back() == brackets_.size()) {
    awaited_bodies_.pop_back();
    is_value = true;
  }
  brackets_.push_back(is_value ? Bracket::kValue : Bracket::kStatement);
}

JavaScriptLexer::Bracket JavaScriptLexer::Close() {
  if (brackets_.empty()) return Bracket::kStatement;
  if (!awaited_bodies_.empty() && awaited_bodies_.back() == brackets_.size()) {
    awaited_bodies_.pop_back();
  }
  const Bracket closed = brackets_.back();
  brackets_.pop_back();
  return closed;
}

bool JavaScriptLexer::FollowsValue() const {
  switch (last_) {
    case Lexeme::kName:
      return !PrecedesValue(last_word_) &&
             !IsOneOf(last_word_, "else"_name, "do"_name, "default"_name);
    case Lexeme::kCloseParen:
    case Lexeme::kCloseCurly:
      return last_closed_ == Bracket::kValue;
    case Lexeme::kStep:
      return is_step_postfix_;
    default:
      return IsOneOf(last_, Lexeme::kNumber, Lexeme::kString, Lexeme::kTemplateTail, Lexeme::kRegex,
                     Lexeme::kCloseSquare);
  }
}

bool JavaScriptLexer::StartsStatement() const {
  if (last_ == Lexeme::kName) return !PrecedesValue(last_word_);
  return IsOneOf(last_, Lexeme::kCloseParen, Lexeme::kSemicolon, Lexeme::kOpenCurly,
                 Lexeme::kCloseCurly, Lexeme::kString, Lexeme::kNumber, Lexeme::kCloseSquare);
}

}  // namespace tidegate::code
