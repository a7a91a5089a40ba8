#pragma once

// Follows values through a package's code without running it: each branch is taken, each loop once,
// and a call is entered if its arguments could matter. Constant texts are worked out, so that a
// name in pieces or in base64 is the same as one spelled plainly. The work is in proportion to the
// code's size, and reaching a limit is itself a deed.

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "verifier/code/deed_log.h"
#include "verifier/code/heap.h"
#include "verifier/code/library.h"
#include "verifier/code/sinks.h"
#include "verifier/code/source_file.h"
#include "verifier/code/syntax.h"

namespace tidegate::code {

class Flow {
 public:
  /// Adds to `files` the texts that the code evaluates.
  Flow(SourceFiles& files, DeedLog& log, Addresses& addresses);
  void Run();

 private:
  using Kind = Value::Kind;

  /// What is known of the file with the same index.
  struct Module {
    Syntax syntax;
    ObjectId scope = 0;
    /// Its `module`, whose member `exports` others get; for Python, the modules in its folder.
    ObjectId self = 0;
    /// The modules all of whose names it takes or passes on.
    std::vector<Value> stars;
    bool is_loaded = false;
  };
  struct Closure {
    Syntax* syntax = nullptr;
    std::uint32_t file = 0;
    std::uint32_t function = 0;
    ObjectId scope = 0;
    /// What it is a method of.
    ObjectId self = 0;
    /// Its members, which are also those of its instances.
    ObjectId members = 0;
    Name name = 0;
    /// These are from a run with no known arguments.
    bool has_run = false;
    Value result;
    Effects effects;
  };
  struct Frame {
    std::uint32_t file = 0;
    ObjectId scope = 0;
    ObjectId function_scope = 0;
    Value result;
    bool has_returned = false;
  };
  struct Key {
    Name name = 0;
    std::string_view text;
    Spot at;
    /// What a computed key was made from.
    Taint taint = 0;
  };
  /// A variable that names something of another module's.
  struct Alias {
    std::uint32_t file = 0;
    Name name = 0;
    Value value;
  };
  struct Call {
    Value operator[](std::size_t index) const {
      return index < arguments.size() ? arguments[index] : Value();
    }

    Spot at;
    Name name = 0;
    Value receiver;
    std::vector<Value> arguments;
    ObjectId keywords = 0;
    /// All arguments, blurred.
    Value all;
    bool is_new = false;
  };

  // flow.cc
  SyntaxNode Node(NodeId id) const { return module_->syntax.nodes[id]; }
  Spot SpotOf(const SyntaxNode& node) const { return {frame_.file, node.at}; }
  bool IsPython() const { return file_->language == Language::kPython; }
  std::uint64_t InLanguage(Name name) const {
    return std::uint64_t{name} * 2 + (IsPython() ? 1 : 0);
  }
  const Library& Known() const { return Library::Of(file_->language); }
  Value Evaluate(NodeId id);
  void CheckLimits(Spot at);
  Value EvaluateNode(const SyntaxNode& node);
  Value EvaluateAll(NodeId first);
  Value Variable(const SyntaxNode& node);
  Value Alternatives(const SyntaxNode& node);
  Value Comparison(const SyntaxNode& node);
  Value List(const SyntaxNode& node);
  void Fill(ObjectId object, NodeId first);
  void Spread(ObjectId object, const Value& value);
  Value Class(const SyntaxNode& node);
  Value Block(const SyntaxNode& node);
  Value Branch(const SyntaxNode& node);
  Value Loop(const SyntaxNode& node);
  Value Each(const SyntaxNode& node);
  /// The items of a short list, if a loop over them may be followed for each.
  std::optional<std::vector<Value>> Unrolled(const Value& list, std::uint32_t longest);
  Value Assignment(const SyntaxNode& node);
  /// Declares the target's names in `scope`, or with none assigns to them.
  void Bind(NodeId target, const Value& value, ObjectId scope);
  void BindName(const SyntaxNode& node, const Value& value, ObjectId scope);
  void BindMembers(const SyntaxNode& pattern, const Value& value, ObjectId scope);

  // flow_members.cc
  /// With `stored`, assigns it to the last link.
  Value Chain(const SyntaxNode& node, const Value* stored);
  Value ChainStart(NodeId start, bool is_changed);
  Key KeyOf(const SyntaxNode& node) const;
  Key KeyOf(const Value& key, Spot at);
  std::string_view SpellingOf(const Key& key) const;
  /// A mail address tells by the name that it is given.
  void NoteNamed(const Key& key, const Value& value);
  Value AsNamed(const Value& value, Name name, Spot at) const;
  Value Member(const Value& owner, const Key& key);
  Value UnknownMember(const Value& owner, const Key& key);
  Value ObjectMember(const Value& owner, const Key& key);
  Value Element(const Value& owner);
  void Store(const Value& owner, const Key& key, const Value& value);
  ObjectId CellsOf(const Value& value);

  // flow_calls.cc
  FunctionSyntax& SyntaxOf(std::uint32_t closure);
  Value NewClosure(const SyntaxNode& node);
  Call Arguments(const SyntaxNode& node);
  Call CallWith(Spot at, std::vector<Value> arguments);
  Value Keyword(const Call& call, Name name);
  Value CallValue(const Value& callee, Call& call);
  Value CallTarget(const Value& target, Call& call);
  Value CallMember(const Value& owner, const Key& key, Call& call);
  Value CallIndirectly(const Value& function, Call& call);
  Value CallObject(const Value& object, Call& call);
  Value CallUnknown(Call& call);
  std::optional<Value> ModuleBehind(const Call& call);
  bool MayDecode(std::uint32_t closure, const Call& call);
  Value ArgumentFor(const Call& call, const SyntaxNode& parameter, std::size_t index);
  std::optional<Value> ImportBundled(const Call& call);
  Value CallBack(const Call& call, const Value& given, bool is_soon);
  Value CallClosure(std::uint32_t closure, const Call& call);
  bool IsWorthEntering(std::uint32_t closure, const Call& call);
  void Summarise(std::uint32_t closure);
  void Construct(std::uint32_t method);
  Value Enter(std::uint32_t closure, const Call* call);
  void BindParameters(std::uint32_t closure, const Call* call);
  bool HasSteps();

  // flow_modules.cc
  void IndexModules();
  std::uint32_t AddFile(SourceFile file);
  std::uint32_t PythonFolder(const std::string& path);
  Value Import(std::string_view name, Spot at, Taint spelling = 0);
  std::optional<std::uint32_t> FindJavaScript(std::string_view name) const;
  std::optional<std::uint32_t> FindPython(std::string_view name) const;
  void Load(std::uint32_t file);
  Value RunTopLevel(std::uint32_t file, ObjectId scope);
  NodeId Parse(const Outline::Body* body);
  Value Exports(const Value& module);
  Value ImportName(const Value& module, const Key& key);
  Value Resolved(Value value);
  std::optional<Value> ModuleMember(const Value& module, const Key& key, int depth = 0);
  Value EvaluateText(const Value& code, Spot at);
  Value ParseJson(const Value& json, Spot at);
  Value RunText(std::string_view text, Spot at);
  Frame SwitchTo(Frame frame);
  void RunWaiting();
  void MarkAliases();
  /// Whether a function that uses the name of this value is worth following: in its file, or in
  /// any.
  bool IsTelling(const Value& value);
  bool IsWidelyTelling(const Value& value);
  void MarkName(Name name, bool is_shared);
  bool IsMarked(Name name) const;
  bool UsesMarkedName(std::uint32_t file, std::size_t first, std::size_t end);
  bool IsWorthReading(std::uint32_t closure);

  // flow_library.cc
  Value LibraryValue(Library::Id id, const Key& key);
  Value LibraryMember(const Value& owner, const Key& key);
  Value EnvironmentVariable(const Key& key);
  void StoreInLibrary(const Value& owner, const Key& key, const Value& value);
  Value CallLibrary(const Value& callee, Call& call);
  Value CallImport(const Call& call);
  Value Merge(const Call& call);
  Value SetMember(const Call& call);
  Value NewPromise(const Call& call);
  Value CallFileLibrary(Role role, Call& call);
  Value CallLanguageLibrary(Role role, Call& call);
  Value StartProcess(Call& call);
  Value OpenFile(const Value& path);
  std::optional<Value> CallFileMethod(Call& call);
  std::optional<Value> CallTellingMethod(Call& call);
  Value Schedule(Call& call);

  // flow_network.cc
  Value Destination(const Call& call);
  Value Connect(Call& call, std::uint8_t marks);
  Value CallConnection(const Value& connection, Call& call);
  void PointAt(const Value& url, Spot at);
  bool IsRequest(const Call& call);

  // flow_texts.cc
  Value String(const SyntaxNode& node);
  Value Arithmetic(const SyntaxNode& node);
  Value Operate(const Value& left, char sign, const Value& right, Spot at);
  Value Joined(const std::vector<Value>& parts, std::string_view separator, Spot at);
  Value Formatted(const Value& format, const std::vector<Value>& values, Spot at);
  Value Reversed(const Value& value, Spot at);
  Value Decoded(const Value& value, Name encoding, Spot at);
  Value FromCodes(const std::vector<Value>& codes, const Value& from, Spot at);
  Value FromBytes(const Value& list, Spot at);
  Value Mapped(const Value& list, const Value& function, Call& call);
  std::optional<Value> Reduced(Call& call);
  std::optional<Value> CallTextMethod(Call& call);
  std::optional<Value> EditText(const Call& call);
  std::optional<Value> CallListMethod(Call& call);

  SourceFiles& files_;
  DeedLog& log_;
  Addresses& addresses_;
  std::size_t size_bytes_ = 0;
  Heap heap_;
  Sinks sinks_;
  std::deque<Module> modules_;
  /// JavaScript by path; Python by path without ".py" or "/__init__.py".
  std::map<std::string, std::uint32_t, std::less<>> scripts_;
  std::map<std::string, std::uint32_t, std::less<>> python_modules_;
  /// The module and the member of each value of the kind kImported.
  std::vector<std::pair<Value, Key>> imported_;
  /// The modules of bundles, by file and by number or path: a function, and once it has run, its
  /// `module`.
  std::map<std::pair<std::uint32_t, Name>, Value> bundled_;
  std::vector<Alias> aliases_;
  std::deque<Closure> closures_;
  /// Where a call goes whose receiver is not known. Of several with one name, the last.
  std::unordered_map<std::uint64_t, std::uint32_t> closures_by_name_;
  /// The closures that have yet to be run on their own.
  std::vector<std::uint32_t> waiting_;
  /// A bit for each name that is worth following. Empty in a small package, where all are.
  std::vector<std::uint64_t> marked_names_;
  bool has_new_marks_ = false;
  bool has_keys_ = false;
  bool has_stored_secret_ = false;
  ObjectId globals_ = 0;

  Frame frame_;
  const SourceFile* file_ = nullptr;
  Module* module_ = nullptr;
  int depth_ = 0;
  int call_depth_ = 0;
  int text_depth_ = 0;
  int unrolled_loops_ = 0;
  std::size_t nodes_ = 0;
  std::uint64_t steps_ = 0;
  std::uint64_t next_check_ = 0;
  /// Past the first, only the present outermost function stops entering calls; past the second,
  /// all.
  std::uint64_t step_limit_ = 0;
  std::uint64_t last_step_ = 0;
  bool is_exhausted_ = false;
};

}  // namespace tidegate::code
