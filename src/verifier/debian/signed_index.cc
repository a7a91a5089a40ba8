#include "verifier/debian/signed_index.h"

#include <algorithm>

#include "core/content.h"
#include "core/decompress.h"
#include "core/limits.h"
#include "core/process.h"
#include "core/text.h"
#include "registry-mirror/debian/package_record.h"

namespace tidegate::debian {
namespace {

constexpr std::int64_t kTimeoutMs = 60'000;
/// gpgv exits with this if any key is unknown, so only its status lines tell good from bad.
constexpr int kHighestNormalExit = 2;
constexpr std::string_view kOtherMirrorHint = "check [debian] mirror in the policy, or try another";

struct GpgvOutput {
  std::string text;
  std::string status;
};

Result<std::string> ReadBack(UniqueFd file) {
  return TRY(Content::OfWholeFile(std::move(file))).ReadAll();
}

Result<GpgvOutput> RunGpgv(std::string_view message, const Path& keyring) {
  const std::optional<Path> program = FindProgram("gpgv");
  if (!program) {
    return Error(Code::kUnavailable, "gpgv is needed to check Debian's signatures")
        .Hint("install it: apt-get install gpgv");
  }
  const UniqueFd input = TRY(CreateMemoryFile(message));
  UniqueFd text = TRY(CreateMemoryFile(""));
  UniqueFd log = TRY(CreateMemoryFile(""));
  // Status lines get a descriptor of their own, as the log quotes the message.
  UniqueFd status = TRY(CreateMemoryFile(""));
  // gpgv looks for a keyring with a bare name in its home.
  std::error_code ignored;
  const Command command{
      *program,
      {"--homedir", "/nonexistent", "--keyring", std::filesystem::absolute(keyring, ignored),
       "--weak-digest", "SHA1", "--status-fd", "3", "--output", "-", "-"}};
  ChildProcess gpgv =
      TRY(ChildProcess::Start(command, {input.get(), text.get(), log.get(), status.get()}));
  const std::optional<int> exit_status = gpgv.WaitFor(kTimeoutMs);
  if (!exit_status || *exit_status > kHighestNormalExit) {
    return Error(Code::kUnavailable, "gpgv did not finish: {:.300}", TRY(ReadBack(std::move(log))))
        .Hint("check that `gpgv --version` works");
  }
  return GpgvOutput{TRY(ReadBack(std::move(text))), TRY(ReadBack(std::move(status)))};
}

Status CheckStatus(std::string_view status, const Path& keyring) {
  const auto count = [lines = Words(status, "\n")](std::string_view keyword) {
    return std::ranges::count_if(lines, [&](std::string_view line) {
      return Consume(line, "[GNUPG:] ") && Cut(line, " ").first == keyword;
    });
  };
  if (count("BADSIG") > 0) {
    return Error(Code::kIntegrity, "it was changed after it was signed")
        .Hint(std::string(kOtherMirrorHint));
  }
  if (count("PLAINTEXT") > 1 || count("ERROR") > 0 || count("NODATA") > 0) {
    return Error(Code::kIntegrity, "its signature is damaged").Hint(std::string(kOtherMirrorHint));
  }
  // A signature that has expired, or whose key has or is revoked, gets another word than GOODSIG.
  if (count("GOODSIG") > 0 && count("VALIDSIG") > 0) return Ok{};
  const bool has_lapsed = count("EXPKEYSIG") + count("REVKEYSIG") + count("EXPSIG") > 0;
  return Error(Code::kIntegrity, "it is not signed by a key in {}{}", keyring.string(),
               has_lapsed ? " that is neither expired nor revoked" : "")
      .Hint("update the debian-archive-keyring package, and check [debian] mirror in the policy");
}

/// Whether the message is one signed block with nothing around it.
bool IsClearSigned(std::string_view message) {
  return Consume(message, "-----BEGIN PGP SIGNED MESSAGE-----\n") &&
         Trim(message).ends_with("\n-----END PGP SIGNATURE-----") &&
         Split(message, "\n-----").size() == 3;
}

/// The text that the signatures of a clear-signed message cover, as gpgv gives it.
///
/// At least one signature must be good and from a key in `keyring` that is neither expired nor
/// revoked, and none may be bad; otherwise it fails with Code::kIntegrity. Signatures from unknown
/// keys are ignored, because Debian signs with several and an older keyring knows only some.
Result<std::string> SignedTextOf(std::string_view message, const Path& keyring) {
  if (!IsClearSigned(message)) {
    return Error(Code::kIntegrity, "it is not one whole signed message")
        .Hint(std::string(kOtherMirrorHint));
  }
  GpgvOutput output = TRY(RunGpgv(message, keyring));
  TRY(CheckStatus(output.status, keyring));
  return std::move(output.text);
}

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
