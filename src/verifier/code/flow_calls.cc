#include <algorithm>
#include <utility>

#include "verifier/code/flow.h"

namespace tidegate::code {
namespace {

/// With the parser's limit, this bounds the stack.
constexpr int kDeepestCall = 200;
/// How far one outermost function may follow its calls.
constexpr std::uint64_t kStepsPerFunction = 30'000;
constexpr std::uint32_t kSmallFunctionBytes = 500;
constexpr std::uint32_t kLargeFunctionBytes = 8000;

/// Whether a method's result says nothing of what it was given.
bool IsQuestion(Name name) {
  return IsOneOf(name, "includes"_name, "test"_name, "has"_name, "indexOf"_name, "startsWith"_name,
                 "endsWith"_name, "hasOwnProperty"_name, "hasOwn"_name, "some"_name, "every"_name,
                 "startswith"_name, "endswith"_name, "exists"_name, "is_file"_name, "is_dir"_name,
                 "byteLength"_name, "isDirectory"_name, "isFile"_name, "sign"_name, "digest"_name,
                 "hexdigest"_name);
}

bool CallsBackAtOnce(Name name) {
  return IsOneOf(name, "then"_name, "catch"_name, "finally"_name, "forEach"_name, "map"_name,
                 "filter"_name, "reduce"_name, "flatMap"_name, "submit"_name, "from"_name);
}

/// Names that so many built-in objects have that a function of the package's is no good guess.
bool IsCommonMethod(Name name) {
  return IsOneOf(name, "get"_name, "set"_name, "push"_name, "add"_name, "toString"_name,
                 "join"_name, "map"_name, "forEach"_name, "then"_name, "call"_name, "apply"_name,
                 "write"_name, "update"_name, "append"_name, "format"_name, "encode"_name,
                 "decode"_name, "parse"_name, "stringify"_name, "replace"_name, "slice"_name,
                 "concat"_name, "keys"_name, "items"_name, "copy"_name, "read"_name, "on"_name,
                 "emit"_name, "resolve"_name, "from"_name, "filter"_name, "split"_name, "exec"_name,
                 "log"_name, "error"_name, "__init__"_name, "constructor"_name);
}

}  // namespace

FunctionSyntax& Flow::SyntaxOf(std::uint32_t closure) {
  const Closure& which = closures_[closure];
  return which.syntax->functions[which.function];
}

Value Flow::NewClosure(const SyntaxNode& node) {
  const auto id = static_cast<std::uint32_t>(closures_.size());
  FunctionSyntax& function = module_->syntax.functions[node.name];
  closures_.push_back({.syntax = &module_->syntax,
                       .file = frame_.file,
                       .function = node.name,
                       .scope = frame_.scope,
                       .name = function.name});
  if (!std::exchange(function.is_queued, true)) waiting_.push_back(id);
  return {.kind = Kind::kFunction, .id = id};
}

Flow::Call Flow::CallWith(Spot at, std::vector<Value> arguments) {
  Call call = {.at = at, .arguments = std::move(arguments)};
  for (const Value& argument : call.arguments) call.all = heap_.Mix(call.all, argument);
  return call;
}

Flow::Call Flow::Arguments(const SyntaxNode& node) {
  Call call = {.at = SpotOf(node), .is_new = node.detail != 0};
  for (NodeId id = node.first; id != 0; id = Node(id).next) {
    const SyntaxNode argument = Node(id);
    const Value value = Evaluate(id);
    call.all = heap_.Mix(call.all, value);
    if (argument.form == Form::kProperty) {
      if (call.keywords == 0) call.keywords = heap_.NewObject();
      Store({.kind = Kind::kObject, .id = call.keywords}, KeyOf(argument), value);
    } else if (argument.form != Form::kSpread) {
      if (call.arguments.empty()) call.arguments.reserve(3);
      call.arguments.push_back(value);
    } else if (const auto items = heap_.Items(value)) {
      call.arguments.insert(call.arguments.end(), items->begin(), items->end());
    } else {
      call.arguments.push_back(value);
    }
  }
  return call;
}

/// A keyword argument, or a member of an object of options.
Value Flow::Keyword(const Call& call, Name name) {
  if (const Value* const value = heap_.Find(call.keywords, name)) return *value;
  for (std::size_t i = 0; i < std::min<std::size_t>(call.arguments.size(), 4); ++i) {
    if (!call[i].Is(Kind::kObject)) continue;
    if (const Value* const value = heap_.Find(call[i].id, name)) return *value;
  }
  return {};
}

Value Flow::CallValue(const Value& callee, Call& call) {
  // Functions of the library can be made to call each other without end.
  if (++steps_ > next_check_) CheckLimits(call.at);
  if (is_exhausted_ || depth_ > 2 * kDeepestCall + 300) return call.all;
  ++depth_;
  const Value result = CallTarget(Exports(callee), call);
  --depth_;
  return result;
}

Value Flow::CallTarget(const Value& target, Call& call) {
  switch (target.kind) {
    case Kind::kLibrary:
      return CallLibrary(target, call);
    case Kind::kConnection:
      call.name = "request"_name;
      return CallConnection(target, call);
    case Kind::kObject:
      return CallObject(target, call);
    case Kind::kFunction: {
      // The wrappers that compilers put around a module give the module, in effect.
      const bool is_wrapper = call.arguments.size() <= 2 && SyntaxOf(target.id).size_bytes < 1000 &&
                              IsOneOf(call[0].kind, Kind::kLibrary, Kind::kModule) &&
                              call[0].taint == 0;
      const Value result = CallClosure(target.id, call);
      if (is_wrapper && result.kind <= Kind::kObject && result.taint == 0) return call[0];
      if (!call.is_new || result.kind >= Kind::kObject) return result;
      return {.kind = Kind::kObject, .id = CellsOf(target)};
    }
    default:
      call.all = heap_.Mix(call.all, target);
      return CallUnknown(call);
  }
}

Value Flow::CallObject(const Value& object, Call& call) {
  const Value* const found =
      heap_.Find(object.id, IsPython() ? "__init__"_name : "constructor"_name);
  if (found != nullptr && found->Is(Kind::kFunction)) {
    call.receiver = object;
    CallClosure(found->id, call);
  } else if (!heap_[object.id].is_class && !call.arguments.empty()) {
    // The function that settles a promise.
    heap_.HoldLoosely(object.id, call[0]);
  } else {
    return heap_.Mix(object, Heap::Guessed(call.all));
  }
  return object;
}

Value Flow::CallIndirectly(const Value& function, Call& call) {
  if (call.name == "bind"_name) return function;
  std::vector<Value> arguments = call.arguments;
  if (!arguments.empty()) arguments.erase(arguments.begin());
  if (call.name == "apply"_name) arguments = heap_.Items(call[1]).value_or(arguments);
  Call direct = CallWith(call.at, std::move(arguments));
  direct.all = heap_.Mix(direct.all, call.name == "apply"_name ? call[1] : Value());
  direct.receiver = call[0];
  return CallValue(function, direct);
}

Value Flow::CallMember(const Value& owner, const Key& key, Call& call) {
  call.name = key.name;
  call.receiver = owner;
  if (owner.Is(Kind::kConnection)) return CallConnection(owner, call);
  const bool is_function = owner.Is(Kind::kFunction) ||
                           (owner.Is(Kind::kLibrary) && Known()[owner.id].role != Role::kNone);
  if (is_function && IsOneOf(key.name, "call"_name, "apply"_name, "bind"_name)) {
    return CallIndirectly(owner, call);
  }
  if (owner.kind >= Kind::kObject && !owner.Is(Kind::kFile)) {
    const Value member = Member(owner, key);
    const bool is_own = !owner.Is(Kind::kObject) || heap_.Find(owner.id, key.name) != nullptr;
    if (member.kind >= Kind::kObject && (is_own || member.kind >= Kind::kFunction)) {
      return CallValue(member, call);
    }
  }
  if (const auto result = CallTellingMethod(call)) return *result;
  if (const auto result = CallFileMethod(call)) return *result;
  if (const auto result = CallTextMethod(call)) return *result;
  if (const auto result = CallListMethod(call)) return *result;
  Value result = CallUnknown(call);
  if (call.all.Has(taint::kSecrets) && owner.kind <= Kind::kObject && !IsCommonMethod(key.name)) {
    const auto guess = closures_by_name_.find(InLanguage(key.name));
    if (guess != closures_by_name_.end()) {
      call.receiver = {};
      result = heap_.Mix(result, CallClosure(guess->second, call));
    }
  }
  return result;
}

/// webpack gives each module a function that takes the number of another.
std::optional<Value> Flow::ImportBundled(const Call& call) {
  if (bundled_.empty() || !call.all.Has(taint::kArgument) || depth_ > kDeepestCall / 2) {
    return std::nullopt;
  }
  const auto found = bundled_.find({frame_.file, KeyOf(call[0], call.at).name});
  if (found == bundled_.end()) return std::nullopt;
  Value module = found->second;
  if (module.Is(Kind::kFunction)) {
    const std::uint32_t closure = module.id;
    if (SyntaxOf(closure).is_running || !IsWorthReading(closure)) return Value();
    const Value exports = {Kind::kObject, heap_.NewObject()};
    module = {Kind::kObject, heap_.NewObject()};
    found->second = module;
    heap_.Set(module.id, "exports"_name, exports);
    const Call load = CallWith(call.at, {module, exports, {.taint = taint::kArgument}});
    Enter(closure, &load);
  }
  return *heap_.Own(module.id, "exports"_name);
}

/// The module that an unknown function gives, if it looks like one that imports or wraps.
std::optional<Value> Flow::ModuleBehind(const Call& call) {
  if (call.arguments.size() == 1 && call.receiver.Is(Kind::kUnknown)) {
    if (auto exports = ImportBundled(call)) return exports;
    // A bundler's or a helper's own `require`, and its wrappers.
    const std::string_view name = heap_.TextOf(call[0]);
    if (name.starts_with("node:") || IsOneOf(name, "child_process", "https", "fs", "os", "dns")) {
      return Import(name, call.at, call[0].taint);
    }
  }
  if (IsOneOf(call[0].kind, Kind::kLibrary, Kind::kModule) && call[0].taint == 0 &&
      call.arguments.size() <= 2 && !call[1].Is(Kind::kFunction) &&
      call.receiver.kind != Kind::kObject && !heap_.Blur(call.receiver).Has(~taint::kArgument)) {
    return call[0];
  }
  return std::nullopt;
}

Value Flow::CallUnknown(Call& call) {
  if (const auto found = ModuleBehind(call)) return *found;
  if (call.all.address != 0 && IsRequest(call)) return Connect(call, 0);
  if (call.name == "decode"_name && call[0].Is(Kind::kText) && call[0].Has(taint::kHidden)) {
    return call[0];
  }
  if (call[0].Has(taint::kRemote) && IsOneOf(call.name, "pipeline"_name, "copyfileobj"_name)) {
    sinks_.Write(call.at, {}, call[0]);
  }
  if (call.all.Has(taint::kWalletMethod) &&
      IsOneOf(call.name, "request"_name, "send"_name, "sendAsync"_name)) {
    sinks_.UseWallet(call.at, call.all);
  }
  if (heap_.AddressAt(call[0].address).kind == AddressKind::kUrl ||
      heap_.AddressAt(Keyword(call, "url"_name).address).kind == AddressKind::kUrl) {
    sinks_.effects.Add({.destination = Destination(call)});
  }
  Value given = heap_.Mix(call.all, call.receiver);
  // Some of the environment is not the whole of it.
  if (call.name == "filter"_name && given.Has(taint::kEnvironment)) {
    given.taint = (given.taint & ~taint::kEnvironment) | taint::kToken;
  }
  given = heap_.Mix(given, CallBack(call, given, CallsBackAtOnce(call.name)));
  if (given.Has(taint::kDecoded) && call.all.Has(taint::kBlob) &&
      IsOneOf(call.name, "update"_name, "decrypt"_name)) {
    given = Heap::Tainted(given, taint::kHidden, call.at);
  }
  return IsQuestion(call.name) ? Value() : given;
}

Value Flow::CallBack(const Call& call, const Value& given, bool is_soon) {
  Value results;
  const bool was_loading = sinks_.is_loading;
  sinks_.is_loading = was_loading && is_soon;
  for (const Value& argument : call.arguments) {
    const bool is_function =
        argument.Is(Kind::kFunction) || (call.name == "then"_name && argument.Is(Kind::kLibrary));
    if (!is_function) continue;
    // What a promise gives may be a module or a connection.
    const Value& receiver = call.receiver;
    const bool is_promised = call.name == "then"_name && receiver.kind >= Kind::kObject;
    const Value first = is_promised ? receiver : given;
    Call back = CallWith(call.at, {first, given, given});
    results = heap_.Either(results, CallValue(argument, back));
  }
  sinks_.is_loading = was_loading;
  return results;
}

bool Flow::HasSteps() {
  if (steps_ < step_limit_ && steps_ < last_step_) return true;
  if (steps_ >= last_step_ && last_step_ != 0) {
    sinks_.Note(CodeDeed::Kind::kTooIntricate, {frame_.file, 0});
    last_step_ = 0;
  }
  return false;
}

bool Flow::IsWorthEntering(std::uint32_t closure, const Call& call) {
  const FunctionSyntax& function = SyntaxOf(closure);
  if (function.runs > 2000 || (function.runs > 0 && !HasSteps())) return false;
  if (call.all.Has(taint::kSecrets | taint::kHidden)) {
    return function.runs < (call.all.guesses < 3 ? 40 : 4);
  }
  const bool is_small = function.size_bytes < kSmallFunctionBytes;
  const bool acts = closures_[closure].effects.IsAny();
  if (call.all.Has(taint::kFollowed) || call.all.address != 0) {
    return function.runs < (acts || (is_small && call.all.guesses < 2) ? 30 : 2);
  }

  for (const Value& argument : call.arguments) {
    const bool is_passed_on = argument.Is(Kind::kFunction) && (acts || function.runs == 0);
    if (argument.kind > Kind::kFunction || is_passed_on) return function.runs < 8;
  }
  if (acts) return function.runs < 8 && call[0].kind != Kind::kUnknown;
  return is_small && MayDecode(closure, call);
}

/// Whether a small function may be a decoder, or a table of strings.
bool Flow::MayDecode(std::uint32_t closure, const Call& call) {
  const FunctionSyntax& function = SyntaxOf(closure);
  const auto is_constant = [&](const Value& argument) {
    return IsOneOf(argument.kind, Kind::kText, Kind::kNumber) ||
           (argument.HasCells() && heap_[argument.id].is_list);
  };
  return !call.arguments.empty() && std::ranges::all_of(call.arguments, is_constant) &&
         (marked_names_.empty() || function.runs < 4 ||
          (function.size_bytes < 60 && call[0].Is(Kind::kNumber)) ||
          closures_[closure].result.Has(taint::kDecoded));
}

Value Flow::CallClosure(std::uint32_t closure, const Call& call) {
  if (SyntaxOf(closure).is_running && call.arguments.size() == 1) {
    Call nested = call;
    nested.all.taint |= taint::kArgument;
    if (const auto exports = ImportBundled(nested)) return *exports;
  }
  if (SyntaxOf(closure).is_running || depth_ > kDeepestCall) return Heap::Guessed(call.all);
  if (call_depth_ == 0) step_limit_ = steps_ + kStepsPerFunction;
  if (IsWorthEntering(closure, call)) return Enter(closure, &call);
  Summarise(closure);
  if (IsWorthEntering(closure, call)) return Enter(closure, &call);
  sinks_.effects.Add(closures_[closure].effects);
  Value result = closures_[closure].result;
  if (result.Has(taint::kDecoded) && call.all.Has(taint::kBlob) &&
      !call.all.Has(taint::kArgument)) {
    result = Heap::Tainted(result, taint::kHidden, call.at);
  }
  // A text that was made from unknown arguments stays what it is.
  return result.kind >= Kind::kObject ? result : heap_.Mix(result, Heap::Guessed(call.all));
}

void Flow::Summarise(std::uint32_t closure) {
  const FunctionSyntax& function = SyntaxOf(closure);
  const bool is_first_at_load = sinks_.is_loading && !function.has_run_at_load;
  if (closures_[closure].has_run && !is_first_at_load) return;
  if (function.runs > 0 && (function.runs > 40 || !HasSteps())) return;
  const bool is_near = closures_[closure].scope >= frame_.function_scope && call_depth_ > 0 &&
                       function.size_bytes < kLargeFunctionBytes;
  if (!is_near && !IsWorthReading(closure)) return;
  Enter(closure, nullptr);
}

Value Flow::ArgumentFor(const Call& call, const SyntaxNode& parameter, std::size_t index) {
  if (parameter.form == Form::kSpread) return call.all;
  if (index < call.arguments.size()) return call[index];
  const Name name = (parameter.form == Form::kAssign ? Node(parameter.first) : parameter).name;
  const Value* const keyword = heap_.Find(call.keywords, name);
  return keyword != nullptr ? *keyword : Value();
}

void Flow::BindParameters(std::uint32_t closure, const Call* call) {
  const ObjectId self =
      closures_[closure].self != 0 ? closures_[closure].self : CellsOf({Kind::kFunction, closure});
  const bool has_receiver = call != nullptr && call->receiver.Is(Kind::kObject);
  const Value receiver = has_receiver ? call->receiver : Value{Kind::kObject, self};
  NodeId id = Node(SyntaxOf(closure).node).first;
  if (!IsPython()) {
    if (!SyntaxOf(closure).is_arrow) heap_.Set(frame_.scope, "this"_name, receiver);
  } else if (IsOneOf(Node(id).name, "self"_name, "cls"_name)) {
    heap_.Set(frame_.scope, Node(id).name, receiver);
    id = Node(id).next;
  }
  const Value unknown = {.taint = taint::kArgument, .source = {frame_.file, Node(id).at}};
  if (!IsPython() && !SyntaxOf(closure).is_arrow) {
    heap_.Set(frame_.scope, "arguments"_name, call != nullptr ? call->all : unknown);
  }
  for (std::size_t index = 0; id != 0; id = Node(id).next, ++index) {
    const SyntaxNode parameter = Node(id);
    const Value value = call != nullptr ? ArgumentFor(*call, parameter, index) : unknown;
    // A bundler passes its own, which does what the real one does.
    if (parameter.name == "require"_name && value.Is(Kind::kUnknown)) continue;
    Bind(id, value, frame_.scope);
  }
}

/// A method that uses the network may use what the constructor has worked out.
void Flow::Construct(std::uint32_t method) {
  const bool is_python = files_[closures_[method].file].language == Language::kPython;
  const Value* const found =
      heap_.Find(closures_[method].self, is_python ? "__init__"_name : "constructor"_name);
  if (found == nullptr || !found->Is(Kind::kFunction)) return;
  const FunctionSyntax& constructor = SyntaxOf(found->id);
  if (constructor.runs > 0 || constructor.size_bytes > kLargeFunctionBytes) return;
  Enter(found->id, nullptr);
  Enter(method, nullptr);
}

Value Flow::Enter(std::uint32_t closure, const Call* call) {
  const ObjectId scope = heap_.NewObject(closures_[closure].scope);
  const Frame caller = SwitchTo({closures_[closure].file, scope, scope, {}});
  const Effects outer = std::exchange(sinks_.effects, {});
  if (SyntaxOf(closure).body == 0) {
    const NodeId body = Parse(SyntaxOf(closure).outline);
    SyntaxOf(closure).body = body;
  }
  FunctionSyntax& function = SyntaxOf(closure);
  ++function.runs;
  function.is_running = true;
  function.has_run_at_load = function.has_run_at_load || sinks_.is_loading;
  const SyntaxNode body = Node(function.body);
  const NodeId start = body.form == Form::kBlock ? body.first : function.body;
  // A large function is a module in all but name, and each of its calls gets a fresh allowance.
  const bool is_large = function.size_bytes >= kLargeFunctionBytes;
  const int outer_depth = std::exchange(call_depth_, call_depth_ + 1);
  if (call_depth_ == 1) step_limit_ = steps_ + kStepsPerFunction;
  BindParameters(closure, call);
  if (is_large && SyntaxOf(closure).runs == 1) call_depth_ = 0;
  EvaluateAll(start);
  call_depth_ = outer_depth;
  SyntaxOf(closure).is_running = false;

  if (!is_large) sinks_.EndFunction();
  const Effects effects = is_large ? Effects() : sinks_.effects;
  sinks_.effects = outer;
  sinks_.effects.Add(effects);
  const Value result = frame_.result;
  if (call == nullptr) {
    Closure& summary = closures_[closure];
    summary.has_run = true;
    summary.result = result;
    summary.result.taint &= ~taint::kArgument;
    summary.effects = effects;
    if (summary.name != 0 && (effects.sends || effects.runs || IsTelling(result))) {
      MarkName(summary.name, IsWidelyTelling(result));
    }
  }
  SwitchTo(caller);
  return result;
}

}  // namespace tidegate::code
