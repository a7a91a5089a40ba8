#include "verifier/code/lexer.h"

#include <algorithm>

namespace tidegate::code {

void Lexer::CheckGap(const char* from) {
  constexpr std::ptrdiff_t kWidestHonestGap = 250;
  if (at_ - from < kWidestHonestGap || from == start_ || from[-1] == '\n' || at_ == end_) return;
  if (std::find(from, at_, '\n') == at_ && !IsOneOf(*at_, '/', '#', '\n', '\r', '\\')) {
    NoteDisguise();
  }
}

void Lexer::TakeEscape() {
  ++at_;
  if (Take('\r')) {
    Take('\n');
  } else if (at_ != end_) {
    ++at_;
  }
}

void Lexer::TakeNumber() {
  bool has_point = at_[-1] == '.';
  while ((BitsOf(*at_) & kInName) != 0 || (*at_ == '.' && !has_point)) {
    has_point = has_point || *at_ == '.';
    ++at_;
  }
}

Lexeme Lexer::TakeOperator(char first) {
  switch (first) {
    case '=':
      if (Take('>')) return Lexeme::kArrow;
      if (!Take('=')) return Lexeme::kAssign;
      Take('=');
      return Lexeme::kComparison;
    case '!':
      if (!Take('=')) return Lexeme::kNot;
      Take('=');
      return Lexeme::kComparison;
    case '<':
    case '>':
      if (!Take(first)) {
        Take('=');
        return Lexeme::kComparison;
      }
      Take(first);
      break;
    case '&':
    case '|':
      if (Take(first)) return Take('=') ? Lexeme::kAssign : Lexeme::kLogical;
      break;
    case '*':
    case '/':
      Take(first);
      break;
    case '+':
    case '-':
    case '%':
    case '^':
      break;
    default:
      return Lexeme::kOther;
  }
  return Take('=') ? Lexeme::kAssign : Lexeme::kArithmetic;
}

}  // namespace tidegate::code
