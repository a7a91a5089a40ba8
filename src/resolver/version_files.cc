#include "resolver/version_files.h"

#include "core/limits.h"
#include "core/text.h"
#include "core/text_file.h"

namespace tidegate {

Result<std::vector<std::string>> ReadToolVersions(const ProjectFiles& files,
                                                  std::string_view names) {
  const std::string file = ".tool-versions";
  const std::string bytes = TRY(files.read(file, limits::kMiB)).value_or("");
  for (const ListLine& line : TRY(ReadListLines(bytes).While(files.NameOf(file)))) {
    const std::vector<std::string_view> words = Words(line.text);
    if (IsAmong(words.front(), names))
      return std::vector<std::string>(words.begin() + 1, words.end());
  }
  return std::vector<std::string>();
}

std::string LeadingNumbers(std::string_view text) {
  constexpr std::size_t kMostBytes = 20;
  text = text.substr(0, std::min(text.find_first_not_of("0123456789."), kMostBytes));
  return std::string(text.substr(0, text.find_last_not_of('.') + 1));
}

}  // namespace tidegate
