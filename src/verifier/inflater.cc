#include "verifier/inflater.h"

#include <fcntl.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>
#include <stdexcept>

#include "core/deferred_bytes.h"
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
/// A larger one has a layer to itself, and a copy would cost the disk more than it saves.
constexpr std::uint64_t kLargestCachedBytes = 512 * limits::kMiB;
constexpr std::int64_t kInflatedInMemoryBytes = 64 * limits::kMiB;

class Gmac {
 public:
  Gmac(std::string_view key, std::string_view nonce, std::string_view id) {
    Check(EVP_EncryptInit_ex(context_.get(), EVP_aes_256_gcm(), nullptr, Bytes(key), Bytes(nonce)));
    Update(fmt::format("tidegate-inflated-1 {}\n", id));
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

Result<std::string> TagOf(const Content& bytes, Gmac mac) {
  TRY(bytes.CopyTo([&](std::string_view piece) {
    mac.Update(piece);
    return Ok{};
  }));
  return mac.Finish();
}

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

Inflater::Inflater(const Store& store)
    : directory_(store.archives().directory() / "inflated"),
      staging_(store.staging()),
      key_(CacheKeyOf(store)),
      spool_(store.staging()),
      spare_memory_bytes_(kInflatedInMemoryBytes),
      spare_descriptors_(sysconf(_SC_OPEN_MAX) / 8) {}

bool Inflater::MayCache(std::uint64_t size_bytes) {
  return size_bytes >= kSmallestCachedBytes && size_bytes <= kLargestCachedBytes &&
         spare_descriptors_-- > 0;
}

Result<Content> Inflater::Inflate(const VerifiedArchive& archive) {
  const std::string id = archive.hash().Hex();
  const std::uint64_t announced_bytes = AnnouncedSize(archive.bytes());
  if (announced_bytes >= kSmallestCachedBytes) {
    if (std::optional<Content> tar = Recall(id)) return *std::move(tar);
  }
  const auto fill = [&](int fd, std::uint64_t /*offset*/) {
    return Gunzip(archive.bytes(), [&](std::string_view piece) {
      return WriteAll(fd, piece).While(staging_.native());
    });
  };
  return DeferredBytes::Named(
      id, TRY(MayCache(announced_bytes) ? Cache(id, fill) : InflateAside(archive)));
}

Result<Content> Inflater::Unzip(const Hash& zip, std::uint64_t size_bytes, const Filler& fill) {
  // One file could be both a zip and a tar.
  const std::string id = zip.Hex() + "-zip";
  return DeferredBytes::Named(
      id, TRY(MayCache(size_bytes) ? Cache(id, fill) : spool_.Fill(size_bytes, fill)));
}

Result<Content> Inflater::InflateAside(const VerifiedArchive& archive) {
  const std::uint64_t announced_bytes = AnnouncedSize(archive.bytes());
  if (const auto wanted_bytes = static_cast<std::int64_t>(announced_bytes);
      announced_bytes < kSmallestCachedBytes &&
      spare_memory_bytes_.fetch_sub(wanted_bytes) > wanted_bytes) {
    if (std::optional<std::string> tar = GunzipInOneCall(archive.bytes()))
      return Content(*std::move(tar));
  }
  return spool_.Add([&](const Sink& sink) { return Gunzip(archive.bytes(), sink); });
}

std::optional<Content> Inflater::Recall(const std::string& id) {
  constexpr std::size_t kTrailerBytes = kGmacNonceBytes + kGmacTagBytes;
  Result<UniqueFd> file = OpenFile(directory_ / id);
  const Result<Content> whole = file ? Content::OfWholeFile(*std::move(file)) : file.error();
  if (!key_ || !whole || !MayCache(whole->size())) return std::nullopt;
  Content bytes = whole->Slice(0, whole->size() - kTrailerBytes);
  const Result<std::string> trailer = whole->Slice(bytes.size(), kTrailerBytes).ReadAll();
  if (!trailer) return std::nullopt;
  const Result<std::string> tag =
      TagOf(bytes, Gmac(*key_, std::string_view(*trailer).substr(0, kGmacNonceBytes), id));
  if (!tag || CRYPTO_memcmp(tag->data(), &(*trailer)[kGmacNonceBytes], kGmacTagBytes) != 0)
    return std::nullopt;
  return DeferredBytes::Named(id, std::move(bytes));
}

Result<Content> Inflater::Cache(const std::string& id, const Filler& fill) const {
  if (!key_) return key_.error();
  TRY(MakeDirectories(directory_));
  AtomicFile file = TRY(AtomicFile::Create(staging_));
  TRY(fill(file.fd(), 0));
  Content bytes = TRY(Content::OfWholeFile(UniqueFd(fcntl(file.fd(), F_DUPFD_CLOEXEC, 0))));
  const std::string nonce = RandomBytes(kGmacNonceBytes);
  const std::string tag = TRY(TagOf(bytes, Gmac(*key_, nonce, id)));
  lseek(file.fd(), 0, SEEK_END);
  TRY(file.Write(nonce + tag));
  TRY(file.Commit(directory_ / id, Durability::kCache));
  return bytes;
}

}  // namespace tidegate
