#pragma once

// One small syntax tree for both languages. It keeps what moves values about, and drops the rest.
// Runs of operators, members and calls are lists, so only brackets make it deep. A function's body
// is parsed when it is first needed, and most never are.

#include <cstdint>
#include <string>
#include <vector>

#include "verifier/code/outline.h"
#include "verifier/code/token.h"

namespace tidegate::code {

/// Indexes Syntax::nodes. 0 is no node.
using NodeId = std::uint32_t;

/// The children are in brackets.
enum class Form : std::uint8_t {
  kNothing,
  kName,
  kNumber,
  /// A long list or object of constants, which is not parsed.
  kTable,
  /// Its text ends at `name`, and `detail` has its kinds of byte.
  kString,
  /// [operands], each with the `sign` before it. A template is a sum.
  kArithmetic,
  kComparison,
  /// [values], any of which may be the result.
  kEither,
  /// [operand], of which nothing is left but its truth. `detail` is '!' for a negation.
  kTest,
  /// [expressions], of which the last is the result.
  kSequence,
  /// [value, then any of the next four]
  kChain,
  kMember,
  /// [key]
  kIndex,
  /// [arguments], which may be kProperty and kSpread. `detail` is 1 after "new".
  kCall,
  /// [bounds]. `detail` is 1 for [::-1].
  kSlice,
  kList,
  /// [kProperty, kComputedProperty or kSpread]
  kObject,
  /// [value]
  kProperty,
  /// [key, value]
  kComputedProperty,
  kSpread,
  /// [target, value]. `detail` is the operator's first character.
  kAssign,
  /// [target, value]. `detail` is 1 if it belongs to its block.
  kDeclare,
  /// [parameters]. `name` indexes Syntax::functions.
  kFunction,
  /// [base, body]
  kClass,
  /// [statements]. `detail` is 1 if it has variables of its own.
  kBlock,
  /// [condition, body]
  kIf,
  /// [condition, body]. `detail` is 1 if nothing in it leaves it.
  kLoop,
  /// [target, values, body], with `detail` as for kLoop.
  kEach,
  /// [target, values, element]
  kComprehension,
  /// [value]
  kReturn,
  /// The module whose name ends at `name`.
  kImport,
  /// [kImport]
  kImportAll,
  /// Python's "global".
  kGlobal,
};

struct SyntaxNode {
  Form form = Form::kNothing;
  std::uint8_t detail = 0;
  char sign = 0;
  std::uint32_t at = 0;
  Name name = 0;
  NodeId first = 0;
  NodeId next = 0;
};

struct FunctionSyntax {
  NodeId node = 0;
  Name name = 0;
  /// 0 until it is parsed.
  NodeId body = 0;
  /// Null if it was parsed at once.
  const Outline::Body* outline = nullptr;
  std::uint32_t size_bytes = 0;
  bool is_arrow = false;
  bool is_getter = false;
  /// How often it has been followed.
  std::uint16_t runs = 0;
  bool has_run_at_load = false;
  bool is_running = false;
  bool is_queued = false;
};

struct Syntax {
  std::vector<SyntaxNode> nodes = {SyntaxNode()};
  std::vector<FunctionSyntax> functions;
  /// Where code was first too deep or too long to parse; 0 if nowhere.
  std::uint32_t unread = 0;
};

/// Parses a function's body, or with none the whole text, into a kBlock. Never fails: what makes no
/// sense is passed over, a token at a time.
NodeId ParseJavaScript(const std::string& text, const Outline& outline, const Outline::Body* body,
                       Syntax& syntax);
NodeId ParsePython(const std::string& text, const Outline& outline, const Outline::Body* body,
                   Syntax& syntax);

}  // namespace tidegate::code
