#include "verifier/inflater.h"

#include <fcntl.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <sys/stat.h>

#include <stdexcept>

#include "core/limits.h"
#include "core/random.h"
#include "verifier/gunzip.h"

namespace tidegate {
namespace {

constexpr std::size_t kGmacKeyBytes = 32;
constexpr std::size_t kGmacNonceBytes = 12;
constexpr std::size_t kGmacTagBytes = 16;
/// In a large application one archive in 16 is larger, and those hold three quarters of the bytes.
constexpr std::uint64_t kSmallestCachedBytes = limits::kMiB / 2;
constexpr std::int64_t kInflatedInMemoryBytes = 64 * limits::kMiB;

class Gmac {
 public:
  Gmac(std::string_view key, std::string_view nonce, const Hash& archive) {
    Check(EVP_EncryptInit_ex(context_.get(), EVP_aes_256_gcm(), nullptr, Bytes(key), Bytes(nonce)));
    Update(fmt::format("tidegate-inflated-1 {}\n", archive.Hex()));
  }

  void Update(std::string_view piece) {
    int unused = 0;
    Check(EVP_EncryptUpdate(context_.get(), nullptr, &unused, Bytes(piece),
                            static_cast<int>(piece.size())));
  }

  std::string Finish() {
    std::string tag(kGmacTagBytes, '\0');
    int unused = 0;
    Check(EVP_EncryptFinal_ex(context_.get(), nullptr, &unused));
    Check(EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_GCM_GET_TAG, kGmacTagBytes, tag.data()));
    return tag;
  }

 private:
  static const unsigned char* Bytes(std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
  }
  static void Check(int openssl_status) {
    if (openssl_status != 1) throw std::runtime_error("OpenSSL cannot compute GMAC");
  }

  std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> context_{EVP_CIPHER_CTX_new(),
                                                                      EVP_CIPHER_CTX_free};
};

/// If two builds make one at once, the loser's files are only inflated again.
Result<std::string> CacheKeyOf(const Store& store) {
  const Path path = store.home() / "cache.key";
  if (auto key = ReadFile(path, kGmacKeyBytes); key && key->size() == kGmacKeyBytes) return key;
  std::string key = RandomBytes(kGmacKeyBytes);
  AtomicFile file = TRY(AtomicFile::Create(store.staging()));
  fchmod(file.fd(), 0600);
  TRY(file.Write(key));
  TRY(file.Commit(path, Durability::kCache));
  return key;
}

}  // namespace

Inflater::Inflater(const Store& store, Spool& spool)
    : directory_(store.archives().directory() / "inflated"),
      staging_(store.staging()),
      key_(CacheKeyOf(store)),
      spool_(spool),
      spare_memory_bytes_(kInflatedInMemoryBytes),
      spare_descriptors_(sysconf(_SC_OPEN_MAX) / 8) {}

Result<Content> Inflater::Inflate(const VerifiedArchive& archive) {
  const std::uint64_t announced_bytes = AnnouncedSize(archive.bytes());
  if (!key_) return key_.error();
  if (announced_bytes >= kSmallestCachedBytes && spare_descriptors_-- > 0) {
    if (std::optional<Content> tar = Recall(archive.hash())) return *std::move(tar);
    return InflateIntoCache(archive);
  }
  if (const auto wanted_bytes = static_cast<std::int64_t>(announced_bytes);
      announced_bytes < kSmallestCachedBytes &&
      spare_memory_bytes_.fetch_sub(wanted_bytes) > wanted_bytes) {
    if (std::optional<std::string> tar = GunzipInOneCall(archive.bytes()))
      return Content(*std::move(tar));
  }
  return spool_.Add([&](const Sink& sink) { return Gunzip(archive.bytes(), sink); });
}

std::optional<Content> Inflater::Recall(const Hash& archive) const {
  constexpr std::size_t kTrailerBytes = kGmacNonceBytes + kGmacTagBytes;
  Result<UniqueFd> file = OpenFile(directory_ / archive.Hex());
  const Result<Content> whole = file ? Content::OfWholeFile(*std::move(file)) : file.error();
  if (!whole || whole->size() < kTrailerBytes) return std::nullopt;
  Content tar = whole->Slice(0, whole->size() - kTrailerBytes);
  const Result<std::string> trailer = whole->Slice(tar.size(), kTrailerBytes).ReadAll();
  if (!trailer) return std::nullopt;

  Gmac mac(*key_, std::string_view(*trailer).substr(0, kGmacNonceBytes), archive);
  const Status read = tar.CopyTo([&](std::string_view piece) {
    mac.Update(piece);
    return Ok{};
  });
  if (!read || CRYPTO_memcmp(mac.Finish().data(), &(*trailer)[kGmacNonceBytes], kGmacTagBytes) != 0)
    return std::nullopt;
  return tar;
}

Result<Content> Inflater::InflateIntoCache(const VerifiedArchive& archive) const {
  TRY(MakeDirectories(directory_));
  AtomicFile file = TRY(AtomicFile::Create(staging_));
  const std::string nonce = RandomBytes(kGmacNonceBytes);
  Gmac mac(*key_, nonce, archive.hash());
  TRY(Gunzip(archive.bytes(), [&](std::string_view piece) {
    mac.Update(piece);
    return file.Write(piece);
  }));
  Content tar = TRY(Content::OfWholeFile(UniqueFd(fcntl(file.fd(), F_DUPFD_CLOEXEC, 0))));
  TRY(file.Write(nonce + mac.Finish()));
  TRY(file.Commit(directory_ / archive.hash().Hex(), Durability::kCache));
  return tar;
}

}  // namespace tidegate
