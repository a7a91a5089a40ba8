#include "verifier/debian/signed_index.h"

#include "core/text.h"
#include "support/catch.h"
#include "support/debian_mirror.h"

namespace tidegate::test {
namespace {

using debian::SignedIndex;

constexpr std::string_view kIndex = "Codename: trixie\nDate: Thu, 01 Jan 2026 00:00:00 UTC\n";

Result<SignedIndex> Verify(std::string_view message, const SigningKey& key = DebianMirror::Key()) {
  return SignedIndex::Verify(message, key.keyring(), debian::Suite::kMain);
}

TEST_CASE("RefusesIndexSignedByAnotherKey") {
  const Error error = MustFail(Verify(SigningKey().ClearSign(kIndex)));
  CHECK(error.code() == Code::kIntegrity);
  CHECK_CONTAINS(error.message(), "not signed by a key in");
}

TEST_CASE("AcceptsIndexThatAnUnknownKeySignedToo") {
  const SigningKey key;
  CHECK(Must(Verify(key.ClearSignWithStranger(kIndex), key)).date() == DebianSuite().date);
}

TEST_CASE("RefusesIndexSignedByAnExpiredOrRevokedKey") {
  const SigningKey key(GENERATE(SigningKey::State::kExpired, SigningKey::State::kRevoked));
  CHECK_CONTAINS(MustFail(Verify(key.ClearSign(kIndex), key)).message(), "expired nor revoked");
}

TEST_CASE("RefusesIndexChangedAfterSigning") {
  const std::string message = DebianMirror::Key().ClearSign(kIndex);
  CHECK_CONTAINS(MustFail(Verify(ReplaceAll(message, "2026", "2027"))).message(), "changed after");
}

TEST_CASE("RefusesIndexWithTextOutsideItsSignature") {
  const std::string message = DebianMirror::Key().ClearSign(kIndex);
  for (const std::string& wrong :
       {"Date: x\n" + message, message + "Date: x\n", message + message, std::string(kIndex)}) {
    CHECK(Verify(wrong).FailedWith(Code::kIntegrity));
  }
}

TEST_CASE("RefusesIndexCutShortAnywhere") {
  const std::string message = DebianMirror::Key().ClearSign(kIndex);
  for (std::size_t size = 0; size + 1 < message.size(); ++size) {
    CHECK(Verify(message.substr(0, size)).FailedWith(Code::kIntegrity));
  }
}

TEST_CASE("RefusesIndexOfAnotherRelease") {
  const std::string message = DebianMirror::Key().ClearSign(ReplaceAll(kIndex, "trixie", "buster"));
  CHECK(MustFail(Verify(message)).message() == "it is the index of 'buster', not of trixie");
}

TEST_CASE("RefusesIndexWhoseExpiryCannotBeRead") {
  const std::string text = fmt::format("{}Valid-Until: soon\n", kIndex);
  CHECK(Verify(DebianMirror::Key().ClearSign(text)).FailedWith(Code::kIntegrity));
}

}  // namespace
}  // namespace tidegate::test
