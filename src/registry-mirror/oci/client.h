#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/content.h"
#include "core/digest.h"
#include "core/json_reader.h"
#include "core/limits.h"
#include "registry-mirror/oci/media_types.h"
#include "registry-mirror/oci/reference.h"
#include "registry-mirror/upstream.h"

namespace tidegate {
class HttpClient;
struct HttpResponse;
}  // namespace tidegate

namespace tidegate::oci {

class Session;

/// What the distribution specification asks every registry and client to take.
inline constexpr std::uint64_t kManifestBytes = 4 * limits::kMiB;

/// An image manifest or an index.
struct Manifest {
  Digest digest() const { return Digest::Of(text); }

  std::string media_type;
  std::string text;
};

/// Speaks the OCI distribution API to one repository. Thread-safe; copies share their sign-in.
///
/// What the registry lacks is Code::kNotFound, bytes that are not the ones asked for are
/// Code::kIntegrity, and a refusal or no answer is Code::kUnavailable.
class Client {
 public:
  /// `http` must outlive it. Only the registry and repository of `reference` count.
  Client(HttpClient& http, Upstream upstream, Reference reference);

  /// By a tag, or by a digest, which it is then checked against.
  Result<Manifest> GetManifest(std::string_view tag_or_digest) const;
  Result<Manifest> GetManifest(const Digest& digest) const;
  /// With no tag, it can be found only by its digest.
  Status PutManifest(const Manifest& manifest, std::string_view tag = {}) const;

  Result<bool> HasBlob(const Digest& digest) const;
  /// Streams a blob of at most `size_bytes`. `open_sink` is called before each attempt, and must
  /// forget what an earlier one wrote. What the sink got may be trusted only if this succeeds.
  Status GetBlob(const Digest& digest, std::uint64_t size_bytes,
                 const std::function<Result<Sink>()>& open_sink) const;
  /// The same, into memory.
  Result<std::string> ReadBlob(const Digest& digest, std::uint64_t size_bytes) const;
  /// Says whether it was sent, which it is not if the registry has it already.
  Result<bool> PutBlob(const Digest& digest, const Content& content) const;

  /// The index of the manifests that name `subject` as theirs, which is the registry's word alone.
  /// It comes from all pages of the referrers API, or else from the tag that stands in for that.
  Result<JsonDocument> GetReferrers(const Digest& subject) const;
  /// Puts an artifact that has a subject, and lists it under that tag if the registry does not.
  /// Where its types are refused, it goes as an ordinary image, which has another digest.
  Status PutReferrer(Manifest manifest) const;

 private:
  struct ReferrersTag {
    std::string tag;
    JsonDocument index;
  };

  /// Leaves the status for the caller to judge.
  Result<HttpResponse> Put(const Manifest& manifest, std::string_view tag = {}) const;
  /// Nothing if the registry lacks that API.
  Result<std::optional<JsonDocument>> AskForReferrers(const Digest& subject) const;
  Result<ReferrersTag> GetReferrersTag(const Digest& subject) const;

  std::shared_ptr<Session> session_;
};

}  // namespace tidegate::oci
