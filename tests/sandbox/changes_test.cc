#include "sandbox/changes.h"

#include <limits>

#include "core/limits.h"
#include "sandbox/wire.h"
#include "support/catch.h"

namespace tidegate {
namespace {

using wire::Record;

std::string Entry(Record kind, std::string_view path, std::string_view body = {}) {
  return wire::StartRecord(kind, path, body.size()) + std::string(body);
}

std::string Ended(const std::string& records) {
  return records + Entry(Record::kEnd, "");
}

/// Why the stream is refused, or "accepted".
std::string Complaint(const std::string& stream) {
  const Result<std::vector<Change>> changes = ParseChanges(Content(stream));
  if (changes) return "accepted";
  CHECK(changes.error().code() == Code::kUnsafeArchive);
  const std::string_view prefix = "reading the sandbox's changed files: ";
  REQUIRE(changes.error().message().starts_with(prefix));
  return changes.error().message().substr(prefix.size());
}

std::string OneOfEachKind() {
  return Ended(Entry(Record::kDirectory, "bin") + Entry(Record::kFile, "bin.txt", {"a\0b", 3}) +
               Entry(Record::kExecutableFile, "bin/tool", "#!/bin/sh") +
               Entry(Record::kSymlink, "link", "../elsewhere") + Entry(Record::kRemoved, "old"));
}

TEST_CASE("ReadsEveryKindOfChange") {
  const Result<std::vector<Change>> parsed = ParseChanges(Content(OneOfEachKind()));
  REQUIRE(parsed);
  const std::vector<Change>& changes = *parsed;
  REQUIRE(changes.size() == 5);
  CHECK(changes[0].kind == Change::Kind::kDirectory);
  CHECK(changes[1].kind == Change::Kind::kFile);
  CHECK(!changes[1].executable);
  CHECK(*changes[1].content.ReadAll() == std::string("a\0b", 3));
  CHECK(changes[2].path == "bin/tool");
  CHECK(changes[2].executable);
  CHECK(changes[3].kind == Change::Kind::kSymlink);
  CHECK(changes[3].link_target == "../elsewhere");
  CHECK(changes[4].kind == Change::Kind::kRemoved);
}

TEST_CASE("AcceptsStreamWithNoChanges") {
  const Result<std::vector<Change>> changes = ParseChanges(Content(Ended("")));
  REQUIRE(changes);
  CHECK(changes->empty());
}

TEST_CASE("AcceptsFileReplacedByFolder") {
  CHECK(Complaint(Ended(Entry(Record::kRemoved, "a") + Entry(Record::kDirectory, "a") +
                        Entry(Record::kFile, "a/b"))) == "accepted");
}

TEST_CASE("RejectsChangesCutAtEveryByte") {
  const std::string stream = OneOfEachKind();
  for (std::size_t size = 0; size < stream.size(); ++size) {
    CAPTURE(size);
    CHECK(Complaint(stream.substr(0, size)) == "the list is cut off");
  }
}

TEST_CASE("RejectsBytesAfterTheLastChange") {
  CHECK(Complaint(OneOfEachKind() + "x") == "bytes follow the end of the list");
}

TEST_CASE("RejectsPathThatLeavesTheFolder") {
  CHECK(Complaint(Ended(Entry(Record::kFile, "a/../../b"))) ==
        "the path 'a/../../b' leaves its folder through '..'");
}

TEST_CASE("RejectsChangedPathThatIsNotClean") {
  for (const std::string path : {"", ".", "/etc/passwd", "a//b", "./a", "a/"}) {
    CHECK(Complaint(Ended(Entry(Record::kRemoved, path))) ==
          "'" + path + "' is not a plain relative path");
  }
}

TEST_CASE("RejectsChangeBelowAnythingButAFolder") {
  for (const std::string& parent : {Entry(Record::kSymlink, "a", "/etc"), Entry(Record::kFile, "a"),
                                    Entry(Record::kRemoved, "a")}) {
    // "a.txt" sorts between the two, so the parent is not simply the record before.
    CHECK(
        Complaint(Ended(parent + Entry(Record::kFile, "a.txt") + Entry(Record::kFile, "a/b/c"))) ==
        "'a/b/c' lies below 'a', which is not a folder");
  }
}

TEST_CASE("RejectsRepeatedOrUnsortedChanges") {
  for (const std::string& first : {Entry(Record::kDirectory, "a"), Entry(Record::kFile, "b")}) {
    CHECK(Complaint(Ended(first + Entry(Record::kSymlink, "a", "/etc"))) ==
          "'a' is repeated or out of order");
  }
}

TEST_CASE("RejectsLinkWithUnusableTarget") {
  CHECK(Complaint(Ended(Entry(Record::kSymlink, "a"))) == "the link 'a' has no valid target");
  CHECK(Complaint(Ended(Entry(Record::kSymlink, "a", {"b\0c", 3}))) ==
        "the link 'a' has no valid target");
  CHECK(Complaint(Ended(Entry(Record::kSymlink, "a", std::string(limits::kPathBytes + 1, 'b')))) ==
        "a path or link target is too long");
}

TEST_CASE("RejectsChangeOfUnknownForm") {
  for (const std::string& record :
       {wire::BytesOf(wire::RecordHeader{.path_bytes = 1, .kind = 99}) + "a",
        Entry(Record::kEnd, "a"), Entry(Record::kDirectory, "a", "body")}) {
    CHECK(Complaint(Ended(record)) == "the record for 'a' is of no known form");
  }
}

TEST_CASE("RejectsChangeWhoseSizeWouldOverflow") {
  constexpr std::uint64_t kLargest = std::numeric_limits<std::uint64_t>::max();
  CHECK(Complaint(Ended(wire::StartRecord(Record::kFile, "a", kLargest))) == "the list is cut off");
}

TEST_CASE("RejectsTooManyChanges") {
  std::string records;
  for (std::size_t i = 0; i <= limits::kArchiveEntries; ++i) {
    records += Entry(Record::kFile, fmt::format("{:07}", i));
  }
  CHECK(Complaint(Ended(records)) ==
        fmt::format("there are more than {}", limits::kArchiveEntries));
}

}  // namespace
}  // namespace tidegate
