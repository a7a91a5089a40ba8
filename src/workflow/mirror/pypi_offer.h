#pragma once

// What the mirror may serve of a Python package, for every platform. Nothing means that the
// inquiry's report says why.

#include <optional>

#include "registry-mirror/pypi/release.h"
#include "workflow/mirror/checked_archive.h"
#include "workflow/mirror/inquiry.h"

namespace tidegate::mirror {

struct PypiOffer {
  struct Allowed {
    std::string version;
    /// At least one, each with a hash.
    std::vector<pypi::IndexFile> files;
  };
  /// A release of which no file is allowed.
  struct Left : Withheld {
    std::vector<pypi::IndexFile> files;
  };

  /// Both are newest first. At least one is allowed.
  std::vector<Allowed> allowed;
  std::vector<Left> withheld;
};

std::optional<PypiOffer> OfferPypiProject(Inquiry& inquiry, const PackageId& package);
std::optional<Payload> OfferPypiFile(Inquiry& inquiry, CheckedArchives& archives,
                                     const PackageId& package, std::string_view filename);
/// The METADATA beside a file (PEP 658), if the index lists a hash for it.
std::optional<Payload> OfferPypiMetadata(Inquiry& inquiry, const PackageId& package,
                                         std::string_view filename);

}  // namespace tidegate::mirror
