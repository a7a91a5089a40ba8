#include "registry-mirror/git_client.h"

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "core/limits.h"
#include "core/text.h"

namespace tidegate {
namespace {

/// Four hex digits give the length, their own included.
std::string PacketLine(std::string_view text) {
  return fmt::format("{:04x}{}\n", text.size() + 5, text);
}

/// After a few lines of text, each packet begins with its channel: 1 for data, and 3 for an error.
Result<std::string> PackIn(std::string_view answer) {
  std::string pack;
  while (!answer.empty()) {
    const std::optional<std::uint64_t> length = ParseUnsigned(answer.substr(0, 4), 16);
    if (!length || answer.size() < 4 || *length > answer.size())
      return Error(Code::kUnavailable, "its answer is cut short, or is not git's");
    std::string_view packet = answer.substr(4, *length < 4 ? 0 : *length - 4);
    answer.remove_prefix(4 + packet.size());
    if (Consume(packet, "\1")) {
      pack += packet;
    } else if (Consume(packet, "\3") || Consume(packet, "ERR ")) {
      return Error(Code::kUnavailable, "it answers: {:.300}", Trim(packet));
    }
  }
  if (pack.empty()) return Error(Code::kUnavailable, "it sent no files");
  return pack;
}

Result<HttpResponse> AskRepository(HttpClient& http, const Upstream& upstream,
                                   HttpRequest request) {
  HttpResponse response = TRY(http.Call(upstream, std::move(request)).As(Code::kUnavailable));
  if (response.status == 200) return response;
  return Error(Code::kUnavailable, "HTTP {}", response.status)
      .Hint(
          "check the address; for a private repository, the operator can give its host a token "
          "under [[scripts.mirror]] in the policy");
}

}  // namespace

Result<std::string> FetchGitPack(HttpClient& http, const Upstream& upstream, const Url& repository,
                                 const Hash& commit) {
  // Only this request is redirected when a repository has moved.
  const HttpResponse offer = TRY(AskRepository(
      http, upstream,
      {.url = TRY(repository.Below("info/refs").Resolve("refs?service=git-upload-pack")),
       .max_bytes = limits::kMetadataBytes,
       .accept = "*/*"}));
  if (offer.media_type != "application/x-git-upload-pack-advertisement") {
    return Error(Code::kUnavailable, "it does not speak git's smart HTTP protocol")
        .Hint("check the address, or name a mirror under [[scripts.mirror]] in the policy");
  }
  const std::string wants =
      PacketLine(fmt::format("want {} side-band-64k no-progress", commit.Hex())) +
      PacketLine("deepen 1") + "0000" + PacketLine("done");
  const HttpResponse answer =
      TRY(AskRepository(http, upstream,
                        {.url = TRY(offer.url.Resolve("../git-upload-pack")),
                         .max_bytes = limits::kArchiveBytes,
                         .accept = "application/x-git-upload-pack-result",
                         .method = "POST",
                         .body = Content(wants),
                         .content_type = "application/x-git-upload-pack-request"}));
  return PackIn(answer.body).Hint("check that a branch or tag of the repository has that commit");
}

}  // namespace tidegate
