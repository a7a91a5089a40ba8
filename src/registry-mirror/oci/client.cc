#include "registry-mirror/oci/client.h"

#include <algorithm>
#include <array>

#include "core/json_writer.h"
#include "core/text.h"
#include "registry-mirror/oci/session.h"

namespace tidegate::oci {
namespace {

constexpr int kReferrerPages = 100;

Status CheckArrived(const Digest& wanted, const Digest& received) {
  if (wanted == received) return Ok{};
  return Error(Code::kIntegrity, "asked the registry for {}, and received {}", wanted.ToString(),
               received.ToString())
      .Hint("the registry's copy is damaged or altered; find out why, delete it and push again");
}

Result<JsonDocument> ReadJsonIn(const HttpResponse& response) {
  return JsonDocument::Parse(response.body)
      .As(Code::kUnavailable)
      .While(response.url.Redacted())
      .Hint("check the registry's url in the policy");
}

std::string ReferrersTagOf(const Digest& subject) {
  return "sha256-" + subject.Hex();
}

Manifest IndexOver(Json descriptors) {
  Json index = Json::Object({{"schemaVersion", 2}, {"mediaType", kIndexType}});
  return {std::string(kIndexType), index.Add("manifests", std::move(descriptors)).Compact()};
}

}  // namespace

Client::Client(HttpClient& http, Upstream upstream, Reference reference)
    : session_(std::make_shared<Session>(http, std::move(upstream), std::move(reference))) {}

Result<Manifest> Client::GetManifest(std::string_view tag_or_digest) const {
  std::optional<Digest> digest;
  if (!IsTag(tag_or_digest)) digest = TRY(Digest::Parse(tag_or_digest));
  const HttpResponse response = TRY(session_->Send(
      {.url = session_->UrlOf(fmt::format("manifests/{}", tag_or_digest)),
       .max_bytes = kManifestBytes,
       .accept = Join(std::array{kIndexType, kManifestType, kDockerIndexType, kDockerManifestType},
                      ", ")}));
  Manifest manifest{response.media_type, response.body};
  if (digest) TRY(CheckArrived(*digest, manifest.digest()));
  const JsonDocument json = TRY(ReadJsonIn(response));
  // The digest covers this, and not the header.
  if (json["mediaType"].String()) manifest.media_type = json["mediaType"].Text();
  return manifest;
}

Result<Manifest> Client::GetManifest(const Digest& digest) const {
  return GetManifest(digest.ToString());
}

Result<bool> Client::Put(const Manifest& manifest, std::string_view selector) const {
  const HttpResponse response =
      TRY(session_->Send({.url = session_->UrlOf(fmt::format("manifests/{}", selector)),
                          .max_bytes = kManifestBytes,
                          .method = "PUT",
                          .body = Content(manifest.text),
                          .content_type = manifest.media_type,
                          .wanted_headers = {"OCI-Subject"}}));
  return !response.headers.at("OCI-Subject").empty();
}

Status Client::PutManifest(const Manifest& manifest, std::string_view tag) const {
  if (!tag.empty() && !IsTag(tag)) return Error(Code::kBadInput, "'{:.200}' is not a tag", tag);
  TRY(Put(manifest, tag.empty() ? manifest.digest().ToString() : std::string(tag)));
  return Ok{};
}

Result<bool> Client::HasBlob(const Digest& digest) const {
  Result<HttpResponse> response =
      session_->Send({.url = session_->UrlOf("blobs/" + digest.ToString()), .method = "HEAD"});
  if (response.FailedWith(Code::kNotFound)) return false;
  TRY(std::move(response));
  return true;
}

Status Client::GetBlob(const Digest& digest, std::uint64_t size_bytes,
                       const std::function<Result<Sink>()>& open_sink) const {
  Hasher hasher;
  std::uint64_t received_bytes = 0;
  const auto open_hashing_sink = [&]() -> Result<Sink> {
    hasher = Hasher();
    received_bytes = 0;
    const Sink sink = TRY(open_sink());
    return Sink([&, sink](std::string_view piece) -> Status {
      received_bytes += piece.size();
      if (received_bytes > size_bytes) {
        return Error(Code::kIntegrity, "the blob is longer than {} bytes", size_bytes)
            .Hint("the registry's copy is damaged or altered; delete it and push again");
      }
      hasher.Update(piece);
      return sink(piece);
    });
  };
  // The sink keeps the limit, so that a blob which grew counts as altered.
  TRY(session_->Send({.url = session_->UrlOf("blobs/" + digest.ToString()),
                      .max_bytes = std::max(size_bytes, limits::kGiB),
                      .open_sink = open_hashing_sink}));
  return CheckArrived(digest, Digest(hasher.Finish()));
}

Result<std::string> Client::ReadBlob(const Digest& digest, std::uint64_t size_bytes) const {
  std::string bytes;
  TRY(GetBlob(digest, size_bytes, [&]() -> Result<Sink> {
    bytes.clear();
    return Sink([&](std::string_view piece) {
      bytes += piece;
      return Ok{};
    });
  }));
  return bytes;
}

Result<bool> Client::PutBlob(const Digest& digest, const Content& content) const {
  if (TRY(HasBlob(digest))) return false;
  const HttpResponse upload =
      TRY(session_->Send({.url = session_->UrlOf("blobs/uploads/"), .method = "POST"}));
  const std::string address =
      fmt::format("{}{}digest={}", upload.location, Contains(upload.location, "?") ? '&' : '?',
                  digest.ToString());
  const Url url = TRY(upload.url.Resolve(address).As(Code::kUnavailable));
  TRY(session_->Send(
      {.url = url, .method = "PUT", .body = content, .content_type = "application/octet-stream"}));
  return true;
}

Result<Manifest> Client::GetReferrersTag(const Digest& subject) const {
  Result<Manifest> index = GetManifest(ReferrersTagOf(subject));
  if (index.FailedWith(Code::kNotFound)) return IndexOver(Json::Array());
  if (!index || index->media_type == kIndexType) return index;
  return Error(Code::kUnavailable, "the tag {} is not an index", ReferrersTagOf(subject))
      .Hint("delete that tag from the registry");
}

Result<JsonDocument> Client::GetReferrers(const Digest& subject) const {
  Json descriptors = Json::Array();
  Url url = session_->UrlOf("referrers/" + subject.ToString());
  std::uint64_t read_bytes = 0;
  for (int page = 0; page < kReferrerPages; ++page) {
    Result<HttpResponse> answer = session_->Send({.url = url,
                                                  .max_bytes = kManifestBytes,
                                                  .accept = std::string(kIndexType),
                                                  .wanted_headers = {"Link"}});
    if (page == 0 && answer.FailedWith(Code::kNotFound)) {
      return JsonDocument::Parse(TRY(GetReferrersTag(subject)).text);
    }
    // Part of the list must not pass for all of it: the newest attestation may be in the rest.
    const HttpResponse response = TRY(std::move(answer).As(Code::kUnavailable));
    read_bytes += response.body.size();
    if (read_bytes > kManifestBytes) break;
    const JsonDocument index = TRY(ReadJsonIn(response));
    for (const JsonView listed : index["manifests"].Items()) descriptors.Push(Json(listed));
    const std::optional<std::string> next = NextPageIn(response.headers.at("Link"));
    if (!next) return JsonDocument::Parse(IndexOver(std::move(descriptors)).text);
    url = TRY(response.url.Resolve(*next).As(Code::kUnavailable));
  }
  return Error(Code::kUnavailable, "the referrers of {} pass the limit of {} pages or {}",
               subject.ToString(), kReferrerPages, HumanSize(kManifestBytes))
      .Hint("delete the image's unused attachments from the registry");
}

Status Client::PutReferrer(const Manifest& manifest) const {
  const std::string digest = manifest.digest().ToString();
  if (TRY(Put(manifest, digest))) return Ok{};
  const JsonDocument json = TRY(JsonDocument::Parse(manifest.text));
  const Digest subject = TRY(Digest::Parse(json["subject"]["digest"].Text()));
  const JsonDocument index = TRY(JsonDocument::Parse(TRY(GetReferrersTag(subject)).text));
  Json descriptors = Json::Array();
  for (const JsonView listed : index["manifests"].Items()) {
    if (listed["digest"].String() == digest) return Ok{};
    descriptors.Push(Json(listed));
  }
  Json descriptor = Json::Object({{"mediaType", manifest.media_type},
                                  {"digest", digest},
                                  {"size", manifest.text.size()},
                                  {"artifactType", json["artifactType"].Text()}});
  if (json["annotations"]) descriptor.Add("annotations", Json(json["annotations"]));
  descriptors.Push(std::move(descriptor));
  return PutManifest(IndexOver(std::move(descriptors)), ReferrersTagOf(subject));
}

}  // namespace tidegate::oci
