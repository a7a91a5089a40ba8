#include "workflow/mirror/pypi_check.h"

#include "verifier/pypi/source_archive.h"
#include "verifier/pypi/wheel.h"
#include "verifier/surveying.h"
#include "workflow/pypi/file_access.h"
#include "workflow/pypi/needs.h"

namespace tidegate::mirror {
namespace {

struct HeldFile {
  VerifiedFile verified;
  std::shared_ptr<const UniqueFd> descriptor;
};

Result<HeldFile> HoldCached(const Store& store, const Integrity& sha256) {
  const auto descriptor = std::make_shared<const UniqueFd>(
      TRY(OpenFile(store.archives().PathOf(sha256.hashes().front()))));
  const Content content(descriptor, 0, TRY(FileSize(descriptor->get())));
  return HeldFile{TRY(VerifiedFile::Verify({{"the index", sha256}}, content)), descriptor};
}

Result<HeldFile> Hold(Context& context, const PackageId& package, const pypi::IndexFile& file) {
  const UniqueFd no_collection = TRY(context.store.HoldOffCollector());
  Result<HeldFile> held = HoldCached(context.store, *file.sha256);
  if (held) return held;
  Result<VerifiedFile> fetched = pypi::FetchFile(context, package, file, {});
  if (fetched.FailedWith(Code::kNotFound)) {
    return std::move(fetched)
        .error()
        .As(Code::kUnavailable)
        .Hint("the index lists this file but does not serve it; tell its operator");
  }
  if (!fetched) return std::move(fetched).error();
  return HoldCached(context.store, *file.sha256);
}

}  // namespace

Result<CheckedArchive> CheckPythonFile(Context& context, const Release& release,
                                       const pypi::IndexFile& file) {
  const HeldFile held = TRY(Hold(context, release.package, file));
  const Content& content = held.verified.content();
  CheckedArchive checked{.payload = {.size_bytes = content.size()}};
  Spool spool(context.store.staging());
  if (file.filename.ends_with(".whl")) {
    const pypi::Wheel wheel = TRY(pypi::Wheel::Inspect(held.verified, release, spool));
    checked.dependencies = PackagesRequiredBy(wheel.metadata());
    checked.startup_code = wheel.startup_code();
    checked.survey = SurveyOf(wheel);
  } else {
    const auto source =
        TRY(pypi::SourceArchive::Inspect(held.verified, file.filename, release, spool));
    checked.survey = SurveyOf(source);
    checked.dependencies = PackagesRequiredBy(source.metadata());
  }
  if (content.size() <= kMostBytesInMemory) {
    checked.payload.bytes = SharedBytes(TRY(content.ReadAll()));
  } else {
    checked.payload.file = held.descriptor;
  }
  return checked;
}

std::vector<PackageId> PackagesRequiredBy(std::string_view metadata) {
  std::vector<PackageId> packages;
  for (const pypi::Requirement& requirement : pypi::RequirementsIn(metadata)) {
    if (requirement.url.empty()) packages.push_back(requirement.package);
  }
  return packages;
}

}  // namespace tidegate::mirror
