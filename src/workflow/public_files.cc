#include "workflow/public_files.h"

#include "resolver/public_text.h"
#include "workflow/npm/public_files.h"
#include "workflow/pypi/public_files.h"

namespace tidegate {

Result<std::string> PublicText(const std::string& path, const std::string& bytes) {
  for (const auto public_text : {npm::PublicText, pypi::PublicText}) {
    if (std::optional<std::string> text = TRY(public_text(path, bytes))) return *std::move(text);
  }
  return PublicParts(path, bytes);
}

Result<std::string> WithoutCredentials(const std::string& path, const std::string& bytes) {
  // Settings hold tokens outside URLs too, under keys that only their ecosystem knows.
  const bool is_settings =
      path.ends_with("rc") || path.ends_with(".yml") || path.ends_with(".yaml");
  return is_settings ? PublicText(path, bytes) : PublicParts(path, bytes);
}

}  // namespace tidegate
