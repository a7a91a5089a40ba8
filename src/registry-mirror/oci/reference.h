#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/digest.h"

namespace tidegate::oci {

/// A host, with its port if it has one, in lower case.
bool IsRegistryName(std::string_view text);
bool IsTag(std::string_view text);
/// Whether `text` starts with a registry, by Docker's rule: its first part of several has a dot or
/// a port, or is "localhost".
bool NamesRegistry(std::string_view text);

/// Docker Hub as references spell it. Like any registry it needs approving, but it has conventions
/// of its own: these two, and "library/" before a name of one part.
inline constexpr std::string_view kDockerHub = "docker.io";
/// The host that speaks the API for a registry.
std::string ApiHostOf(std::string_view registry);
/// The name under which Docker keeps a registry's login.
std::string LoginKeyOf(std::string_view registry);

/// An image in a registry. Each part is safe to put in a URL as it is.
struct Reference {
  /// Reads "registry.example/team/app:1.2@sha256:…". With neither tag nor digest, the tag is
  /// "latest". A name with no registry is put below `default_prefix`; as in Docker, a final
  /// "/library" of that applies only to names of one part.
  static Result<Reference> Parse(std::string_view text, std::string_view default_prefix = {});

  /// "registry/repository".
  std::string Name() const { return registry + "/" + repository; }
  /// What to ask the registry for: the digest if there is one, else the tag.
  std::string Selector() const { return digest ? digest->ToString() : tag; }
  std::string ToString() const;

  std::string registry;
  std::string repository;
  /// Empty if only a digest was given.
  std::string tag;
  std::optional<Digest> digest;
};

}  // namespace tidegate::oci
