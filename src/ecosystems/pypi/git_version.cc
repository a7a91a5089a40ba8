#include "ecosystems/pypi/git_version.h"

#include <algorithm>
#include <map>
#include <vector>

#include "core/limits.h"
#include "core/pypi/core_metadata.h"
#include "core/pypi/version.h"
#include "core/text.h"

namespace tidegate::pypi {
namespace {

std::string GitTextIn(const Path& file) {
  const Result<std::string> text = ReadFile(file, limits::kProjectFileBytes);
  return text ? std::string(Trim(*text)) : "";
}

/// Of "v1.2" or "name-1.2".
std::optional<Version> VersionInTag(std::string_view tag) {
  std::optional<Version> version = Version::Parse(tag.substr(tag.rfind('-') + 1));
  if (!version || version->precision() < 2) version = Version::Parse(tag);
  return version;
}

std::string VersionAfter(const Version& tagged) {
  std::string text = tagged.Public().ToString();
  if (Contains(text, ".dev")) return text;
  const std::size_t start = text.find_last_not_of("0123456789") + 1;
  return fmt::format("{}{}.dev0", text.substr(0, start),
                     ParseUnsigned(text.substr(start)).value_or(0) + 1);
}

/// Object ids by the names of refs. For a packed tag, that of the commit which it annotates.
std::map<std::string, std::string> RefsIn(const Path& repository) {
  std::map<std::string, std::string> refs;
  std::string last;
  const std::string packed = GitTextIn(repository / "packed-refs");
  for (std::string_view line : NonEmptyLines(packed)) {
    if (!Consume(line, "^")) last = Cut(line, " ").second;
    refs[last] = Cut(line, " ").first;
  }
  const Result<std::vector<Path>> loose = ListDirectory(repository / "refs/tags");
  for (const Path& file : loose ? *loose : std::vector<Path>())
    refs["refs/tags/" + file.filename().string()] = GitTextIn(file);
  return refs;
}

std::optional<std::string> VersionByTags(const Path& top) {
  // In a submodule or a linked work tree, .git is a file that names the folder.
  const std::string pointer = GitTextIn(top / ".git");
  const Path own = top / (pointer.empty() ? ".git" : Trim(Cut(pointer, "gitdir:").second));
  const Path shared = own / GitTextIn(own / "commondir");
  std::map<std::string, std::string> refs = RefsIn(shared);
  std::string head = GitTextIn(own / "HEAD");
  if (head.starts_with("ref: refs/")) {
    const std::string branch(Cut(head, " ").second);
    head = GitTextIn(shared / branch);
    if (head.empty()) head = refs[branch];
  }
  std::optional<std::pair<bool, Version>> best;
  for (const auto& [name, id] : refs) {
    if (!name.starts_with("refs/tags/")) continue;
    if (const std::optional<Version> version = VersionInTag(Cut(name, "refs/tags/").second))
      best = std::max(best, std::optional(std::pair(id == head, *version)));
  }
  if (!best) return std::nullopt;
  return best->first ? best->second.ToString() : VersionAfter(best->second);
}

}  // namespace

std::optional<std::string> VersionOfCheckout(const Path& folder) {
  if (const auto packed = CoreMetadata::Parse(GitTextIn(folder / "PKG-INFO"))) {
    if (const auto version = Version::Parse(packed->First("Version"))) return version->ToString();
  }
  const std::string archival = GitTextIn(folder / ".git_archival.txt");
  const std::string_view described = Cut(Cut(archival, "describe-name: ").second, "\n").first;
  if (const auto exact = Version::Parse(described)) return exact->ToString();
  if (const auto before = Version::Parse(Cut(described, "-").first)) return VersionAfter(*before);

  std::error_code ignored;
  Path top = std::filesystem::weakly_canonical(folder, ignored);
  while (top.has_relative_path() && !Exists(top / ".git")) top = top.parent_path();
  return VersionByTags(top);
}

}  // namespace tidegate::pypi
