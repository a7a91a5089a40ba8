#include "verifier/debian/signed_index.h"

#include "core/decompress.h"
#include "core/limits.h"
#include "core/text.h"
#include "registry-mirror/debian/stanza.h"
#include "verifier/debian/gpgv.h"

namespace tidegate::debian {
namespace {

constexpr const char* kMirrorHint = "check the [debian] mirrors in the policy";

}  // namespace

Result<SignedIndex> SignedIndex::Verify(std::string_view in_release, const Path& keyring,
                                        Suite suite) {
  SignedIndex index;
  index.text_ = TRY(SignedTextOf(in_release, keyring));
  const Stanza fields(index.text_);
  if (fields["Codename"] != CodenameOf(suite)) {
    return Error(Code::kIntegrity, "it is the index of '{:.100}', not of {}", fields["Codename"],
                 CodenameOf(suite))
        .Hint(kMirrorHint);
  }
  const std::optional<Timestamp> date = ParseMailDate(fields["Date"]);
  index.valid_until_ = ParseMailDate(fields["Valid-Until"]);
  if (!date || (!index.valid_until_ && !fields["Valid-Until"].empty())) {
    return Error(Code::kIntegrity, "its Date or Valid-Until cannot be read").Hint(kMirrorHint);
  }
  index.listing_ = {suite, *date};
  return index;
}

Status SignedIndex::CheckCurrent(Timestamp now, Timestamp newest_seen) const {
  if (valid_until_ && *valid_until_ < now) {
    return Error(Code::kUnavailable, "it expired at {}", FormatTimestamp(*valid_until_))
        .Hint("check this machine's clock, or use a mirror that is up to date");
  }
  if (date() < newest_seen) {
    return Error(Code::kUnavailable, "it is dated {}, but this mirror has already served one of {}",
                 FormatTimestamp(date()), FormatTimestamp(newest_seen))
        .Hint("retry later, or use a mirror that is up to date");
  }
  return Ok{};
}

bool SignedIndex::offers_by_hash() const {
  return Stanza(text_)["Acquire-By-Hash"] == "yes";
}

Result<Hash> SignedIndex::HashOf(std::string_view path) const {
  for (const std::string_view line : Words(Stanza(text_)["SHA256"], "\n")) {
    const std::vector<std::string_view> columns = Words(line);
    if (columns.size() != 3 || columns[2] != path) continue;
    if (auto hash = Hash::FromHex(HashAlgorithm::kSha256, columns[0])) return *std::move(hash);
  }
  return Error(Code::kUnavailable, "the signed index gives no SHA-256 for {}", path)
      .Hint(kMirrorHint);
}

Result<std::vector<PackageRecord>> SignedIndex::ReadPackages(std::string_view path,
                                                             const VerifiedArchive& list) const {
  if (list.hash() != TRY(HashOf(path))) {
    return Error(Code::kIntegrity, "{} is not the one that was signed", path).Hint(kMirrorHint);
  }
  std::vector<PackageRecord> records;
  const auto add = [&](std::string_view stanza) {
    if (auto record = PackageRecord::FromIndex(stanza, listing_)) {
      records.push_back(*std::move(record));
    }
  };
  // Read as it unpacks: the whole text is over 50 MB, mostly of fields that are not needed.
  std::string unfinished;
  TRY(Decompress(list.bytes(), limits::kMetadataBytes, [&](std::string_view piece) {
    unfinished += piece;
    const std::vector<std::string_view> stanzas = Split(unfinished, "\n\n");
    for (std::size_t i = 0; i + 1 < stanzas.size(); ++i) add(stanzas[i]);
    unfinished.erase(0, unfinished.size() - stanzas.back().size());
    return Ok{};
  }));
  add(unfinished);
  return records;
}

}  // namespace tidegate::debian
