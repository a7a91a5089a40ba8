#pragma once

// Certificates that mean something inside one guest alone. The host makes the authority, which
// would cost an emulated guest much time, and the guest signs for each name that it is asked for.

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <cstdint>
#include <memory>
#include <string>

namespace tidegate::tls {

template <auto Free>
struct Freer {
  void operator()(auto* object) const { Free(object); }
};
using Key = std::unique_ptr<EVP_PKEY, Freer<EVP_PKEY_free>>;
using Certificate = std::unique_ptr<X509, Freer<X509_free>>;
using Buffer = std::unique_ptr<BIO, Freer<BIO_free>>;

struct Identity {
  Key key;
  Certificate certificate;
};

/// Null on failure.
inline Key MakeKey() {
  return Key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
}

/// Valid from a day ago for a year, and neither signed nor extended yet. Null on failure.
inline Certificate StartCertificate(const std::string& subject, EVP_PKEY* key) {
  constexpr long kDaySeconds = 24 * 3600;
  Certificate made(X509_new());
  std::uint64_t serial = 0;
  const bool filled =
      made && key != nullptr &&
      RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial) == 1 &&
      X509_set_version(made.get(), X509_VERSION_3) == 1 &&
      ASN1_INTEGER_set_uint64(X509_get_serialNumber(made.get()), serial) == 1 &&
      X509_gmtime_adj(X509_getm_notBefore(made.get()), -kDaySeconds) != nullptr &&
      X509_gmtime_adj(X509_getm_notAfter(made.get()), 366 * kDaySeconds) != nullptr &&
      X509_NAME_add_entry_by_txt(X509_get_subject_name(made.get()), "O", MBSTRING_ASC,
                                 reinterpret_cast<const unsigned char*>(subject.c_str()), -1, -1,
                                 0) == 1 &&
      X509_set_pubkey(made.get(), key) == 1;
  return filled ? std::move(made) : nullptr;
}

struct Extension {
  int id;
  /// As in openssl.cnf.
  std::string value;
};

/// Adds `extensions`, and the key identifiers that strict clients such as Python demand, and signs.
inline bool Sign(X509* certificate, std::initializer_list<Extension> extensions,
                 const Identity& issuer) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer.certificate.get(), certificate, nullptr, nullptr, 0);
  const auto add = [&](const Extension& wanted) {
    const std::unique_ptr<X509_EXTENSION, Freer<X509_EXTENSION_free>> extension(
        X509V3_EXT_conf_nid(nullptr, &context, wanted.id, wanted.value.c_str()));
    return extension && X509_add_ext(certificate, extension.get(), -1) == 1;
  };
  bool sound =
      X509_set_issuer_name(certificate, X509_get_subject_name(issuer.certificate.get())) == 1 &&
      add({NID_subject_key_identifier, "hash"}) &&
      add({NID_authority_key_identifier, "keyid:always"});
  for (const Extension& extension : extensions) sound = sound && add(extension);
  return sound && X509_sign(certificate, issuer.key.get(), EVP_sha256()) > 0;
}

}  // namespace tidegate::tls
