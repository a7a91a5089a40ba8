#include "runtime/input/input_folder.h"

#include <algorithm>
#include <ranges>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "gate/finding.h"
#include "runtime/input/app_tree.h"
#include "runtime/input/credentials.h"
#include "runtime/input/git_ignore.h"

namespace tidegate {
namespace {

/// The values of --include.
class Includes {
 public:
  static Result<Includes> Parse(const std::vector<std::string>& texts) {
    Includes includes;
    for (const std::string& text : texts) {
      const Result<std::string> clean = CleanPath(text);
      if (text.empty() || text.starts_with('/') || !clean) {
        return Error(Code::kBadInput, "cannot include '{:.200}': it is no path in the input", text)
            .Hint("name it from the input's folder, as in `--include dist`");
      }
      const std::string glob = clean->empty() ? "*" : *clean;
      const bool spells_name = BaseName(glob).find_first_not_of('*') != std::string_view::npos;
      includes.globs_.push_back({text, PathPattern(glob), spells_name});
    }
    return includes;
  }

  /// Whether one names this path or a folder above it.
  bool Cover(std::string_view path) const {
    for (; !path.empty(); path = ParentOf(path)) {
      if (Any([&](const Glob& glob) { return glob.pattern.Matches(path); })) return true;
    }
    return false;
  }
  bool Spell(std::string_view path) const {
    return Any([&](const Glob& glob) { return glob.spells_name && glob.pattern.Matches(path); });
  }
  bool MayLieBelow(std::string_view folder) const {
    return Any([&](const Glob& glob) { return glob.pattern.MayMatchBelow(folder); });
  }

  void WarnOfUnused(const FileTree& files, Progress& progress) const {
    for (const Glob& glob : globs_) {
      bool is_used = false;
      WalkTree(files, "", [&](const std::string& path, const FileTree& /*node*/) {
        is_used = is_used || glob.pattern.Matches(path);
        return !is_used && glob.pattern.MayMatchBelow(path);
      });
      if (!is_used) progress.Note(fmt::format("Warning: --include {} adds nothing", glob.text));
    }
  }

 private:
  struct Glob {
    std::string text;
    PathPattern pattern;
    bool spells_name = false;
  };

  bool Any(const std::function<bool(const Glob&)>& holds) const {
    return std::ranges::any_of(globs_, holds);
  }

  std::vector<Glob> globs_;
};

class InputReader {
 public:
  InputReader(GitIgnore git, const Includes& includes)
      : git_(std::move(git)), includes_(includes) {}

  Result<InputFolder> Read(const Path& folder, const Path& home, Spool& spool) {
    const auto admits = [&](const std::string& path, bool is_folder) -> Result<bool> {
      std::error_code ignored;
      if (!is_folder || !std::filesystem::equivalent(folder / path, home, ignored))
        return Admits(path, is_folder);
      hidden_[path] = Hidden::kCredentials;
      return false;
    };
    InputFolder input{TRY(ReadHostFolder(folder, spool, admits))};
    // Innermost first.
    for (const std::string& path : std::views::reverse(searched_)) {
      const FileTree* found = input.files.Find(path);
      if (found == nullptr || !found->children().empty()) continue;
      input.files.Remove(path);
      hidden_.erase(hidden_.lower_bound(path + '/'), hidden_.lower_bound(path + '0'));
      hidden_[path] = Hidden::kIgnored;
    }
    std::vector<std::string> suspects;
    WalkTree(input.files, "", [&](const std::string& path, const FileTree& node) {
      if (node.is_file() && KindOfCredentialFile(path) != CredentialFile::kNone)
        suspects.push_back(path);
      return true;
    });
    for (const std::string& path : suspects) {
      if (!includes_.Spell(path)) TRY(HideCredentials(path, input.files));
    }
    for (const auto& [path, reason] : hidden_) input.left_out.insert(path);
    input.hidden = std::move(hidden_);
    return input;
  }

 private:
  Result<bool> Admits(const std::string& path, bool is_folder) {
    if (!TRY(git_.Ignores(path, is_folder)) || includes_.Cover(path)) return true;
    if (is_folder && includes_.MayLieBelow(path)) {
      searched_.push_back(path);
      return true;
    }
    hidden_[path] = Hidden::kIgnored;
    return false;
  }

  Status HideCredentials(const std::string& path, FileTree& files) {
    const FileTree& file = *files.Find(path);
    const CredentialFile kind = KindOfCredentialFile(path);
    bool is_secret = kind == CredentialFile::kLogins || kind == CredentialFile::kPrivate;
    if (kind != CredentialFile::kLogins && file.content().size() <= limits::kProjectFileBytes) {
      const std::string text = TRY(file.content().ReadAll());
      if (kind == CredentialFile::kSettings) {
        std::string plain = RedactedSettings(path, text);
        if (plain == text) return Ok{};
        files.Put(path, FileTree::File(Content(std::move(plain)), file.mode()));
        hidden_[path] = Hidden::kRedacted;
        return Ok{};
      }
      is_secret = (is_secret || HoldsPrivateKey(text)) && !TRY(git_.TracksContent(path, text));
    }
    if (!is_secret) return Ok{};
    files.Remove(path);
    hidden_[path] = Hidden::kCredentials;
    return Ok{};
  }

  GitIgnore git_;
  const Includes& includes_;
  std::map<std::string, Hidden> hidden_;
  /// Ignored folders that were entered only to look for what is included.
  std::vector<std::string> searched_;
};

void NoteHidden(const InputFolder& input, Hidden reason, std::string_view what,
                Progress& progress) {
  std::vector<std::string> paths;
  for (const auto& [path, its_reason] : input.hidden) {
    if (its_reason == reason && !IsCache(BaseName(path))) paths.push_back(path);
  }
  if (paths.empty()) return;
  std::ranges::stable_sort(paths, {},
                           [](const auto& path) { return std::ranges::count(path, '/'); });
  progress.Note(fmt::format("{}: {} (`--include PATH` shows one)", what,
                            FirstFew(paths, ", ", kMostPathsNamed)));
}

}  // namespace

std::string_view NameOf(Hidden reason) {
  if (reason == Hidden::kIgnored) return "ignored";
  return reason == Hidden::kCredentials ? "credentials" : "redacted";
}

Result<InputFolder> InputFolder::Read(const Path& folder, const std::vector<std::string>& includes,
                                      const Path& home, Spool& spool, Progress& progress) {
  const Includes globs = TRY(Includes::Parse(includes));
  InputFolder input =
      TRY(InputReader(TRY(GitIgnore::Open(folder)), globs).Read(folder, home, spool));
  NoteHidden(input, Hidden::kIgnored, "Left out of the input, as git ignores them", progress);
  NoteHidden(input, Hidden::kCredentials, "Left out of the input, as credentials", progress);
  NoteHidden(input, Hidden::kRedacted, "Left out the tokens and passwords in", progress);
  globs.WarnOfUnused(input.files, progress);
  return input;
}

}  // namespace tidegate
