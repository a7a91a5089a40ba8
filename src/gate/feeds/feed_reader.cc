#include "gate/feeds/feed_reader.h"

#include <fcntl.h>

#include <array>
#include <deque>

#include "core/decompress.h"
#include "core/text.h"
#include "core/text_file.h"
#include "gate/feeds/name_list.h"
#include "gate/feeds/osv_record.h"
#include "gate/feeds/text_lists.h"

namespace tidegate {
namespace {

constexpr std::string_view kFormsHint =
    "a feed is OSV records (a zip, a folder or a .json file), a list of names, or download counts";

/// With a cold cache, waiting for the disk once a file would take most of an import's time.
constexpr std::size_t kFilesReadAhead = 128;

bool IsListOfBadNames(FeedFormat format) {
  return format == FeedFormat::kKnownTypo || format == FeedFormat::kHallucinated;
}

/// The two kinds of bad names are a matter of opinion. To confuse any others would be dangerous.
Result<FeedFormat> Reconcile(std::optional<FeedFormat> found, std::optional<FeedFormat> stated) {
  if (!stated) {
    if (found) return *found;
    return Error(Code::kBadInput, "its content does not say what kind of feed it is")
        .Hint(
            "for a list of names, give --format known-typo, hallucinated or popular (in a "
            "policy, the source's `format`)");
  }
  if (!found && stated == FeedFormat::kOsv)
    return Error(Code::kBadInput, "it holds no OSV records");
  if (!found || found == stated || (IsListOfBadNames(*found) && IsListOfBadNames(*stated))) {
    return *stated;
  }
  return Error(Code::kBadInput, "its format is {}, not {}", NameOf(*found), NameOf(*stated));
}

bool IsRecordPath(std::string_view path) {
  Consume(path, "./");
  return ToLower(path).ends_with(".json") && !path.starts_with('.') && !Contains(path, "/.");
}

Result<std::string> ReadWhole(int fd, std::uint64_t max_bytes) {
  const std::uint64_t size_bytes = TRY(FileSize(fd));
  if (size_bytes > max_bytes) {
    return Error(Code::kBadInput, "it is larger than the limit of {}", HumanSize(max_bytes));
  }
  std::string content;
  content.reserve(size_bytes);
  TRY(ReadToEnd(fd, [&](std::string_view piece) {
    content += piece;
    return Ok{};
  }));
  return content;
}

Result<FeedFormat> ReadZip(int fd, const FeedSource& source, FeedDraft& draft) {
  TRY(Reconcile(FeedFormat::kOsv, source.format));
  Status read = ForEachMemberOfFile(fd, kMaxRecordBytes,
                                    [&](std::string_view name, std::string_view content) -> Status {
                                      if (!IsRecordPath(name)) return Ok{};
                                      return ReadRecordFile(name, content, source, draft);
                                    });
  TRY(read.FailedWith(Code::kUnsafeArchive) ? std::move(read).As(Code::kBadInput) : read);
  return FeedFormat::kOsv;
}

Result<FeedFormat> ReadList(const NameList& list, const FeedSource& source, FeedDraft& draft) {
  const FeedFormat format = TRY(Reconcile(list.format, source.format));
  TRY(AddNameList(list, format, source, draft));
  return format;
}

Result<FeedFormat> ReadJson(std::string_view text, const FeedSource& source, FeedDraft& draft) {
  if (IsSlopsquatting(text)) {
    return ReadList(TRY(ParseSlopsquatting(text).As(Code::kBadInput)), source, draft);
  }
  const JsonDocument document = TRY(JsonDocument::Parse(text).As(Code::kBadInput));
  if (IsOsvDocument(document.root())) {
    TRY(Reconcile(FeedFormat::kOsv, source.format));
    TRY(ReadOsvDocument(document.root(), source.ecosystem, draft));
    return FeedFormat::kOsv;
  }
  if (const auto list = ParseDownloadCounts(document.root(), source)) {
    return ReadList(*list, source, draft);
  }
  return Error(Code::kBadInput, "it is JSON, but not a feed").Hint(std::string(kFormsHint));
}

Result<FeedFormat> ReadText(std::string_view text, const FeedSource& source, FeedDraft& draft) {
  if (text.find('\0') != std::string_view::npos) {
    return Error(Code::kBadInput, "it is neither a zip nor UTF-8 text")
        .Hint("unpack it if it is compressed, or save it as UTF-8");
  }
  const std::string_view first_line = Trim(DelimitedText(text).NextLine());
  if (first_line.empty()) return Error(Code::kBadInput, "it is empty");
  if (first_line.starts_with('<')) {
    return Error(Code::kBadInput, "it is a web page").Hint("use the address of the raw file");
  }
  if (first_line.starts_with('{') || first_line.starts_with('[')) {
    return ReadJson(text, source, draft);
  }
  return ReadList(TRY(ParseTextList(text)), source, draft);
}

}  // namespace

Status ReadRecordFile(std::string_view name, std::string_view content, const FeedSource& source,
                      FeedDraft& draft) {
  const JsonDocument document = TRY(JsonDocument::Parse(content).As(Code::kBadInput).While(name));
  if (IsOsvDocument(document.root())) {
    Status read = ReadOsvDocument(document.root(), source.ecosystem, draft).While(name);
    // The operator cannot mend a public record, and to refuse the feed would lose all the others.
    if (!source.is_public || !read.FailedWith(Code::kBadInput)) return read;
    draft.Skip(read.error().message());
  } else {
    draft.Skip(fmt::format("{} is not an OSV record", name));
  }
  return Ok{};
}

Result<FeedFormat> ReadFeedFile(int fd, const FeedSource& source, FeedDraft& draft) {
  std::array<char, 4> start{};
  if (lseek(fd, 0, SEEK_SET) != 0 || pread(fd, start.data(), start.size(), 0) < 0) {
    return Error::FromErrno("read");
  }
  const std::string_view magic(start.data(), start.size());
  if (magic == "PK\3\4" || magic == "PK\5\6") return ReadZip(fd, source, draft);

  const std::string text = TRY(DecodeText(TRY(ReadWhole(fd, kMaxFeedBytes))));
  return ReadText(text, source, draft);
}

Result<FeedFormat> ReadFeedFolder(const Path& folder, const FeedSource& source, FeedDraft& draft) {
  TRY(Reconcile(FeedFormat::kOsv, source.format));
  std::deque<std::pair<std::string, UniqueFd>> opened;
  const auto read_all_but = [&](std::size_t count) -> Status {
    for (; opened.size() > count; opened.pop_front()) {
      const auto& [name, file] = opened.front();
      const std::string content = TRY(ReadWhole(file.get(), kMaxRecordBytes).While(name));
      TRY(ReadRecordFile(name, content, source, draft));
    }
    return Ok{};
  };
  const std::size_t prefix_bytes = (folder / "").native().size();
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator it(folder, error), end; !error && it != end;
       it.increment(error)) {
    const std::string name = it->path().filename();
    if (name.starts_with('.')) it.disable_recursion_pending();
    // Packages have names such as "package.json", and so do the folders of their records.
    std::error_code ignored;
    if (!IsRecordPath(name) || it->is_directory(ignored)) continue;
    UniqueFd file = TRY(OpenFile(it->path()).As(Code::kBadInput));
    posix_fadvise(file.get(), 0, 0, POSIX_FADV_WILLNEED);
    opened.emplace_back(it->path().native().substr(prefix_bytes), std::move(file));
    TRY(read_all_but(kFilesReadAhead));
  }
  TRY(read_all_but(0));
  if (error) return Error(Code::kBadInput, "cannot list all of it: {}", error.message());
  return FeedFormat::kOsv;
}

}  // namespace tidegate
