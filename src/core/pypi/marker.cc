#include "core/pypi/marker.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "core/package_id.h"
#include "core/pypi/specifier.h"
#include "core/pypi/traits.h"
#include "core/text.h"

namespace tidegate::pypi {

/// A marker as it was written.
struct MarkerTree {
  enum class Kind : std::uint8_t { kComparison, kAnd, kOr };
  struct Operand {
    /// A variable's present-day name, or a string without its quotes.
    std::string text;
    bool is_variable = false;

    /// Whether it is "extra", "extras" or "dependency_groups", whose members are normalised names.
    bool IsSetOfNames() const;
  };

  static Result<MarkerTree> Parse(std::string_view text);

  Kind kind = Kind::kComparison;
  /// Two or more, unless it is a comparison.
  std::vector<MarkerTree> parts;
  Operand left;
  /// Such as ">=" or "not in".
  std::string_view op;
  Operand right;
};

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

bool IsVersionValued(const MarkerTree::Operand& operand) {
  return operand.is_variable &&
         (operand.text == "python_version" || operand.text == "python_full_version" ||
          operand.text == "implementation_version" || operand.text == "platform_release");
}

/// Strings have no order, so "<" and ">" never hold.
bool StringsCompare(std::string_view left, std::string_view op, std::string_view right) {
  if (op == "in") return Contains(right, left);
  if (op == "not in") return !Contains(right, left);
  if (op == "!=") return left != right;
  return (op == "==" || op == "<=" || op == ">=") && left == right;
}

bool NamesCompare(const MarkerTree& tree, const MarkerEnvironment& environment) {
  const bool is_left = tree.left.IsSetOfNames();
  const std::string& variable = (is_left ? tree.left : tree.right).text;
  const std::string& name = (is_left ? tree.right : tree.left).text;
  const std::set<std::string>& names =
      variable == "dependency_groups" ? environment.dependency_groups : environment.extras;
  if (variable != "extra") {
    return !is_left && tree.op == (names.contains(name) ? "in" : "not in");
  }
  // A negation must hold for every extra, anything else for one. With none, `extra` is "".
  const auto holds = [&](std::string_view extra) {
    return is_left ? StringsCompare(extra, tree.op, name) : StringsCompare(name, tree.op, extra);
  };
  if (names.empty()) return tree.op == "in" ? false : tree.op == "not in" || holds("");
  return tree.op == "!=" || tree.op == "not in" ? std::ranges::all_of(names, holds)
                                                : std::ranges::any_of(names, holds);
}

std::string_view ValueOf(const MarkerTree::Operand& operand, const MarkerEnvironment& environment) {
  if (!operand.is_variable) return operand.text;
  const auto found = environment.values.find(operand.text);
  return found == environment.values.end() ? std::string_view() : found->second;
}

bool ComparisonHolds(const MarkerTree& tree, const MarkerEnvironment& environment) {
  if (tree.left.IsSetOfNames() || tree.right.IsSetOfNames()) return NamesCompare(tree, environment);
  if (environment.is_any_platform) return true;
  std::string_view left = ValueOf(tree.left, environment);
  const std::string_view right = ValueOf(tree.right, environment);
  if ((IsVersionValued(tree.left) || IsVersionValued(tree.right)) && !Contains(right, ",")) {
    if (const auto specifier = SpecifierSet::Parse(fmt::format("{} {}", tree.op, right))) {
      // A Python built between two releases calls itself "3.11.1+".
      if (left.ends_with('+')) left.remove_suffix(1);
      const std::optional<Version> version = Version::Parse(left);
      return version && specifier->Includes(*version);
    }
  }
  return StringsCompare(left, tree.op, right);
}

bool TreeHolds(const MarkerTree& tree, const MarkerEnvironment& environment) {
  if (tree.kind == MarkerTree::Kind::kComparison) return ComparisonHolds(tree, environment);
  const auto holds = [&](const MarkerTree& part) { return TreeHolds(part, environment); };
  return tree.kind == MarkerTree::Kind::kAnd ? std::ranges::all_of(tree.parts, holds)
                                             : std::ranges::any_of(tree.parts, holds);
}

std::string OperandText(const MarkerTree::Operand& operand) {
  if (operand.is_variable) return operand.text;
  return fmt::format("{0}{1}{0}", Contains(operand.text, "\"") ? '\'' : '"', operand.text);
}

std::string TreeText(const MarkerTree& tree) {
  if (tree.kind == MarkerTree::Kind::kComparison) {
    return fmt::format("{} {} {}", OperandText(tree.left), tree.op, OperandText(tree.right));
  }
  const bool is_and = tree.kind == MarkerTree::Kind::kAnd;
  std::vector<std::string> parts;
  for (const MarkerTree& part : tree.parts) {
    const bool needs_parentheses = is_and && part.kind == MarkerTree::Kind::kOr;
    parts.push_back(needs_parentheses ? "(" + TreeText(part) + ")" : TreeText(part));
  }
  return Join(parts, is_and ? " and " : " or ");
}

}  // namespace

bool MarkerTree::Operand::IsSetOfNames() const {
  return is_variable && (text == "extra" || text == "extras" || text == "dependency_groups");
}

Result<MarkerTree> MarkerTree::Parse(std::string_view text) {
  return MarkerParser(text).Whole();
}

MarkerEnvironment MarkerEnvironment::Of(const Target& target) {
  const std::string& python = target.python_version;
  return {.values = {
              {"implementation_name", "cpython"},
              {"implementation_version", python},
              {"os_name", "posix"},
              {"platform_machine", "x86_64"},
              {"platform_python_implementation", "CPython"},
              // An image does not say which kernel will run it.
              {"platform_release", ""},
              {"platform_system", "Linux"},
              {"platform_version", ""},
              {"python_full_version", python},
              {"python_version", python.substr(0, python.find('.', python.find('.') + 1))},
              {"sys_platform", "linux"},
          }};
}

Result<Marker> Marker::Parse(std::string_view text) {
  Marker marker;
  marker.tree_ = std::make_shared<const MarkerTree>(TRY(MarkerTree::Parse(text)));
  return marker;
}

bool Marker::Holds(const MarkerEnvironment& environment) const {
  return !tree_ || TreeHolds(*tree_, environment);
}

std::string Marker::ToString() const {
  return tree_ ? TreeText(*tree_) : "";
}

}  // namespace tidegate::pypi
