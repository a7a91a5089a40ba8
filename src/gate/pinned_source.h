#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/integrity.h"
#include "core/json_reader.h"
#include "core/json_writer.h"

namespace tidegate {

/// A package's place outside the registries, with a pin that leaves its host no say in the content.
/// That is what lets a reviewer approve it before anything is fetched.
struct PinnedSource {
  /// `address` is spelled as for git or a package manager, and is reached over https if it names
  /// ssh. Nothing unless `commit` is a whole SHA-1, and the address is one that the host would ask.
  static std::optional<PinnedSource> OfRepository(std::string_view address, std::string_view commit,
                                                  std::string_view folder = {});
  static std::optional<PinnedSource> OfArchive(std::string_view url, const Integrity& integrity,
                                               std::string_view folder = {});
  static PinnedSource FromJson(JsonView json);

  /// These hold no secret. An approval is bound to the location and the pin.
  Json ToJson() const;
  /// Such as "git+https://host/repository#folder".
  std::string Location() const;
  /// As SPDX spells a download location, with the commit.
  std::string WithCommit() const;
  /// Eight hex digits that tell it from another source of the same release.
  std::string Label() const;
  bool operator==(const PinnedSource&) const = default;

  bool is_repository = false;
  /// With no login or query.
  std::string url;
  /// The commit in hex, or the archive's hash as Subresource Integrity spells it.
  std::string pin;
  /// Where in it the package lies; empty for the top.
  std::string folder;
};

}  // namespace tidegate
