#include <algorithm>
#include <numeric>
#include <utility>

#include "core/text.h"
#include "core/tree_path.h"
#include "verifier/code/flow.h"

namespace tidegate::code {
namespace {

/// In a package of up to this size, and in such a file that has a lead, every function is followed.
constexpr std::size_t kSmallPackageBytes = 48 << 10;
constexpr std::size_t kSmallFileBytes = 4 << 10;
constexpr std::uint32_t kMarkBits = 1U << 20;
constexpr int kMostRounds = 4;
constexpr int kDeepestImport = 150;
constexpr int kMostLayers = 8;

std::size_t SizeOfAll(const SourceFiles& files) {
  return std::accumulate(files.begin(), files.end(), std::size_t{0},
                         [](std::size_t sum, const SourceFile& file) {
                           return sum + file.text.size() + file.set_aside.size();
                         });
}

/// Tells a name in one file from the same name in another.
Name NameInFile(Name name, std::uint32_t file) {
  return name ^ (file + 1) * 0x9e3779b1U;
}

}  // namespace

Flow::Flow(SourceFiles& files, DeedLog& log, Addresses& addresses)
    : files_(files),
      log_(log),
      addresses_(addresses),
      size_bytes_(SizeOfAll(files)),
      heap_((16U << 20) + size_bytes_ * 4),
      sinks_(heap_, log),
      modules_(files.size()),
      globals_(heap_.NewObject()),
      last_step_(1'000'000 + size_bytes_) {}

void Flow::Run() {
  const auto count = static_cast<std::uint32_t>(files_.size());
  IndexModules();
  SwitchTo({});
  if (size_bytes_ > kSmallPackageBytes) marked_names_.resize(kMarkBits / 64);
  MarkName(Outline::kLead, true);
  if (std::ranges::any_of(files_,
                          [](const SourceFile& file) { return file.outline.has_network; })) {
    MarkName(Outline::kNetworkLead, true);
  }
  has_keys_ =
      std::ranges::any_of(files_, [](const SourceFile& file) { return file.outline.has_keys; });
  for (int round = 0; round == 0 || (round < kMostRounds && has_new_marks_); ++round) {
    has_new_marks_ = false;
    for (std::uint32_t file = 0; file < count; ++file) {
      if (modules_[file].is_loaded || !files_[file].is_root) continue;
      if (files_[file].outline.has_lead ||
          UsesMarkedName(file, 0, files_[file].outline.names.size())) {
        Load(file);
      }
    }
    RunWaiting();
    MarkAliases();
  }
  // One function may send what another, further down, has put aside.
  const std::size_t closures = has_stored_secret_ ? closures_.size() : 0;
  for (std::uint32_t closure = 0; closure < closures && steps_ < last_step_; ++closure) {
    if (closures_[closure].effects.sends && SyntaxOf(closure).runs < 10) Enter(closure, nullptr);
  }
  sinks_.EndPackage(files_);
  if (heap_.has_refused()) sinks_.Note(CodeDeed::Kind::kTooIntricate, {});
}

void Flow::RunWaiting() {
  std::vector<std::uint32_t> passed_over;
  while (!waiting_.empty()) {
    for (const std::uint32_t closure : std::exchange(waiting_, {})) {
      const FunctionSyntax& function = SyntaxOf(closure);
      if (closures_[closure].has_run || (function.runs > 0 && function.size_bytes > 4000)) continue;
      if (!IsWorthReading(closure)) {
        passed_over.push_back(closure);
        continue;
      }
      sinks_.effects = {};
      Enter(closure, nullptr);
      if (closures_[closure].effects.sends) Construct(closure);
    }
  }
  waiting_ = std::move(passed_over);
}

void Flow::MarkAliases() {
  for (const Alias& alias : std::vector(aliases_)) {
    const Value module =
        alias.value.Is(Kind::kImported) ? imported_[alias.value.id].first : alias.value;
    if (module.Is(Kind::kModule) && !modules_[module.id].is_loaded) continue;
    SwitchTo({.file = alias.file});
    Value value = Exports(Resolved(alias.value));
    if (value.Is(Kind::kFunction)) value = closures_[value.id].result;
    if (IsWidelyTelling(value)) MarkName(alias.name, false);
  }
}

bool Flow::IsWorthReading(std::uint32_t closure) {
  const SourceFile& file = files_[closures_[closure].file];
  const Outline::Body* const body = SyntaxOf(closure).outline;
  if (body == nullptr || file.origin) return true;
  if (file.outline.has_lead && file.text.size() < kSmallFileBytes) return true;
  // A call among its parameters is outside its body.
  const std::string_view head =
      std::string_view(file.text)
          .substr(0, body->begin)
          .substr(closures_[closure].syntax->nodes[SyntaxOf(closure).node].at)
          .substr(0, 2000);
  return head.find('(') != head.rfind('(') ||
         UsesMarkedName(closures_[closure].file, body->first_name, body->end_name);
}

bool Flow::UsesMarkedName(std::uint32_t file, std::size_t first, std::size_t end) {
  if (marked_names_.empty() || is_exhausted_) return !is_exhausted_;
  const std::uint64_t* const marks = marked_names_.data();
  const auto is_marked = [&](Name name) { return (marks[name % kMarkBits / 64] >> name % 64) & 1; };
  const Name* const names = files_[file].outline.names.data();
  const Name* const found = std::find_if(names + first, names + end, [&](Name name) {
    return (is_marked(name) | is_marked(NameInFile(name, file))) != 0;
  });
  steps_ += static_cast<std::size_t>(found - names - first) / 64;
  return found != names + end;
}

bool Flow::IsMarked(Name name) const {
  return marked_names_.empty() || (marked_names_[name % kMarkBits / 64] >> name % 64 & 1) != 0;
}

void Flow::MarkName(Name name, bool is_shared) {
  if (marked_names_.empty()) return;
  if (IsOneOf(name, "exports"_name, "default"_name)) {
    name = StemOf(file_->path);
  } else if (!is_shared) {
    name = NameInFile(name, frame_.file);
  }
  std::uint64_t& word = marked_names_[name % kMarkBits / 64];
  const std::uint64_t bit = std::uint64_t{1} << name % 64;
  has_new_marks_ = has_new_marks_ || (word & bit) == 0;
  word |= bit;
}

bool Flow::IsWidelyTelling(const Value& value) {
  const Value all = heap_.Blur(value);
  if (!IsTelling(value) || all.guesses > 2) return false;
  return !IsOneOf(value.kind, Kind::kUnknown, Kind::kObject) ||
         all.Has(taint::kEnvironment | taint::kCredentials);
}

bool Flow::IsTelling(const Value& value) {
  if (value.Is(Kind::kLibrary)) {
    // Python's "os" is in every function, and what is potent in it is a lead by name.
    const Library::Entry& entry = Known()[value.id];
    return value.taint != 0 || (entry.is_potent && !IsOneOf(entry.path, "", "os"));
  }
  return value.Is(Kind::kConnection) ||
         heap_.Blur(value).Has(taint::kEnvironment | taint::kCredentials | taint::kCredentialsPath |
                               taint::kHidden | taint::kMailAddress | taint::kWalletAddress |
                               taint::kOutsidePath | taint::kStartupPath);
}

Flow::Frame Flow::SwitchTo(Frame frame) {
  file_ = &files_[frame.file];
  module_ = &modules_[frame.file];
  return std::exchange(frame_, frame);
}

std::uint32_t Flow::AddFile(SourceFile file) {
  files_.push_back(std::move(file));
  modules_.emplace_back();
  return static_cast<std::uint32_t>(files_.size() - 1);
}

/// The module of a folder, which need not have a file.
std::uint32_t Flow::PythonFolder(const std::string& path) {
  const auto [entry, is_new] = python_modules_.emplace(path, 0);
  if (is_new) {
    entry->second = AddFile({.path = path + "/__init__.py", .language = Language::kPython});
  }
  if (modules_[entry->second].self == 0) modules_[entry->second].self = heap_.NewObject();
  return entry->second;
}

void Flow::IndexModules() {
  for (std::uint32_t file = 0; file < files_.size(); ++file) {
    std::string_view path = files_[file].path;
    if (files_[file].language == Language::kJavaScript) {
      scripts_.emplace(path, file);
    } else if (path.ends_with(".py")) {
      path.remove_suffix(3);
      python_modules_.emplace(BaseName(path) == "__init__" ? ParentOf(path) : path, file);
    }
  }
  // Backwards, so that the folders which this adds are reached too.
  for (auto entry = python_modules_.end(); entry != python_modules_.begin();) {
    const auto& [path, file] = *--entry;
    if (path.empty()) continue;
    const std::uint32_t folder = PythonFolder(std::string(ParentOf(path)));
    heap_.Set(modules_[folder].self, NameOf(BaseName(path)), {Kind::kModule, file});
  }
}

std::optional<std::uint32_t> Flow::FindJavaScript(std::string_view name) const {
  if (!name.starts_with('.')) return std::nullopt;
  const auto path = ResolvePath(ParentOf(file_->path), name);
  if (!path) return std::nullopt;
  for (const char* ending : {"", ".js", "/index.js", ".json", ".cjs", ".mjs", ".ts"}) {
    const auto found = scripts_.find(path->empty() ? "index.js" : *path + ending);
    if (found != scripts_.end()) return found->second;
  }
  return std::nullopt;
}

std::optional<std::uint32_t> Flow::FindPython(std::string_view name) const {
  const std::string_view importer = file_->path;
  std::string_view folder = name.starts_with('.') ? importer : "";
  const bool is_relative = !folder.empty();
  while (Consume(name, ".")) folder = ParentOf(folder);
  const std::string rest = ReplaceAll(name, ".", "/");
  while (true) {
    const auto found = python_modules_.find(rest.empty() ? folder : JoinPath(folder, rest));
    if (found != python_modules_.end()) return found->second;
    // The packages of a source archive may lie a folder or two down.
    const std::size_t slash = importer.find('/', folder.size() + 1);
    if (is_relative || slash == std::string_view::npos || std::ranges::count(folder, '/') > 0) {
      return std::nullopt;
    }
    folder = importer.substr(0, slash);
  }
}

Value Flow::Import(std::string_view name, Spot at, Taint spelling) {
  if (name.empty() || name.size() > 300) return {};
  if (!name.starts_with('.')) {
    const Library::Id id = Known().Find(name);
    if (id != Library::kMissing) return LibraryValue(id, {.at = at, .taint = spelling});
  }
  const auto file = IsPython() ? FindPython(name) : FindJavaScript(name);
  // Nothing else would load it.
  if (file && !files_[*file].is_root && IsTestPath(files_[*file].path)) Load(*file);
  return file ? Value{Kind::kModule, *file} : Value();
}

NodeId Flow::Parse(const Outline::Body* body) {
  if (is_exhausted_) return 0;
  const SourceFile& file = *file_;
  Syntax& syntax = module_->syntax;
  const std::size_t old_nodes = syntax.nodes.size();
  const NodeId node = IsPython() ? ParsePython(file.text, file.outline, body, syntax)
                                 : ParseJavaScript(file.text, file.outline, body, syntax);
  nodes_ += syntax.nodes.size() - old_nodes;
  if (const std::uint32_t unread = std::exchange(syntax.unread, 0); unread != 0) {
    sinks_.Note(CodeDeed::Kind::kUnread, {frame_.file, unread - 1}, kTooDeep);
  }
  return node;
}

Value Flow::RunTopLevel(std::uint32_t file, ObjectId scope) {
  modules_[file].is_loaded = true;
  modules_[file].scope = scope;
  const Frame caller = SwitchTo({file, scope, scope, {}});
  const int outer_depth = std::exchange(call_depth_, 0);
  step_limit_ = std::max(step_limit_, steps_ + 30'000);
  const NodeId block = Parse(nullptr);
  const Value last = EvaluateAll(Node(block).first);
  const Value result = heap_.Either(last, frame_.result);
  call_depth_ = outer_depth;
  SwitchTo(caller);
  return result;
}

void Flow::Load(std::uint32_t file) {
  if (modules_[file].is_loaded || depth_ > kDeepestImport) return;
  if (files_[file].set_aside.size() != 0) {
    Result<std::string> text = std::exchange(files_[file].set_aside, {}).ReadAll();
    if (!text) log_.AddUnread("no longer on the disk", files_[file].path);
    files_[file].text = text ? *std::move(text) : "";
  }
  const bool is_python = files_[file].language == Language::kPython;
  const ObjectId scope = heap_.NewObject(is_python ? 0 : globals_);
  if (!is_python) {
    const Value exports = {Kind::kObject, heap_.NewObject()};
    modules_[file].self = heap_.NewObject();
    heap_.Set(modules_[file].self, "exports"_name, exports);
    heap_.Set(scope, "exports"_name, exports);
    heap_.Set(scope, "module"_name, {Kind::kObject, modules_[file].self});
    heap_[modules_[file].self].loose = {Kind::kLibrary,
                                        Library::Of(Language::kJavaScript).Find("module")};
  }
  const Effects outer = std::exchange(sinks_.effects, {});
  const bool was_loading = std::exchange(sinks_.is_loading, true);
  ++depth_;
  const Value last = RunTopLevel(file, scope);
  --depth_;
  if (files_[file].path.ends_with(".json")) heap_.Set(modules_[file].self, "exports"_name, last);
  sinks_.EndFunction();
  sinks_.effects = outer;
  sinks_.is_loading = was_loading;
}

Value Flow::Exports(const Value& module) {
  if (!module.Is(Kind::kModule) || files_[module.id].language == Language::kPython) return module;
  Load(module.id);
  const Value* const exports = heap_.Find(modules_[module.id].self, "exports"_name);
  return exports != nullptr ? *exports : Value();
}

Value Flow::ImportName(const Value& module, const Key& key) {
  if (!module.Is(Kind::kModule) || modules_[module.id].is_loaded || IsMarked(key.name)) {
    return Member(module, key);
  }
  imported_.emplace_back(module, key);
  return {Kind::kImported, static_cast<std::uint32_t>(imported_.size() - 1)};
}

Value Flow::Resolved(Value value) {
  if (!value.Is(Kind::kImported)) return value;
  if (depth_ > kDeepestImport * 2) return {};
  // Taken out meanwhile, as two modules may each take the name from the other.
  const auto [module, key] = std::exchange(imported_[value.id], {});
  ++depth_;
  const Value member = Member(module, key);
  --depth_;
  imported_[value.id] = {module, key};
  return member;
}

std::optional<Value> Flow::ModuleMember(const Value& module, const Key& key, int depth) {
  if (module.Is(Kind::kLibrary)) {
    const Library::Id id = Known().Member(module.id, key.name);
    return id == Library::kMissing ? std::nullopt : std::optional(LibraryValue(id, key));
  }
  if (!module.Is(Kind::kModule) || depth > 2) return std::nullopt;
  const Module& source = modules_[module.id];
  const bool is_python = files_[module.id].language == Language::kPython;
  Load(module.id);
  const Value exports = Exports(module);
  if (exports.Is(Kind::kObject)) {
    if (const Value* const value = heap_.Find(exports.id, key.name)) return *value;
  }
  const Value* const variable = heap_.Own(source.scope, key.name);
  const bool is_variable = variable != nullptr;
  const Value resolved = is_variable ? Resolved(*variable) : Value();
  const Value* const submodule = is_python ? heap_.Own(source.self, key.name) : nullptr;
  if (submodule != nullptr && resolved.Is(Kind::kUnknown)) return *submodule;
  if (is_variable) return resolved;
  // By index, as a module that is loaded meanwhile may add to them.
  for (std::size_t i = 0; i < source.stars.size() && ++steps_ < last_step_; ++i) {
    if (auto value = ModuleMember(Value(source.stars[i]), key, depth + 1)) return value;
  }
  if (exports.Is(Kind::kModule) || depth > 0) return std::nullopt;
  return Member(exports, key);
}

Value Flow::EvaluateText(const Value& code, Spot at) {
  sinks_.Evaluate(at, code);
  const std::string_view text = heap_.WholeTextOf(code);
  if (text == "this" || text == "return this" || text == "return this;") return {Kind::kLibrary};
  return text.empty() ? Value() : RunText(text, at);
}

Value Flow::ParseJson(const Value& json, Spot at) {
  const std::string_view text = heap_.WholeTextOf(json);
  if (text.size() > 2000 || text.find('(') != std::string_view::npos) return heap_.Blur(json);
  const Value parsed = RunText("(" + std::string(text) + ")", at);
  return Heap::Tainted(parsed, json.taint & (taint::kHidden | taint::kBlob), json.source);
}

Value Flow::RunText(std::string_view text, Spot at) {
  if (text_depth_ >= kMostLayers || depth_ > kDeepestImport || !heap_.Afford(text.size() + 2048)) {
    sinks_.Note(CodeDeed::Kind::kTooIntricate, at);
    return {};
  }
  const SourceFile& outer = *file_;
  const std::uint32_t file = AddFile({.path = outer.path,
                                      .text = std::string(text),
                                      .language = outer.language,
                                      .origin = outer.origin.value_or(at)});
  SourceFile& inner = files_[file];
  inner.outline = OutlineOf(inner.text, inner.language, addresses_);
  if (inner.outline.unread != 0) sinks_.Note(CodeDeed::Kind::kUnread, at, kTooDeep);
  if (inner.outline.obfuscation != 0) sinks_.Note(CodeDeed::Kind::kObfuscated, at);
  ++text_depth_;
  const Value result = RunTopLevel(file, frame_.scope);
  --text_depth_;
  return result;
}

}  // namespace tidegate::code
