#pragma once

#include <string>

#include "cli/distribution/shipping.h"
#include "core/target.h"
#include "imagebuild/erofs_writer.h"
#include "imagebuild/oci_image.h"
#include "workflow/signing/signed_evidence.h"

namespace tidegate::test {

/// Stores and signs, under `tag`, a built image with so many layers laid over it that it has
/// `count`. The one at index N holds /app/each/N and /app/top; in the last, that says `tag`.
inline Image WithLayers(const World& world, const std::string& built, std::size_t count,
                        const std::string& tag) {
  const Store store = Must(Store::Open(world.home()));
  const ImageRecord record = Must(store.images().Find(built));
  ImageContents contents = Must(ReadImage(store.blobs(), record.digest)).contents;
  while (contents.layers.size() < count) {
    const std::string name = std::to_string(contents.layers.size());
    FileTree tree;
    tree.Put("app/each/" + name, FileTree::File(Content(std::string(5000, '\n') + name + "\n")));
    tree.Put("app/top", FileTree::File(Content(contents.layers.size() + 1 == count ? tag : name)));
    contents.layers.push_back(Must(store.blobs().Write(
        [&](const Sink& sink) { return WriteErofs(tree, kSandboxUid, sink); })));
  }
  Image image = Must(WriteImage(store.blobs(), std::move(contents)));

  SignedEvidence kept = Must(SignedEvidence::Of(record));
  const auto key = Must(attestation::SigningKey::FromPem(Slurp(world.home() / "keys/signing.pem")));
  kept.envelope = Must(attestation::Envelope::Sign(
      ReplaceAll(kept.envelope.statement, record.digest.Hex(), image.digest.Hex()), key));
  Must(store.images().Add({image.digest, Now(), kept.ToLedgerText(), {tag}}, image.Blobs()));
  return image;
}

}  // namespace tidegate::test
