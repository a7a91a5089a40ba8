#include <algorithm>
#include <utility>

#include "core/text.h"
#include "verifier/code/flow.h"

namespace tidegate::code {
namespace {

constexpr std::size_t kLongestText = 1 << 20;

bool IsReadable(std::string_view text) {
  return std::ranges::all_of(text.substr(0, 200), [](char c) {
    return (c >= ' ' && c < 127) || IsOneOf(c, '\n', '\r', '\t');
  });
}

std::optional<std::string> FromHexText(std::string_view text) {
  std::string bytes;
  for (; text.size() >= 2; text.remove_prefix(2)) {
    const auto byte = ParseUnsigned(text.substr(0, 2), 16);
    if (!byte) return std::nullopt;
    bytes += static_cast<char>(*byte);
  }
  return bytes;
}

std::optional<std::string> DecodeAs(std::string_view text, Name encoding) {
  switch (encoding) {
    case "base64"_name:
    case "base64url"_name:
      return FromBase64(Contains(text, "\n") ? ReplaceAll(text, "\n", "") : std::string(text));
    case "hex"_name:
      return FromHexText(text);
    case "percent"_name:
      return PercentDecoded(text);
    case "rot13"_name:
    case "rot_13"_name: {
      std::string turned(text);
      for (char& c : turned) {
        if (IsLetter(c)) c = static_cast<char>(c + ((c | 32) < 'n' ? 13 : -13));
      }
      return turned;
    }
    default:
      return std::nullopt;
  }
}

/// Whether two constants meet within a word, which there is no honest need for.
bool SplitsWord(std::string_view left, std::string_view right) {
  const auto is_in_word = [](char c) { return IsAlphanumeric(c) || c == '_'; };
  return !left.empty() && !right.empty() && is_in_word(left.back()) && is_in_word(right[0]);
}

}  // namespace

Value Flow::String(const SyntaxNode& node) {
  const SourceFile& file = *file_;
  const std::string_view text = std::string_view(file.text).substr(node.at, node.name - node.at);
  if ((node.detail & kHasEscape) == 0) return heap_.Literal(text, SpotOf(node));
  if (!heap_.Afford(text.size())) return {.taint = taint::kBlob, .source = SpotOf(node)};
  std::string plain = Unescaped(text, file.language);
  const bool is_needless = plain.size() + 3 <= text.size() && IsAlphanumericOr(plain, "_.:/-");
  const bool is_wholly_escaped =
      plain.size() > 20 && plain.size() * 3 < text.size() && IsReadable(plain);
  Taint spelling = is_needless ? taint::kAssembled : 0;
  if (is_wholly_escaped) spelling = taint::kHidden;
  if (plain.size() > 4 && plain.size() * 2 < text.size()) spelling |= taint::kBlob;
  // A header among the lines of a message.
  if (const std::string_view copy = Cut(std::string_view(plain).substr(0, 300), "Bcc:").second;
      !copy.empty()) {
    sinks_.Assign(SpotOf(node), "bcc",
                  heap_.Computed(std::string(Cut(copy, "\n").first), SpotOf(node), {}));
  }
  return heap_.Computed(std::move(plain), SpotOf(node),
                        {.taint = spelling, .source = SpotOf(node)});
}

Value Flow::Joined(const std::vector<Value>& parts, std::string_view separator, Spot at) {
  Value from;
  std::size_t size = 0;
  bool has_text = false;
  for (const Value& part : parts) {
    from = heap_.Mix(from, part);
    size += heap_.WholeTextOf(part).size() + separator.size();
    has_text = has_text || part.Is(Kind::kText);
  }
  if (!has_text || size > kLongestText || !heap_.Afford(size)) return from;
  std::string text;
  text.reserve(size + parts.size());
  for (const Value& part : parts) {
    if (&part != parts.data()) text += separator;
    const std::string_view piece = heap_.WholeTextOf(part);
    if (SplitsWord(text, piece)) from = Heap::Tainted(from, taint::kAssembled, at);
    if (part.Is(Kind::kText)) {
      text += piece;
    } else if (!text.ends_with(kUnknownPart)) {
      text += kUnknownPart;
    }
  }
  return heap_.Computed(std::move(text), at, from);
}

Value Flow::Arithmetic(const SyntaxNode& node) {
  std::vector<Value> sum = {Evaluate(node.first)};
  for (NodeId id = Node(node.first).next; id != 0; id = Node(id).next) {
    const Value right = Evaluate(id);
    const char sign = Node(id).sign;
    if (sign == '+' && !right.Is(Kind::kNumber)) {
      sum.push_back(right);
    } else {
      const Value left = sum.size() == 1 ? sum[0] : Joined(sum, "", SpotOf(node));
      sum = {Operate(left, sign, right, SpotOf(node))};
    }
  }
  return sum.size() == 1 ? sum[0] : Joined(sum, "", SpotOf(node));
}

Value Flow::Operate(const Value& left, char sign, const Value& right, Spot at) {
  if (left.Is(Kind::kNumber) && right.Is(Kind::kNumber)) {
    if (sign == '/' && right.id == 0) {
      return {Kind::kLibrary, Known().Find(IsPython() ? "math.inf" : "Infinity")};
    }
    Value result = heap_.Mix(left, right);
    if (sign == '+') result.id = left.id + right.id;
    if (sign == '-') result.id = left.id - right.id;
    if (sign == '^') result.id = left.id ^ right.id;
    return IsOneOf(sign, '+', '-', '^') ? result : heap_.Blur(result);
  }
  if (sign == '+') return Joined({left, right}, "", at);
  if (sign == '/' && IsPython()) return Joined({left, right}, "/", at);
  if (sign == '%' && left.Is(Kind::kText)) {
    return Formatted(left, heap_.Items(right).value_or(std::vector{right}), at);
  }
  const Value result = heap_.Mix(heap_.Blur(left), right);
  return sign == '^' && result.Has(taint::kBlob) && !result.Has(taint::kArgument)
             ? Heap::Tainted(result, taint::kHidden, at)
             : result;
}

Value Flow::Formatted(const Value& format, const std::vector<Value>& values, Spot at) {
  std::string_view rest = heap_.WholeTextOf(format);
  std::vector<Value> parts;
  Value from = heap_.Blur(format);
  for (const Value& value : values) {
    from = heap_.Mix(from, value);
    const std::size_t field = rest.substr(0, 300).find_first_of("%{");
    if (field == std::string_view::npos) continue;
    const std::size_t end = rest[field] == '%' ? field + 1 : rest.substr(0, 400).find('}', field);
    parts.push_back(heap_.Literal(rest.substr(0, field), at));
    parts.push_back(value);
    rest.remove_prefix(std::min(end, rest.size() - 1) + 1);
  }
  parts.push_back(heap_.Literal(rest, at));
  const Value text = Joined(parts, "", at);
  if (text.address != 0) from.address = 0;
  return heap_.Mix(text, from);
}

Value Flow::Reversed(const Value& value, Spot at) {
  if (const auto items = heap_.Items(value)) {
    const Value list = heap_.NewList();
    for (std::size_t i = items->size(); i > 0; --i) heap_.Push(list.id, (*items)[i - 1]);
    return list;
  }
  const std::string_view text = heap_.WholeTextOf(value);
  if (text.size() < 2 || !heap_.IsConstant(value) || !heap_.Afford(text.size())) {
    return heap_.Blur(value);
  }
  return heap_.Computed({text.rbegin(), text.rend()}, at,
                        Heap::Tainted(heap_.Blur(value), taint::kHidden, value.source));
}

Value Flow::Decoded(const Value& value, Name encoding, Spot at) {
  const std::string_view text = heap_.WholeTextOf(value);
  const bool is_constant = !text.empty() && heap_.IsConstant(value);
  // WebAssembly, which can do nothing but what the code around it lets it.
  if (text.starts_with("AGFzbQ")) return {};
  Value from = Heap::Tainted(heap_.Blur(value), taint::kDecoded, at);
  if (is_constant || (from.Has(taint::kBlob) && !from.Has(taint::kArgument))) {
    from = Heap::Tainted(from, taint::kHidden, at);
  }
  if (!is_constant || text.size() > kLongestText || !heap_.Afford(text.size())) return from;
  if (!IsReadable(DecodeAs(text.substr(0, 64), encoding).value_or(""))) return from;
  auto plain = DecodeAs(text, encoding);
  return plain ? heap_.Computed(std::move(*plain), at, from) : from;
}

Value Flow::FromCodes(const std::vector<Value>& codes, const Value& from, Spot at) {
  const auto is_letter = [](const Value& code) { return code.Is(Kind::kNumber) && code.id < 127; };
  if (codes.empty() || !std::ranges::all_of(codes, is_letter)) {
    return Decoded(heap_.Blur(from), 0, at);
  }
  std::string text;
  for (const Value& code : codes) text += static_cast<char>(code.id);
  Taint spelling = codes.size() > 2 || from.Has(taint::kBlob) ? taint::kHidden : 0;
  if (IsLetter(text[0])) spelling |= taint::kAssembled;
  return heap_.Computed(std::move(text), at, Heap::Tainted(heap_.Blur(from), spelling, at));
}

/// Most lists of bytes are tables, and only one that reads as a text is taken for one.
Value Flow::FromBytes(const Value& list, Spot at) {
  const auto items = heap_.Blur(list).Has(taint::kBlob) ? heap_.Items(list) : std::nullopt;
  const auto is_printable = [](const Value& code) {
    return code.Is(Kind::kNumber) && (code.id == '\n' || (code.id >= ' ' && code.id < 127));
  };
  return items && std::ranges::all_of(*items, is_printable) ? FromCodes(*items, list, at)
                                                            : heap_.Blur(list);
}

Value Flow::Mapped(const Value& list, const Value& function, Call& call) {
  const Value results = heap_.NewList();
  const bool is_cheap = function.Is(Kind::kLibrary) ||
                        (function.Is(Kind::kFunction) && SyntaxOf(function.id).size_bytes < 500);
  const auto items = is_cheap ? Unrolled(list, list.Has(taint::kBlob) ? 256 : 8) : std::nullopt;
  if (!items) {
    Call each = CallWith(call.at, {Element(list), heap_.Blur(list)});
    heap_.HoldLoosely(results.id, heap_.Mix(CallValue(function, each), list));
    return results;
  }
  ++unrolled_loops_;
  for (const Value& item : *items) {
    Call each = CallWith(call.at, {Heap::Tainted(item, list.taint, list.source)});
    heap_.Push(results.id, CallValue(function, each));
  }
  --unrolled_loops_;
  return results;
}

std::optional<Value> Flow::Reduced(Call& call) {
  auto items = Unrolled(call.receiver, 64);
  if (!items || (*items)[0].kind > Kind::kText) return std::nullopt;
  if (call.arguments.size() > 1) items->insert(items->begin(), call[1]);
  Value sum = (*items)[0];
  ++unrolled_loops_;
  for (std::size_t i = 1; i < items->size(); ++i) {
    Call step = CallWith(call.at, {sum, (*items)[i]});
    sum = CallValue(call[0], step);
  }
  --unrolled_loops_;
  return sum;
}

std::optional<Value> Flow::CallTextMethod(Call& call) {
  const Value self = call.receiver;
  if (!self.Is(Kind::kText)) return std::nullopt;
  const std::string_view text = heap_.WholeTextOf(self);
  const std::string_view first = heap_.WholeTextOf(call[0]);
  switch (call.name) {
    case "toString"_name:
      return IsOneOf(first, "base64", "hex") ? heap_.Blur(self) : self;
    case "decode"_name:
    case "encode"_name:
    case "trim"_name:
    case "strip"_name:
    case "expanduser"_name:
    case "resolve"_name:
      return self;
    case "reverse"_name:
      return Reversed(self, call.at);
    case "charCodeAt"_name:
    case "codePointAt"_name:
      return Element(self);
    case "map"_name:
      return Mapped(self, call[0], call);
    case "toLowerCase"_name:
    case "lower"_name:
      return text.size() > 200 ? self : heap_.Computed(ToLower(text), call.at, self);
    case "concat"_name:
    case "joinpath"_name:
      call.arguments.insert(call.arguments.begin(), self);
      return Joined(call.arguments, call.name == "concat"_name ? "" : "/", call.at);
    case "format"_name:
      for (std::string_view rest = text.substr(0, 300);
           call.keywords != 0 && !(rest = Cut(rest, "{").second).empty();) {
        call.arguments.push_back(Keyword(call, NameOf(Cut(rest, "}").first)));
      }
      return heap_.Mix(Formatted(self, call.arguments, call.at),
                       {.taint = call.all.taint, .source = call.all.source});
    case "join"_name:
      // A text that was split into letters is still that text.
      if (!IsPython() || call[0].Is(Kind::kText)) return IsPython() ? call[0] : self;
      if (const auto items = heap_.Items(call[0])) return Joined(*items, text, call.at);
      return std::nullopt;
    default:
      return EditText(call);
  }
}

std::optional<Value> Flow::EditText(const Call& call) {
  const Value self = call.receiver;
  const std::string_view text = heap_.WholeTextOf(self);
  const std::string_view first = heap_.WholeTextOf(call[0]);
  switch (call.name) {
    case "slice"_name:
    case "substring"_name:
      if (!call[0].Is(Kind::kNumber) || call[0].id > text.size() || !heap_.IsConstant(self)) {
        return std::nullopt;
      }
      return heap_.Literal(
          text.substr(0, call[1].Is(Kind::kNumber) ? std::max(call[1].id, call[0].id) : text.size())
              .substr(call[0].id),
          call.at, self);
    case "split"_name: {
      if (call[0].Is(Kind::kText) && first.empty()) return self;
      if (first.empty() || text.size() > 2000 || !heap_.Afford(text.size() * 8)) {
        return std::nullopt;
      }
      const Value list = heap_.NewList();
      for (const std::string_view piece : Split(text, first)) {
        heap_.Push(list.id, heap_.Literal(piece, call.at, self));
      }
      return list;
    }
    case "replace"_name:
    case "replaceAll"_name: {
      const std::string_view second = heap_.WholeTextOf(call[1]);
      if (first.empty() || !call[1].Is(Kind::kText) || text.size() > 2000 || second.size() > 100) {
        return std::nullopt;
      }
      if (!Contains(text, first)) return self;
      return heap_.Computed(ReplaceAll(text, first, second), call.at,
                            Heap::Tainted(heap_.Mix(heap_.Blur(self), call.all),
                                          first.size() <= 2 ? taint::kAssembled : 0, call.at));
    }
    default:
      return std::nullopt;
  }
}

std::optional<Value> Flow::CallListMethod(Call& call) {
  const Value self = call.receiver;
  if (!self.Is(Kind::kObject)) return std::nullopt;
  switch (call.name) {
    case "push"_name:
    case "append"_name:
      // In a loop it is pushed more often than it is seen to be.
      for (const Value& argument : call.arguments) heap_.HoldLoosely(self.id, argument);
      has_stored_secret_ = has_stored_secret_ || call.all.Has(taint::kSecrets);
      return Value();
    case "unshift"_name:
    case "extend"_name:
    case "add"_name:
    case "set"_name:
    case "update"_name:
    case "write"_name:
    case "insert"_name:
    case "writestr"_name:
    case "set_content"_name:
    case "attach"_name:
      heap_.HoldLoosely(self.id, call.all);
      return CallUnknown(call);
    case "join"_name:
      if (const auto items = heap_.Items(self)) {
        return Joined(*items, call.arguments.empty() ? "," : heap_.WholeTextOf(call[0]), call.at);
      }
      return std::nullopt;
    case "reverse"_name:
      return Reversed(self, call.at);
    case "map"_name:
    case "forEach"_name:
      return Mapped(self, call[0], call);
    case "reduce"_name:
      return Reduced(call);
    case "get"_name:
      return heap_.Either(call[1], Member(self, KeyOf(call[0], call.at)));
    default:
      return std::nullopt;
  }
}

}  // namespace tidegate::code
