#include "workflow/signing/keyring.h"

#include <sys/stat.h>

#include "core/atomic_file.h"

namespace tidegate {
namespace {

using attestation::PublicKey;
using attestation::SigningKey;

constexpr std::uint64_t kKeyFileBytes = 64 << 10;

Status MakeKeyFile(const Path& path) {
  const Path folder = path.parent_path();
  // The folder is closed first: whoever opens a file while it is readable keeps reading it.
  mkdir(folder.c_str(), 0700);
  // Of several first builds, one makes the key, and all use it.
  const UniqueFd lock = TRY(LockPath(folder, LockMode::kExclusive));
  if (Exists(path)) return Ok{};
  AtomicFile file = TRY(AtomicFile::Create(folder));
  if (fchmod(file.fd(), 0600) != 0) return Error::FromErrno("protect " + path.string());
  TRY(file.Write(TRY(SigningKey::Generate()).ToPem()));
  return file.Commit(path, Durability::kDurable);
}

Result<std::string> ReadKeyFile(const Path& file) {
  return ReadFile(file, kKeyFileBytes).As(Code::kBadInput).Hint("check the key's path");
}

}  // namespace

Path OwnKeyFile(const Context& context) {
  const Path& named = context.policy.images.signing_key;
  return named.empty() ? context.store.home() / "keys/signing.pem" : named;
}

Result<SigningKey> OwnKey(const Context& context) {
  const Path file = OwnKeyFile(context);
  if (context.policy.images.signing_key.empty() && !Exists(file)) TRY(MakeKeyFile(file));
  return SigningKey::FromPem(TRY(ReadKeyFile(file).While("the signing key")))
      .While("the signing key " + file.string());
}

Result<PublicKey> LoadPublicKey(const Path& file) {
  return PublicKey::FromPem(TRY(ReadKeyFile(file))).While(file.string());
}

Result<std::vector<PublicKey>> TrustedKeys(const Context& context) {
  std::vector<PublicKey> keys;
  keys.reserve(context.policy.images.trusted_keys.size() + 1);
  for (const Path& file : context.policy.images.trusted_keys) {
    keys.push_back(TRY(LoadPublicKey(file).While("the policy's trusted_keys")));
  }
  // A machine that only pulls may share a policy whose signing key it cannot read.
  if (!context.policy.images.require_signature && Exists(OwnKeyFile(context))) {
    if (const Result<SigningKey> own = OwnKey(context)) keys.push_back(own->public_key());
  }
  return keys;
}

}  // namespace tidegate
