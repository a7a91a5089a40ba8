#include "resolver/npm/resolve/source.h"

namespace tidegate::npm {

Package Package::FromManifest(Manifest manifest, JsonDocument document, JsonView record) {
  std::optional<Version> version = Version::Parse(manifest.version);
  return {.manifest = std::move(manifest),
          .version = std::move(version),
          .record = record,
          .document = std::move(document),
          .has_shrinkwrap = record["_hasShrinkwrap"].IsTrue() || record["hasShrinkwrap"].IsTrue()};
}

}  // namespace tidegate::npm
