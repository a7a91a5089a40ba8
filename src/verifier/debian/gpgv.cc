#include "verifier/debian/gpgv.h"

#include <algorithm>

#include "core/content.h"
#include "core/process.h"
#include "core/text.h"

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

}  // namespace

Result<std::string> SignedTextOf(std::string_view message, const Path& keyring) {
  if (!IsClearSigned(message)) {
    return Error(Code::kIntegrity, "it is not one whole signed message")
        .Hint(std::string(kOtherMirrorHint));
  }
  GpgvOutput output = TRY(RunGpgv(message, keyring));
  TRY(CheckStatus(output.status, keyring));
  return std::move(output.text);
}

}  // namespace tidegate::debian
