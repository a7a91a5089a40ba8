#include <string_view>
#include <utility>

#include "core/text.h"
#include "verifier/code/parser.h"

namespace tidegate::code {
namespace {

class JavaScriptParser final : public Parser {
 public:
  JavaScriptParser(Lexer& lexer, const std::string& text, const Outline& outline, Syntax& syntax)
      : Parser(lexer, text, outline, syntax) {
    Advance();
  }

  /// Functions come first, as they can be called from above.
  NodeId Statements(std::uint32_t end, bool ends_at_curly) {
    const std::uint32_t at = token_.begin;
    const bool had_variables = std::exchange(has_variables_, false);
    Children functions;
    Children others;
    while (!At(Lexeme::kEnd) && token_.begin < end && !(ends_at_curly && At(Lexeme::kCloseCurly))) {
      const std::uint32_t before = token_.begin;
      const NodeId statement = Statement();
      const bool is_function = statement != 0 && statement == last_declared_function_;
      Append(is_function ? functions : others, statement);
      if (token_.begin == before) Advance();
    }
    Append(functions, others.first);
    return Make(Form::kBlock, at, functions, std::exchange(has_variables_, had_variables) ? 1 : 0);
  }

 private:
  Lexeme Operator() const override {
    return AtWord("in"_name) || AtWord("instanceof"_name) ? Lexeme::kComparison : token_.kind;
  }
  bool IsPrefixWord() const override {
    return At(Lexeme::kName) && IsOneOf(token_.name, "typeof"_name, "void"_name, "delete"_name,
                                        "await"_name, "yield"_name);
  }

  NodeId Block() {
    Advance();
    const NodeId block = Statements(UINT32_MAX, true);
    Advance();
    return block;
  }

  NodeId Statement() {
    const NodeId statement = Nested([&] {
      if (At(Lexeme::kOpenCurly)) return Block();
      return At(Lexeme::kName) ? WordStatement() : Expression();
    });
    Take(Lexeme::kSemicolon);
    return statement;
  }

  NodeId WordStatement() {
    const std::uint32_t at = token_.begin;
    switch (token_.name) {
      case "var"_name:
      case "let"_name:
      case "const"_name:
        return Declarations();
      case "async"_name:
      case "function"_name:
      case "class"_name:
        return Definition();
      case "if"_name:
        return Branches();
      case "switch"_name:
      case "catch"_name:
      case "with"_name:
        Advance();
        return Make(Form::kIf, at, {Condition(), Statement()});
      case "while"_name:
      case "do"_name:
        return While();
      case "for"_name:
        return For();
      case "return"_name:
        ++exits_;
        Advance();
        return Make(Form::kReturn, at, {AtStatementWord() ? 0 : Expression()});
      case "break"_name:
      case "throw"_name:
        ++exits_;
        [[fallthrough]];
      case "try"_name:
      case "finally"_name:
      case "else"_name:
      case "case"_name:
      case "continue"_name:
        Advance();
        return 0;
      case "import"_name:
        return Import();
      case "export"_name:
        return Export();
      default:
        return Expression();
    }
  }

  bool AtStatementWord() const {
    return At(Lexeme::kName) && IsOneOf(token_.name, "var"_name, "let"_name, "const"_name,
                                        "if"_name, "for"_name, "while"_name, "else"_name);
  }

  NodeId Condition() { return At(Lexeme::kOpenParen) ? Parenthesised(false) : 0; }

  NodeId Branches() {
    const std::uint32_t at = token_.begin;
    Children branches;
    while (TakeWord("if"_name)) {
      Append(branches, Make(Form::kIf, at, {Condition(), Statement()}));
      if (!TakeWord("else"_name)) break;
      if (AtWord("if"_name)) continue;
      Append(branches, Statement());
      break;
    }
    return Make(Form::kSequence, at, branches);
  }

  NodeId While() {
    const std::uint32_t at = token_.begin;
    const std::uint32_t exits = exits_;
    const bool is_do = TakeWord("do"_name);
    NodeId body = is_do ? Statement() : 0;
    TakeWord("while"_name);
    const NodeId condition = Condition();
    if (!is_do) body = Statement();
    return Make(Form::kLoop, at, {condition, body}, exits == exits_ ? 1 : 0);
  }

  NodeId For() {
    const std::uint32_t at = token_.begin;
    const std::uint32_t exits = exits_;
    Advance();
    TakeWord("await"_name);
    if (!Take(Lexeme::kOpenParen)) return 0;
    NodeId start = AtStatementWord() ? Declarations() : Expression();
    NodeId loop = 0;
    if (TakeWord("of"_name) || TakeWord("in"_name)) {
      const NodeId values = Expression();
      Take(Lexeme::kCloseParen);
      const NodeId target = Node(start).form == Form::kDeclare ? Node(start).first : start;
      start = 0;
      loop = Make(Form::kEach, at, {target, values, Statement()});
    } else if (Take(Lexeme::kSemicolon)) {
      const NodeId condition = At(Lexeme::kSemicolon) ? Make(Form::kNumber, at, 1U) : Expression();
      Take(Lexeme::kSemicolon);
      const NodeId step = Expression();
      Take(Lexeme::kCloseParen);
      const NodeId body = Make(Form::kSequence, at, {Statement(), step});
      loop = Make(Form::kLoop, at, {condition, body}, exits == exits_ ? 1 : 0);
    } else {
      Take(Lexeme::kCloseParen);
      loop = Statement();
    }
    return Make(Form::kBlock, at, {start, loop}, 1);
  }

  NodeId Declarations() {
    const std::uint32_t at = token_.begin;
    const bool is_local = !AtWord("var"_name);
    has_variables_ = has_variables_ || is_local;
    Children all;
    do {
      Advance();
      const NodeId target = Nested([&] { return Primary(); });
      if (target == 0) break;
      SkipType();
      const NodeId value = Take(Lexeme::kAssign) ? Assignment() : 0;
      Append(all, Make(Form::kDeclare, Node(target).at, {target, value}, is_local ? 1 : 0));
    } while (At(Lexeme::kComma));
    return all.first == all.last ? all.first : Make(Form::kSequence, at, all);
  }

  /// Passes over a simple TypeScript annotation, in which nothing can run.
  void SkipType() {
    if (!Take(Lexeme::kColon)) return;
    while (IsOneOf(token_.kind, Lexeme::kName, Lexeme::kDot, Lexeme::kComparison,
                   Lexeme::kArithmetic, Lexeme::kOpenSquare, Lexeme::kCloseSquare) &&
           !AtStatementWord()) {
      Advance();
    }
  }

  NodeId Definition() {
    const std::uint32_t at = token_.begin;
    const NodeId value = Primary();
    const Name name = DefinedName(value);
    if (name == 0) return value == 0 ? 0 : Chain(value);
    const NodeId definition = Make(Form::kDeclare, at, {Make(Form::kName, at, name), value});
    if (Node(value).form == Form::kFunction) last_declared_function_ = definition;
    return definition;
  }

  Name DefinedName(NodeId value) {
    const SyntaxNode& node = Node(value);
    if (node.form == Form::kFunction) return syntax_.functions[node.name].name;
    return node.form == Form::kClass ? node.name : 0;
  }

  /// Reads "{a, b as c}" as the pattern "{a, b: c}".
  Children Specifiers() {
    Advance();
    return Items([&]() -> NodeId {
      if (!At(Lexeme::kName)) return 0;
      const Token outer = token_;
      Advance();
      Name inner = outer.name;
      if (TakeWord("as"_name)) {
        inner = token_.name;
        Advance();
      }
      return Property(outer.name, outer.begin, Make(Form::kName, outer.begin, inner));
    });
  }

  NodeId Module() { return Make(Form::kImport, token_.begin, token_.end, token_.detail); }

  NodeId Import() {
    const std::uint32_t at = token_.begin;
    Advance();
    if (At(Lexeme::kOpenParen) || At(Lexeme::kDot)) {
      return Chain(Make(Form::kName, at, "require"_name));
    }
    Children pattern;
    NodeId whole = 0;
    while (!At(Lexeme::kString) && !TakeWord("from"_name)) {
      if (At(Lexeme::kOpenCurly)) {
        const Children named = Specifiers();
        Append(pattern, named.first);
        if (named.last != 0) pattern.last = named.last;
      } else if (Take(Lexeme::kArithmetic) && TakeWord("as"_name)) {
        whole = Make(Form::kName, at, token_.name);
        Advance();
      } else if (At(Lexeme::kName)) {
        Append(pattern, Property("default"_name, at, Make(Form::kName, at, token_.name)));
        Advance();
      } else if (!Take(Lexeme::kComma)) {
        return 0;
      }
    }
    if (!At(Lexeme::kString)) return 0;
    const NodeId import =
        Make(Form::kSequence, at,
             {Make(Form::kDeclare, at, {whole, Module()}),
              Make(Form::kDeclare, at, {Make(Form::kObject, at, pattern), Module()})});
    Advance();
    return import;
  }

  NodeId Exported(std::uint32_t at, Name name) {
    return MemberOf(Make(Form::kName, at, "exports"_name), name);
  }

  /// Other modules see every name of the top level, so only other names need a node.
  NodeId Export() {
    const std::uint32_t at = token_.begin;
    Advance();
    if (TakeWord("default"_name)) {
      const bool is_definition = AtWord("function"_name) || AtWord("class"_name);
      const NodeId value = is_definition ? Definition() : Assignment();
      return Make(Form::kAssign, at, {Exported(at, "default"_name), value}, '=');
    }
    if (Take(Lexeme::kArithmetic)) {
      if (!TakeWord("from"_name) || !At(Lexeme::kString)) return 0;
      return Make(Form::kImportAll, at, {Module()});
    }
    if (!At(Lexeme::kOpenCurly)) return 0;
    const Children names = Specifiers();
    const bool is_passed_on = TakeWord("from"_name) && At(Lexeme::kString);
    Children all;
    for (NodeId each = names.first; each != 0; each = Node(each).next) {
      const Name inner = Node(each).name;
      const NodeId value = is_passed_on ? MemberOf(Module(), inner) : Make(Form::kName, at, inner);
      const NodeId target = Exported(at, Node(Node(each).first).name);
      Append(all, Make(Form::kAssign, at, {target, value}, '='));
    }
    return Make(Form::kSequence, at, all);
  }

  NodeId Expression() { return CommaList(Form::kSequence); }

  NodeId Assignment() override {
    return Nested([&]() -> NodeId {
      const NodeId left = Logical();
      if (left == 0) return 0;
      if (At(Lexeme::kQuestion)) return Conditional(left);
      return At(Lexeme::kAssign) ? AssignTo(left) : left;
    });
  }

  /// Compilers write "a = b = c = ... = void 0" for hundreds of exports, so this does not recurse.
  NodeId AssignTo(NodeId target) {
    NodeId outermost = 0;
    NodeId last_target = 0;
    NodeId value = target;
    for (int length = 0; value != 0 && At(Lexeme::kAssign); ++length) {
      const std::uint8_t sign = token_.detail;
      Advance();
      if (length < 8) {
        const NodeId assignment = Make(Form::kAssign, Node(value).at, {value, 0}, sign);
        (last_target == 0 ? outermost : Node(last_target).next) = assignment;
        last_target = value;
      }
      value = Logical();
    }
    if (value != 0 && At(Lexeme::kQuestion)) value = Conditional(value);
    if (value != 0) Node(last_target).next = value;
    return outermost;
  }

  NodeId Conditional(NodeId condition) {
    const std::uint32_t at = Node(condition).at;
    Children values;
    NodeId rest = condition;
    while (rest != 0 && Take(Lexeme::kQuestion)) {
      Append(values, Make(Form::kTest, at, {rest}));
      Append(values, Assignment());
      rest = Take(Lexeme::kColon) ? Nested([&] { return Logical(); }) : 0;
    }
    if (rest != 0 && At(Lexeme::kAssign)) rest = Nested([&] { return AssignTo(rest); });
    Append(values, rest);
    return Make(Form::kEither, at, values);
  }

  NodeId Argument() override {
    const std::uint32_t at = token_.begin;
    if (Take(Lexeme::kSpread)) return Make(Form::kSpread, at, {Assignment()});
    const NodeId value = Assignment();
    SkipType();
    return value;
  }

  NodeId Subscript() override {
    const std::uint32_t at = token_.begin;
    return Make(Form::kIndex, at, Items([&] { return Assignment(); }));
  }

  NodeId Primary() override {
    const std::uint32_t at = token_.begin;
    switch (token_.kind) {
      case Lexeme::kName:
        return Word();
      case Lexeme::kNumber:
        return Number();
      case Lexeme::kString:
      case Lexeme::kTemplateHead:
        return Text();
      case Lexeme::kRegex: {
        // One or two plain characters are the filler that a string is rid of before it is used.
        const std::string_view pattern = std::string_view(text_).substr(at, token_.end - at);
        const bool is_plain = pattern.size() <= 2 && IsAlphanumericOr(pattern, "#@!~_-,; ");
        const NodeId node =
            is_plain ? Make(Form::kString, at, token_.end) : Make(Form::kNothing, at);
        Advance();
        return node;
      }
      case Lexeme::kOpenParen:
        return Parenthesised(true);
      case Lexeme::kOpenSquare:
        Advance();
        return Make(Form::kList, at, Items([&] { return Argument(); }));
      case Lexeme::kOpenCurly:
        return Members();
      default:
        return 0;
    }
  }

  NodeId Parenthesised(bool may_be_parameters) {
    const std::uint32_t at = token_.begin;
    Advance();
    const Children items = Items([&] { return Argument(); });
    if (may_be_parameters && Take(Lexeme::kArrow)) return Body(at, items, {.is_arrow = true});
    return items.first != 0 && items.first == items.last ? items.first
                                                         : Make(Form::kSequence, at, items);
  }

  NodeId Word() {
    const std::uint32_t at = token_.begin;
    const Name word = token_.name;
    Advance();
    if (Take(Lexeme::kArrow)) {
      const NodeId parameter = Make(Form::kName, at, word);
      return Body(at, {parameter, parameter}, {.is_arrow = true});
    }
    switch (word) {
      case "function"_name: {
        Take(Lexeme::kArithmetic);
        const Name name = At(Lexeme::kName) ? token_.name : 0;
        Take(Lexeme::kName);
        return Method(at, name);
      }
      case "class"_name:
        return Nested([&] { return Class(at); });
      case "new"_name:
      case "async"_name:
        if (!At(Lexeme::kName) && !At(Lexeme::kOpenParen)) break;
        return Nested([&] {
          const NodeId value = Primary();
          return word == "new"_name && value != 0 ? Chain(value, true) : value;
        });
      case "true"_name:
      case "false"_name:
        return Make(Form::kNumber, at, word == "true"_name ? 1U : 0U);
      case "null"_name:
      case "undefined"_name:
        return Make(Form::kNothing, at);
      case "import"_name:
        return Make(Form::kName, at, "require"_name);
      default:
        break;
    }
    return Make(Form::kName, at, word);
  }

  NodeId Method(std::uint32_t at, Name name) {
    if (!Take(Lexeme::kOpenParen)) return Make(Form::kNothing, at);
    const Children parameters = Items([&] { return Argument(); });
    SkipType();
    return Body(at, parameters, {.name = name});
  }

  NodeId Body(std::uint32_t at, const Children& parameters, FunctionSyntax function) {
    const std::uint32_t exits = exits_;
    if (At(Lexeme::kOpenCurly)) function.outline = outline_.BodyAt(token_.begin + 1);
    if (!At(Lexeme::kOpenCurly)) {
      function.body = Make(Form::kReturn, at, {function.is_arrow ? Assignment() : 0});
    } else if (function.outline != nullptr) {
      lexer_.SkipTo(function.outline->end);
      Advance();
      Advance();
    } else {
      function.body = Block();
    }
    exits_ = exits;
    return Function(at, parameters, function);
  }

  NodeId Class(std::uint32_t at) {
    Name name = 0;
    if (At(Lexeme::kName) && !AtWord("extends"_name)) {
      name = token_.name;
      Advance();
    }
    const NodeId base = TakeWord("extends"_name) ? Logical() : 0;
    const NodeId node = Make(Form::kClass, at, {base, At(Lexeme::kOpenCurly) ? Members() : 0});
    Node(node).name = name;
    return node;
  }

  NodeId Members() {
    const std::uint32_t at = token_.begin;
    Advance();
    return Make(Form::kObject, at, Items([&] { return Nested([&] { return Member(); }); }));
  }

  /// Of an object, a pattern or a class. A word such as "static" is read as a member of its own.
  NodeId Member() {
    const std::uint32_t at = token_.begin;
    if (At(Lexeme::kSpread)) return Argument();
    if (At(Lexeme::kOpenCurly)) return Make(Form::kSpread, at, {Block()});
    if (At(Lexeme::kName)) {
      const Name name = token_.name;
      Advance();
      if (At(Lexeme::kName) && IsOneOf(name, "get"_name, "set"_name, "static"_name, "async"_name)) {
        follows_get_ = name == "get"_name;
        return 0;
      }
      const bool is_getter = std::exchange(follows_get_, false);
      const NodeId value = MemberValue(at, name);
      if (is_getter && Node(value).form == Form::kFunction) {
        syntax_.functions[Node(value).name].is_getter = true;
      }
      return Property(name, at, value != 0 ? value : Make(Form::kName, at, name));
    }
    NodeId key = 0;
    if (Take(Lexeme::kOpenSquare)) {
      key = Make(Form::kSequence, at, Items([&] { return Assignment(); }));
    } else if (IsOneOf(token_.kind, Lexeme::kString, Lexeme::kNumber)) {
      key = Primary();
    } else {
      return At(Lexeme::kArithmetic) ? 0 : Assignment();
    }
    return Make(Form::kComputedProperty, at, {key, MemberValue(at, 0)});
  }

  NodeId MemberValue(std::uint32_t at, Name name) {
    if (At(Lexeme::kOpenParen)) return Method(at, name);
    if (Take(Lexeme::kColon)) return Assignment();
    if (!Take(Lexeme::kAssign)) return 0;
    return Make(Form::kAssign, at, {Make(Form::kName, at, name), Assignment()}, 'd');
  }

  bool has_variables_ = false;
  bool follows_get_ = false;
  NodeId last_declared_function_ = 0;
};

}  // namespace

NodeId ParseJavaScript(const std::string& text, const Outline& outline, const Outline::Body* body,
                       Syntax& syntax) {
  JavaScriptLexer lexer(text, body != nullptr ? body->begin : 0);
  return JavaScriptParser(lexer, text, outline, syntax)
      .Statements(body != nullptr ? body->end : UINT32_MAX, false);
}

}  // namespace tidegate::code
