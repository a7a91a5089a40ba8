#include "cli/verification/publishing_world.h"

#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/x509.h>

#include <array>

#include "core/json_writer.h"
#include "core/text.h"

namespace tidegate::test {
namespace {

using DerBuffer = std::array<unsigned char, 256>;

std::string Base64Of(const DerBuffer& der, std::size_t size_bytes) {
  std::string text(2 * der.size(), '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), der.data(),
                              static_cast<int>(size_bytes)));
  return text;
}

std::string WithComma(const std::string& members) {
  return members.empty() ? "" : members + ",";
}

}  // namespace

RegistrySigner::RegistrySigner(std::string id)
    : id_(std::move(id)), key_(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free) {}

std::string RegistrySigner::PublicKey() const {
  DerBuffer der{};
  unsigned char* next = der.data();
  const int size_bytes = i2d_PUBKEY(key_.get(), &next);
  return Base64Of(der, size_bytes);
}

std::string RegistrySigner::Listing(std::string_view expires) const {
  return fmt::format(R"({{"keyid":"{}","keytype":"ecdsa-sha2-nistp256","key":"{}","expires":{}}})",
                     id_, PublicKey(), expires);
}

std::string RegistrySigner::Signatures(const NpmPackage& package) const {
  const std::string message =
      fmt::format("{}@{}:{}", package.name, package.version, IntegrityOf(TarballOf(package)));
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  DerBuffer der{};
  std::size_t size_bytes = der.size();
  REQUIRE(EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key_.get()) == 1);
  REQUIRE(EVP_DigestSign(context.get(), der.data(), &size_bytes,
                         reinterpret_cast<const unsigned char*>(message.data()),
                         message.size()) == 1);
  return fmt::format(R"("signatures":[{{"keyid":"{}","sig":"{}"}}])", id_,
                     Base64Of(der, size_bytes));
}

std::string StandInElf() {
  return "\177ELF\2\1\1" + std::string(200, '\0');
}

void PublishingWorld::Publish(const NpmPackage& package, const Listed& listed) {
  const std::string archive = TarballOf(package);
  const std::string path = NpmRegistry::ArchivePath(package.name, package.version);
  const std::string user = listed.publisher.empty()
                               ? ""
                               : fmt::format(R"("_npmUser":{{"name":"{}"}},)", listed.publisher);
  records_[package.name][package.version] = fmt::format(
      R"({{"name":"{}","version":"{}",{}{}"dist":{{{}"integrity":"{}","tarball":"{}{}"}}}})",
      package.name, package.version, WithComma(listed.fields.value_or(package.fields)), user,
      WithComma(listed.dist), IntegrityOf(archive), registry().url(), path.substr(1));
  times_[package.name][package.version] = Json(package.published).Compact();
  registry().server().Serve(path, archive);
  registry().server().Serve(
      "/" + package.name,
      JsonObject({{"name", Json(package.name).Compact()},
                  {"dist-tags", JsonObject({{"latest", Json(package.version).Compact()}})},
                  {"maintainers", R"([{"name":"ana"},{"name":"bo"}])"},
                  {"versions", JsonObject(records_[package.name])},
                  {"time", JsonObject(times_[package.name])}}));
}

void PublishingWorld::ListKeys(const std::string& entries) {
  registry().server().Serve("/-/npm/v1/keys", R"({"keys":[)" + entries + "]}");
}

std::string PublishingWorld::Rules(const std::string& command, const std::string& release) const {
  std::vector<std::string> arguments = {command, "npm:" + release};
  if (command == "build") arguments.emplace_back("--scripts=skip");
  const Reply reply = Ask(arguments);
  INFO(reply.text);
  CHECK_FALSE(reply.json["error"]);
  return reply.RulesOf(Cut(release, "@").first);
}

void PublishingWorld::ApproveAll() const {
  const Reply reply = Ask({"review"});
  for (const JsonView item : reply.json["waiting"].Items()) {
    CHECK(Run({"review", "approve", item["id"].Text(), "--reason", "read it"}).status == 0);
  }
}

}  // namespace tidegate::test
