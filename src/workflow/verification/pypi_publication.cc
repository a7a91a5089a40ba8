#include "workflow/verification/publications.h"

namespace tidegate {
namespace {

bool ShareReleaseLine(const pypi::Version& a, const pypi::Version& b) {
  static const pypi::Version zero = *pypi::Version::Parse("0");
  return a.SharesPrefix(b, a.SharesPrefix(zero, 1) ? 2 : 1);
}

Timestamp UploadTimeOf(const pypi::IndexRelease& release) {
  const auto first = release.FindFile([](const pypi::FileRecord& /*file*/) { return true; });
  return first ? ParseTimestamp(first->uploaded).value_or(0) : 0;
}

bool IsPlatformWheel(std::string_view filename) {
  return filename.ends_with(".whl") && !filename.ends_with("-any.whl");
}

}  // namespace

std::shared_ptr<const Publication> DescribePublication(
    const std::vector<pypi::IndexRelease>& listing, const pypi::IndexRelease& release,
    const pypi::IndexFile& file) {
  Lineage lineage(file.uploaded.value_or(0));
  for (std::size_t index = &release - listing.data() + 1; index < listing.size(); ++index) {
    const pypi::Version& version = listing[index].version();
    if (!version.IsPrerelease() && !lineage.Offer(index, UploadTimeOf(listing[index]),
                                                  ShareReleaseLine(version, release.version()))) {
      break;
    }
  }
  Publication publication{.has_provenance = file.has_provenance};
  // Projects often attest only their wheels, or only their source, so like is compared with like.
  const bool is_wheel = file.filename.ends_with(".whl");
  const auto is_attested_alike = [&](const pypi::FileRecord& other) {
    return !other.provenance.empty() && other.filename.ends_with(".whl") == is_wheel;
  };
  // A pure wheel is compared with a pure one, whatever else was published beside that.
  const auto is_native_alike = [&](const pypi::FileRecord& other) {
    return IsPlatformWheel(file.filename) && IsPlatformWheel(other.filename);
  };
  for (const std::size_t index : lineage.chosen()) {
    const pypi::IndexRelease& earlier = listing[index];
    publication.earlier.push_back(
        {.version = earlier.version().ToString(),
         .is_compatible = ShareReleaseLine(earlier.version(), release.version()),
         .has_provenance = earlier.FindFile(is_attested_alike).has_value(),
         .is_for_platform = earlier.FindFile(is_native_alike).has_value()});
  }
  return std::make_shared<const Publication>(std::move(publication));
}

}  // namespace tidegate
