#include "sandbox/served_files.h"

#include "core/text.h"
#include "sandbox/web_address.h"

namespace tidegate {
namespace {

std::optional<wire::ServedRange> RangeFor(const std::string& url) {
  std::string_view rest = Cut(url, "#").first;
  const bool is_secure = Consume(rest, "https://");
  if (!is_secure && !Consume(rest, "http://")) return std::nullopt;
  const std::string_view authority = rest.substr(0, rest.find_first_of("/?"));
  const auto [host, port_text] = Cut(authority, ":");
  const std::uint64_t usual_port = is_secure ? 443 : 80;
  const std::optional<std::uint64_t> port =
      port_text.empty() ? usual_port : ParseUnsigned(port_text);
  if (host.empty() || !IsAlphanumericOr(host, "-._") || !port || *port == 0 || *port > 65535) {
    return std::nullopt;
  }
  return wire::ServedRange{
      .url = url,
      .address = wire::WebAddress(is_secure, authority, rest.substr(authority.size())),
      .port = *port};
}

}  // namespace

Result<UniqueFd> WriteServedDisk(const std::vector<ServedFile>& files) {
  UniqueFd disk = TRY(CreateMemoryFile(""));
  const Sink append = [&](std::string_view piece) { return WriteAll(disk.get(), piece); };
  for (const ServedFile& file : files) TRY(file.content.CopyTo(append));
  // The guest takes the disk for a larger one, and reads ahead.
  constexpr std::uint64_t kSlackBytes = 16 << 20;
  if (ftruncate(disk.get(), (TRY(FileSize(disk.get())) / kSlackBytes + 2) * kSlackBytes) != 0) {
    return Error::FromErrno("write the disk of served files");
  }
  return disk;
}

Result<std::vector<wire::ServedRange>> LayOutServedFiles(const std::vector<ServedFile>& files) {
  std::vector<wire::ServedRange> ranges;
  std::uint64_t offset = 0;
  for (const ServedFile& file : files) {
    std::optional<wire::ServedRange> range = RangeFor(file.url);
    if (!range) {
      return Error(Code::kBadInput, "the sandbox cannot serve '{}'", file.url)
          .Hint("give an http or https URL with a host name and no credentials");
    }
    range->offset = offset;
    range->size_bytes = file.content.size();
    offset += range->size_bytes;
    ranges.push_back(*std::move(range));
  }
  return ranges;
}

}  // namespace tidegate
