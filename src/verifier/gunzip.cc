#include "verifier/gunzip.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "core/limits.h"
#include "core/random.h"
#include "core/text.h"

namespace tidegate {
namespace {

constexpr std::string_view kMagic = "\x1F\x8B";
constexpr std::uint64_t kLargestInOneCallBytes = 32 * limits::kMiB;

Status InflateAsStream(std::string_view compressed, const Sink& sink) {
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(compressed.data()),
                  .avail_in = static_cast<uInt>(compressed.size())};
  constexpr int kGzipOnly = 16 + MAX_WBITS;
  inflateInit2(&stream, kGzipOnly);
  const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanup(&stream, inflateEnd);

  std::string buffer(limits::kMiB / 4, '\0');
  const std::uint64_t max_bytes = UnpackedLimit(compressed.size());
  for (std::uint64_t total_bytes = 0;;) {
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = static_cast<uInt>(buffer.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) {
      return Error(Code::kUnsafeArchive, "damaged gzip data: {}",
                   stream.msg != nullptr ? stream.msg : "it ends early");
    }
    const std::string_view piece(buffer.data(), buffer.size() - stream.avail_out);
    total_bytes += piece.size();
    if (total_bytes > max_bytes) {
      return Error(Code::kUnsafeArchive,
                   "its {} unpack to more than {}, as a decompression bomb would",
                   HumanSize(compressed.size()), HumanSize(max_bytes));
    }
    TRY(sink(piece));
    if (status != Z_STREAM_END) continue;
    const std::string_view rest = compressed.substr(compressed.size() - stream.avail_in);
    if (rest.find_first_not_of('\0') == std::string_view::npos) return Ok{};
    if (!rest.starts_with(kMagic)) {
      return Error(Code::kUnsafeArchive, "other data follows the gzip stream");
    }
    inflateReset(&stream);
  }
}

}  // namespace

std::uint64_t UnpackedLimit(std::uint64_t archive_bytes) {
  return std::clamp(archive_bytes * limits::kCompressionRatio, limits::kAlwaysUnpackedBytes,
                    limits::kUnpackedBytes);
}

namespace {

/// What the last four bytes claim of the size, which is true of the usual archive.
std::uint64_t AnnouncedSize(std::string_view compressed) {
  std::uint32_t size_bytes = 0;
  if (compressed.size() < sizeof size_bytes) return 0;
  std::memcpy(&size_bytes, compressed.end() - sizeof size_bytes, sizeof size_bytes);
  return size_bytes;
}

/// For the usual archive, one gzip member of modest size; nothing for any other.
std::optional<std::string> GunzipInOneCall(std::string_view compressed) {
  // libdeflate is three times as fast as zlib, but needs room for the whole result.
  if (AnnouncedSize(compressed) > kLargestInOneCallBytes) return std::nullopt;
  std::string bytes(AnnouncedSize(compressed), '\0');
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  std::size_t used_bytes = 0;
  const libdeflate_result result =
      libdeflate_gzip_decompress_ex(decompressor.get(), compressed.data(), compressed.size(),
                                    bytes.data(), bytes.size(), &used_bytes, nullptr);
  if (result != LIBDEFLATE_SUCCESS || used_bytes != compressed.size()) return std::nullopt;
  return bytes;
}

}  // namespace

Status Gunzip(std::string_view compressed, const Sink& sink) {
  if (!compressed.starts_with(kMagic)) return sink(compressed);
  if (const std::optional<std::string> bytes = GunzipInOneCall(compressed)) return sink(*bytes);
  return InflateAsStream(compressed, sink);
}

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
