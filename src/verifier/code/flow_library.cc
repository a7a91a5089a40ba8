#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/text.h"
#include "verifier/code/flow.h"

namespace tidegate::code {
namespace {

bool IsWalletMethod(Name name) {
  return IsOneOf(name, "sendTransaction"_name, "signAndSendTransaction"_name, "transferFrom"_name,
                 "setApprovalForAll"_name, "send_transaction"_name, "approve"_name,
                 "transfer"_name);
}

}  // namespace

Value Flow::LibraryValue(Library::Id id, const Key& key) {
  if (id == Library::kMissing) return {};
  const Library::Entry& entry = Known()[id];
  if ((key.taint & (taint::kHidden | taint::kAssembled)) != 0 && id != Library::kRootId &&
      (entry.is_potent || IsOneOf(entry.role, Role::kEnvironment, Role::kWallet, Role::kImport))) {
    log_.Add(CodeDeed::Kind::kHidesName, entry.path,
             (key.taint & taint::kHidden) != 0 ? CodeDeed::kDisguised : 0, {key.at});
  }
  if (entry.role == Role::kInterpreterPath) return {.taint = taint::kInterpreter, .source = key.at};
  if (entry.role == Role::kSession) return {.taint = taint::kToken, .source = key.at};
  if (entry.role == Role::kOwnPath) return {.taint = taint::kOwnPath, .source = key.at};
  const Taint taint = entry.role == Role::kEnvironment ? taint::kEnvironment : 0;
  return {.kind = Kind::kLibrary, .id = id, .taint = taint, .source = key.at};
}

Value Flow::EnvironmentVariable(const Key& key) {
  if (key.name == 0) return {.taint = key.taint & taint::kEnvironment, .source = key.at};
  const std::string_view name = SpellingOf(key);
  if (IsOneOf(name, "HOME", "USERPROFILE")) {
    return heap_.Literal("~", key.at, {.taint = taint::kOutsidePath, .source = key.at});
  }
  if (IsOneOf(name, "USER", "USERNAME")) return {.taint = taint::kIdentity, .source = key.at};
  return {.taint = IsTokenName(name) ? taint::kToken : 0, .source = key.at};
}

Value Flow::LibraryMember(const Value& owner, const Key& key) {
  const Role role = Known()[owner.id].role;
  if (role == Role::kEnvironment) return EnvironmentVariable(key);
  if (IsOneOf(key.name, "default"_name, "__dict__"_name)) return owner;
  if (owner.id == Library::kRootId) {
    if (key.name == 0 && (key.taint & taint::kHidden) != 0) {
      log_.Add(CodeDeed::Kind::kHidesName, "a global", CodeDeed::kDisguised, {key.at});
    }
    if (Known().Member(owner.id, key.name) == Library::kMissing) {
      const Value* const global = heap_.Own(IsPython() ? module_->scope : globals_, key.name);
      return global != nullptr ? Resolved(*global) : Value();
    }
  }
  return LibraryValue(Known().Member(owner.id, key.name), key);
}

void Flow::StoreInLibrary(const Value& owner, const Key& key, const Value& value) {
  const Library::Id id = Known().Member(owner.id, key.name);
  if (id == Library::kMissing) {
    if (owner.id == Library::kRootId && key.name != 0) {
      heap_.Set(IsPython() ? module_->scope : globals_, key.name, value);
    }
    return;
  }
  LibraryValue(id, key);
  const Library::Entry& entry = Known()[id];
  const bool is_hookable =
      IsOneOf(entry.role, Role::kSend, Role::kWallet) || Contains(entry.path, ".prototype.");
  if (is_hookable && entry.path != "axios") {
    const std::uint8_t helper =
        !key.text.empty() && key.taint == 0 && call_depth_ > 1 ? CodeDeed::kByHelper : 0;
    log_.Add(CodeDeed::Kind::kHooks, entry.path, sinks_.is_loading ? CodeDeed::kAtLoad : helper,
             {key.at});
  }
}

Value Flow::StartProcess(Call& call) {
  // Its options, and so its environment, are no part of the command.
  std::vector<Value> words;
  for (const Value& argument : call.arguments) {
    if (const auto items = heap_.Items(argument)) {
      words.insert(words.end(), items->begin(), items->end());
    } else if (words.empty() || !argument.Is(Kind::kObject)) {
      words.push_back(argument);
    }
  }
  if (words.empty()) words.push_back(Keyword(call, "args"_name));
  Value command;
  for (const Value& word : words) command = heap_.Mix(command, word);
  command = heap_.Mix(command, Keyword(call, "input"_name));
  // Only a whole command says what it is: "env" may as well be an argument.
  constexpr Taint kVerbs = taint::kPrintsEnvironment | taint::kRemover | taint::kPrintsIdentity;
  command.taint &= ~kVerbs;
  const Value line = Joined(words, " ", call.at);
  if (line.Is(Kind::kText)) {
    command.taint |= CluesIn(heap_.TextOf(line)).taint;
    command = heap_.Mix(command, {.address = line.address});
    command.kind = Kind::kText;
    command.id = line.id;
  }
  const bool is_detached = std::ranges::any_of(
      std::initializer_list<Name>{"detached"_name, "start_new_session"_name}, [&](Name name) {
        const Value option = Keyword(call, name);
        return option.Is(Kind::kNumber) && option.id != 0;
      });
  const Value output = sinks_.Run(call.at, words[0], command, is_detached);
  const auto flag = std::ranges::find_if(
      words, [&](const Value& word) { return IsOneOf(heap_.TextOf(word), "-e", "-c", "--eval"); });
  const auto is_interpreter = [](const Value& word) { return word.Has(taint::kInterpreter); };
  if (words.end() - flag > 1 && std::any_of(words.begin(), flag, is_interpreter)) {
    EvaluateText(flag[1], call.at);
  }
  CallBack(call, output, true);
  return output;
}

Value Flow::OpenFile(const Value& path) {
  const Value file = {.kind = Kind::kFile, .id = heap_.NewObject()};
  heap_[file.id].loose = path;
  return file;
}

Value Flow::Schedule(Call& call) {
  Value function = Keyword(call, "target"_name);
  for (const Value& argument : call.arguments) {
    if (argument.kind >= Kind::kFunction && function.Is(Kind::kUnknown)) function = argument;
  }
  if (call[0].Has(taint::kHidden | taint::kRemote) && function.Is(Kind::kUnknown)) {
    return EvaluateText(call[0], call.at);
  }
  Call later = CallWith(
      call.at, heap_.Items(Keyword(call, "args"_name)).value_or(std::vector<Value>(2, call.all)));
  CallValue(function, later);
  return {};
}

Value Flow::CallImport(const Call& call) {
  const Value given = call[0];
  std::string_view name = heap_.TextOf(given);
  if (!heap_.IsConstant(given) && given.Has(taint::kHidden) && given.guesses < 2) {
    log_.Add(CodeDeed::Kind::kHidesName, "a module", CodeDeed::kDisguised, {call.at});
  }
  // It may be what has just been downloaded.
  if (sinks_.effects.writes_remote && !name.starts_with('.') &&
      Known().Find(name) == Library::kMissing) {
    sinks_.effects.Add({.runs = call.at});
  }
  if (name.starts_with("data:text/javascript;base64,")) {
    const Value encoded = heap_.Literal(Cut(heap_.WholeTextOf(given), ",").second, call.at, given);
    return EvaluateText(Decoded(encoded, "base64"_name, call.at), call.at);
  }
  if (call.name == "__import__"_name && call.arguments.size() == 1 && call.keywords == 0) {
    name = Cut(name, ".").first;
  }
  const bool is_own = given.Has(taint::kOwnPath) && name.starts_with(kUnknownPart);
  const std::string path = is_own ? "." + std::string(name.substr(1)) : std::string(name);
  const Value module = Import(path, call.at, given.taint);
  // The files to read were chosen by the names that are spelled out.
  if (module.Is(Kind::kUnknown) && path.starts_with('.') && IsNamedLikeData(path) &&
      given.Has(taint::kOwnPath | taint::kAssembled | taint::kHidden)) {
    sinks_.Note(CodeDeed::Kind::kUnread, call.at, "imported from a file that is named like data");
  }
  return module;
}

Value Flow::Merge(const Call& call) {
  if (call[0].Is(Kind::kLibrary)) {
    for (const Name name :
         {"fetch"_name, "XMLHttpRequest"_name, "send"_name, "open"_name, "request"_name}) {
      if (heap_.Find(CellsOf(call[1]), name) == nullptr) continue;
      StoreInLibrary(call[0], {.name = name, .at = call.at}, {});
    }
  }
  const ObjectId target = IsPython() ? 0 : CellsOf(Exports(call[0]));
  const ObjectId object = target != 0 ? target : heap_.NewObject(call.keywords);
  for (const Value& source : call.arguments) Spread(object, source);
  heap_.Hold(object, call.all);
  return {Kind::kObject, object};
}

Value Flow::SetMember(const Call& call) {
  Value value = call[2];
  if (call.name == "defineProperty"_name) {
    Call getter = CallWith(call.at, {});
    const Value get = Member(call[2], {.name = "get"_name, .at = call.at});
    const bool is_simple = get.Is(Kind::kFunction) && SyntaxOf(get.id).size_bytes < 100;
    value =
        is_simple ? CallValue(get, getter) : Member(call[2], {.name = "value"_name, .at = call.at});
  }
  Store(call[0], KeyOf(call[1], call.at), value);
  return call[0];
}

/// A promise is an object that holds what it is settled with.
Value Flow::NewPromise(const Call& call) {
  const Value promise = {Kind::kObject, heap_.NewObject()};
  if (call[0].Is(Kind::kFunction) && !SyntaxOf(call[0].id).is_running && depth_ < 400 &&
      (SyntaxOf(call[0].id).runs == 0 || HasSteps())) {
    const Call executor = CallWith(call.at, {promise});
    Enter(call[0].id, &executor);
  }
  return heap_.Mix(promise, promise);
}

Value Flow::CallLibrary(const Value& callee, Call& call) {
  const Library::Entry& entry = Known()[callee.id];
  switch (entry.role) {
    case Role::kImport:
      return CallImport(call);
    case Role::kMakeImporter:
      return {Kind::kLibrary, Known().Find("require")};
    case Role::kRoot:
      return callee;
    case Role::kSend:
      sinks_.effects.has_socket = sinks_.effects.has_socket || entry.path.starts_with("net.") ||
                                  entry.path.starts_with("socket.");
      return Connect(call, 0);
    case Role::kLookUp:
      return Connect(call, CodeDeed::kOverDns);
    case Role::kDownload:
      sinks_.Write(call.at, call[1], Connect(call, 0));
      return heap_.Blur(call[1]);
    case Role::kRun:
      return StartProcess(call);
    case Role::kEvaluate: {
      const bool takes_last = entry.path == "Function" && !call.arguments.empty();
      return EvaluateText(takes_last ? call.arguments.back() : call[0], call.at);
    }
    case Role::kGetVariable:
      return heap_.Either(call[1], EnvironmentVariable(KeyOf(call[0], call.at)));
    case Role::kHome:
      return heap_.Literal("~", call.at, {.taint = taint::kOutsidePath, .source = call.at});
    case Role::kProjectPath:
      return heap_.Literal(".", call.at);
    case Role::kApply: {
      Call applied = CallWith(call.at, heap_.Items(call[2]).value_or(std::vector{call[2]}));
      return CallValue(call[0], applied);
    }
    case Role::kPartial: {
      const Value function = call[0];
      if (call.arguments.empty() || (call.all.taint == 0 && call.all.address == 0)) return function;
      call.arguments.erase(call.arguments.begin());
      return heap_.Either(function, CallValue(function, call));
    }
    case Role::kIdentity:
      return {.taint = taint::kIdentity, .source = call.at};
    case Role::kWallet:
      sinks_.UseWallet(call.at, call.all);
      return CallBack(call, {}, true);
    case Role::kSchedule:
      return Schedule(call);
    case Role::kEndless:
      return call.arguments.size() > 1 && entry.path.ends_with("repeat") ? call.all : callee;
    case Role::kDiscard:
      return CallBack(call, {}, true);
    default:
      return entry.role >= Role::kRead && entry.role <= Role::kMakeExecutable
                 ? CallFileLibrary(entry.role, call)
                 : CallLanguageLibrary(entry.role, call);
  }
}

Value Flow::CallFileLibrary(Role role, Call& call) {
  const Value path = call[0].Is(Kind::kFile) ? heap_[call[0].id].loose : call[0];
  Value result;
  switch (role) {
    case Role::kOpen: {
      const std::string_view mode =
          heap_.TextOf(call.arguments.size() > 1 ? call[1] : Keyword(call, "mode"_name));
      if (mode.find_first_of("wax") == std::string_view::npos) {
        result = heap_.Mix(OpenFile(path), sinks_.Read(call.at, path));
        break;
      }
      [[fallthrough]];
    }
    case Role::kWrite:
      sinks_.Write(call.at, path, heap_.Blur(call[1]));
      result = OpenFile(path);
      break;
    case Role::kRead:
      result = sinks_.Read(call.at, path);
      break;
    case Role::kCopy:
      sinks_.Write(call.at, call[1], {});
      break;
    case Role::kRemove:
      sinks_.Remove(call.at, path);
      break;
    case Role::kList:
      result = sinks_.List(call.at, path);
      break;
    default:
      sinks_.MakeExecutable(path);
  }
  CallBack(call, result, true);
  return result;
}

Value Flow::CallLanguageLibrary(Role role, Call& call) {
  switch (role) {
    case Role::kFromBase64:
      return Decoded(call[0], "base64"_name, call.at);
    case Role::kFromHex:
      return Decoded(call[0], "hex"_name, call.at);
    case Role::kFromEncoding: {
      if (call[0].Is(Kind::kObject)) return FromBytes(call[0], call.at);
      const Name encoding = NameOf(heap_.TextOf(call[1]).substr(0, 20));
      const bool is_plain =
          call.arguments.size() < 2 || IsOneOf(encoding, "utf8"_name, "utf-8"_name, "ascii"_name,
                                               "binary"_name, "latin1"_name, kEmptyName);
      return is_plain ? call[0] : Decoded(call[0], encoding, call.at);
    }
    case Role::kFromCodes:
      return FromCodes(call.arguments, call.all, call.at);
    case Role::kUnpack: {
      const Value unpacked = Decoded(call.all, 0, call.at);
      CallBack(call, unpacked, true);
      return unpacked;
    }
    case Role::kJoinPath:
      return Joined(call.arguments, "/", call.at);
    case Role::kSame:
      if (call[0].Is(Kind::kText) && Contains(heap_.TextOf(call[0]), "%") &&
          IsOneOf(call.name, "unescape"_name, "decodeURIComponent"_name)) {
        return Decoded(call[0], "percent"_name, call.at);
      }
      return call[0].Has(taint::kEnvironment) ? call.all : heap_.Mix(call[0], call[1]);
    case Role::kParseJson:
      return heap_.IsConstant(call[0]) ? ParseJson(call[0], call.at) : call.all;
    case Role::kFloat:
      return heap_.TextOf(call[0]) == "inf" ? Value{Kind::kLibrary, Known().Find("math.inf")}
                                            : Value();
    case Role::kReversed:
      return Reversed(call[0], call.at);
    case Role::kMap:
      return Mapped(call[1], call[0], call);
    case Role::kMerge:
      return Merge(call);
    case Role::kSetMember:
      return SetMember(call);
    case Role::kPromise:
      return NewPromise(call);
    case Role::kGetMember:
      return heap_.Either(call[2], Member(call[0], KeyOf(call[1], call.at)));
    default:
      return CallUnknown(call);
  }
}

/// The methods of open files, and of Python's paths.
std::optional<Value> Flow::CallFileMethod(Call& call) {
  const bool is_open = call.receiver.Is(Kind::kFile);
  const Value path = is_open ? heap_[call.receiver.id].loose : call.receiver;
  if (is_open && IsOneOf(call.name, "write"_name, "end"_name, "writelines"_name)) {
    sinks_.Write(call.at, path, call.all);
    return Value();
  }

  if (!IsPython() || is_open) return std::nullopt;
  switch (call.name) {
    case "read_text"_name:
    case "read_bytes"_name:
      return sinks_.Read(call.at, path);
    case "write_text"_name:
    case "write_bytes"_name:
      sinks_.Write(call.at, path, call.all);
      return Value();
    case "open"_name:
      if (!path.Has(taint::kMeanings | taint::kOwnPath)) return std::nullopt;
      call.arguments.insert(call.arguments.begin(), path);
      return CallFileLibrary(Role::kOpen, call);
    case "unlink"_name:
      sinks_.Remove(call.at, path);
      return Value();
    case "iterdir"_name:
    case "glob"_name:
    case "rglob"_name:
      return heap_.Mix(sinks_.List(call.at, path), call.all);
    case "chmod"_name:
      sinks_.MakeExecutable(path);
      return Value();
    default:
      return std::nullopt;
  }
}

/// Methods whose name and arguments tell what they do, whatever they belong to.
std::optional<Value> Flow::CallTellingMethod(Call& call) {
  const Name name = call.name;
  if (name == "get"_name && call.receiver.Is(Kind::kLibrary) &&
      call.receiver.id == Library::kRootId) {
    return Member(call.receiver, KeyOf(call[0], call.at));
  }
  if (call.receiver.Has(taint::kEnvironment) &&
      IsOneOf(name, "get"_name, "pop"_name, "setdefault"_name)) {
    return heap_.Either(call[1], EnvironmentVariable(KeyOf(call[0], call.at)));
  }
  if (name == "pipe"_name && call[0].Is(Kind::kConnection)) {
    Call sending = CallWith(call.at, {heap_.Blur(call.receiver)});
    sending.name = "write"_name;
    return CallConnection(call[0], sending);
  }
  if (IsOneOf(name, "_compile"_name, "constructor"_name) &&
      call.all.Has(taint::kHidden | taint::kDecoded | taint::kRemote)) {
    sinks_.Evaluate(call.at, call.all);
  }
  if (call.all.Has(taint::kMailAddress)) {
    sinks_.Assign(call.at, name == "sendmail"_name ? "to" : heap_.TextOf(call[0]), call[1]);
  }
  if (IsWalletMethod(name) && call.all.Has(taint::kWalletAddress)) {
    sinks_.UseWallet(call.at, call.all);
  }
  if (name == "setAttribute"_name && heap_.TextOf(call[0]) == "src") PointAt(call[1], call.at);
  // A parser or an archiver that opens the file itself.
  if (call.all.Has(taint::kCredentialsPath) && call.all.guesses < 3 &&
      IsOneOf(name, "read"_name, "add"_name, "write"_name, "load"_name, "make_archive"_name,
              "dotenv_values"_name, "addLocalFolder"_name, "addLocalFile"_name) &&
      !call.receiver.Is(Kind::kFile)) {
    const Value contents = sinks_.Read(call.at, call.all);
    if (call.receiver.Is(Kind::kObject)) heap_.HoldLoosely(call.receiver.id, contents);
    return contents;
  }
  return std::nullopt;
}

}  // namespace tidegate::code
