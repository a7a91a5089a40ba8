#include <string_view>
#include <utility>

#include "verifier/code/parser.h"

namespace tidegate::code {
namespace {

class PythonParser final : public Parser {
 public:
  PythonParser(Lexer& lexer, const std::string& text, const Outline& outline, Syntax& syntax)
      : Parser(lexer, text, outline, syntax) {
    Advance();
  }

  /// Up to `end`, or to a line that is indented by less than `least`.
  NodeId Statements(std::uint32_t end, std::uint32_t least) {
    const std::uint32_t at = token_.begin;
    Children all;
    while (!At(Lexeme::kEnd) && token_.begin < end) {
      if (At(Lexeme::kNewline)) {
        if (token_.name < least) break;
        indentation_ = token_.name;
        Advance();
        continue;
      }
      const std::uint32_t before = token_.begin;
      Append(all, Nested([&] { return Statement(); }));
      if (token_.begin == before && !At(Lexeme::kNewline)) Advance();
    }
    return Make(Form::kBlock, at, all);
  }

 private:
  Lexeme Operator() const override {
    if (!At(Lexeme::kName)) return token_.kind;
    if (IsOneOf(token_.name, "and"_name, "or"_name)) return Lexeme::kLogical;
    const bool compares =
        IsOneOf(token_.name, "is"_name, "not"_name) || (token_.name == "in"_name && !is_in_target_);
    return compares ? Lexeme::kComparison : Lexeme::kName;
  }
  bool IsPrefixWord() const override {
    return At(Lexeme::kName) && IsOneOf(token_.name, "not"_name, "await"_name);
  }

  NodeId Suite() { return Take(Lexeme::kColon) ? Statements(UINT32_MAX, indentation_ + 1) : 0; }

  NodeId Statement() {
    const std::uint32_t at = token_.begin;
    const std::uint32_t exits = exits_;
    switch (At(Lexeme::kName) ? token_.name : 0) {
      case "property"_name:
        follows_property_ = at > 0 && text_[at - 1] == '@';
        return Simple();
      case "def"_name:
        return Definition();
      case "class"_name:
        return Class();
      case "if"_name:
      case "elif"_name:
        Advance();
        return Make(Form::kIf, at, {Assignment(), Suite()});
      case "while"_name: {
        Advance();
        const NodeId condition = Assignment();
        const NodeId body = Suite();
        return Make(Form::kLoop, at, {condition, body}, exits == exits_ ? 1 : 0);
      }
      case "for"_name: {
        const NodeId target = LoopTarget();
        const NodeId values = Tuple();
        const NodeId body = Suite();
        return Make(Form::kEach, at, {target, values, body}, exits == exits_ ? 1 : 0);
      }
      case "return"_name:
      case "yield"_name:
        ++exits_;
        Advance();
        TakeWord("from"_name);
        return Make(Form::kReturn, at, {Tuple()});
      case "break"_name:
      case "raise"_name:
        ++exits_;
        [[fallthrough]];
      case "async"_name:
      case "with"_name:
      case "try"_name:
      case "else"_name:
      case "except"_name:
      case "finally"_name:
      case "assert"_name:
      case "del"_name:
        Advance();
        return 0;
      case "global"_name:
      case "nonlocal"_name:
        Advance();
        return Make(Form::kGlobal, at, {Tuple()});
      case "import"_name:
        return Import();
      case "from"_name:
        return FromImport();
      default:
        return Simple();
    }
  }

  NodeId Simple() {
    const std::uint32_t at = token_.begin;
    const NodeId value = Tuple();
    if (value == 0) return 0;
    Children all;
    if (Node(value).form != Form::kName && At(Lexeme::kColon)) return value;
    if (Take(Lexeme::kColon)) Append(all, Assignment());
    Append(all, Assigned(value));
    return all.first == all.last ? all.first : Make(Form::kSequence, at, all);
  }

  /// `left`, or if it is a target, the assignment to it.
  NodeId Assigned(NodeId left) {
    if (left == 0 || !At(Lexeme::kAssign)) return left;
    const std::uint8_t sign = token_.detail;
    Advance();
    return Make(Form::kAssign, Node(left).at, {left, Nested([&] { return Assigned(Tuple()); })},
                sign);
  }

  NodeId Definition() {
    const std::uint32_t at = token_.begin;
    Advance();
    FunctionSyntax function = {.name = token_.name,
                               .is_getter = std::exchange(follows_property_, false)};
    Take(Lexeme::kName);
    if (Take(Lexeme::kOpenSquare)) Subscript();
    if (!Take(Lexeme::kOpenParen)) return 0;
    const Children parameters = Items([&] { return Parameter(true); });
    const NodeId annotation = At(Lexeme::kArithmetic) ? ReturnAnnotation() : 0;
    function.outline = At(Lexeme::kColon) ? outline_.BodyAt(token_.begin + 1) : nullptr;
    if (function.outline != nullptr) {
      lexer_.SkipTo(function.outline->end);
      Advance();
    } else {
      function.body = Make(Form::kSequence, at, {Suite()});
    }
    const NodeId definition =
        Make(Form::kDeclare, at,
             {Make(Form::kName, at, function.name), Function(at, parameters, function)});
    return annotation == 0 ? definition : Make(Form::kSequence, at, {annotation, definition});
  }

  NodeId ReturnAnnotation() {
    Advance();
    Take(Lexeme::kComparison);
    return Assignment();
  }

  NodeId Parameter(bool may_be_annotated) {
    const std::uint32_t at = token_.begin;
    const bool is_rest = Take(Lexeme::kArithmetic);
    if (!At(Lexeme::kName)) return 0;
    const NodeId name = Make(Form::kName, at, token_.name);
    Advance();
    if (may_be_annotated && Take(Lexeme::kColon)) Assignment();
    if (Take(Lexeme::kAssign)) return Make(Form::kAssign, at, {name, Assignment()}, 'd');
    return is_rest ? Make(Form::kSpread, at, {name}) : name;
  }

  NodeId Class() {
    const std::uint32_t at = token_.begin;
    Advance();
    const Name name = token_.name;
    Take(Lexeme::kName);
    if (Take(Lexeme::kOpenSquare)) Subscript();
    Children bases;
    if (Take(Lexeme::kOpenParen)) bases = Items([&] { return Argument(); });
    const NodeId value = Make(Form::kClass, at, {Make(Form::kEither, at, bases), Suite()});
    return Make(Form::kDeclare, at, {Make(Form::kName, at, name), value});
  }

  /// A dotted name. `first` is its first part.
  NodeId Module(Token& first) {
    const std::uint32_t at = token_.begin;
    std::uint32_t end = at;
    first = token_;
    for (bool wants_name = true;
         At(Lexeme::kDot) || (wants_name && At(Lexeme::kName) && !AtWord("import"_name));
         Advance()) {
      wants_name = At(Lexeme::kDot);
      end = wants_name ? token_.begin + 1 : token_.end;
    }
    return Make(Form::kImport, at, end);
  }

  NodeId Import() {
    const std::uint32_t at = token_.begin;
    Children all;
    do {
      Advance();
      if (!At(Lexeme::kName)) break;
      Token bound;
      const NodeId module = Module(bound);
      if (TakeWord("as"_name)) {
        bound = token_;
        Take(Lexeme::kName);
      } else {
        Node(module).name = bound.end;
      }
      Append(all, Make(Form::kDeclare, at, {Make(Form::kName, at, bound.name), module}));
    } while (At(Lexeme::kComma));
    return Make(Form::kSequence, at, all);
  }

  NodeId FromImport() {
    const std::uint32_t at = token_.begin;
    Advance();
    Token first;
    const NodeId module = Module(first);
    if (!TakeWord("import"_name)) return 0;
    if (Take(Lexeme::kArithmetic)) return Make(Form::kImportAll, at, {module});
    Take(Lexeme::kOpenParen);
    Children pattern;
    while (At(Lexeme::kName)) {
      const Name outer = token_.name;
      Name inner = outer;
      Advance();
      if (TakeWord("as"_name)) {
        inner = token_.name;
        Take(Lexeme::kName);
      }
      Append(pattern, Property(outer, at, Make(Form::kName, at, inner)));
      if (!Take(Lexeme::kComma)) break;
    }
    return Make(Form::kDeclare, at, {Make(Form::kObject, at, pattern), module});
  }

  /// From "for" to "in".
  NodeId LoopTarget() {
    Advance();
    is_in_target_ = true;
    const NodeId target = Tuple();
    is_in_target_ = false;
    TakeWord("in"_name);
    return target;
  }

  NodeId Tuple() { return CommaList(Form::kList); }

  NodeId Assignment() override {
    return Nested([&]() -> NodeId {
      const std::uint32_t at = token_.begin;
      const NodeId value = Logical();
      if (value == 0) return 0;
      if (At(Lexeme::kAssign) && token_.detail == ':') {
        Advance();
        return Make(Form::kAssign, at, {value, Assignment()}, '=');
      }
      if (TakeWord("as"_name)) return Make(Form::kAssign, at, {Logical(), value}, '=');
      if (!TakeWord("if"_name)) return value;
      const NodeId condition = Make(Form::kTest, at, {Logical()});
      return Make(Form::kEither, at, {value, condition, TakeWord("else"_name) ? Assignment() : 0});
    });
  }

  NodeId Argument() override {
    const std::uint32_t at = token_.begin;
    if (At(Lexeme::kArithmetic) && token_.detail == '*') {
      return Make(Form::kSpread, at, {Assignment()});
    }
    const NodeId value = Assignment();
    if (value == 0) return 0;
    if (Node(value).form == Form::kName && Take(Lexeme::kAssign)) {
      const Name name = Node(value).name;
      return Property(name, at, Assignment());
    }
    if (Take(Lexeme::kColon)) {
      const NodeId entry = Make(Form::kComputedProperty, at, {value, Assignment()});
      return AtComprehension() ? Comprehension(Make(Form::kObject, at, {entry})) : entry;
    }
    return AtComprehension() ? Comprehension(value) : value;
  }

  bool AtComprehension() const { return AtWord("for"_name) || AtWord("async"_name); }

  NodeId Comprehension(NodeId element) {
    return Nested([&]() -> NodeId {
      const std::uint32_t at = Node(element).at;
      TakeWord("async"_name);
      const NodeId target = LoopTarget();
      const NodeId values = Logical();
      Children body;
      while (TakeWord("if"_name)) Append(body, Logical());
      Append(body, AtComprehension() ? Comprehension(element) : element);
      return Make(Form::kComprehension, at, {target, values, Make(Form::kSequence, at, body)});
    });
  }

  NodeId Subscript() override {
    const std::uint32_t at = token_.begin;
    const bool is_reversal = std::string_view(text_).substr(at).starts_with("::-1]");
    bool is_slice = false;
    const Children keys = Items([&]() -> NodeId {
      if (!At(Lexeme::kColon)) return Assignment();
      is_slice = true;
      return 0;
    });
    return Make(is_slice ? Form::kSlice : Form::kIndex, at, keys, is_reversal ? 1 : 0);
  }

  NodeId Primary() override {
    switch (token_.kind) {
      case Lexeme::kName:
        return Word();
      case Lexeme::kNumber:
        return Number();
      case Lexeme::kString:
      case Lexeme::kTemplateHead:
        return AdjacentTexts();
      case Lexeme::kOpenParen:
      case Lexeme::kOpenSquare:
      case Lexeme::kOpenCurly:
        return Display();
      default:
        return 0;
    }
  }

  NodeId AdjacentTexts() {
    const std::uint32_t at = token_.begin;
    Children parts;
    while (At(Lexeme::kString) || At(Lexeme::kTemplateHead)) {
      Append(parts, Text());
      Node(parts.last).sign = '+';
    }
    return parts.first == parts.last ? parts.first : Make(Form::kArithmetic, at, parts);
  }

  NodeId Display() {
    const Token opening = token_;
    Advance();
    const Children items = Items([&] { return Argument(); });
    const Form first = Node(items.first).form;
    if (items.first != 0 && items.first == items.last && first != Form::kSpread &&
        (opening.kind == Lexeme::kOpenParen || first == Form::kComprehension)) {
      return items.first;
    }
    const bool is_dictionary =
        opening.kind == Lexeme::kOpenCurly &&
        (items.first == 0 || first == Form::kComputedProperty || first == Form::kSpread);
    return Make(is_dictionary ? Form::kObject : Form::kList, opening.begin, items);
  }

  NodeId Word() {
    const std::uint32_t at = token_.begin;
    const Name word = token_.name;
    if (IsOneOf(word, "for"_name, "in"_name, "if"_name, "else"_name)) return 0;
    Advance();
    if (word == "None"_name) return Make(Form::kNothing, at);
    if (IsOneOf(word, "True"_name, "False"_name)) {
      return Make(Form::kNumber, at, word == "True"_name ? 1U : 0U);
    }
    if (IsOneOf(word, "yield"_name, "exit"_name, "quit"_name)) ++exits_;
    if (word != "lambda"_name) return Make(Form::kName, at, word);
    Children parameters;
    do {
      Append(parameters, Parameter(false));
    } while (Take(Lexeme::kComma));
    Take(Lexeme::kColon);
    return Function(at, parameters, {.body = Make(Form::kReturn, at, {Assignment()})});
  }

  std::uint32_t indentation_ = 0;
  bool is_in_target_ = false;
  bool follows_property_ = false;
};

}  // namespace

NodeId ParsePython(const std::string& text, const Outline& outline, const Outline::Body* body,
                   Syntax& syntax) {
  PythonLexer lexer(text, body != nullptr ? body->begin : 0);
  return PythonParser(lexer, text, outline, syntax)
      .Statements(body != nullptr ? body->end : UINT32_MAX, 0);
}

}  // namespace tidegate::code
