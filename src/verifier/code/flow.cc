#include "verifier/code/flow.h"

#include <algorithm>
#include <utility>

namespace tidegate::code {
namespace {

Value NumberValue(std::uint32_t number) {
  return {.kind = Value::Kind::kNumber, .id = number};
}

}  // namespace

Value Flow::Evaluate(NodeId id) {
  if (id == 0) return {};
  const SyntaxNode node = Node(id);
  if (++steps_ > next_check_) CheckLimits(SpotOf(node));
  if (is_exhausted_) return {};
  ++depth_;
  const Value value = EvaluateNode(node);
  --depth_;
  return value;
}

void Flow::CheckLimits(Spot at) {
  next_check_ = steps_ + 256;
  const bool is_over = heap_.IsFull() || nodes_ > 12'000'000 || closures_.size() > 1'000'000 ||
                       steps_ > std::min<std::uint64_t>(3'000'000 + size_bytes_ * 4, 40'000'000) ||
                       depth_ > 1000;
  if (is_over && !std::exchange(is_exhausted_, true)) {
    sinks_.Note(CodeDeed::Kind::kUnread, at, "too large");
  }
}

Value Flow::EvaluateAll(NodeId first) {
  Value last;
  for (NodeId id = first; id != 0; id = Node(id).next) last = Evaluate(id);
  return last;
}

Value Flow::EvaluateNode(const SyntaxNode& node) {
  switch (node.form) {
    case Form::kName:
      return Variable(node);
    case Form::kNumber:
      return NumberValue(node.name);
    case Form::kTable:
      return {.taint = taint::kBlob, .source = SpotOf(node)};
    case Form::kString:
      return String(node);
    case Form::kArithmetic:
      return Arithmetic(node);
    case Form::kComparison:
      return Comparison(node);
    case Form::kEither:
      return Alternatives(node);
    case Form::kTest: {
      const Value operand = Evaluate(node.first);
      const Form form = Node(node.first).form;
      if (form != Form::kNumber && form != Form::kList) return {};
      return NumberValue((operand.id != 0) != (node.detail == '!') ? 1 : 0);
    }
    case Form::kChain:
      return Chain(node, nullptr);
    case Form::kList:
      return List(node);
    case Form::kObject: {
      const ObjectId object = heap_.NewObject();
      Fill(object, node.first);
      return {.kind = Kind::kObject, .id = object};
    }
    case Form::kAssign:
    case Form::kDeclare:
      return Assignment(node);
    case Form::kFunction:
      return NewClosure(node);
    case Form::kClass:
      return Class(node);
    case Form::kBlock:
      return Block(node);
    case Form::kIf:
      return Branch(node);
    case Form::kLoop:
      return Loop(node);
    case Form::kEach:
    case Form::kComprehension:
      return Each(node);
    case Form::kReturn: {
      const Value result = Evaluate(node.first);
      frame_.result =
          std::exchange(frame_.has_returned, true) ? heap_.Either(frame_.result, result) : result;
      return {};
    }
    case Form::kImport: {
      const Value name = String(node);
      return Import(heap_.TextOf(name), SpotOf(node), name.taint);
    }
    case Form::kImportAll: {
      const Value module = Evaluate(node.first);
      if (module_->stars.size() < 64) module_->stars.push_back(module);
      return {};
    }
    case Form::kGlobal:
      // Assignments to a name that only an outer scope has go there, once this cell says so.
      heap_.Set(frame_.function_scope, "global"_name, {});
      return {};
    default:
      return EvaluateAll(node.first);
  }
}

Value Flow::Variable(const SyntaxNode& node) {
  if (const Value* const value = heap_.Find(frame_.scope, node.name)) {
    return AsNamed(Resolved(*value), node.name, SpotOf(node));
  }
  const Key key = {.name = node.name, .at = SpotOf(node)};
  if (IsPython() && !module_->stars.empty()) {
    if (const auto value = ModuleMember({.kind = Kind::kModule, .id = frame_.file}, key)) {
      return *value;
    }
  }
  return AsNamed(LibraryValue(Known().Member(Library::kRootId, node.name), key), node.name, key.at);
}

Value Flow::Alternatives(const SyntaxNode& node) {
  Value result;
  for (NodeId id = node.first; id != 0; id = Node(id).next) {
    Value value = Evaluate(id);
    // What stands before "&&" is only tested.
    if (Node(Node(id).next).sign == '&') continue;
    if (value.Is(Kind::kNumber)) value = heap_.Blur(value);
    result = heap_.Either(value, result);
  }
  return result;
}

Value Flow::Comparison(const SyntaxNode& node) {
  const Value left = Evaluate(node.first);
  const NodeId second = Node(node.first).next;
  const Value right = EvaluateAll(second);
  const char sign = Node(second).sign;
  const bool is_below_infinity =
      sign == '<' && right.Is(Kind::kLibrary) && Known()[right.id].role == Role::kEndless;
  const bool is_same = sign == '=' && Node(node.first).form == Form::kNumber &&
                       Node(second).form == Form::kNumber && left.id == right.id;
  return is_below_infinity || is_same ? NumberValue(1) : Value();
}

Value Flow::List(const SyntaxNode& node) {
  Value list = heap_.NewList();
  int numbers = 0;
  for (NodeId id = node.first; id != 0; id = Node(id).next) {
    const Value item = Evaluate(id);
    // A text that is split into letters is still that text.
    if (item.Is(Kind::kText) && Node(node.first).form == Form::kSpread &&
        Node(node.first).next == 0) {
      return item;
    }
    if (item.Is(Kind::kNumber) && ++numbers > 256) {
      heap_[list.id].is_list = false;
    } else if (Node(id).form != Form::kSpread) {
      heap_.Push(list.id, item);
    } else if (const auto items = heap_.Items(item)) {
      for (const Value& each : *items) heap_.Push(list.id, each);
    } else {
      heap_.HoldLoosely(list.id, heap_.Blur(item));
    }
  }
  return numbers >= 6 ? Heap::Tainted(list, taint::kBlob, SpotOf(node)) : list;
}

void Flow::Spread(ObjectId object, const Value& value) {
  const Value source = Exports(value);
  if (source.Is(Kind::kObject) && heap_[object].parent == 0 && source.id != object) {
    heap_[object].parent = source.id;
    heap_[object].loose = heap_.Mix(heap_[object].loose, heap_[source.id].loose);
    heap_.Hold(object, heap_.Blur(source));
  } else {
    heap_.HoldLoosely(object, heap_.Blur(source));
  }
}

void Flow::Fill(ObjectId object, NodeId first) {
  const Value owner = {.kind = Kind::kObject, .id = object};
  for (NodeId id = first; id != 0; id = Node(id).next) {
    const SyntaxNode member = Node(id);
    if (member.form == Form::kProperty) {
      Store(owner, KeyOf(member), Evaluate(member.first));
    } else if (member.form == Form::kComputedProperty) {
      const Key key = KeyOf(Evaluate(member.first), SpotOf(member));
      Store(owner, key, Evaluate(Node(member.first).next));
    } else {
      Spread(object, Evaluate(id));
    }
  }
}

/// A class and all its instances are one object.
Value Flow::Class(const SyntaxNode& node) {
  const ObjectId base = CellsOf(Exports(Evaluate(node.first)));
  const Value self = {.kind = Kind::kObject, .id = heap_.NewObject(base)};
  heap_[self.id].is_class = true;
  const SyntaxNode body = Node(Node(node.first).next);
  if (body.form == Form::kObject) {
    Fill(self.id, body.first);
    return self;
  }
  for (NodeId id = body.first; id != 0; id = Node(id).next) {
    const SyntaxNode statement = Node(id);
    const SyntaxNode last =
        statement.form == Form::kSequence ? Node(Node(statement.first).next) : statement;
    if (IsOneOf(last.form, Form::kDeclare, Form::kAssign) && Node(last.first).form == Form::kName) {
      if (statement.form == Form::kSequence) Evaluate(statement.first);
      Store(self, KeyOf(Node(last.first)), Evaluate(Node(last.first).next));
    } else {
      Evaluate(id);
    }
  }
  return self;
}

Value Flow::Block(const SyntaxNode& node) {
  const ObjectId outer = frame_.scope;
  if (node.detail != 0) frame_.scope = heap_.NewObject(outer);
  EvaluateAll(node.first);
  frame_.scope = outer;
  return {};
}

Value Flow::Branch(const SyntaxNode& node) {
  Evaluate(node.first);
  const SyntaxNode condition = Node(node.first);
  const bool was_loading = sinks_.is_loading;
  if (condition.form == Form::kComparison && Node(Node(condition.first).next).sign == '=') {
    // What only a program does, and an import does not.
    const std::string_view text = std::string_view(file_->text).substr(condition.at, 12);
    if (text.starts_with("__name__") || text == "require.main") sinks_.is_loading = false;
  }
  Evaluate(condition.next);
  sinks_.is_loading = was_loading;
  return {};
}

Value Flow::Loop(const SyntaxNode& node) {
  const Value before = Evaluate(node.first);
  Evaluate(Node(node.first).next);
  if (node.detail == 0 || !sinks_.is_loading || !before.Is(Kind::kNumber) || before.id == 0) {
    return {};
  }
  const SyntaxNode condition = Node(node.first);
  if (condition.form == Form::kName) {
    const Value after = Variable(condition);
    if (!after.Is(Kind::kNumber) || after.id != 1) return {};
  } else if (!IsOneOf(condition.form, Form::kNumber, Form::kTest, Form::kComparison)) {
    return {};
  }
  sinks_.Note(CodeDeed::Kind::kLoopsForEver, SpotOf(node));
  return {};
}

std::optional<std::vector<Value>> Flow::Unrolled(const Value& list, std::uint32_t longest) {
  if (!list.Is(Kind::kObject) || heap_[list.id].size == 0 || heap_[list.id].size > longest ||
      unrolled_loops_ != 0 || !HasSteps()) {
    return std::nullopt;
  }
  return heap_.Items(list);
}

Value Flow::Each(const SyntaxNode& node) {
  const NodeId source = Node(node.first).next;
  const NodeId body = Node(source).next;
  const Value values = Evaluate(source);
  if (node.detail != 0 && sinks_.is_loading && values.Is(Kind::kLibrary) &&
      Known()[values.id].role == Role::kEndless) {
    sinks_.Note(CodeDeed::Kind::kLoopsForEver, SpotOf(node));
  }
  const bool is_comprehension = node.form == Form::kComprehension;
  const Value results = is_comprehension ? heap_.NewList() : Value();
  auto items = Unrolled(values, is_comprehension ? 256 : 8);
  const bool is_unrolled = items.has_value();
  if (!is_unrolled) items = {Element(values)};
  const int outer_loops = std::exchange(unrolled_loops_, is_unrolled ? 1 : unrolled_loops_);
  for (const Value& item : *items) {
    Bind(node.first, item, frame_.scope);
    const Value result = Evaluate(body);
    if (!is_comprehension) continue;
    is_unrolled ? heap_.Push(results.id, result) : heap_.HoldLoosely(results.id, result);
    if (steps_ > last_step_) break;
  }
  unrolled_loops_ = outer_loops;
  return is_comprehension ? heap_.Mix(results, {.taint = values.taint & taint::kBlob}) : results;
}

Value Flow::Assignment(const SyntaxNode& node) {
  const SyntaxNode target = Node(node.first);
  Value value = Evaluate(target.next);
  if (node.form == Form::kDeclare) {
    const ObjectId scope = node.detail != 0 ? frame_.scope : frame_.function_scope;
    const bool is_repeated = target.form == Form::kName &&
                             Node(target.next).form == Form::kNothing &&
                             heap_.Own(scope, target.name) != nullptr;
    if (!is_repeated) Bind(node.first, value, scope);
    return value;
  }
  // A default, outside a pattern: a field of a class.
  if (node.detail == 'd') return value;
  if (node.detail != '=' && target.form == Form::kName) {
    const Value old = Variable(target);
    value = node.detail == '+' && old.Is(Kind::kText) ? Operate(old, '+', value, SpotOf(node))
                                                      : heap_.Either(value, heap_.Blur(old));
    if (value.Is(Kind::kNumber)) value = heap_.Blur(value);
  }
  Bind(node.first, value, 0);
  return value;
}

void Flow::Bind(NodeId target, const Value& value, ObjectId scope) {
  const SyntaxNode node = Node(target);
  switch (node.form) {
    case Form::kName:
      return BindName(node, value, scope);
    case Form::kChain:
      Chain(node, &value);
      return;
    case Form::kAssign:
      return Bind(node.first, heap_.Either(Evaluate(Node(node.first).next), value), scope);
    case Form::kSpread:
      return Bind(node.first, value, scope);
    case Form::kObject:
      return BindMembers(node, value, scope);
    case Form::kList: {
      const bool is_known = value.Is(Kind::kObject) && heap_[value.id].is_list;
      Name index = 0;
      for (NodeId id = node.first; id != 0; id = Node(id).next) {
        const Value* const item = is_known ? heap_.Own(value.id, index++) : nullptr;
        Bind(id, item != nullptr ? Value(*item) : Element(value), scope);
      }
      return;
    }
    default:
      Evaluate(target);
  }
}

void Flow::BindName(const SyntaxNode& node, const Value& value, ObjectId scope) {
  Value stored = value;
  if (scope == 0) {
    const bool is_local = IsPython() && heap_.Own(frame_.function_scope, "global"_name) == nullptr;
    scope = is_local ? frame_.function_scope : module_->scope;
    const Value* const old =
        is_local ? heap_.Own(scope, node.name) : heap_.Find(frame_.scope, node.name, &scope);
    if (old != nullptr) {
      const Value before = Resolved(*old);
      stored = heap_.Either(before, value);
    } else if (!IsPython() && node.name == "fetch"_name) {
      StoreInLibrary({.kind = Kind::kLibrary}, KeyOf(node), value);
    }
    has_stored_secret_ = has_stored_secret_ ||
                         (scope < frame_.function_scope && heap_.Blur(value).Has(taint::kSecrets));
  }
  heap_.Set(scope, node.name, stored);
  if (value.Is(Kind::kFunction) && closures_[value.id].name == 0) {
    closures_[value.id].name = node.name;
  }
  NoteNamed(KeyOf(node), value);
  // The variables of a small function are only seen by functions that are followed with it.
  const bool is_outer = call_depth_ == 0 || scope < frame_.function_scope;
  const bool is_foreign = IsOneOf(value.kind, Kind::kModule, Kind::kImported) ||
                          (value.Is(Kind::kFunction) && closures_[value.id].name != node.name);
  if (is_outer && is_foreign && !marked_names_.empty()) {
    aliases_.push_back({frame_.file, node.name, value});
  }
  if (is_outer && IsTelling(value)) {
    MarkName(node.name,
             scope == module_->scope && !value.Is(Kind::kLibrary) && IsWidelyTelling(value));
  }
}

void Flow::BindMembers(const SyntaxNode& pattern, const Value& value, ObjectId scope) {
  for (NodeId id = pattern.first; id != 0; id = Node(id).next) {
    const SyntaxNode member = Node(id);
    if (member.form == Form::kProperty) {
      const bool is_variable = scope != 0 && Node(member.first).form == Form::kName;
      const Key key = KeyOf(member);
      Bind(member.first, is_variable ? ImportName(value, key) : Member(value, key), scope);
    } else if (member.form == Form::kComputedProperty) {
      const Key key = KeyOf(Evaluate(member.first), SpotOf(member));
      Bind(Node(member.first).next, Member(value, key), scope);
    } else {
      Bind(id, value, scope);
    }
  }
}

}  // namespace tidegate::code
