// Chooses the files of a package that could run, and reads them.

#include <algorithm>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>

#include "core/text.h"
#include "core/tree_path.h"
#include "verifier/code/code_facts.h"
#include "verifier/code/deed_log.h"
#include "verifier/code/flow.h"

namespace tidegate {
namespace code {
namespace {

constexpr std::uint64_t kLargestFileBytes = 64U << 20;
/// Values are followed among files of this size in all, of which few are in memory at once.
constexpr std::uint64_t kLargestBatchBytes = 64U << 20;
/// A file of this size is taken to hold all that it needs, and is followed alone to save memory.
constexpr std::uint64_t kSmallestBundleBytes = 1U << 20;
constexpr std::uint64_t kLargestDataBytes = 64U << 10;

std::string ExtensionOf(std::string_view path) {
  const std::string_view name = BaseName(path);
  const std::size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? "" : ToLower(name.substr(dot + 1));
}

bool IsTypeScript(std::string_view path) {
  return IsAmong(ExtensionOf(path), "ts mts cts tsx") && !Contains(BaseName(path), ".d.");
}

/// Python decodes a file as its first lines say, and some codecs turn comments into code.
bool HasOddCoding(std::string_view text) {
  std::string_view head = text.substr(0, 400);
  for (int line = 0; line < 2; ++line) {
    const auto [first, rest] = Cut(head, "\n");
    head = rest;
    const std::string comment = Trim(first).starts_with('#') ? ToLower(first) : "";
    const std::string_view coding = Cut(comment, "coding").second;
    if (!coding.starts_with(':') && !coding.starts_with('=')) continue;
    for (const std::string_view odd : {"escape", "utf-7", "utf7", "utf_7", "u7", "puny", "idna"}) {
      if (Contains(coding, odd)) return true;
    }
  }
  return false;
}

bool IsRemarkable(const Outline& outline) {
  return outline.has_lead || outline.obfuscation != 0 || outline.unread != 0;
}

class PackageReader {
 public:
  explicit PackageReader(const std::map<std::string, Content>& files) : files_(files) {}

  Result<CodeFacts> Read() && {
    TRY(FindEntryPoints());
    for (const auto& [path, content] : files_) {
      if (const auto language = TRY(LanguageOf(path, content))) TRY(Add(path, *language));
    }
    // `require` runs a file as JavaScript whatever its name ends in.
    while (!wanted_.empty()) {
      const std::string path = std::move(wanted_.extract(wanted_.begin()).value());
      TRY(Add(path, Language::kJavaScript));
    }
    Follow(batch_);
    return CodeFacts{std::move(log_).Finish(), {addresses_.begin(), addresses_.end()}};
  }

 private:
  Status FindEntryPoints() {
    const auto manifest = files_.find("package.json");
    if (manifest == files_.end() || manifest->second.size() > kLargestFileBytes) return Ok{};
    constexpr std::string_view kKeys[] = {"main", "bin", "module", "browser", "exports"};
    const auto document = ParseJsonExcerpt(TRY(manifest->second.ReadAll()), kKeys);
    if (!document) return Ok{};
    for (const std::string_view key : kKeys) WantAll((*document)[key], key != "exports", 0);
    return Ok{};
  }

  void WantAll(JsonView entry, bool may_be_anything, int depth) {
    if (const auto path = entry.String()) {
      runs_typescript_ = runs_typescript_ || IsTypeScript(*path);
      runs_tests_ = runs_tests_ || IsTestPath(*path);
      if (may_be_anything || depth <= 1) Want("", *path);
    }
    if (depth > 8) return;
    for (const auto& [key, value] : entry.Members()) {
      // Other conditions are for type checkers, and for the publisher's own tools.
      if (may_be_anything || key.starts_with('.') ||
          IsAmong(key, "default import require node browser bun module")) {
        WantAll(value, may_be_anything, key == "." ? depth : depth + 1);
      }
    }
  }

  void Want(std::string_view folder, std::string_view relative) {
    const auto path = ResolvePath(folder, relative);
    const auto file = path ? files_.find(*path) : files_.end();
    if (file == files_.end() || added_.contains(*path)) return;
    const std::string extension = ExtensionOf(*path);
    if (IsAmong(extension, "node wasm css exe sh") || path->ends_with(".d.ts")) return;
    if (extension != "json" || file->second.size() <= kLargestDataBytes) wanted_.insert(*path);
  }

  Result<std::optional<Language>> LanguageOf(const std::string& path, const Content& content) {
    const std::string extension = ExtensionOf(path);
    if (IsAmong(extension, "js cjs mjs jsx") || (runs_typescript_ && IsTypeScript(path))) {
      return Language::kJavaScript;
    }
    if (IsAmong(extension, "py pyw") || (extension == "pth" && content.size() < (1U << 20))) {
      return Language::kPython;
    }
    if (extension == "pyc" && !Contains(path, "__pycache__/") &&
        !files_.contains(path.substr(0, path.size() - 1))) {
      log_.AddUnread("compiled, with no source", path);
    }
    if (path.ends_with("/entry_points.txt") && content.size() < kLargestDataBytes) {
      runs_tests_ = runs_tests_ || Contains(TRY(content.ReadAll()), ".test");
    }
    if (!extension.empty() && !Contains(path, ".data/scripts/")) return std::nullopt;
    std::string head(std::min<std::uint64_t>(content.size(), 100), '\0');
    TRY(content.ReadAt(0, head));
    const std::string_view line = Cut(head, "\n").first;
    if (line.starts_with("#!") && Contains(line, "python")) return Language::kPython;
    if (line.starts_with("#!") && (Contains(line, "node") || Contains(line, "bun"))) {
      return Language::kJavaScript;
    }
    if (line.starts_with("#!") || line.starts_with("\x7f"
                                                   "ELF")) {
      added_.insert(path);
    }
    return std::nullopt;
  }

  Status Add(const std::string& path, Language language) {
    if (!added_.insert(path).second) return Ok{};
    const Content& content = files_.at(path);
    if (content.size() > kLargestFileBytes) {
      log_.AddUnread("too large", path);
      return Ok{};
    }
    SourceFile file = {.path = path, .text = TRY(content.ReadAll()), .language = language};
    if (language == Language::kPython && HasOddCoding(file.text)) {
      log_.AddUnread("in an encoding that can hide code", path);
    }
    if (path.ends_with(".json")) {
      file.text = "(" + file.text + ")";
      file.is_root = false;
    } else {
      file.outline = OutlineOf(file.text, language, addresses_);
    }
    for (const std::string_view relative : std::exchange(file.outline.odd_imports, {})) {
      Want(ParentOf(path), relative);
    }
    runs_tests_ = runs_tests_ || (file.outline.imports_tests && !IsTestPath(path));
    Keep(std::move(file), content);
    return Ok{};
  }

  void Keep(SourceFile file, const Content& content) {
    if (content.size() >= kSmallestBundleBytes) {
      SourceFiles bundle;
      bundle.push_back(std::move(file));
      return Follow(bundle);
    }
    if (batch_bytes_ + content.size() > kLargestBatchBytes) {
      Follow(batch_);
      batch_bytes_ = 0;
    }
    batch_bytes_ += content.size();
    if (batch_bytes_ > kSmallestBundleBytes && file.is_root && !IsRemarkable(file.outline)) {
      std::string().swap(file.text);
      file.set_aside = content;
      file.outline.names.shrink_to_fit();
    }
    batch_.push_back(std::move(file));
  }

  void Follow(SourceFiles& files) {
    bool is_needed = false;
    for (std::uint32_t index = 0; index < files.size(); ++index) {
      SourceFile& file = files[index];
      // Code that comes later may yet import a bundle.
      if (!runs_tests_ && file.text.size() < kSmallestBundleBytes && IsTestPath(file.path)) {
        file.is_root = false;
      }
      is_needed = is_needed || IsRemarkable(file.outline);
      const auto note = [&](CodeDeed::Kind kind, std::string_view subject, std::uint32_t after) {
        if (after != 0) log_.Add(kind, subject, 0, {{index, after - 1}});
      };
      note(CodeDeed::Kind::kObfuscated, "", file.outline.obfuscation);
      note(CodeDeed::Kind::kUnread, kTooDeep, file.outline.unread);
      note(CodeDeed::Kind::kNamesWallet, "", file.outline.wallet_address);
    }
    if (is_needed) Flow(files, log_, addresses_).Run();
    log_.Quote(files);
    files.clear();
  }

  const std::map<std::string, Content>& files_;
  std::set<std::string> added_;
  std::set<std::string> wanted_;
  bool runs_typescript_ = false;
  bool runs_tests_ = false;
  SourceFiles batch_;
  std::uint64_t batch_bytes_ = 0;
  DeedLog log_;
  Addresses addresses_;
};

}  // namespace
}  // namespace code

Result<CodeFacts> ReadCode(const std::map<std::string, Content>& files) {
  return code::PackageReader(files).Read();
}

}  // namespace tidegate
