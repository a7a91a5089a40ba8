#include "cli/package_arguments.h"

#include <algorithm>

#include "core/text.h"
#include "workflow/package_spec.h"

namespace tidegate::cli {

Result<PackageSource> ParsePackageSource(std::vector<std::string> arguments) {
  if (arguments.empty()) return PackageSource{.project = "."};
  const auto other = std::ranges::find_if_not(arguments, PackageSpec::LooksLikeOne);
  if (other == arguments.end()) return PackageSource{.specs = std::move(arguments)};
  if (!Exists(*other)) {
    return Error(Code::kBadInput, "{} does not exist, and names no ecosystem", *other)
        .Hint(fmt::format("name a project's folder or lockfile, or write npm:{0} or pypi:{0}",
                          *other));
  }
  if (arguments.size() == 1) return PackageSource{.project = *other};
  return Error(Code::kBadInput, "a project cannot be given with other arguments")
      .Hint("give either specs or one project");
}

Result<npm::Omit> ParseOmit(const std::vector<std::string>& values) {
  npm::Omit omit;
  const std::string all = Join(values, ",");
  for (const std::string_view group : Words(all, ",")) {
    if (group == "dev") {
      omit.dev = true;
    } else if (group == "optional") {
      omit.optional = true;
    } else if (group == "peer") {
      omit.peer = true;
    } else {
      return Error(Code::kBadInput, "--omit does not know '{}'", group)
          .Hint("give dev, optional or peer");
    }
  }
  return omit;
}

}  // namespace tidegate::cli
