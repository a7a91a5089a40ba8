#include "workflow/fleet/registry_blobs.h"

#include <chrono>
#include <thread>

#include "core/json_writer.h"
#include "core/text.h"
#include "registry-mirror/oci/media_types.h"
#include "workflow/distribution/registries.h"

namespace tidegate::fleet {
namespace {

constexpr std::string_view kEmptyJson = "{}";

Json DescriptorOf(std::string_view media_type, const Blob& blob) {
  return Json::Object(
      {{"mediaType", media_type}, {"digest", blob.digest.ToString()}, {"size", blob.size_bytes}});
}

Json EmptyDescriptor() {
  return DescriptorOf(oci::kEmptyType, {Digest::Of(kEmptyJson), kEmptyJson.size()});
}

/// Workers often put the same blob at once, and a registry may then fail one of them.
Status Persistently(const std::function<Status()>& attempt) {
  Status status = attempt();
  for (int retry = 1; retry <= 3 && !status; ++retry) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100 * retry));
    status = attempt();
  }
  return status;
}

class RegistryBlobs final : public BlobRemote {
 public:
  RegistryBlobs(std::string name, Result<oci::Client> client)
      : name_(std::move(name)), client_(std::move(client)) {}

  std::string Name() const override { return name_; }
  /// Bytes that no tag keeps are as good as gone.
  Result<bool> Has(const Blob& blob) override {
    const oci::Client client = TRY(client_);
    Result<oci::Manifest> keeper = client.GetManifest(TagOf(blob));
    if (keeper.FailedWith(Code::kNotFound)) return false;
    if (!Contains(TRY(std::move(keeper)).text, blob.digest.ToString())) return false;
    return client.HasBlob(blob.digest);
  }
  Status Get(const Blob& blob, const std::function<Result<Sink>()>& open_sink) override {
    return TRY(client_).GetBlob(blob.digest, blob.size_bytes, open_sink);
  }
  Status Put(const Blob& blob, const Content& content) override {
    const oci::Client client = TRY(client_);
    Status put = Persistently([&]() -> Status {
      TRY(client.PutBlob(blob.digest, content));
      return PointTagAt(blob, DescriptorOf("application/octet-stream", blob));
    });
    return std::move(put).As(Code::kUnavailable);
  }
  Status Release(const Blob& blob) override { return PointTagAt(blob, EmptyDescriptor()); }

 private:
  static std::string TagOf(const Blob& blob) { return "blob-" + blob.digest.Hex(); }

  Status PointTagAt(const Blob& blob, const Json& layer) const {
    const oci::Client client = TRY(client_);
    TRY(client.PutBlob(Digest::Of(kEmptyJson), Content(std::string(kEmptyJson))));
    const Json manifest = Json::Object({{"schemaVersion", 2},
                                        {"mediaType", oci::kManifestType},
                                        {"artifactType", "application/vnd.tidegate.blob.v1"},
                                        {"config", EmptyDescriptor()},
                                        {"layers", Json::Array().Push(layer)}});
    return client.PutManifest({std::string(oci::kManifestType), manifest.Compact()}, TagOf(blob));
  }

  const std::string name_;
  const Result<oci::Client> client_;
};

}  // namespace

Result<oci::Client> OpenBlobRepository(Context& context, const std::string& repository) {
  const Result<oci::Reference> reference = oci::Reference::Parse(repository);
  if (!reference || reference->Name() != repository) {
    return Error(Code::kBadInput, "'{:.200}' is not the name of a repository", repository)
        .Hint("give a host and a name in lower case, with no tag: registry.example/tidegate/blobs");
  }
  return OpenRepository(context, *reference);
}

std::unique_ptr<BlobRemote> BlobsInRegistry(Context& context, const std::string& repository) {
  return std::make_unique<RegistryBlobs>(repository, OpenBlobRepository(context, repository));
}

}  // namespace tidegate::fleet
