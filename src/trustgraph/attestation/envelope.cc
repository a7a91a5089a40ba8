#include "trustgraph/attestation/envelope.h"

#include "core/encoding/base64.h"

namespace tidegate::attestation {
namespace {

constexpr std::string_view kPayloadType = "application/vnd.in-toto+json";

/// What DSSE signs: the type too, so that a signature on anything else cannot pass for this.
std::string PreAuthenticationEncoding(std::string_view payload) {
  return fmt::format("DSSEv1 {} {} {} {}", kPayloadType.size(), kPayloadType, payload.size(),
                     payload);
}

}  // namespace

Result<Envelope> Envelope::Sign(std::string statement, const SigningKey& key) {
  std::string signature = TRY(key.Sign(PreAuthenticationEncoding(statement)));
  return Envelope{std::move(statement), std::move(signature)};
}

Result<Envelope> Envelope::FromJson(JsonView json) {
  const std::vector<JsonView> signatures = json["signatures"].Items();
  if (json["payloadType"].String() == kPayloadType && signatures.size() == 1) {
    std::optional<std::string> statement = FromBase64(json["payload"].Text());
    std::optional<std::string> signature = FromBase64(signatures.front()["sig"].Text());
    if (statement && signature) return Envelope{*std::move(statement), *std::move(signature)};
  }
  return Error(Code::kIntegrity, "the attestation is not a signed in-toto statement");
}

bool Envelope::IsSignedBy(const PublicKey& key) const {
  return key.HasSigned(PreAuthenticationEncoding(statement), signature);
}

Json Envelope::ToJson() const {
  // No "keyid": it is unsigned, and verifiers disagree on how to spell it.
  return Json::Object(
      {{"payload", ToBase64(statement)},
       {"payloadType", kPayloadType},
       {"signatures", Json::Array({Json::Object({{"sig", ToBase64(signature)}})})}});
}

Json Envelope::ToBundle(const Digest& key_id) const {
  const Json key = Json::Object({{"hint", key_id.hash().Base64()}});
  return Json::Object({{"mediaType", kBundleType},
                       {"verificationMaterial", Json::Object({{"publicKey", key}})},
                       {"dsseEnvelope", ToJson()}});
}

}  // namespace tidegate::attestation
