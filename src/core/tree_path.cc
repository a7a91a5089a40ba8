#include "core/tree_path.h"

#include <algorithm>
#include <vector>

#include "core/limits.h"
#include "core/text.h"

namespace tidegate {

Result<std::string> CleanPath(std::string_view path) {
  const auto refuse = [&](std::string_view reason) {
    return Error(Code::kBadInput, "the path '{:.200}' {}", path, reason);
  };
  if (path.size() > limits::kPathBytes) return refuse("is too long");
  if (path.find('\0') != std::string_view::npos) return refuse("holds a NUL byte");
  std::string clean;
  clean.reserve(path.size());
  std::size_t depth = 0;
  for (std::string_view rest = path; !rest.empty();) {
    const auto [name, after] = Cut(rest, "/");
    rest = after;
    if (name.empty() || name == ".") continue;
    if (name == "..") return refuse("leaves its folder through '..'");
    if (name.size() > limits::kFileNameBytes) return refuse("has too long a file name");
    if (++depth > limits::kPathDepth) return refuse("is nested too deeply");
    if (!clean.empty()) clean += '/';
    clean += name;
  }
  return clean;
}

std::optional<std::string> ResolvePath(std::string_view base, std::string_view relative) {
  if (relative.starts_with('/')) return std::nullopt;
  std::vector<std::string_view> names = Words(base, "/");
  for (const std::string_view name : Words(relative, "/")) {
    if (name == "..") {
      if (names.empty()) return std::nullopt;
      names.pop_back();
    } else if (name != ".") {
      names.push_back(name);
    }
  }
  return Join(names, "/");
}

std::string RelativePath(std::string_view base, std::string_view target) {
  const std::vector<std::string_view> from = Words(base, "/");
  const std::vector<std::string_view> to = Words(target, "/");
  const auto [from_rest, to_rest] = std::ranges::mismatch(from, to);
  std::vector<std::string_view> steps(from.end() - from_rest, "..");
  steps.insert(steps.end(), to_rest, to.end());
  return steps.empty() ? "." : Join(steps, "/");
}

std::string JoinPath(std::string_view folder, std::string_view name) {
  std::string path(folder);
  if (!folder.empty() && !name.empty()) path += '/';
  return path += name;
}

std::string_view ParentOf(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? std::string_view() : path.substr(0, slash);
}

std::string_view BaseName(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

bool IsWithin(std::string_view path, std::string_view folder) {
  return folder.empty() || (Consume(path, folder) && (path.empty() || path.front() == '/'));
}

}  // namespace tidegate
