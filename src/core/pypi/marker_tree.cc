#include "core/pypi/marker_tree.h"

#include <algorithm>
#include <array>

#include "core/package_id.h"
#include "core/pypi/traits.h"
#include "core/text.h"

namespace tidegate::pypi {
namespace {

constexpr int kMarkerDepth = 64;

constexpr auto kMarkerVariables = std::to_array<std::string_view>(
    {"dependency_groups", "extra", "extras", "implementation_name", "implementation_version",
     "os_name", "platform_machine", "platform_python_implementation", "platform_release",
     "platform_system", "platform_version", "python_full_version", "python_version",
     "sys_platform"});

class MarkerParser {
 public:
  explicit MarkerParser(std::string_view text) : rest_(text) {}

  Result<MarkerTree> Whole() {
    MarkerTree tree = TRY(Chain(MarkerTree::Kind::kOr, 0));
    if (!rest_.empty()) return Expected("'and' or 'or'");
    return tree;
  }

 private:
  /// What follows is not quoted: a missing space may have made a URL's password part of it.
  static Error Expected(std::string_view what) {
    return Error(Code::kBadInput, "the marker is not valid: expected {}", what)
        .Hint(R"(write it as python_version >= "3.9" and sys_platform == "linux")");
  }

  void SkipSpace() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size())); }

  bool TakeSymbol(std::string_view symbol) {
    SkipSpace();
    return Consume(rest_, symbol);
  }

  std::string_view NextWord() {
    SkipSpace();
    const auto is_part = [](char c) { return IsAlphanumeric(c) || c == '_' || c == '.'; };
    return {rest_.begin(), std::ranges::find_if_not(rest_, is_part)};
  }

  bool TakeWord(std::string_view word) { return NextWord() == word && Consume(rest_, word); }

  Result<MarkerTree> Chain(MarkerTree::Kind kind, int depth) {
    const bool is_or = kind == MarkerTree::Kind::kOr;
    MarkerTree chain{.kind = kind};
    for (bool has_more = true; has_more; has_more = TakeWord(is_or ? "or" : "and")) {
      chain.parts.push_back(TRY(is_or ? Chain(MarkerTree::Kind::kAnd, depth) : Atom(depth)));
    }
    if (chain.parts.size() == 1) return std::move(chain.parts.front());
    return chain;
  }

  Result<MarkerTree> Atom(int depth) {
    if (!TakeSymbol("(")) return Comparison();
    if (depth == kMarkerDepth) return Expected(fmt::format("at most {} nested '('", kMarkerDepth));
    MarkerTree inner = TRY(Chain(MarkerTree::Kind::kOr, depth + 1));
    if (!TakeSymbol(")")) return Expected("')'");
    return inner;
  }

  Result<MarkerTree> Comparison() {
    MarkerTree tree;
    tree.left = TRY(Operand());
    tree.op = TRY(Operator());
    tree.right = TRY(Operand());
    if (tree.left.IsSetOfNames() && !tree.right.is_variable) {
      tree.right.text = NormalizeName(tree.right.text);
    } else if (tree.right.IsSetOfNames() && !tree.left.is_variable) {
      tree.left.text = NormalizeName(tree.left.text);
    }
    return tree;
  }

  Result<std::string_view> Operator() {
    for (const std::string_view symbol : {"===", "==", "!=", "~=", "<=", ">=", "<", ">"}) {
      if (TakeSymbol(symbol)) return symbol;
    }
    if (TakeWord("in")) return "in";
    if (TakeWord("not") && TakeWord("in")) return "not in";
    return Expected("a comparison such as '==' or 'in'");
  }

  Result<MarkerTree::Operand> Operand() {
    for (const std::string_view quote : {"\"", "'"}) {
      if (!TakeSymbol(quote)) continue;
      const std::string_view text = rest_.substr(0, rest_.find(quote));
      rest_.remove_prefix(text.size());
      if (!Consume(rest_, quote)) return Expected("a closing quote");
      if (text.find_first_of("\\\r\n") != std::string_view::npos) {
        return Expected("a string without a backslash or line break");
      }
      return MarkerTree::Operand{std::string(text)};
    }
    const std::string_view word = NextWord();
    rest_.remove_prefix(word.size());
    // PEP 345 wrote "os.name", and setuptools "python_implementation".
    std::string name = word == "python_implementation" ? "platform_python_implementation"
                                                       : ReplaceAll(word, ".", "_");
    if (!std::ranges::binary_search(kMarkerVariables, std::string_view(name))) {
      return Expected("a quoted string or a variable such as python_version");
    }
    return MarkerTree::Operand{std::move(name), true};
  }

  std::string_view rest_;
};

}  // namespace

bool MarkerTree::Operand::IsSetOfNames() const {
  return is_variable && (text == "extra" || text == "extras" || text == "dependency_groups");
}

Result<MarkerTree> MarkerTree::Parse(std::string_view text) {
  return MarkerParser(text).Whole();
}

}  // namespace tidegate::pypi
