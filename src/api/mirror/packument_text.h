#pragma once

#include <string>

#include "workflow/mirror/npm_offer.h"

namespace tidegate::api {

struct PackumentForm {
  /// Where the mirror is, with a final slash.
  std::string base_url;
  /// Without dates, licences and scripts.
  bool is_abbreviated = false;
  /// Whether to explain withheld versions among the dist-tags, which pnpm and Yarn 1 print.
  bool explains_in_tags = false;
};

std::string PackumentText(const mirror::NpmOffer& offer, const PackumentForm& form);
Json ManifestJson(const Release& release, const npm::ReleaseFacts& facts,
                  const PackumentForm& form);
Json TagsJson(const mirror::NpmOffer& offer);

}  // namespace tidegate::api
