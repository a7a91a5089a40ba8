#include "verifier/pypi/startup_code.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "core/unicode.h"
#include "verifier/pypi/namespace_line.h"

namespace tidegate::pypi {
namespace {

/// Those of Python's str.splitlines(). An import can hide behind any of them, even in a comment.
constexpr std::u32string_view kLineBreaks = U"\n\r\v\f\x1C\x1D\x1E\x85\x2028\x2029";
/// The rest of what str.rstrip() removes.
constexpr std::u32string_view kSpaces =
    U" \t\x1F\xA0\x1680\x2000\x2001\x2002\x2003\x2004\x2005\x2006\x2007\x2008\x2009\x200A\x202F"
    U"\x205F\x3000";

}  // namespace

std::vector<PthLine> ReadPthFile(std::string_view text) {
  const std::u32string decoded = DecodeUtf8(WithoutBom(text));
  std::vector<PthLine> lines;
  for (std::u32string_view rest = decoded; !rest.empty();) {
    const std::u32string_view line = rest.substr(0, rest.find_first_of(kLineBreaks));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    const std::u32string_view stripped = line.substr(0, line.find_last_not_of(kSpaces) + 1);
    if (line.starts_with(U"import ") || line.starts_with(U"import\t")) {
      lines.push_back({true, EncodeUtf8(line)});
    } else if (!stripped.empty() && !line.starts_with('#')) {
      lines.push_back({false, EncodeUtf8(stripped)});
    }
  }
  return lines;
}

namespace {

/// site.py imports the first two, and Debian's own sitecustomize the third.
constexpr std::array<std::string_view, 3> kHookModules = {"sitecustomize", "usercustomize",
                                                          "apport_python_hook"};
/// How each implementation names its folder in lib, before the version.
constexpr std::array<std::string_view, 4> kPythonFolders = {"python3.", "pypy3.", "graalpy",
                                                            "pyston3."};
/// Stands for every such folder in a location.
constexpr std::string_view kAnyPython = "python3.N";
/// Where .pth files take effect. Debian's site.py adds the dist-packages, even in a venv. The last
/// three are those of Windows and of PyPy before 3.8.
constexpr std::array<std::string_view, 7> kSiteFolders = {"lib/python3.N/site-packages",
                                                          "lib/python3.N/dist-packages",
                                                          "lib/python3/dist-packages",
                                                          "local/lib/python3.N/dist-packages",
                                                          "Lib/site-packages",
                                                          "lib/site-packages",
                                                          "site-packages"};
constexpr std::uint64_t kLongestShownBytes = limits::kMiB / 4;

bool IsPythonFolder(std::string_view name) {
  // A free-threaded build's folder ends in t.
  if (name.ends_with('t')) name.remove_suffix(1);
  return std::ranges::any_of(kPythonFolders, [name](std::string_view prefix) {
    return name.size() > prefix.size() && name.starts_with(prefix) &&
           name.find_first_not_of("0123456789.", prefix.size()) == std::string_view::npos;
  });
}

std::string ForAnyPython(std::string_view location) {
  std::vector<std::string_view> names = Split(location, "/");
  std::ranges::replace_if(names, IsPythonFolder, kAnyPython);
  return Join(names, "/");
}

/// Where a .pth line leads, from the environment's root. Nothing if that is outside it.
std::optional<std::string> FolderAddedBy(std::string_view line, std::string_view site_folder) {
  const std::string base = Consume(line, "/") ? "" : JoinPath(kVenvFolder, site_folder);
  const std::optional<std::string> path = ResolvePath(base, line);
  if (!path || !IsWithin(*path, kVenvFolder)) return std::nullopt;
  const std::string inside = path->substr(std::min(path->size(), kVenvFolder.size() + 1));
  return inside == "lib64" ? "lib" : ForAnyPython(ThroughLib64(inside));
}

/// Installers write launchers of any name into bin, and differ in which .data folders they leave.
bool MayHoldUnlistedFiles(const std::string& folder) {
  return folder == "bin" || Contains(folder + '/', ".data/");
}

class StartupSearch {
 public:
  explicit StartupSearch(const std::vector<WheelFile>& files) {
    for (const WheelFile& file : files)
      files_.emplace(ForAnyPython(file.Location(kAnyPython)), &file);
  }

  Result<std::vector<StartupCode>> Run() && {
    for (const std::string_view site : kSiteFolders) {
      search_path_.emplace(site);
      for (const auto& [location, file] : StartingWith(std::string(site) + '/')) {
        // Hidden files too: the mirror serves Pythons from before 2024, which read them.
        if (!location.ends_with(".pth") || ParentOf(location) != site) continue;
        TRY(ReadPth(location, *file));
      }
    }
    for (const std::string& folder : search_path_) {
      ReportArchivesAt(folder);
      for (const std::string_view module : kHookModules) TRY(ReportModule(folder, module));
    }
    return std::vector(found_.begin(), found_.end());
  }

 private:
  using Files = std::multimap<std::string, const WheelFile*, std::less<>>;

  std::ranges::subrange<Files::const_iterator> StartingWith(const std::string& prefix) const {
    // No UTF-8 holds this byte.
    return {files_.lower_bound(prefix), files_.lower_bound(prefix + '\xFF')};
  }

  void Report(std::string_view location, std::string code) {
    found_.insert({RelativePath(kSiteFolders.front(), location), std::move(code)});
  }

  void Describe(std::string_view location, const WheelFile& file, std::string_view what) {
    Report(location, fmt::format("<{} of {} bytes, sha256:{}>", what, file.content.size(),
                                 file.sha256.Hex()));
  }

  /// Nothing if it is too long to show, or not UTF-8.
  Result<std::optional<std::string>> TextOf(const WheelFile& file) {
    if (file.content.size() > kLongestShownBytes) return std::nullopt;
    read_bytes_ += file.content.size();
    if (read_bytes_ > limits::kManifestBytes) {
      return Error(Code::kUnsafeArchive, "more than {} of code would run whenever Python starts",
                   HumanSize(limits::kManifestBytes));
    }
    std::string text = TRY(file.content.ReadAll());
    if (!IsUtf8(text)) return std::nullopt;
    return text;
  }

  /// Such a line makes a module without running its source, but that would load an extension.
  bool OnlyDeclaresNamespace(std::string_view line, std::string_view site_folder) const {
    const std::optional<std::string> folder = NamespaceDeclaredBy(line);
    if (!folder) return false;
    const std::string stem = JoinPath(site_folder, *folder);
    const auto is_extension = [](const Files::value_type& file) {
      return file.first.ends_with(".so") || file.first.ends_with(".pyd");
    };
    return std::ranges::none_of(StartingWith(stem + '.'), is_extension) &&
           std::ranges::none_of(StartingWith(stem + "/__init__."), is_extension);
  }

  Status ReadPth(std::string_view location, const WheelFile& file) {
    const std::optional<std::string> text = TRY(TextOf(file));
    if (!text) {
      Describe(location, file, "a path file");
      return Ok{};
    }
    std::vector<std::string> shown;
    for (PthLine& line : ReadPthFile(*text)) {
      if (line.is_import && OnlyDeclaresNamespace(line.text, ParentOf(location))) continue;
      const auto folder =
          line.is_import ? std::nullopt : FolderAddedBy(line.text, ParentOf(location));
      if (folder) search_path_.insert(*folder);
      if (!folder || MayHoldUnlistedFiles(*folder)) shown.push_back(std::move(line.text));
    }
    if (!shown.empty()) Report(location, Join(shown, "\n"));
    return Ok{};
  }

  /// Python imports from a zip on sys.path, and from a folder inside one.
  void ReportArchivesAt(std::string_view folder) {
    folder = folder.substr(0, 2 * limits::kPathBytes);
    for (; !folder.empty(); folder = ParentOf(folder)) {
      const auto [first, last] = files_.equal_range(folder);
      for (const auto& [location, file] : std::ranges::subrange(first, last)) {
        Describe(location, *file, "an archive on sys.path");
      }
    }
  }

  /// In every form: source, bytecode, extension, package, and cached bytecode, which Python may
  /// run without a look at the source beside it.
  Status ReportModule(std::string_view folder, std::string_view module) {
    const std::string stem = JoinPath(folder, module);
    const std::string cached = JoinPath(folder, fmt::format("__pycache__/{}.", module));
    for (const std::string& prefix : {stem + '.', stem + '/', cached}) {
      for (const auto& [location, file] : StartingWith(prefix)) {
        const bool is_source = location.ends_with(".py");
        if (!is_source && !location.ends_with(".pyc") && !location.ends_with(".so")) continue;
        std::optional<std::string> text;
        if (is_source) text = TRY(TextOf(*file));
        if (text) {
          Report(location, *std::move(text));
        } else {
          Describe(location, *file, "a module");
        }
      }
    }
    return Ok{};
  }

  Files files_;
  std::set<std::string> search_path_;
  std::set<StartupCode> found_;
  std::uint64_t read_bytes_ = 0;
};

}  // namespace

Result<std::vector<StartupCode>> FindStartupCode(const std::vector<WheelFile>& files) {
  return StartupSearch(files).Run();
}

}  // namespace tidegate::pypi
