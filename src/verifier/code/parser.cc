#include "verifier/code/parser.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "core/text.h"

namespace tidegate::code {
namespace {

constexpr int kDeepestNesting = 300;
constexpr std::size_t kMostNodes = 6'000'000;

int LevelOf(Lexeme kind) {
  if (kind == Lexeme::kLogical) return 1;
  if (kind == Lexeme::kComparison) return 2;
  return kind == Lexeme::kArithmetic ? 3 : 0;
}

}  // namespace

bool Parser::AtClosing() const {
  return IsOneOf(token_.kind, Lexeme::kCloseParen, Lexeme::kCloseSquare, Lexeme::kCloseCurly,
                 Lexeme::kTemplateMiddle, Lexeme::kTemplateTail, Lexeme::kEnd);
}

bool Parser::Take(Lexeme kind) {
  if (!At(kind)) return false;
  Advance();
  return true;
}

bool Parser::TakeWord(Name word) {
  return AtWord(word) && Take(Lexeme::kName);
}

bool Parser::HasRoom() {
  if (depth_ < kDeepestNesting && syntax_.nodes.size() < kMostNodes) return true;
  if (syntax_.unread == 0) syntax_.unread = token_.begin + 1;
  return false;
}

NodeId Parser::Make(Form form, std::uint32_t at, Name name, std::uint8_t detail) {
  if (syntax_.nodes.size() == kMostNodes) {
    HasRoom();
    lexer_.SkipTo(static_cast<std::uint32_t>(text_.size()));
  }
  syntax_.nodes.push_back({.form = form, .detail = detail, .at = at, .name = name});
  return static_cast<NodeId>(syntax_.nodes.size() - 1);
}

NodeId Parser::Make(Form form, std::uint32_t at, std::initializer_list<NodeId> children,
                    std::uint8_t detail) {
  Children list;
  for (const NodeId child : children) Append(list, child != 0 ? child : Make(Form::kNothing, at));
  return Make(form, at, list, detail);
}

NodeId Parser::Make(Form form, std::uint32_t at, const Children& children, std::uint8_t detail) {
  const NodeId node = Make(form, at, Name{0}, detail);
  Node(node).first = children.first;
  return node;
}

NodeId Parser::Property(Name name, std::uint32_t at, NodeId value) {
  const NodeId node = Make(Form::kProperty, at, {value});
  Node(node).name = name;
  return node;
}

NodeId Parser::MemberOf(NodeId value, Name name) {
  const std::uint32_t at = Node(value).at;
  return Make(Form::kChain, at, {value, Make(Form::kMember, at, name)});
}

NodeId Parser::Function(std::uint32_t at, const Children& parameters, FunctionSyntax function) {
  function.node = Make(Form::kFunction, at, parameters);
  function.size_bytes = token_.begin - std::min(at, token_.begin);
  Node(function.node).name = static_cast<Name>(syntax_.functions.size());
  syntax_.functions.push_back(function);
  return function.node;
}

void Parser::Append(Children& children, NodeId node) {
  if (node == 0) return;
  (children.last == 0 ? children.first : Node(children.last).next) = node;
  children.last = node;
}

NodeId Parser::CommaList(Form form) {
  const NodeId first = Assignment();
  if (first == 0 || !At(Lexeme::kComma)) return first;
  Children all;
  Append(all, first);
  while (Take(Lexeme::kComma)) Append(all, Assignment());
  return Make(form, Node(first).at, all);
}

NodeId Parser::Logical() {
  const NodeId left = Unary();
  return left == 0 ? 0 : Operators(left, 1);
}

NodeId Parser::Operators(NodeId left, int level) {
  for (int found = LevelOf(Operator()); found >= level; found = LevelOf(Operator())) {
    Children operands;
    Append(operands, left);
    while (LevelOf(Operator()) == found) {
      const char sign = At(Lexeme::kName) ? 'w' : static_cast<char>(token_.detail);
      Advance();
      NodeId right = Unary();
      if (right == 0) continue;
      right = Operators(right, found + 1);
      Node(right).sign = sign;
      Append(operands, right);
    }
    constexpr Form kForms[] = {Form::kEither, Form::kComparison, Form::kArithmetic};
    left = Make(kForms[found - 1], Node(left).at, operands);
  }
  return left;
}

NodeId Parser::Table() {
  if (!At(Lexeme::kOpenSquare) && !At(Lexeme::kOpenCurly)) return 0;
  const Outline::Body* const table = outline_.TableAt(token_.begin + 1);
  if (table == nullptr) return 0;
  lexer_.SkipTo(table->end);
  Advance();
  Advance();
  return Make(Form::kTable, table->begin);
}

NodeId Parser::Unary() {
  const std::uint32_t at = token_.begin;
  bool is_test = false;
  bool is_negated = false;
  for (; IsOneOf(token_.kind, Lexeme::kNot, Lexeme::kStep, Lexeme::kArithmetic) || IsPrefixWord();
       Advance()) {
    const bool is_not = At(Lexeme::kNot) || AtWord("not"_name);
    is_negated = is_negated != is_not;
    is_test = is_test || is_not || AtWord("typeof"_name) || AtWord("void"_name);
    if (AtWord("yield"_name) || AtWord("await"_name)) ++exits_;
  }
  NodeId value = Table();
  if (value == 0) value = Primary();
  if (value == 0) return 0;
  value = Chain(value);
  Take(Lexeme::kStep);
  return is_test ? Make(Form::kTest, at, {value}, is_negated ? '!' : 0) : value;
}

NodeId Parser::Suffix(bool& is_new) {
  const std::uint32_t at = token_.begin;
  if (Take(Lexeme::kDot) && At(Lexeme::kName)) {
    if (IsOneOf(token_.name, "exit"_name, "_exit"_name)) ++exits_;
    const NodeId member = Make(Form::kMember, token_.begin, token_.name);
    Advance();
    return member;
  }
  if (Take(Lexeme::kOpenSquare)) return Subscript();
  if (!Take(Lexeme::kOpenParen)) return 0;
  return Make(Form::kCall, at, Items([&] { return Argument(); }),
              std::exchange(is_new, false) ? 1 : 0);
}

NodeId Parser::Chain(NodeId value, bool is_new) {
  if (!IsOneOf(token_.kind, Lexeme::kDot, Lexeme::kOpenSquare, Lexeme::kOpenParen)) return value;
  Children links;
  for (NodeId link = value; link != 0; link = Suffix(is_new)) Append(links, link);
  return links.first == links.last ? value : Make(Form::kChain, Node(value).at, links);
}

NodeId Parser::Number() {
  std::string_view digits = std::string_view(text_).substr(token_.begin, token_.end - token_.begin);
  int base = 10;
  if (Consume(digits, "0x")) base = 16;
  if (Consume(digits, "0o")) base = 8;
  const std::uint64_t number = ParseUnsigned(digits, base).value_or(UINT64_MAX);
  const NodeId node = number < UINT32_MAX
                          ? Make(Form::kNumber, token_.begin, static_cast<Name>(number))
                          : Make(Form::kNothing, token_.begin);
  Advance();
  return node;
}

NodeId Parser::Text() {
  const std::uint32_t at = token_.begin;
  Children parts;
  const auto add = [&](NodeId part) {
    if (part != 0) Node(part).sign = '+';
    Append(parts, part);
  };
  while (true) {
    const bool is_last = IsOneOf(token_.kind, Lexeme::kString, Lexeme::kTemplateTail);
    add(Make(Form::kString, token_.begin, token_.end, token_.detail));
    Advance();
    if (is_last) break;
    while (!IsOneOf(token_.kind, Lexeme::kTemplateMiddle, Lexeme::kTemplateTail, Lexeme::kEnd)) {
      const NodeId field = Assignment();
      field != 0 ? add(field) : Advance();
    }
    if (At(Lexeme::kEnd)) break;
  }
  return parts.first == parts.last ? parts.first : Make(Form::kArithmetic, at, parts);
}

}  // namespace tidegate::code
