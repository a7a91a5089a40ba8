#include "core/pypi/core_metadata.h"

#include <algorithm>
#include <set>

#include "core/text.h"

namespace tidegate::pypi {
namespace {

constexpr std::size_t kLongestNameBytes = 200;

struct Spelling {
  std::string_view id;
  /// Separated by spaces, each as KeyOf() gives it.
  std::string_view keys;
};

constexpr Spelling kSpellings[] = {
    {"0BSD", "0bsd zeroclausebsd"},
    {"AGPL-3.0-only", "agpl3 agplv3 afferogeneralpublicv3"},
    {"AGPL-3.0-or-later", "agpl3+ agplv3+"},
    {"Apache-2.0", "apache apache2 apache20 apachev2 apachev20"},
    {"BSD-2-Clause", "bsd2 bsd2clause 2clausebsd simplifiedbsd"},
    {"BSD-3-Clause", "bsd3 bsd3clause 3clausebsd newbsd modifiedbsd revisedbsd"},
    {"BSL-1.0", "bsl10 boost10"},
    {"CC0-1.0", "cc0 cc010 cc010universalcc010publicdomaindedication"},
    {"CDDL-1.0", "cddl10"},
    {"EPL-1.0", "epl10"},
    {"EPL-2.0", "epl20"},
    {"EUPL-1.1", "eupl11"},
    {"EUPL-1.2", "eupl12"},
    {"GPL-2.0-only", "gpl2 gplv2"},
    {"GPL-2.0-or-later", "gpl2+ gplv2+"},
    {"GPL-3.0-only", "gpl3 gplv3"},
    {"GPL-3.0-or-later", "gpl3+ gplv3+"},
    {"HPND", "hpnd"},
    {"ISC", "isc iscl"},
    {"LGPL-2.0-only", "lgplv2"},
    {"LGPL-2.0-or-later", "lgplv2+"},
    {"LGPL-2.1-only", "lgplv21"},
    {"LGPL-2.1-or-later", "lgplv21+"},
    {"LGPL-3.0-only", "lgpl3 lgplv3"},
    {"LGPL-3.0-or-later", "lgpl3+ lgplv3+"},
    {"LicenseRef-Proprietary", "proprietary otherproprietary"},
    {"LicenseRef-Public-Domain", "publicdomain"},
    {"MIT", "mit expat"},
    {"MIT-0", "mit0"},
    {"MPL-1.1", "mpl11"},
    {"MPL-2.0", "mpl2 mpl20 mozillapublic20"},
    {"PostgreSQL", "postgresql"},
    {"PSF-2.0", "psf psfl pythonfoundation"},
    {"Unlicense", "unlicense"},
    {"UPL-1.0", "upl"},
    {"Zlib", "zlib zliblibpng"},
    {"ZPL-2.1", "zpl21"},
};

/// Letters, digits and "+", without filler: "The Apache License, Version 2.0" is "apache20".
std::string KeyOf(std::string_view name) {
  const std::string lower = ToLower(name);
  std::string key;
  for (const std::string_view word : Words(lower, " \t-_.,/()\"")) {
    const bool is_filler = word == "the" || word == "gnu" || word == "license" ||
                           word == "licence" || word == "software" || word == "version";
    if (!is_filler) key += word;
  }
  return key;
}

/// The SPDX id of a licence's everyday name, or nothing.
std::string_view IdOf(std::string_view name) {
  const std::string key = KeyOf(name);
  for (const Spelling& spelling : kSpellings) {
    if (std::ranges::count(Words(spelling.keys), key) > 0) return spelling.id;
  }
  return {};
}

/// Whether it is ids that have a version or variant, such as "MPL-2.0", with operators between
/// them.
bool LooksLikeSpdx(std::string_view text) {
  bool expects_id = true;
  for (const std::string_view word : Words(text, " ()")) {
    const bool is_id = IsAlphanumericOr(word, "-.+") && (Contains(word, "-") || IdOf(word) == word);
    const std::string lower = ToLower(word);
    if (expects_id ? !is_id : lower != "or" && lower != "and" && lower != "with") return false;
    expects_id = !expects_id;
  }
  return !expects_id;
}

/// One that is not known still counts, as a LicenseRef, so that it cannot hide behind another.
std::string IdOfClassifier(std::string_view name) {
  const std::string_view abbreviation = Cut(Cut(name, "(").second, ")").first;
  for (const std::string_view id : {IdOf(name), IdOf(abbreviation)}) {
    if (!id.empty()) return std::string(id);
  }
  if (name == "BSD License") return "BSD";
  if (abbreviation == "GPL" || abbreviation == "LGPL") return std::string(abbreviation);
  std::string reference(name.substr(0, kLongestNameBytes));
  std::ranges::replace_if(reference, [](char c) { return !IsAlphanumeric(c); }, '-');
  return "LicenseRef-" + Join(Words(reference, "-"), "-");
}

std::set<std::string> ClassifiedLicenses(const CoreMetadata& metadata) {
  std::set<std::string> ids;
  for (const std::string_view classifier : metadata.All("Classifier")) {
    if (!classifier.starts_with("License ::")) continue;
    const std::string_view name = Trim(Split(classifier, "::").back());
    if (name != "OSI Approved" && name != "DFSG approved") ids.insert(IdOfClassifier(name));
  }
  return ids;
}

}  // namespace

std::optional<CoreMetadata> CoreMetadata::Parse(std::string_view text) {
  CoreMetadata metadata;
  text = WithoutBom(text);
  while (!text.empty()) {
    const auto [line, rest] = Cut(text, "\n");
    text = rest;
    if (line.find_first_of(" \t") == 0 && !metadata.fields_.empty()) {
      metadata.fields_.back().second.append("\n").append(Trim(line));
      continue;
    }
    if (!Contains(line, ":")) break;
    const auto [name, value] = Cut(line, ":");
    metadata.fields_.emplace_back(ToLower(name), Trim(value));
  }
  if (metadata.First("Metadata-Version").empty()) return std::nullopt;
  return metadata;
}

std::vector<std::string_view> CoreMetadata::All(std::string_view name) const {
  const std::string wanted = ToLower(name);
  std::vector<std::string_view> values;
  for (const auto& [field, value] : fields_) {
    if (field == wanted) values.push_back(Trim(value));
  }
  return values;
}

std::string_view CoreMetadata::First(std::string_view name) const {
  const std::vector<std::string_view> values = All(name);
  return values.empty() ? "" : values.front();
}

std::string DeclaredLicense(const CoreMetadata& metadata) {
  const std::string_view expression = metadata.First("License-Expression");
  if (!expression.empty()) return std::string(expression);

  const std::string_view field = metadata.First("License");
  const bool is_short = field.size() <= kLongestNameBytes && !Contains(field, "\n");
  if (is_short && !IdOf(field).empty()) return std::string(IdOf(field));
  if (is_short && LooksLikeSpdx(field)) return std::string(field);

  // The title of a quoted licence says less than classifiers do, but more than "BSD License".
  const std::string_view title = IdOf(Cut(field, "\n").first);
  std::set<std::string> ids = ClassifiedLicenses(metadata);
  if (title.starts_with("BSD-") && ids.erase("BSD") > 0) ids.emplace(title);
  if (!ids.empty()) return Join(ids, " AND ");
  // Build tools used to write "UNKNOWN" for a field that was left out.
  return std::string(is_short && field != "UNKNOWN" ? field : title);
}

}  // namespace tidegate::pypi
