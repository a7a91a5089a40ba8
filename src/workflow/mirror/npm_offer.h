#pragma once

// What the mirror may serve of an npm package. Nothing means that the inquiry's report says why.

#include <map>
#include <optional>

#include "workflow/mirror/checked_archive.h"
#include "workflow/mirror/inquiry.h"
#include "workflow/npm/registry_access.h"

namespace tidegate::mirror {

struct NpmOffer {
  /// Both are newest first. At least one is allowed.
  std::vector<npm::KnownRelease> allowed;
  std::vector<Withheld> withheld;
  /// Each names an allowed release.
  std::map<std::string, std::string> tags;
};

std::optional<NpmOffer> OfferNpmPackage(Inquiry& inquiry, const PackageId& package);
std::optional<npm::KnownRelease> OfferNpmRelease(Inquiry& inquiry, const Release& release);
std::optional<Payload> OfferNpmArchive(Inquiry& inquiry, CheckedArchives& archives,
                                       const Release& release);

}  // namespace tidegate::mirror
