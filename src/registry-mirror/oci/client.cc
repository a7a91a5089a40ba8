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

/// Besides the specification's 404, Artifactory has answered 406, and ECR 405.
bool SaysThereIsNoSuchApi(const HttpResponse& response) {
  constexpr std::array kStatuses = {400, 404, 405, 406, 501};
  return std::ranges::count(kStatuses, response.status) > 0;
}

/// The same artifact as an ordinary image, for a registry that takes only the types it knows of
/// artifacts and configs, as GitLab's does. The file keeps its type.
Manifest AsOrdinaryImage(JsonView artifact) {
  Json json = Json::Object();
  for (const auto& [key, value] : artifact.Members()) {
    if (key == "config") {
      json.Add(key, Json::Object({{"mediaType", kConfigType},
                                  {"digest", Json(value["digest"])},
                                  {"size", Json(value["size"])}}));
    } else if (key != "artifactType") {
      json.Add(key, Json(value));
    }
  }
  return {std::string(kManifestType), json.Compact()};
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

Result<HttpResponse> Client::Put(const Manifest& manifest, std::string_view tag) const {
  const std::string selector = tag.empty() ? manifest.digest().ToString() : std::string(tag);
  return session_->Try({.url = session_->UrlOf("manifests/" + selector),
                        .max_bytes = kManifestBytes,
                        .method = "PUT",
                        .body = Content(manifest.text),
                        .content_type = manifest.media_type,
                        .wanted_headers = {"OCI-Subject"}});
}

Status Client::PutManifest(const Manifest& manifest, std::string_view tag) const {
  if (!tag.empty() && !IsTag(tag)) return Error(Code::kBadInput, "'{:.200}' is not a tag", tag);
  const HttpResponse response = TRY(Put(manifest, tag));
  if (response.status / 100 != 2) return session_->Explain(response);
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

Result<Client::ReferrersTag> Client::GetReferrersTag(const Digest& subject) const {
  std::string tag;
  // GitLab's registry reads the usual tag as a digest, and answers with the subject itself.
  for (const char* suffix : {"", ".referrers"}) {
    tag = fmt::format("sha256-{}{}", subject.Hex(), suffix);
    Result<Manifest> found = GetManifest(tag);
    const Manifest index =
        found.FailedWith(Code::kNotFound) ? IndexOver(Json::Array()) : TRY(std::move(found));
    if (index.media_type == kIndexType && index.digest() != subject)
      return ReferrersTag{tag, TRY(JsonDocument::Parse(index.text))};
  }
  return Error(Code::kUnavailable, "the tag {} does not name an index of referrers", tag)
      .Hint("find out who pushed it, or use another repository");
}

Result<JsonDocument> Client::GetReferrers(const Digest& subject) const {
  std::optional<JsonDocument> listed = TRY(AskForReferrers(subject));
  // Some registries answer with an empty list whatever they hold.
  if (listed && !(*listed)["manifests"].Items().empty()) return *std::move(listed);
  return TRY(GetReferrersTag(subject)).index;
}

Result<std::optional<JsonDocument>> Client::AskForReferrers(const Digest& subject) const {
  Json descriptors = Json::Array();
  Url url = session_->UrlOf("referrers/" + subject.ToString());
  std::uint64_t read_bytes = 0;
  for (int page = 0; page < kReferrerPages; ++page) {
    const HttpResponse response = TRY(session_->Try({.url = url,
                                                     .max_bytes = kManifestBytes,
                                                     .accept = std::string(kIndexType),
                                                     .wanted_headers = {"Link"}}));
    if (page == 0 && SaysThereIsNoSuchApi(response)) return std::nullopt;
    // Part of the list must not pass for all of it: the newest attestation may be in the rest.
    if (response.status != 200) return session_->Explain(response).As(Code::kUnavailable);
    read_bytes += response.body.size();
    if (read_bytes > kManifestBytes) break;
    const JsonDocument index = TRY(ReadJsonIn(response));
    for (const JsonView listed : index["manifests"].Items()) descriptors.Push(Json(listed));
    const std::optional<std::string> next = NextPageIn(response.headers.at("Link"));
    if (!next) return TRY(JsonDocument::Parse(IndexOver(std::move(descriptors)).text));
    url = TRY(response.url.Resolve(*next).As(Code::kUnavailable));
  }
  return Error(Code::kUnavailable, "the referrers of {} pass the limit of {} pages or {}",
               subject.ToString(), kReferrerPages, HumanSize(kManifestBytes))
      .Hint("delete the image's unused attachments from the registry");
}

Status Client::PutReferrer(Manifest manifest) const {
  const JsonDocument json = TRY(JsonDocument::Parse(manifest.text));
  HttpResponse response = TRY(Put(manifest));
  if (response.status == 400 || response.status == 415) {
    manifest = AsOrdinaryImage(json.root());
    response = TRY(Put(manifest));
  }
  if (response.status / 100 != 2) return session_->Explain(response);
  const Digest subject = TRY(Digest::Parse(json["subject"]["digest"].Text()));
  // ECR has sent that header without having the API.
  if (!response.headers.at("OCI-Subject").empty()) {
    const std::optional<JsonDocument> listed = TRY(AskForReferrers(subject));
    if (listed && !(*listed)["manifests"].Items().empty()) return Ok{};
  }

  const std::string digest = manifest.digest().ToString();
  const auto [tag, index] = TRY(GetReferrersTag(subject));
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
  return PutManifest(IndexOver(std::move(descriptors)), tag);
}

}  // namespace tidegate::oci
