#include "api/hook/script_files.h"

#include <fnmatch.h>

#include <algorithm>

#include "core/limits.h"
#include "core/tree_path.h"

namespace tidegate::hook {
namespace {

Error ChangedFirst(std::string_view how) {
  return Error(Code::kBadInput, "{}", how)
      .Hint("run the install as a command of its own, afterwards");
}

Error FileChangedFirst(const Path& file) {
  return ChangedFirst(
      fmt::format("it may change {:.100} before it installs", file.filename().string()));
}

}  // namespace

void ScriptFiles::Write(const Path& file, std::string text, bool appends) {
  if (appends) {
    const Result<std::optional<std::string>> before = ReadOutsideProject(file);
    if (!before || (*before).value_or("").size() > limits::kMiB) return Change(file);
    text.insert(0, (*before).value_or(""));
  } else {
    changed_.erase(file);
  }
  written_[file] = std::move(text);
}

void ScriptFiles::Remove(const Path& pattern) {
  removed_.insert(pattern);
  std::erase_if(written_, [&](const auto& file) {
    return fnmatch(pattern.c_str(), file.first.c_str(), FNM_PATHNAME | FNM_LEADING_DIR) == 0;
  });
}

bool ScriptFiles::IsRemoved(const Path& path) const {
  return !written_.contains(path) && !changed_.contains(path) &&
         std::ranges::any_of(removed_, [&](const Path& pattern) {
           return fnmatch(pattern.c_str(), path.c_str(),
                          FNM_PATHNAME | FNM_PERIOD | FNM_LEADING_DIR) == 0;
         });
}

bool ScriptFiles::Has(const Path& path) const {
  return written_.contains(path) || changed_.contains(path) || (Exists(path) && !IsRemoved(path));
}

const std::string* ScriptFiles::WrittenTo(const Path& file) const {
  const auto found = written_.find(file);
  return found == written_.end() || changed_.contains(file) ? nullptr : &found->second;
}

Result<std::optional<std::string>> ScriptFiles::ReadOutsideProject(const Path& file) const {
  if (changed_.contains(file) || changed_.contains(file.filename())) return FileChangedFirst(file);
  if (const std::string* text = WrittenTo(file)) return *text;
  if (!Has(file)) return std::nullopt;
  Result<std::string> text = ReadFile(file, limits::kProjectFileBytes);
  if (!text) return std::nullopt;
  return *std::move(text);
}

Result<std::optional<std::string>> ScriptFiles::Read(const Path& file) const {
  TRY(CheckIsSettled(file.parent_path().lexically_normal()));
  std::optional<std::string> text = TRY(ReadOutsideProject(file));
  if (text || !Has(file)) return text;
  return TRY(ReadFile(file, limits::kProjectFileBytes));
}

ProjectFiles ScriptFiles::In(const Path& folder) const {
  ProjectFiles files = ProjectFiles::OnHost(folder);
  files.read = [this, folder](std::string_view path,
                              std::uint64_t /*max_bytes*/) -> Result<std::optional<std::string>> {
    const Path file = (folder / path).lexically_normal();
    if (Has(file.parent_path()) || Has(file)) return Read(file);
    return std::nullopt;
  };
  return files;
}

Status ScriptFiles::CheckIsSettled(const Path& folder) const {
  for (const auto& [tree, command] : trees_) {
    if (IsWithin(folder.relative_path().native(), tree.relative_path().native()))
      return ChangedFirst(fmt::format("`{:.100}` may change the project first", command));
  }
  const auto is_made = [&](const Path& made) {
    return IsWithin(made.relative_path().native(), folder.relative_path().native());
  };
  if (Has(folder) || std::ranges::any_of(made_, is_made)) return Ok{};
  return ChangedFirst(fmt::format("{} does not exist yet", folder.string()));
}

Status ScriptFiles::CheckIsUntouched(const Path& file) const {
  TRY(CheckIsSettled(file.parent_path()));
  if (written_.contains(file) || changed_.contains(file) || changed_.contains(file.filename()))
    return FileChangedFirst(file);
  return Ok{};
}

Status ScriptFiles::CheckGainsNoMember(const Path& root, const std::set<Path>& members,
                                       std::string_view manifest) const {
  const auto is_below = [&](const Path& file) {
    return file.filename() == manifest &&
           IsWithin(file.parent_path().parent_path().relative_path().native(),
                    root.relative_path().native());
  };
  for (const Path& file : changed_) {
    if (is_below(file)) return FileChangedFirst(file);
  }
  for (const auto& [file, text] : written_) {
    // As `npm init` and `uv init` leave it, it asks for nothing.
    if (is_below(file) && !text.empty() && text != "{}") return FileChangedFirst(file);
  }
  for (const auto& [tree, command] : trees_) {
    const Path parent = tree.parent_path();
    if (parent != root &&
        IsWithin(parent.relative_path().native(), root.relative_path().native()) &&
        std::ranges::count(members, parent, &Path::parent_path) > 0) {
      return CheckIsSettled(tree);
    }
  }
  return Ok{};
}

}  // namespace tidegate::hook
