#include <cstring>
#include <string_view>

#include "core/text.h"
#include "verifier/code/lexer.h"

namespace tidegate::code {

void PythonLexer::Next(Token& token) {
  do {
    const char* const from = at_;
    const char* at = from;
    while (*at == ' ') ++at;
    at_ = at;
    if (at - from > 128) CheckGap(from);
    token.begin = Offset(at);
  } while (!Scan(token));
}

[[gnu::always_inline]] inline bool PythonLexer::Scan(Token& token) {
  const char first = *at_;
  if ((BitsOf(first) & (kInName | kHasWideByte)) != 0 && !IsDigit(first)) {
    if (at_ == start_ && std::string_view(at_, end_).starts_with("\xef\xbb\xbf")) {
      at_ += 3;
      return false;
    }
    ScanName(token);
    return true;
  }
  if (at_ == end_) {
    token.kind = Lexeme::kEnd;
    return true;
  }
  ++at_;
  token.detail = static_cast<std::uint8_t>(first);
  switch (first) {
    case '\n':
    case '\r':
      return depth_ == 0 && ScanNewline(token);
    case '#':
      at_ += std::strcspn(at_, "\n\r");
      return false;
    case '\\':
      Take('\r');
      Take('\n');
      return false;
    case '\t':
    case '\f':
      return false;
    case '(':
      ++depth_;
      token.kind = Lexeme::kOpenParen;
      return true;
    case '[':
      ++depth_;
      token.kind = Lexeme::kOpenSquare;
      return true;
    case '{':
      ++depth_;
      token.kind = Lexeme::kOpenCurly;
      return true;
    case '}':
      if (EndsField(token)) return true;
      token.kind = Lexeme::kCloseCurly;
      break;
    case ')':
    case ']':
      token.kind = first == ')' ? Lexeme::kCloseParen : Lexeme::kCloseSquare;
      break;
    case ':':
      // A format is text, in which further fields may open.
      if (!EndsField(token)) token.kind = Take('=') ? Lexeme::kAssign : Lexeme::kColon;
      return true;
    case ',':
      token.kind = Lexeme::kComma;
      return true;
    case ';':
      token.kind = Lexeme::kSemicolon;
      return true;
    case '"':
    case '\'':
      StartString(token, {.mark = first});
      return true;
    default:
      if (IsDigit(first)) {
        TakeNumber();
        token.kind = Lexeme::kNumber;
        token.end = Offset(at_);
      } else {
        token.kind = first == '.' ? Lexeme::kDot : TakeOperator(first);
      }
      return true;
  }
  if (depth_ > 0) --depth_;
  return true;
}

bool PythonLexer::ScanNewline(Token& token) {
  std::uint32_t indentation = 0;
  for (;; ++at_) {
    if (*at_ == '#') at_ += std::strcspn(at_, "\n\r");
    if (*at_ == ' ') {
      ++indentation;
    } else if (*at_ == '\t') {
      indentation = (indentation / 8 + 1) * 8;
    } else if (IsOneOf(*at_, '\n', '\r', '\f')) {
      indentation = 0;
    } else {
      break;
    }
  }
  token.kind = Lexeme::kNewline;
  token.name = indentation;
  return true;
}

void PythonLexer::ScanName(Token& token) {
  Name name = TakeAsciiName();
  while ((BitsOf(*at_) & (kInName | kHasWideByte)) != 0) {
    // Python reads mathematical and full-width letters as plain ones.
    const std::string_view rest(at_, end_);
    if (rest.starts_with("\xf0\x9d") || rest.starts_with("\xef\xbd")) NoteDisguise();
    name = Extended(name, *at_++);
  }
  token.kind = Lexeme::kName;
  token.name = name;
  token.end = Offset(at_);
  if (!IsOneOf(*at_, '"', '\'') || token.end - token.begin > 2) return;
  const std::string prefix = ToLower({start_ + token.begin, at_});
  if (prefix.find_first_not_of("rbuft") != std::string::npos) return;
  StartString(token, {.mark = *at_++,
                      .is_raw = Contains(prefix, "r"),
                      .has_fields = Contains(prefix, "f") || Contains(prefix, "t")});
}

void PythonLexer::StartString(Token& token, Quote quote) {
  quote.is_triple = *at_ == quote.mark && at_[1] == quote.mark;
  if (quote.is_triple) at_ += 2;
  ScanString(token, quote, true);
}

bool PythonLexer::TakeClosingQuote(const Quote& quote) {
  if (at_ == end_) return true;
  if (!quote.is_triple) return *at_ == '\n' || Take(quote.mark);
  if (*at_ != quote.mark || at_[1] != quote.mark || at_[2] != quote.mark) return false;
  at_ += 3;
  return true;
}

void PythonLexer::ScanString(Token& token, Quote quote, bool is_head) {
  // Python itself allows no deeper nesting.
  constexpr std::size_t kDeepestFields = 150;
  token.begin = Offset(at_);
  token.detail = 0;
  while (true) {
    token.detail |= TakePlainText();
    token.end = Offset(at_);
    if (TakeClosingQuote(quote)) {
      token.kind = is_head ? Lexeme::kString : Lexeme::kTemplateTail;
      return;
    }
    if (*at_ == '\\' && (!quote.has_fields || at_[1] != '{')) {
      if (!quote.is_raw) token.detail |= kHasEscape;
      TakeEscape();
    } else if (*at_++ == '{' && quote.has_fields && !Take('{') && fields_.size() < kDeepestFields) {
      quote.depth = ++depth_;
      fields_.push_back(quote);
      token.kind = is_head ? Lexeme::kTemplateHead : Lexeme::kTemplateMiddle;
      return;
    }
  }
}

bool PythonLexer::EndsField(Token& token) {
  if (fields_.empty() || fields_.back().depth != depth_) return false;
  const Quote quote = fields_.back();
  fields_.pop_back();
  --depth_;
  ScanString(token, quote, false);
  return true;
}

}  // namespace tidegate::code
