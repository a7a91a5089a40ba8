#include "resolver/project_files.h"

namespace tidegate {

using MaybeText = Result<std::optional<std::string>>;

ProjectFiles ProjectFiles::OnHost(const Path& folder) {
  const auto read = [folder](std::string_view path, std::uint64_t max_bytes) -> MaybeText {
    if (!Exists(folder / path)) return std::nullopt;
    return TRY(ReadFile(folder / path, max_bytes));
  };
  const auto list = [folder](bool wants_folders, std::string_view path) {
    std::vector<std::string> names;
    const Result<std::vector<Path>> entries = ListDirectory(folder / path);
    for (const Path& entry : entries ? *entries : std::vector<Path>()) {
      std::error_code ignored;
      if (is_directory(symlink_status(entry, ignored)) == wants_folders)
        names.push_back(entry.filename());
    }
    return names;
  };
  return {folder, read, std::bind_front(list, true), std::bind_front(list, false)};
}

ProjectFiles ProjectFiles::None() {
  const auto list = [](std::string_view) { return std::vector<std::string>(); };
  return {"", [](std::string_view, std::uint64_t) -> MaybeText { return std::nullopt; }, list,
          list};
}

ProjectFiles ProjectFiles::With(std::string path, std::string content) const {
  ProjectFiles changed = *this;
  changed.read = [others = read, path = std::move(path), content = std::move(content)](
                     std::string_view wanted, std::uint64_t max_bytes) -> MaybeText {
    if (wanted == path) return content;
    return others(wanted, max_bytes);
  };
  return changed;
}

}  // namespace tidegate
