#include "workflow/run/exports.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <map>
#include <random>
#include <tuple>

#include "core/atomic_file.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "gate/finding.h"
#include "runtime/input/app_tree.h"
#include "runtime/input/credentials.h"

namespace tidegate {
namespace {

/// What the output folder has where a file or link would go.
struct Occupant {
  /// Nothing if there is no such file or link.
  std::optional<FileTree> node;
  bool is_newer_than_run = false;
};

enum class ExportStep : std::uint8_t {
  kWrite,
  /// It is there already.
  kKeep,
  /// The command did not change it, and what the user did to it stands.
  kSkip,
  kChangedOnBothSides,
  /// The command wrote it without seeing the file that it would replace.
  kNeverShown,
};

/// Whether it lies where tools put what they can make again.
bool IsBuildOutput(std::string_view path) {
  static const std::vector<std::string_view> names =
      Words("dist build out coverage htmlcov .coverage .next .nuxt .output .svelte-kit");
  return std::ranges::any_of(Words(path, "/"), [](std::string_view name) {
    return IsCache(name) || std::ranges::count(names, name) > 0 || name.ends_with(".egg-info") ||
           name.ends_with(".tsbuildinfo");
  });
}

/// An ignored file may be last week's bundle, or the only copy of a database.
bool MayReplaceUnseen(const ExportBase& base, const std::vector<std::string>& exports,
                      const std::string& path) {
  if (std::ranges::count(exports, path) > 0) return true;
  const auto hidden = base.input.hidden.find(path);
  const CredentialFile kind = KindOfCredentialFile(path);
  if (kind == CredentialFile::kLogins || kind == CredentialFile::kPrivate ||
      (hidden != base.input.hidden.end() && hidden->second != Hidden::kIgnored)) {
    return false;
  }
  return IsBuildOutput(path) || std::ranges::any_of(exports, [&](const std::string& folder) {
           return !folder.empty() && IsWithin(path, folder);
         });
}

/// What to do with `node`, which the command left at `path`, and which one of `exports` covers.
Result<ExportStep> ChooseExportStep(const ExportBase& base, const std::vector<std::string>& exports,
                                    const std::string& path, const FileTree& node,
                                    const Occupant& occupant) {
  const FileTree* before = base.input.files.Find(path);
  if (before != nullptr && (base.is_in_place || occupant.is_newer_than_run) &&
      TRY(AreSame(*before, node))) {
    return ExportStep::kSkip;
  }
  if (occupant.node && TRY(AreSame(*occupant.node, node))) return ExportStep::kKeep;
  if (base.is_in_place && before != nullptr && !before->is_directory()) {
    if (base.input.hidden.contains(path)) return ExportStep::kNeverShown;
    const bool is_as_it_was = occupant.node && !base.diverged.contains(path) &&
                              TRY(HaveSameBytes(*before, *occupant.node));
    return is_as_it_was ? ExportStep::kWrite : ExportStep::kChangedOnBothSides;
  }
  if (!occupant.node) return ExportStep::kWrite;
  if (occupant.is_newer_than_run) return ExportStep::kChangedOnBothSides;
  return !base.is_in_place || MayReplaceUnseen(base, exports, path) ? ExportStep::kWrite
                                                                    : ExportStep::kNeverShown;
}

/// Sorted, so a folder comes before what it holds.
using ExportList = std::map<std::string, const FileTree*>;

std::int64_t Nanoseconds(const timespec& time) {
  return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
}

Result<std::optional<std::string>> ReadLinkAt(int folder, const std::string& path) {
  std::array<char, PATH_MAX> target{};
  const ssize_t size = readlinkat(folder, path.c_str(), target.data(), target.size());
  if (size >= 0) return std::string(target.data(), size);
  if (errno == EINVAL || errno == ENOENT || errno == ENOTDIR) return std::nullopt;
  return Error::FromErrno("read " + path);
}

/// A link that is harmless among the sandbox's files can still go through one that was in `folder`
/// before. So each is also followed through the folder as it will be, once all are placed.
std::set<std::string> EscapingLinks(const FileTree& app, const ExportList& list, int folder) {
  const auto find_escaping = [&list](const LinkReader& read_link) {
    std::set<std::string> paths;
    for (const auto& [path, node] : list) {
      if (node->kind() == FileTree::Kind::kSymlink && !LinkStaysInside(read_link, path))
        paths.insert(path);
    }
    return paths;
  };
  std::set<std::string> escaping =
      find_escaping([&](const std::string& path) { return ReadLinkIn(app, path); });
  escaping.merge(find_escaping([&](const std::string& path) {
    const bool is_placed = list.contains(path) && !escaping.contains(path);
    return is_placed ? ReadLinkIn(app, path) : ReadLinkAt(folder, path);
  }));
  return escaping;
}

/// `mode`, executable for those who may read it, or for no one.
std::uint32_t WithExecuteBits(std::uint32_t mode, bool is_executable) {
  if (((mode & S_IXUSR) != 0) == is_executable) return mode;
  return is_executable ? mode | ((mode & 0444U) >> 2) : mode & 0666U;
}

bool IsExecutable(const FileTree& node) {
  return (node.mode() & S_IXUSR) != 0;
}

Result<ExportedFile> DescribeExport(const std::string& path, const FileTree& node) {
  if (!node.is_file())
    return ExportedFile{.path = path, .link_target = TRY(node.content().ReadAll())};
  return ExportedFile{path, node.content().size(), IsExecutable(node), TRY(DigestOf(node))};
}

class Exporter {
 public:
  Exporter(const Path& path, int root, std::int64_t opened_at_ns, const ExportBase& base,
           std::vector<ExportedFile>& exported, std::vector<Withheld>& withheld)
      : path_(path),
        root_(root),
        opened_at_ns_(opened_at_ns),
        base_(base),
        exported_(exported),
        withheld_(withheld) {}

  Status Export(const FileTree& app, const std::vector<std::string>& paths,
                std::uint64_t max_bytes) {
    // All is decided first: replacing one name of a file changes the time of its others.
    for (const auto& [path, node] : List(app, paths)) TRY(Plan(paths, path, *node));
    if (size_bytes_ > max_bytes) {
      return Error(Code::kUnavailable, "the files to export are {}, past the limit of {} MiB",
                   HumanSize(size_bytes_), max_bytes >> 20)
          .Hint("raise --max-export, or export less");
    }
    ExportList placed;
    for (const auto& [path, item] : plan_) {
      if (item.step == ExportStep::kWrite || item.step == ExportStep::kKeep)
        placed.emplace(path, item.node);
    }
    const std::set<std::string> escaping = EscapingLinks(app, placed, root_);
    for (const auto& [path, item] : plan_) {
      if (escaping.contains(path)) {
        withheld_.push_back({path, "it is a link that may lead out of the output folder"});
      } else if (item.node->is_directory()) {
        TRY(EnterFolder(path, true));
      } else {
        TRY(Carry(app, path, item).While("exporting " + (path_ / path).string()));
      }
    }
    if (conflicts_.empty()) return Ok{};
    return Error(Code::kUnavailable, "{} in {} would have been lost, and stayed: {}",
                 Count(conflicts_.size(), "file"), path_.string(),
                 FirstFew(conflicts_, ", ", kMostPathsNamed))
        .Hint("merge in the command's version, which lies beside each as NAME.sandbox");
  }

 private:
  /// Tells whether a name still holds what it did.
  using Stamp = std::tuple<ino_t, off_t, std::int64_t>;
  struct Item {
    const FileTree* node = nullptr;
    ExportStep step = ExportStep::kWrite;
    Stamp stamp;
  };

  static Stamp StampAt(int folder, const std::string& name) {
    struct stat status{};
    fstatat(folder, name.c_str(), &status, AT_SYMLINK_NOFOLLOW);
    return {status.st_ino, status.st_size, Nanoseconds(status.st_mtim)};
  }

  /// Why the guest must put nothing there, or null. The folder itself is asked, since the input
  /// does not list what lies inside an ignored one.
  const char* WhyOffLimits(const std::string& path, const FileTree& node) const {
    if (IsInGitFolder(path)) return "nothing of a .git folder is exported";
    std::error_code ignored;
    if (node.is_directory() && std::filesystem::equivalent(path_ / path, base_.home, ignored))
      return "it is tidegate's home";
    if (!base_.is_in_place) return nullptr;
    if (node.is_directory() && IsVirtualEnvironment(root_, path.c_str())) return kNotShown;
    if (!base_.input.left_out.contains(path)) return nullptr;
    const auto hidden = base_.input.hidden.find(path);
    const bool is_replaceable = hidden != base_.input.hidden.end() &&
                                (hidden->second != Hidden::kCredentials || !node.is_directory());
    return is_replaceable ? nullptr : kNotShown;
  }

  ExportList List(const FileTree& app, const std::vector<std::string>& paths) {
    ExportList list;
    const auto is_wanted = [&](const std::string& path) {
      return std::ranges::any_of(paths, [&](const std::string& wanted) {
        return wanted.empty() || IsWithin(path, wanted) || IsWithin(wanted, path);
      });
    };
    WalkTree(app, "", [&](const std::string& path, const FileTree& node) {
      if (!is_wanted(path)) return false;
      if (const char* reason = WhyOffLimits(path, node); reason != nullptr) {
        withheld_.push_back({path, reason});
        return false;
      }
      const auto covers = [&](const std::string& top) {
        return top.empty() || IsWithin(path, top);
      };
      if (std::ranges::any_of(paths, covers)) list.emplace(path, &node);
      return true;
    });
    return list;
  }

  Status Plan(const std::vector<std::string>& exports, const std::string& path,
              const FileTree& node) {
    if (node.is_directory()) {
      const FileTree* before = base_.input.files.Find(path);
      if (!base_.is_in_place || before == nullptr || !before->is_directory()) plan_[path] = {&node};
      return Ok{};
    }
    const Result<UniqueFd> folder = EnterFolder(ParentOf(path), false);
    const int parent = folder ? folder->get() : -1;
    const std::string name(BaseName(path));
    const Stamp stamp = StampAt(parent, name);
    const Occupant occupant = TRY(OccupantAt(parent, name).While((path_ / path).string()));
    const ExportStep step = TRY(ChooseExportStep(base_, exports, path, node, occupant));
    if (step == ExportStep::kSkip) return Ok{};
    plan_[path] = {&node, step, stamp};
    size_bytes_ += node.content().size();
    return Ok{};
  }

  Result<Occupant> OccupantAt(int folder, const std::string& name) const {
    struct stat status{};
    if (fstatat(folder, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return Occupant{};
    Occupant occupant{.is_newer_than_run = Nanoseconds(status.st_ctim) > opened_at_ns_};
    if (S_ISREG(status.st_mode)) {
      UniqueFd file(openat(folder, name.c_str(), kReadFlags));
      if (!file) return Error::FromErrno("read it");
      occupant.node = FileTree::File(TRY(Content::OfWholeFile(std::move(file))),
                                     (status.st_mode & S_IXUSR) != 0 ? 0755 : 0644);
    } else if (std::optional<std::string> target = TRY(ReadLinkAt(folder, name))) {
      occupant.node = FileTree::Symlink(*std::move(target));
    }
    return occupant;
  }

  Status Carry(const FileTree& app, const std::string& path, const Item& item) {
    if (item.step == ExportStep::kKeep) {
      exported_.push_back(TRY(DescribeExport(path, *item.node)));
      return Ok{};
    }
    const UniqueFd folder = TRY(EnterFolder(ParentOf(path), true));
    if (item.step == ExportStep::kWrite &&
        StampAt(folder.get(), std::string(BaseName(path))) == item.stamp) {
      return Place(folder.get(), path, path, *item.node);
    }
    conflicts_.push_back(path);
    withheld_.push_back({path, item.step == ExportStep::kNeverShown
                                   ? "the command was not shown what is there; --include shows it"
                                   : "both you and the command changed it"});
    std::string beside = path + ".sandbox";
    for (int number = 2; app.Find(beside) != nullptr ||
                         StampAt(folder.get(), std::string(BaseName(beside))) != Stamp();
         ++number) {
      beside = fmt::format("{}.sandbox{}", path, number);
    }
    // As in git's own copies, a link becomes a file that holds its target.
    return Place(folder.get(), path, beside,
                 item.node->is_file() ? *item.node : FileTree::File(item.node->content()));
  }

  /// Makes the file or link under another name, then renames it. That replaces a link at its name,
  /// hard or symbolic, where opening the name would write through it.
  Status Place(int folder, const std::string& path, const std::string& destination,
               const FileTree& node) {
    const std::string staged = fmt::format(".tidegate-{:08x}", std::random_device()());
    Status placed = Stage(folder, staged, path, node);
    if (placed &&
        renameat(folder, staged.c_str(), folder, std::string(BaseName(destination)).c_str()) != 0) {
      placed = Error::FromErrno("replace it").Hint("remove it, or give --output a new folder");
    }
    if (!placed) {
      unlinkat(folder, staged.c_str(), 0);
      return placed;
    }
    exported_.push_back(TRY(DescribeExport(destination, node)));
    return Ok{};
  }

  Status Stage(int folder, const std::string& staged, const std::string& path,
               const FileTree& node) const {
    if (!node.is_file()) {
      const std::string target = TRY(node.content().ReadAll());
      if (symlinkat(target.c_str(), folder, staged.c_str()) == 0) return Ok{};
      return Error::FromErrno("create it");
    }
    const std::string name(BaseName(path));
    struct stat old{};
    const bool replaces_file =
        fstatat(folder, name.c_str(), &old, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(old.st_mode);
    const std::uint32_t mode = WithExecuteBits(ModeInInput(path, node.mode()), IsExecutable(node));
    const UniqueFd file(openat(folder, staged.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                               replaces_file ? 0600 : mode));
    if (!file) return Error::FromErrno("create it");
    TRY(node.content().CopyTo([&](std::string_view piece) { return WriteAll(file.get(), piece); }));
    if (!replaces_file) return Ok{};
    CopyAccess(UniqueFd(openat(folder, name.c_str(), kReadFlags)).get(), file.get());
    const FileTree* before = base_.is_in_place ? base_.input.files.Find(path) : nullptr;
    if ((before == nullptr || before->mode() != node.mode()) && fstat(file.get(), &old) == 0)
      fchmod(file.get(), WithExecuteBits(old.st_mode & 0777U, IsExecutable(node)));
    return Ok{};
  }

  /// So that a private file's copy is private too.
  std::uint32_t ModeInInput(const std::string& path, std::uint32_t usual) const {
    const auto found = base_.input.modes.find(path);
    return found == base_.input.modes.end() ? usual : found->second;
  }

  Result<UniqueFd> EnterFolder(std::string_view path, bool creates) const {
    constexpr int kFlags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    UniqueFd folder(openat(root_, ".", kFlags));
    std::string reached;
    for (const std::string_view piece : Words(path, "/")) {
      const std::string name(piece);
      reached = JoinPath(reached, name);
      const std::string shown = path_ / reached;
      if (creates && mkdirat(folder.get(), name.c_str(), ModeInInput(reached, 0755) | 0700U) != 0 &&
          errno != EEXIST) {
        return Error::FromErrno("create " + shown);
      }
      const int next = openat(folder.get(), name.c_str(), kFlags);
      if (next < 0 && errno != ENOTDIR) return Error::FromErrno("open " + shown);
      if (next < 0) {
        return Error(Code::kBadInput, "cannot export into {}, which is a link or a file", shown)
            .Hint("remove it, or give --output a new folder");
      }
      folder = UniqueFd(next);
    }
    return folder;
  }

  static constexpr int kReadFlags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;

  const Path& path_;
  int root_;
  std::int64_t opened_at_ns_;
  const ExportBase& base_;
  std::vector<ExportedFile>& exported_;
  std::vector<Withheld>& withheld_;
  std::map<std::string, Item> plan_;
  std::uint64_t size_bytes_ = 0;
  std::vector<std::string> conflicts_;
};

}  // namespace

Result<OutputFolder> OutputFolder::Open(const Path& path) {
  constexpr std::string_view kHint = "give --output a folder that you can write to";
  TRY(MakeDirectories(path).Hint(kHint));
  UniqueFd root(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!root) return Error::FromErrno("write to " + path.string()).Hint(std::string(kHint));
  const UniqueFd probe = TRY(CreateScratchFile(path).Hint(kHint));
  struct stat status{};
  fstat(probe.get(), &status);
  return OutputFolder(path, std::move(root), Nanoseconds(status.st_ctim));
}

bool OutputFolder::Is(const Path& folder) const {
  std::error_code ignored;
  return std::filesystem::equivalent(path_, folder, ignored);
}

Status OutputFolder::Export(const FileTree& app, const ExportBase& base,
                            const std::vector<std::string>& paths, std::uint64_t max_bytes,
                            std::vector<ExportedFile>& exported,
                            std::vector<Withheld>& withheld) const {
  return Exporter(path_, root_.get(), opened_at_ns_, base, exported, withheld)
      .Export(app, paths, max_bytes);
}

}  // namespace tidegate
