#include "resolver/project_files.h"

namespace tidegate {

ProjectFiles ProjectFiles::OnHost(const Path& folder) {
  return {folder,
          [folder](std::string_view path,
                   std::uint64_t max_bytes) -> Result<std::optional<std::string>> {
            if (!Exists(folder / path)) return std::nullopt;
            return TRY(ReadFile(folder / path, max_bytes));
          }};
}

}  // namespace tidegate
