#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

#include "verifier/code/lexer.h"
#include "verifier/code/syntax.h"

namespace tidegate::code {

/// The part of parsing that JavaScript and Python share: operators, chains, lists and templates.
class Parser {
 public:
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  virtual ~Parser() = default;

 protected:
  struct Children {
    NodeId first = 0;
    NodeId last = 0;
  };

  Parser(Lexer& lexer, const std::string& text, const Outline& outline, Syntax& syntax)
      : lexer_(lexer), text_(text), outline_(outline), syntax_(syntax) {}

  void Advance() { lexer_.Next(token_); }
  bool At(Lexeme kind) const { return token_.kind == kind; }
  bool AtWord(Name word) const { return At(Lexeme::kName) && token_.name == word; }
  bool AtClosing() const;
  bool Take(Lexeme kind);
  bool TakeWord(Name word);

  SyntaxNode& Node(NodeId id) { return syntax_.nodes[id]; }
  NodeId Make(Form form, std::uint32_t at, Name name = 0, std::uint8_t detail = 0);
  /// A missing child becomes kNothing.
  NodeId Make(Form form, std::uint32_t at, std::initializer_list<NodeId> children,
              std::uint8_t detail = 0);
  NodeId Make(Form form, std::uint32_t at, const Children& children, std::uint8_t detail = 0);
  NodeId Property(Name name, std::uint32_t at, NodeId value);
  NodeId MemberOf(NodeId value, Name name);
  NodeId Function(std::uint32_t at, const Children& parameters, FunctionSyntax function);
  void Append(Children& children, NodeId node);

  /// Calls `parse` unless the code is nested too deeply or too long, which is noted.
  template <typename Parse>
  NodeId Nested(const Parse& parse) {
    if (!HasRoom()) return 0;
    ++depth_;
    const NodeId node = parse();
    --depth_;
    return node;
  }
  /// Items up to a closing bracket, which is taken.
  template <typename Parse>
  Children Items(const Parse& parse) {
    Children items;
    while (!AtClosing()) {
      const std::uint32_t before = token_.begin;
      Append(items, parse());
      if (!Take(Lexeme::kComma) && token_.begin == before && !AtClosing()) Advance();
    }
    if (!IsOneOf(token_.kind, Lexeme::kTemplateMiddle, Lexeme::kTemplateTail)) Advance();
    return items;
  }

  /// One expression, or several between commas as a node of that form.
  NodeId CommaList(Form form);
  NodeId Logical();
  NodeId Chain(NodeId value, bool is_new = false);
  NodeId Number();
  /// A string, a template or an f-string.
  NodeId Text();

  // NOLINTBEGIN(readability-identifier-naming)
  Lexer& lexer_;
  const std::string& text_;
  const Outline& outline_;
  Syntax& syntax_;
  Token token_;
  /// Counts what could leave a loop.
  std::uint32_t exits_ = 0;
  // NOLINTEND(readability-identifier-naming)

 private:
  /// Each gives 0, and takes nothing, if no expression starts here.
  virtual NodeId Assignment() = 0;
  virtual NodeId Primary() = 0;
  virtual NodeId Subscript() = 0;
  virtual NodeId Argument() = 0;
  /// The kind of operator that the token is, be it a word.
  virtual Lexeme Operator() const = 0;
  virtual bool IsPrefixWord() const = 0;

  bool HasRoom();
  NodeId Operators(NodeId left, int level);
  NodeId Table();
  NodeId Unary();
  NodeId Suffix(bool& is_new);

  int depth_ = 0;
};

}  // namespace tidegate::code
