#include "core/digest.h"

#include <cassert>

#include "core/text.h"

namespace tidegate {

Result<Digest> Digest::Parse(std::string_view text) {
  std::string_view hex = text;
  if (Consume(hex, "sha256:")) {
    const auto hash = Hash::FromHex(HashAlgorithm::kSha256, hex);
    if (hash && hash->Hex() == hex) return Digest(*hash);
  }
  return Error(Code::kBadInput, "'{}' is not \"sha256:\" and 64 lowercase hex digits", text);
}

Digest Digest::Of(std::string_view content) {
  return Digest(Hash::Of(HashAlgorithm::kSha256, content));
}

Digest::Digest(Hash hash) : hash_(std::move(hash)) {
  assert(hash_.algorithm() == HashAlgorithm::kSha256);
}

}  // namespace tidegate
