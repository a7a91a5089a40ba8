#include "trustgraph/attestation/signing.h"

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include <array>

#include "core/text.h"
#include "core/text_file.h"

namespace tidegate::attestation {
namespace {

using Bio = std::unique_ptr<BIO, int (*)(BIO*)>;
using DigestContext = std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)>;

const unsigned char* Bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

template <typename Writer>
std::string Written(const Writer& write) {
  const Bio bio(BIO_new(BIO_s_mem()), BIO_free);
  write(bio.get());
  std::string text(BIO_ctrl_pending(bio.get()), '\0');
  BIO_read(bio.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

int NoPassphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*context*/) {
  return -1;
}

/// Null unless `pem` holds a key on P-256.
template <typename Reader>
std::shared_ptr<EVP_PKEY> ReadP256(std::string_view pem, const Reader& read) {
  const Result<std::string> text = DecodeText(pem);
  if (!text) return nullptr;
  const Bio bio(BIO_new_mem_buf(text->data(), static_cast<int>(text->size())), BIO_free);
  std::shared_ptr<EVP_PKEY> key(
      pem.empty() ? nullptr : read(bio.get(), nullptr, NoPassphrase, nullptr), EVP_PKEY_free);
  std::array<char, 32> curve{};
  if (key) EVP_PKEY_get_group_name(key.get(), curve.data(), curve.size(), nullptr);
  // libcurl, on this thread, would take what is left here for its own errors.
  ERR_clear_error();
  if (std::string_view(curve.data()) != SN_X9_62_prime256v1) key.reset();
  return key;
}

constexpr std::string_view kPayloadType = "application/vnd.in-toto+json";

/// What DSSE signs: the type too, so that a signature on anything else cannot pass for this.
std::string PreAuthenticationEncoding(std::string_view payload) {
  return fmt::format("DSSEv1 {} {} {} {}", kPayloadType.size(), kPayloadType, payload.size(),
                     payload);
}

}  // namespace

PublicKey::PublicKey(std::shared_ptr<EVP_PKEY> key)
    : key_(std::move(key)),
      id_(Digest::Of(Written([&](BIO* bio) { i2d_PUBKEY_bio(bio, key_.get()); }))) {}

Result<PublicKey> PublicKey::FromPem(std::string_view pem) {
  if (auto key = ReadP256(pem, PEM_read_bio_PUBKEY)) return PublicKey(std::move(key));
  return Error(Code::kBadInput, "it is not an ECDSA P-256 public key in PEM")
      .Hint("use what `tidegate image key` prints on the machine that builds");
}

std::string PublicKey::ToPem() const {
  return Written([&](BIO* bio) { PEM_write_bio_PUBKEY(bio, key_.get()); });
}

bool PublicKey::HasSigned(std::string_view message, std::string_view signature) const {
  const DigestContext context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  const bool is_good =
      EVP_DigestVerifyInit(context.get(), nullptr, EVP_sha256(), nullptr, key_.get()) == 1 &&
      EVP_DigestVerify(context.get(), Bytes(signature), signature.size(), Bytes(message),
                       message.size()) == 1;
  ERR_clear_error();
  return is_good;
}

Result<SigningKey> SigningKey::Generate() {
  std::shared_ptr<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  if (key) return SigningKey(std::move(key));
  return Error(Code::kSystem, "OpenSSL could not make a P-256 key").Hint("check its configuration");
}

Result<SigningKey> SigningKey::FromPem(std::string_view pem) {
  if (auto key = ReadP256(pem, PEM_read_bio_PrivateKey)) return SigningKey(std::move(key));
  return Error(Code::kBadInput, "it is not an unencrypted ECDSA P-256 private key in PEM")
      .Hint("make one with `openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256`");
}

std::string SigningKey::ToPem() const {
  return Written([&](BIO* bio) {
    PEM_write_bio_PrivateKey(bio, pair_.key_.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
}

Result<std::string> SigningKey::Sign(std::string_view message) const {
  const DigestContext context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::string signature(EVP_PKEY_get_size(pair_.key_.get()), '\0');
  std::size_t size = signature.size();
  if (EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, pair_.key_.get()) != 1 ||
      EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     Bytes(message), message.size()) != 1) {
    return Error(Code::kSystem, "OpenSSL could not sign").Hint("check its configuration");
  }
  signature.resize(size);
  return signature;
}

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
