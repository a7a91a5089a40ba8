#include "workflow/base/base_files.h"

#include <algorithm>
#include <set>

#include "core/debian/traits.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "imagebuild/file_tree.h"
#include "registry-mirror/debian/package_record.h"
#include "registry-mirror/debian/stanza.h"

namespace tidegate {
namespace {

constexpr std::size_t kLongestVersion = 24;

std::string LeadingVersion(std::string_view text) {
  text = text.substr(0, kLongestVersion);
  text = text.substr(0, text.find_first_not_of("0123456789."));
  while (text.ends_with('.')) text.remove_suffix(1);
  return Contains(text, ".") && IsDigit(text.front()) ? std::string(text) : "";
}

Status AddInstalled(std::string_view status, std::set<Release>& packages) {
  for (const std::string_view paragraph : Split(status, "\n\n")) {
    const debian::Stanza stanza(Trim(paragraph));
    const std::string_view state = stanza["Status"];
    if (stanza["Package"].empty() || state.ends_with("not-installed") ||
        state.ends_with("config-files"))
      continue;
    // To pass over it would hide a package from the policy and from SBOMs.
    PackageId package = TRY(PackageId::Parse(debian::kEcosystem, stanza["Package"]));
    if (!debian::IsValidVersion(stanza["Version"]))
      return Error(Code::kUnsafeArchive, "{} has no valid version", package.name());
    packages.insert({std::move(package), std::string(stanza["Version"])});
    if (packages.size() > limits::kPackagesInTree)
      return Error(Code::kUnsafeArchive, "it lists over {} packages", limits::kPackagesInTree);
  }
  return Ok{};
}

}  // namespace

bool BaseFiles::HasFile(std::string_view path) const {
  const FileTree* node = FindThroughLinks(root_, path);
  return node != nullptr && node->is_file();
}

std::vector<std::string> BaseFiles::NamesIn(std::string_view folder) const {
  std::vector<std::string> names;
  if (const FileTree* node = FindThroughLinks(root_, folder)) {
    for (const auto& [name, child] : node->children()) names.push_back(name);
  }
  return names;
}

std::string BaseFiles::Real(std::string_view path) const {
  const Result<std::string> real = RealPath(root_, path);
  return real && !real->empty() && root_.Find(*real) != nullptr ? "/" + *real : "";
}

std::string BaseFiles::Which(std::string_view command) const {
  for (const std::string_view folder : Words(search_path_, ":")) {
    std::string path = JoinPath(folder, command);
    const FileTree* node = FindThroughLinks(root_, path);
    if (node != nullptr && node->is_file() && (node->mode() & 0111) != 0) return path;
  }
  return {};
}

Result<std::string> BaseFiles::Text(std::string_view path) const {
  if (!HasFile(path)) return "";
  const Content& content = FindThroughLinks(root_, path)->content();
  if (content.size() <= limits::kProjectFileBytes) return content.ReadAll();
  return Error(Code::kUnsafeArchive, "{:.200} is larger than {}", path,
               HumanSize(limits::kProjectFileBytes));
}

Result<std::string> BaseFiles::VersionAfter(std::string_view path, std::string_view marker) const {
  if (!HasFile(path)) return "";
  const Content& content = FindThroughLinks(root_, path)->content();
  for (std::uint64_t offset = 0; offset < content.size(); offset += limits::kMiB) {
    // Pieces overlap, so that a match that starts in one is whole in it.
    const std::uint64_t size_bytes =
        std::min(content.size() - offset, limits::kMiB + marker.size() + kLongestVersion);
    const std::string piece = TRY(content.Slice(offset, size_bytes).ReadAll());
    for (std::size_t at = piece.find(marker); at < limits::kMiB; at = piece.find(marker, at + 1)) {
      std::string version = LeadingVersion(std::string_view(piece).substr(at + marker.size()));
      if (!version.empty()) return version;
    }
  }
  return "";
}

Result<std::vector<Release>> BaseFiles::DebianPackages() const {
  std::vector<std::string> paths = {"/var/lib/dpkg/status"};
  // Distroless images have a file for each package instead.
  for (const std::string& name : NamesIn("/var/lib/dpkg/status.d")) {
    if (!name.ends_with(".md5sums")) paths.push_back("/var/lib/dpkg/status.d/" + name);
  }
  std::set<Release> packages;
  for (const std::string& path : paths)
    TRY(AddInstalled(TRY(Text(path)), packages).As(Code::kUnsafeArchive).While(path));
  return std::vector(packages.begin(), packages.end());
}

}  // namespace tidegate
