#include "runtime/input/git_ignore.h"

#include <algorithm>
#include <ranges>

#include "core/digest.h"
#include "core/limits.h"
#include "core/process.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate {
namespace {

/// As in git, a file of settings that cannot be read is an empty one.
std::string GitSettingsIn(const Path& file) {
  const Result<std::string> text = ReadFile(file, limits::kManifestBytes);
  return text ? std::string(WithoutBom(*text)) : "";
}

Path ExpandGitPath(std::string_view text, const Path& base) {
  if (Consume(text, "~/")) return Path(GetEnv("HOME").value_or("/")) / text;
  return base / text;
}

/// The values of git's configuration files, by lower-case "section.key". The last one read wins.
class GitConfig {
 public:
  explicit GitConfig(Path git_folder) : git_folder_(std::move(git_folder)) {}

  void Read(const Path& file) {
    // Includes may form a cycle.
    if (++files_read_ > 64) return;
    const std::string text = GitSettingsIn(file);
    std::string_view header;
    for (std::string_view line : Words(text, "\r\n")) {
      line = Trim(line);
      if (Consume(line, "[")) std::tie(header, line) = Cut(line, "]");
      const auto [name, value] = Cut(line, "=");
      const std::string key = ToLower(fmt::format("{}.{}", header, Trim(name)));
      if (key.ends_with(".path") && Includes(header, file)) {
        Read(ExpandGitPath(Unquoted(value), file.parent_path()));
      } else {
        values_[key] = Contains(line, "=") ? Unquoted(value) : "true";
      }
    }
  }

  std::string Get(const std::string& key) const {
    const auto found = values_.find(key);
    return found == values_.end() ? "" : found->second;
  }

 private:
  static std::string Unquoted(std::string_view value) {
    std::string plain;
    bool is_quoted = false;
    for (const char c : value) {
      if (!is_quoted && (c == '#' || c == ';')) break;
      if (c == '"') {
        is_quoted = !is_quoted;
      } else {
        plain += c;
      }
    }
    return std::string(Trim(plain));
  }

  bool Includes(std::string_view header, const Path& file) const {
    const auto [section, quoted] = Cut(header, " ");
    if (ToLower(section) != "includeif") return ToLower(header) == "include";
    const std::string condition = Unquoted(quoted);
    const auto [kind, place] = Cut(condition, ":");
    if (kind != "gitdir" && kind != "gitdir/i") return false;
    const Path base = place.starts_with("./") ? file.parent_path() : "**";
    const std::string pattern = ExpandGitPath(place, base).lexically_normal();
    return PathPattern(pattern + (place.ends_with('/') ? "**" : ""), kind == "gitdir/i")
        .Matches(git_folder_.string());
  }

  Path git_folder_;
  std::map<std::string, std::string> values_;
  int files_read_ = 0;
};

/// Reads the entries of an index of version 2, 3 or 4, as gitformat-index(5) describes them.
class GitIndexReader {
 public:
  GitIndexReader(std::string_view bytes, HashAlgorithm algorithm)
      : rest_(bytes), id_bytes_(algorithm == HashAlgorithm::kSha1 ? 20 : 32) {}

  Result<std::map<std::string, std::string>> Read() {
    const bool is_index = TRY(Take(4)) == "DIRC";
    const std::uint32_t version = TRY(Number(4));
    if (!is_index || version < 2 || version > 4) return Unreadable();
    std::map<std::string, std::string> entries;
    std::string path;
    for (std::uint32_t left = TRY(Number(4)); left > 0; --left) {
      const std::string_view id = TRY(ReadEntry(version == 4, path));
      path_bytes_ += path.size();
      if (path_bytes_ > limits::kGiB) return Unreadable();
      std::string& hex = entries[path];
      hex.clear();
      for (const char byte : id) hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    }
    return entries;
  }

 private:
  static Error Unreadable() { return {Code::kBadInput, "it is damaged, or of an unknown version"}; }

  /// Returns the object's id, and turns the previous entry's `path` into this one's.
  Result<std::string_view> ReadEntry(bool shares_prefixes, std::string& path) {
    constexpr std::size_t kStatBytes = 40;
    constexpr std::uint32_t kHasMoreFlags = 0x4000;
    const std::size_t before = rest_.size();
    const std::string_view id = TRY(Take(kStatBytes + id_bytes_)).substr(kStatBytes);
    if ((TRY(Number(2)) & kHasMoreFlags) != 0) TRY(Take(2));
    const std::size_t dropped = shares_prefixes ? TRY(VariableNumber()) : path.size();
    if (dropped > path.size()) return Unreadable();
    path.resize(path.size() - dropped);
    path += TRY(Take(rest_.find('\0')));
    TRY(Take(shares_prefixes ? 1 : 8 - ((before - rest_.size()) % 8)));
    return id;
  }

  Result<std::string_view> Take(std::size_t size) {
    if (size > rest_.size()) return Unreadable();
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  Result<std::uint32_t> Number(std::size_t size) {
    std::uint32_t number = 0;
    for (const char byte : TRY(Take(size)))
      number = (number << 8) | static_cast<unsigned char>(byte);
    return number;
  }

  Result<std::size_t> VariableNumber() {
    for (std::size_t number = 0;; number = (number + 1) << 7) {
      const std::uint32_t byte = TRY(Number(1));
      number |= byte & 0x7f;
      if (byte < 0x80) return number;
    }
  }

  std::string_view rest_;
  std::size_t id_bytes_;
  std::uint64_t path_bytes_ = 0;
};

/// Spaces at the end of a line count only if a backslash escapes them.
std::string_view WithoutLooseSpaces(std::string_view line) {
  std::size_t end = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == ' ') continue;
    if (line[at] == '\\') ++at;
    end = at + 1;
  }
  return line.substr(0, end);
}

}  // namespace

/// What decides, beside .gitignore files, which files of a work tree git ignores.
struct GitRepository {
  /// Reads the one whose work tree is `top`. If that has no .git, only the user's settings apply.
  static Result<GitRepository> Open(const Path& top);

  /// Whether the index has this path, or one below it.
  bool Tracks(const std::string& path) const;
  /// Whether the index has this content at this path, line endings aside.
  bool TracksContent(const std::string& path, std::string_view content) const;

  /// The user's and the repository's own lists of patterns; the later outranks the earlier.
  std::vector<Path> exclude_files;
  bool ignores_case = false;
  HashAlgorithm algorithm = HashAlgorithm::kSha1;
  /// Object ids in hex, by path.
  std::map<std::string, std::string> index;
};

Result<GitRepository> GitRepository::Open(const Path& top) {
  // In a submodule or a linked work tree, .git is a file that names the folder.
  const std::string pointer = GitSettingsIn(top / ".git");
  const Path folder =
      (top / (pointer.empty() ? ".git" : Trim(Cut(pointer, "gitdir:").second))).lexically_normal();
  const Path common = folder / Trim(GitSettingsIn(folder / "commondir"));
  const Path home = GetEnv("HOME").value_or("/");
  const Path user = Path(GetEnv("XDG_CONFIG_HOME").value_or(home / ".config")) / "git";

  GitConfig config(folder);
  config.Read(GetEnv("GIT_CONFIG_SYSTEM").value_or("/etc/gitconfig"));
  config.Read(user / "config");
  config.Read(GetEnv("GIT_CONFIG_GLOBAL").value_or(home / ".gitconfig"));
  config.Read(common / "config");
  const std::string excludes = config.Get("core.excludesfile");
  GitRepository repository{
      .exclude_files = {excludes.empty() ? user / "ignore" : ExpandGitPath(excludes, top),
                        common / "info/exclude"},
      .ignores_case =
          std::ranges::count(Words("true yes on 1"), ToLower(config.Get("core.ignorecase"))) > 0};
  if (config.Get("extensions.objectformat") == "sha256")
    repository.algorithm = HashAlgorithm::kSha256;

  const Path index_file = folder / "index";
  if (!Exists(index_file)) return repository;
  const std::string bytes = TRY(ReadFile(index_file, limits::kGiB));
  repository.index = TRY(GitIndexReader(bytes, repository.algorithm)
                             .Read()
                             .While(index_file.string())
                             .Hint("if `git status` fails too, remove it and run `git reset`"));
  return repository;
}

bool GitRepository::Tracks(const std::string& path) const {
  const auto below = index.lower_bound(path + '/');
  return index.contains(path) || (below != index.end() && below->first.starts_with(path + '/'));
}

bool GitRepository::TracksContent(const std::string& path, std::string_view content) const {
  const auto entry = index.find(path);
  const auto is_it = [&](std::string_view text) {
    const std::string object = fmt::format("blob {}{}{}", text.size(), '\0', text);
    return Hash::Of(algorithm, object).Hex() == entry->second;
  };
  return entry != index.end() && (is_it(content) || is_it(ReplaceAll(content, "\r\n", "\n")));
}

Result<GitIgnore> GitIgnore::Open(const Path& folder) {
  GitIgnore git;
  std::error_code error;
  git.root_ = std::filesystem::canonical(folder, error);
  if (error) {
    return Error(Code::kBadInput, "cannot open {}: {}", folder.string(), error.message())
        .Hint("name a folder");
  }
  git.top_ = git.root_;
  while (git.top_.has_relative_path() && !Exists(git.top_ / ".git"))
    git.top_ = git.top_.parent_path();
  if (Exists(git.top_ / ".git")) {
    const Folder& root = *TRY(git.FolderAt(git.root_));
    if (!root.is_excluded || root.repository->Tracks(root.path)) return git;
  }
  git.top_ = git.root_;
  git.folders_.clear();
  return git;
}

Result<bool> GitIgnore::Ignores(const std::string& path, bool is_folder) {
  const Folder& folder = *TRY(FolderAt((root_ / path).parent_path()));
  return folder.Excludes(BaseName(path), is_folder) &&
         !folder.repository->Tracks(JoinPath(folder.path, BaseName(path)));
}

Result<bool> GitIgnore::TracksContent(const std::string& path, std::string_view content) {
  const Folder& folder = *TRY(FolderAt((root_ / path).parent_path()));
  return folder.repository->TracksContent(JoinPath(folder.path, BaseName(path)), content);
}

bool GitIgnore::Folder::Excludes(std::string_view name, bool is_folder) const {
  if (is_excluded) return true;
  const std::string entry = JoinPath(path, name);
  for (const Folder* folder = this; folder != nullptr; folder = folder->parent) {
    const std::string_view relative =
        std::string_view(entry).substr(folder->path.empty() ? 0 : folder->path.size() + 1);
    for (const Line& line : std::views::reverse(folder->lines)) {
      if ((is_folder || !line.is_for_folders) && line.pattern.Matches(relative))
        return !line.is_negated;
    }
  }
  return false;
}

Status GitIgnore::AddLines(const Path& file, Folder& folder) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return Ok{};
  const std::string text = TRY(ReadFile(file, limits::kManifestBytes)
                                   .Hint("without it, what git ignores cannot be left out"));
  for (std::string_view line : Split(WithoutBom(text), "\n")) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    line = WithoutLooseSpaces(line);
    if (line.empty() || line.starts_with('#')) continue;
    const bool is_negated = Consume(line, "!");
    const bool is_for_folders = line.ends_with('/');
    if (is_for_folders) line.remove_suffix(1);
    std::string glob = Contains(line, "/") ? "" : "**/";
    Consume(line, "/");
    glob += line;
    folder.lines.push_back(
        {PathPattern(glob, folder.repository->ignores_case), is_negated, is_for_folders});
  }
  return Ok{};
}

Result<const GitIgnore::Folder*> GitIgnore::FolderAt(const Path& place) {
  if (const auto known = folders_.find(place); known != folders_.end()) return &known->second;
  Folder folder;
  if (place == top_ || Exists(place / ".git")) {
    folder.repository = std::make_shared<GitRepository>(TRY(GitRepository::Open(place)));
    for (const Path& file : folder.repository->exclude_files) TRY(AddLines(file, folder));
  } else {
    folder.parent = TRY(FolderAt(place.parent_path()));
    folder.repository = folder.parent->repository;
    folder.path = JoinPath(folder.parent->path, place.filename().string());
    folder.is_excluded = folder.parent->Excludes(place.filename().string(), true);
  }
  std::error_code ignored;
  // Git follows no link to a .gitignore.
  if (!std::filesystem::is_symlink(place / ".gitignore", ignored))
    TRY(AddLines(place / ".gitignore", folder));
  return &folders_.emplace(place, std::move(folder)).first->second;
}

}  // namespace tidegate
