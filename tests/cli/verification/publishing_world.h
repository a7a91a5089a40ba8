#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "support/catch.h"
#include "support/pypi_index.h"
#include "support/served_world.h"

struct evp_pkey_st;

namespace tidegate::test {

/// A fresh P-256 key, as a registry would sign with.
class RegistrySigner {
 public:
  explicit RegistrySigner(std::string id = "SHA256:fixture");

  /// In base64 DER.
  std::string PublicKey() const;
  /// Its entry in /-/npm/v1/keys. `expires` is JSON.
  std::string Listing(std::string_view expires = "null") const;
  /// The "signatures" member of a release's dist.
  std::string Signatures(const NpmPackage& package) const;

 private:
  std::string id_;
  std::shared_ptr<evp_pkey_st> key_;
};

/// What a registry adds to a release. Texts but `publisher` are members of a JSON object.
struct Listed {
  std::string publisher;
  /// In place of the fields of the archive's package.json.
  std::optional<std::string> fields;
  std::string dist;
};

inline const std::string kAttested = R"("attestations":{"provenance":{"predicateType":"x"}})";

/// Only its first bytes are a program's.
std::string StandInElf();

/// A world whose registry tells who published what, and how.
class PublishingWorld : public ServedWorld {
 public:
  PublishingWorld() : index(registry().server()) {}

  void Publish(const NpmPackage& package, const Listed& listed = {});
  void ListKeys(const std::string& entries);
  /// "rule:verdict" for each finding of `command` about an exact release such as "a@1.0.0".
  std::string Rules(const std::string& command, const std::string& release) const;
  /// Approves all that waits for review.
  void ApproveAll() const;
  std::size_t Requests(std::string_view part) { return registry().server().CountRequests(part); }

  PypiIndex index;

 private:
  std::map<std::string, std::map<std::string, std::string>> records_;
  std::map<std::string, std::map<std::string, std::string>> times_;
};

}  // namespace tidegate::test
