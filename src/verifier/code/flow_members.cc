#include <algorithm>
#include <utility>

#include "core/text.h"
#include "verifier/code/flow.h"

namespace tidegate::code {
namespace {

bool IsKeyName(Name name) {
  return IsOneOf(name, "privateKey"_name, "secretKey"_name, "_secretKey"_name, "_privateKey"_name,
                 "privKey"_name, "mnemonic"_name, "seedPhrase"_name, "recoveryPhrase"_name,
                 "private_key"_name, "_private_key"_name, "secret_key"_name, "seed_phrase"_name);
}

bool IsMutator(Name name) {
  return IsOneOf(name, "push"_name, "unshift"_name, "append"_name, "extend"_name, "add"_name,
                 "set"_name, "update"_name, "write"_name, "insert"_name, "setdefault"_name,
                 "writestr"_name, "set_content"_name, "attach"_name, "read"_name);
}

bool IsPartOfLocation(Name name) {
  return IsOneOf(name, "href"_name, "host"_name, "hostname"_name, "origin"_name, "url"_name,
                 "netloc"_name, "endpoint"_name, "path"_name, "name"_name, "parent"_name);
}

}  // namespace

/// A key cannot be told by where it comes from, only by what it is called.
Value Flow::AsNamed(const Value& value, Name name, Spot at) const {
  if (value.kind > Kind::kObject || value.Is(Kind::kNumber)) return value;
  // Most seeds are for random numbers.
  const bool is_key = IsKeyName(name) || (name == "seed"_name && has_keys_);
  return is_key ? Heap::Tainted(value, taint::kWalletKey, at) : value;
}

/// A variable of unknown value that is about to be changed becomes an object, to hold the change.
Value Flow::ChainStart(NodeId start, bool is_changed) {
  const Value value = Evaluate(start);
  const SyntaxNode node = Node(start);
  ObjectId scope = 0;
  const bool is_plain = value.Is(Kind::kUnknown) || (value.Is(Kind::kText) && value.address != 0);
  if (!is_changed || !is_plain || node.form != Form::kName ||
      heap_.Find(frame_.scope, node.name, &scope) == nullptr) {
    return value;
  }
  const Value object = {.kind = Kind::kObject, .id = heap_.NewObject()};
  heap_.HoldLoosely(object.id, value);
  heap_.Set(scope, node.name, object);
  return object;
}

Value Flow::Chain(const SyntaxNode& node, const Value* stored) {
  const SyntaxNode start = Node(node.first);
  const SyntaxNode second = Node(start.next);
  Value value = ChainStart(
      node.first, stored != nullptr || (second.form == Form::kMember && IsMutator(second.name)));
  Key last = start.form == Form::kName ? KeyOf(start) : Key();
  for (NodeId id = start.next; id != 0; id = Node(id).next) {
    const SyntaxNode link = Node(id);
    if (link.form == Form::kCall) {
      Call call = Arguments(link);
      call.name = std::exchange(last, {}).name;
      value = CallValue(value, call);
      continue;
    }
    if (link.form == Form::kSlice) {
      EvaluateAll(link.first);
      value = link.detail != 0 ? Reversed(value, SpotOf(link)) : heap_.Blur(value);
      continue;
    }
    const Key key =
        link.form == Form::kMember ? KeyOf(link) : KeyOf(EvaluateAll(link.first), SpotOf(link));
    if (link.next == 0 && stored != nullptr) {
      Store(value, key, *stored);
      if (key.name == "src"_name) PointAt(*stored, key.at);
    } else if (Node(link.next).form == Form::kCall) {
      id = link.next;
      Call call = Arguments(Node(id));
      NoteNamed(IsMutator(key.name) ? last : key, call.all);
      value = CallMember(value, key, call);
    } else {
      value = Member(value, key);
    }
    last = key;
  }
  return value;
}

Flow::Key Flow::KeyOf(const SyntaxNode& node) const {
  return {.name = node.name, .at = SpotOf(node)};
}

Flow::Key Flow::KeyOf(const Value& key, Spot at) {
  const std::string_view text = heap_.TextOf(key).substr(0, 200);
  Key known = {.text = text, .at = at, .taint = heap_.Blur(key).taint};
  if (key.Is(Kind::kNumber)) {
    // 0 is no name, and the items of a list are under their indexes.
    known.name = key.id + 1;
    known.text = "0";
  } else if (!text.empty() && text.find(kUnknownPart) == std::string_view::npos) {
    known.name = NameOf(text);
  }
  return known;
}

std::string_view Flow::SpellingOf(const Key& key) const {
  if (!key.text.empty() || key.name == 0) return key.text;
  const std::string_view rest = std::string_view(files_[key.at.file].text).substr(key.at.at, 80);
  return {rest.begin(),
          std::ranges::find_if(rest, [](char c) { return !IsAlphanumeric(c) && c != '_'; })};
}

void Flow::NoteNamed(const Key& key, const Value& value) {
  if (value.address == 0 && !value.HasCells()) return;
  if (heap_.Blur(value).Has(taint::kMailAddress)) sinks_.Assign(key.at, SpellingOf(key), value);
}

Value Flow::Element(const Value& owner) {
  if (const std::string_view text = heap_.TextOf(owner); text.size() >= 4) {
    // A constant that is taken letter by letter may be being decoded.
    return Heap::Tainted(heap_.Blur(owner), heap_.IsConstant(owner) ? taint::kBlob : 0,
                         owner.source);
  }
  if (!owner.Is(Kind::kObject)) return heap_.Blur(owner);
  const Value loose = heap_[owner.id].loose;
  return heap_.Mix(loose.kind >= Kind::kObject ? loose : Value(), owner);
}

Value Flow::ObjectMember(const Value& owner, const Key& key) {
  if (key.name == "prototype"_name) return owner;
  const bool is_item = key.text == "0" && heap_[owner.id].size != 0;
  if (const Value* const value = heap_.Find(owner.id, is_item ? key.name - 1 : key.name)) {
    return Heap::Tainted(*value, owner.taint & taint::kBlob, owner.source);
  }
  if (key.name == "default"_name) return owner;
  const Value loose = heap_[owner.id].loose;
  if (loose.kind > Kind::kFunction) return Member(loose, key);
  Value unknown = owner;
  unknown.kind = Kind::kUnknown;
  return Member(heap_.Mix(unknown, loose), key);
}

Value Flow::Member(const Value& owner, const Key& key) {
  if (key.name == "length"_name) return {};
  if (owner.Is(Kind::kLibrary)) return LibraryMember(owner, key);
  if (owner.Is(Kind::kModule)) return ModuleMember(owner, key).value_or(Value());
  if (owner.Is(Kind::kConnection)) {
    const bool is_data =
        IsOneOf(key.name, "headers"_name, "data"_name, "text"_name, "content"_name);
    return is_data ? heap_.Blur(owner) : owner;
  }
  if (owner.Is(Kind::kFunction)) {
    if (key.name == "constructor"_name) return LibraryValue(Known().Find("Function"), key);
    if (key.name == "default"_name) return owner;
    return ObjectMember({.kind = Kind::kObject, .id = CellsOf(owner)}, key);
  }
  if (!owner.Is(Kind::kObject) || key.name == 0) return UnknownMember(owner, key);
  const Value member = ObjectMember(owner, key);
  if (member.Is(Kind::kFunction) && SyntaxOf(member.id).is_getter) {
    return CallClosure(member.id, {.at = key.at, .receiver = owner});
  }
  return AsNamed(member, key.name, key.at);
}

Value Flow::UnknownMember(const Value& owner, const Key& key) {
  Value member = Element(owner);
  if (key.name != 0 && key.text != "0" && !member.Has(taint::kRemote)) {
    member = Heap::Guessed(member);
    // Only a parsed URL or a path has a part that still says where it leads.
    if (!IsPartOfLocation(key.name)) {
      member.address = 0;
      member.taint &= ~taint::kMeanings;
    }
  }
  // One variable of the environment is not all of it, unless its name came from there too.
  if (member.Has(taint::kEnvironment) && key.text != "0" && !owner.Is(Kind::kObject)) {
    member.taint &= ~taint::kEnvironment;
    member = heap_.Mix(member, EnvironmentVariable(key));
  }
  return AsNamed(member, key.name, key.at);
}

ObjectId Flow::CellsOf(const Value& value) {
  if (!value.Is(Kind::kFunction)) return value.HasCells() ? value.id : 0;
  Closure& closure = closures_[value.id];
  if (closure.members == 0) {
    closure.members = heap_.NewObject();
    heap_[closure.members].is_class = true;
  }
  return closure.members;
}

void Flow::Store(const Value& owner, const Key& key, const Value& value) {
  NoteNamed(key, value);
  if (owner.Is(Kind::kLibrary)) return StoreInLibrary(owner, key, value);
  const ObjectId object = CellsOf(Exports(owner));
  if (value.Is(Kind::kFunction) && key.name != 0) {
    Closure& closure = closures_[value.id];
    if (closure.self == 0) closure.self = object;
    if (closure.name == 0 || closure.name == SyntaxOf(value.id).name) closure.name = key.name;
    closures_by_name_[InLanguage(key.name)] = value.id;
    if (key.text == "0" || key.text.starts_with("./")) bundled_[{frame_.file, key.name}] = value;
  }
  if (object == 0) return;
  if (key.name == 0) {
    return heap_.HoldLoosely(object, Heap::Tainted(heap_.Blur(value), key.taint, key.at));
  }
  if (key.name == "prototype"_name) return Spread(object, value);
  const Value* const old = heap_.Own(object, key.name);
  const bool is_replaced = old == nullptr || key.name == "exports"_name;
  heap_.Set(object, key.name, is_replaced ? value : heap_.Either(*old, value));
  heap_.Hold(object, value);
  if ((call_depth_ == 0 || object < frame_.function_scope) && IsTelling(value)) {
    has_stored_secret_ = has_stored_secret_ || heap_.Blur(value).Has(taint::kSecrets);
    MarkName(key.name, IsWidelyTelling(value));
  }
}

}  // namespace tidegate::code
