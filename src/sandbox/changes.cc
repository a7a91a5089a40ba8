#include "sandbox/changes.h"

#include <algorithm>
#include <optional>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "sandbox/wire.h"

namespace tidegate {
namespace {

using wire::Record;

template <typename... Args>
Error Malformed(fmt::format_string<Args...> format, Args&&... args) {
  return Error(Code::kUnsafeArchive, format, std::forward<Args>(args)...);
}

/// Removes bytes from the front of `rest`.
Result<Content> TakeSlice(Content& rest, std::uint64_t size_bytes) {
  if (size_bytes > rest.size()) return Malformed("the list is cut off");
  Content taken = rest.Slice(0, size_bytes);
  rest = rest.Slice(size_bytes, rest.size() - size_bytes);
  return taken;
}

Result<std::string> ReadPathText(const Content& text) {
  if (text.size() > limits::kPathBytes) return Malformed("a path or link target is too long");
  return text.ReadAll();
}

Result<std::string> ReadPath(const Content& text) {
  std::string path = TRY(ReadPathText(text));
  const std::string clean = TRY(CleanPath(path).As(Code::kUnsafeArchive));
  if (path.empty() || path != clean) return Malformed("'{}' is not a plain relative path", path);
  return path;
}

/// Nothing for the record that ends the stream.
Result<std::optional<Change>> TakeChange(Content& rest) {
  const std::string header_bytes = TRY(TRY(TakeSlice(rest, sizeof(wire::RecordHeader))).ReadAll());
  std::string_view header_view = header_bytes;
  const wire::RecordHeader header = *wire::Take<wire::RecordHeader>(header_view);
  const auto is = [&](Record kind) { return header.kind == static_cast<std::uint32_t>(kind); };
  if (is(Record::kEnd) && header.path_bytes == 0 && header.body_bytes == 0) return std::nullopt;

  Change change;
  change.path = TRY(ReadPath(TRY(TakeSlice(rest, header.path_bytes))));
  const Content body = TRY(TakeSlice(rest, header.body_bytes));
  if (is(Record::kFile) || is(Record::kExecutableFile)) {
    change.kind = Change::Kind::kFile;
    change.executable = is(Record::kExecutableFile);
    change.content = body;
  } else if (is(Record::kSymlink)) {
    change.kind = Change::Kind::kSymlink;
    change.link_target = TRY(ReadPathText(body));
    if (change.link_target.empty() || change.link_target.find('\0') != std::string::npos) {
      return Malformed("the link '{}' has no valid target", change.path);
    }
  } else if ((is(Record::kDirectory) || is(Record::kRemoved)) && body.size() == 0) {
    change.kind = is(Record::kDirectory) ? Change::Kind::kDirectory : Change::Kind::kRemoved;
  } else {
    return Malformed("the record for '{}' is of no known form", change.path);
  }
  return change;
}

Status CheckOrder(const Change& previous, const Change& change) {
  const bool replaces = previous.path == change.path && previous.kind == Change::Kind::kRemoved &&
                        change.kind != Change::Kind::kRemoved;
  if (previous.path < change.path || replaces) return Ok{};
  return Malformed("'{}' is repeated or out of order", change.path);
}

/// Keeps a stream from making a link and then writing through it. `earlier` is sorted.
Status CheckParents(const std::vector<Change>& earlier, const std::string& path) {
  for (std::string_view parent = ParentOf(path); !parent.empty(); parent = ParentOf(parent)) {
    const auto same = std::ranges::equal_range(earlier, parent, std::less<>(), &Change::path);
    if (!same.empty() && same.back().kind != Change::Kind::kDirectory) {
      return Malformed("'{}' lies below '{}', which is not a folder", path, parent);
    }
  }
  return Ok{};
}

Result<std::vector<Change>> TakeAllChanges(Content rest) {
  std::vector<Change> changes;
  while (true) {
    std::optional<Change> change = TRY(TakeChange(rest));
    if (!change) break;
    if (changes.size() == limits::kArchiveEntries) {
      return Malformed("there are more than {}", limits::kArchiveEntries);
    }
    if (!changes.empty()) TRY(CheckOrder(changes.back(), *change));
    TRY(CheckParents(changes, change->path));
    changes.push_back(std::move(*change));
  }
  if (rest.size() != 0) return Malformed("bytes follow the end of the list");
  return changes;
}

}  // namespace

Result<std::vector<Change>> ParseChanges(const Content& stream) {
  return TakeAllChanges(stream).While("reading the sandbox's changed files");
}

Status WriteChange(const Change& change, const Sink& sink) {
  const auto start = [&](wire::Record kind, std::uint64_t body_bytes) {
    return wire::StartRecord(kind, change.path, body_bytes);
  };
  if (change.kind == Change::Kind::kRemoved) return sink(start(wire::Record::kRemoved, 0));
  if (change.kind == Change::Kind::kDirectory) return sink(start(wire::Record::kDirectory, 0));
  if (change.kind == Change::Kind::kSymlink) {
    return sink(start(wire::Record::kSymlink, change.link_target.size()) + change.link_target);
  }
  const auto kind = change.executable ? wire::Record::kExecutableFile : wire::Record::kFile;
  TRY(sink(start(kind, change.content.size())));
  return change.content.CopyTo(sink);
}

Status EndChanges(const Sink& sink) {
  return sink(wire::StartRecord(wire::Record::kEnd, "", 0));
}

Status CheckChangesSize(std::uint64_t size_bytes, std::string_view folder) {
  if (size_bytes <= limits::kScriptChangesBytes) return Ok{};
  return Error(Code::kUnsafeArchive, "the changes to {} are larger than the limit of {}", folder,
               HumanSize(limits::kScriptChangesBytes));
}

}  // namespace tidegate
