#include "verifier/zip.h"

#include <zlib.h>

#include <functional>
#include <map>

#include "core/limits.h"
#include "support/archives.h"
#include "support/catch.h"
#include "support/temp_dir.h"
#include "verifier/zip_unpack.h"

namespace tidegate::test {
namespace {

std::string Le(std::uint64_t value, int size_bytes) {
  std::string bytes;
  for (; size_bytes > 0; --size_bytes, value >>= 8) bytes += static_cast<char>(value & 0xFF);
  return bytes;
}

std::string ExtraField(std::uint16_t id, const std::string& body) {
  return Le(id, 2) + Le(body.size(), 2) + body;
}

/// What one of an entry's two headers says.
struct RawHeader {
  std::string Fields() const {
    return Le(20, 2) + Le(flags, 2) + Le(method, 2) + Le(0, 4) + Le(crc, 4) + Le(packed_bytes, 4) +
           Le(size_bytes, 4) + Le(name.size(), 2) + Le(extra.size(), 2);
  }

  std::string name;
  std::uint64_t flags = 0;
  std::uint64_t method = 0;
  std::uint64_t crc = 0;
  std::uint64_t packed_bytes = 0;
  std::uint64_t size_bytes = 0;
  std::string extra;
};

/// An entry whose every byte a test can change, which no zip library would allow.
struct RawEntry {
  RawEntry(const std::string& name, const std::string& content, bool deflate = true)
      : data(content) {
    if (deflate) {
      const std::string gzip = Gzip(content);
      data = gzip.substr(10, gzip.size() - 18);
    }
    const auto crc = crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size());
    local = central = {name, 0, deflate ? 8U : 0U, crc, data.size(), content.size()};
  }

  void SetBoth(std::uint64_t RawHeader::* field, std::uint64_t value) {
    local.*field = central.*field = value;
  }

  void UseDescriptor(bool with_signature, int size_width) {
    SetBoth(&RawHeader::flags, 8);
    after = std::string(with_signature ? "PK\7\10" : "") + Le(central.crc, 4) +
            Le(central.packed_bytes, size_width) + Le(central.size_bytes, size_width);
    local.crc = local.packed_bytes = local.size_bytes = 0;
  }

  std::string Local() const {
    return "PK\3\4" + local.Fields() + local.name + local.extra + data + after;
  }

  RawHeader local;
  RawHeader central;
  std::string data;
  std::string after;
  std::optional<std::uint64_t> offset;
};

struct RawZip {
  std::string Bytes() const {
    std::string body = before;
    std::string directory;
    for (const RawEntry& entry : entries) {
      directory += "PK\1\2" + Le(0x314, 2) + entry.central.Fields() + Le(0, 6) +
                   Le(0100644U << 16, 4) + Le(entry.offset.value_or(body.size()), 4) +
                   entry.central.name + entry.central.extra;
      body += entry.Local();
    }
    const std::uint64_t listed = count.value_or(entries.size());
    std::string end = "PK\5\6" + Le(0, 4) + Le(listed, 2) + Le(listed, 2) +
                      Le(directory.size(), 4) + Le(body.size(), 4);
    if (is_zip64) {
      end = "PK\6\6" + Le(44, 8) + Le(45, 4) + Le(0, 8) + Le(listed, 8) + Le(listed, 8) +
            Le(directory.size(), 8) + Le(body.size(), 8) + "PK\6\7" + Le(0, 4) +
            Le(body.size() + directory.size(), 8) + Le(1, 4) + "PK\5\6" + Le(0, 4) +
            std::string(12, '\xFF');
    }
    return body + directory + end + Le(comment.size(), 2) + comment;
  }

  std::vector<RawEntry> entries = {{"a.py", "first first first"}, {"b/c.py", "second", false}};
  std::string before;
  std::string comment;
  bool is_zip64 = false;
  std::optional<std::uint64_t> count;
};

using ZipFiles = std::map<std::string, std::string>;
const ZipFiles kUsualFiles = {{"a.py", "first first first"}, {"b/c.py", "second"}};

Result<ZipFiles> Unzip(const std::string& bytes) {
  const TempDir folder;
  Spool spool(folder.path());
  const std::vector<ZipEntry> entries = TRY(ListZip(Content(bytes), limits::kUnpackedWheelBytes));
  const std::vector<HashedContent> contents = TRY(UnpackZip(entries, spool)).entries;
  ZipFiles files;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const std::string text = Must(contents[index].content.ReadAll());
    CHECK(contents[index].sha256 == Hash::Of(HashAlgorithm::kSha256, text));
    if (entries[index].kind != ZipEntry::Kind::kDirectory) files[entries[index].path] = text;
  }
  return files;
}

std::string RefusalOf(const std::string& bytes) {
  const Error error = MustFail(Unzip(bytes));
  CHECK(error.code() == Code::kUnsafeArchive);
  return error.message();
}

std::string RefusalOfEntry(const std::function<void(RawEntry&)>& change) {
  RawZip zip;
  change(zip.entries.front());
  return RefusalOf(zip.Bytes());
}

Result<std::string> Streamed(const RawEntry& entry) {
  const auto entries = TRY(ListZip(Content(RawZip{.entries = {entry}}.Bytes()), limits::kGiB));
  std::string text;
  TRY(StreamZipEntry(entries.front(), [&](std::string_view piece) {
    text += piece;
    return Ok{};
  }));
  return text;
}

TEST_CASE("ZipOfManyBatchesKeepsEachFilesBytes") {
  std::vector<Member> members;
  ZipFiles expected;
  for (std::size_t number = 0; number < 12; ++number) {
    members.push_back({fmt::format("file{}", number),
                       std::string(number * number * 20'000, static_cast<char>('a' + number))});
    expected[members.back().path] = members.back().content;
  }
  CHECK((Must(Unzip(MakeArchive(members, Format::kZip))) == expected));
}

TEST_CASE("ZipMayUseAnyFormOfDataDescriptor") {
  for (const bool with_signature : {true, false}) {
    for (const int width : {4, 8}) {
      RawZip zip;
      for (RawEntry& entry : zip.entries) entry.UseDescriptor(with_signature, width);
      CHECK(Must(Unzip(zip.Bytes())) == kUsualFiles);
      zip.entries.front().after.back() = 1;
      CHECK_CONTAINS(RefusalOf(zip.Bytes()), "its data descriptor and the directory disagree");
    }
  }
}

TEST_CASE("ZipMayUseZip64Records") {
  RawZip zip{.comment = "a comment", .is_zip64 = true};
  RawEntry& entry = zip.entries.front();
  const std::string sizes = Le(entry.central.size_bytes, 8) + Le(entry.central.packed_bytes, 8);
  entry.local.extra = ExtraField(1, sizes);
  entry.central.extra = ExtraField(1, sizes + Le(0, 8));
  entry.SetBoth(&RawHeader::size_bytes, UINT32_MAX);
  entry.SetBoth(&RawHeader::packed_bytes, UINT32_MAX);
  entry.offset = UINT32_MAX;
  CHECK(Must(Unzip(zip.Bytes())) == kUsualFiles);

  std::string bytes = zip.Bytes();
  bytes.replace(bytes.rfind("PK\5\6") + 10, 2, Le(1, 2));
  CHECK_CONTAINS(RefusalOf(bytes), "two end records disagree");
}

TEST_CASE("ZipMayHaveHarmlessOddities") {
  RawZip zip{.comment = "made by hand"};
  zip.entries.front().local.name = zip.entries.front().central.name = "./a.py";
  zip.entries.front().central.extra = ExtraField(0x7075, Le(1, 5) + "./a.py");
  zip.entries.push_back(zip.entries.back());
  zip.entries.emplace_back("deflated-folder/", "");
  CHECK(Must(Unzip(zip.Bytes())) == kUsualFiles);
}

TEST_CASE("ZipWhoseHeadersDisagreeIsRefused") {
  CHECK(RefusalOfEntry([](RawEntry& e) { e.local.name = "z.py"; }) ==
        "the entry 'a.py': its local header and the directory disagree on its name");
  CHECK_CONTAINS(RefusalOfEntry([](RawEntry& e) { e.local.method = 0; }), "compression method");
  CHECK_CONTAINS(RefusalOfEntry([](RawEntry& e) { e.local.crc = 0; }), "on its CRC");
  CHECK_CONTAINS(RefusalOfEntry([](RawEntry& e) { ++e.local.size_bytes; }), "on its size");
  CHECK_CONTAINS(RefusalOfEntry([](RawEntry& e) { --e.local.packed_bytes; }), "on its size");
  const std::string other_name = ExtraField(0x7075, Le(1, 5) + "z.py");
  CHECK_CONTAINS(RefusalOfEntry([&](RawEntry& e) { e.local.extra = other_name; }), "Unicode path");
  CHECK_CONTAINS(RefusalOfEntry([&](RawEntry& e) { e.central.extra = other_name; }),
                 "Unicode path");
}

TEST_CASE("ZipWithUnlistedBytesIsRefused") {
  const std::string hidden = RawEntry("hidden.pth", "import os").Local();
  CHECK_CONTAINS(RefusalOf(RawZip{.before = hidden}.Bytes()), "precede its first entry");
  CHECK_CONTAINS(RefusalOf(hidden + RawZip().Bytes()), "not where its end record says");
  CHECK_CONTAINS(RefusalOfEntry([&](RawEntry& e) { e.after = hidden; }), "does not list follow it");
  CHECK_CONTAINS(RefusalOf(RawZip().Bytes() + "x"), "has data after its end");
  CHECK_CONTAINS(RefusalOf(RawZip{.count = 1}.Bytes()), "more than its end record counts");
  CHECK_CONTAINS(RefusalOf(RawZip{.comment = RawZip().Bytes()}.Bytes()), "a second end record");
}

TEST_CASE("ZipWhoseEntriesOverlapOrConflictIsRefused") {
  RawZip zip;
  zip.entries.back().offset = 0;
  CHECK_CONTAINS(RefusalOf(zip.Bytes()), "overlaps");
  CHECK_CONTAINS(RefusalOfEntry([](RawEntry& e) { e.SetBoth(&RawHeader::packed_bytes, 50); }),
                 "overlaps");
  CHECK_CONTAINS(RefusalOfEntry([](RawEntry& e) { e = {"b", ""}; }), "both a file and a folder");
  CHECK_CONTAINS(RefusalOfEntry([](RawEntry& e) { e = {"b//c.py", "other"}; }),
                 "two different files");
  // These two have one CRC.
  CHECK_CONTAINS(
      RefusalOf(RawZip{.entries = {{"a", "plumless", false}, {"a", "buckeroo", false}}}.Bytes()),
      "two different files");
}

TEST_CASE("ZipWithAnUnsafePathIsRefused") {
  for (const std::string& path :
       {std::string("../a"), std::string("/a"), std::string("a\\b"), std::string("a\0b", 3),
        std::string("\xFF"), std::string("."), std::string(256, 'a'), std::string("folder/")}) {
    CHECK_CONTAINS(RefusalOfEntry([&](RawEntry& e) { e = {path, "text"}; }), "the entry '");
  }
}

TEST_CASE("ZipThatNeedsAPasswordOrAnotherMethodIsRefused") {
  CHECK_CONTAINS(RefusalOfEntry([](RawEntry& e) { e.local.flags = 1; }), "encrypted");
  CHECK_CONTAINS(RefusalOfEntry([](RawEntry& e) { e.SetBoth(&RawHeader::method, 12); }),
                 "neither stored nor deflate");
}

TEST_CASE("ZipEntryIsCheckedAlikeWhetherStreamedOrNot") {
  const std::string content(2 * limits::kMiB, 'x');
  const RawEntry sound("a", content);
  CHECK((Must(Streamed(sound)) == content));

  std::vector<RawEntry> damaged(6, sound);
  damaged[0].SetBoth(&RawHeader::crc, 1);
  damaged[1].SetBoth(&RawHeader::size_bytes, content.size() - 1);
  damaged[2].SetBoth(&RawHeader::size_bytes, content.size() + 1);
  damaged[3].data += RawEntry("hidden.pth", "import os").Local();
  damaged[4].data.pop_back();
  damaged[5] = {"a", "stored", false};
  damaged[5].data = "STORED";
  for (RawEntry& entry : damaged) {
    entry.SetBoth(&RawHeader::packed_bytes, entry.data.size());
    CHECK(MustFail(Streamed(entry)).message() == RefusalOf(RawZip{.entries = {entry}}.Bytes()));
  }
}

TEST_CASE("ZipPastALimitIsRefusedBeforeInflating") {
  CHECK_CONTAINS(
      RefusalOfEntry([](RawEntry& e) { e.SetBoth(&RawHeader::size_bytes, limits::kGiB); }),
      "decompression bomb");
  CHECK_CONTAINS(RefusalOf(RawZip{.is_zip64 = true, .count = limits::kArchiveEntries + 1}.Bytes()),
                 "more than 250000 entries");
}

TEST_CASE("ZipCutOrChangedAtAnyByteNeverGivesOtherFiles") {
  const std::string bytes = RawZip{.is_zip64 = true}.Bytes();
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    CHECK(!Unzip(bytes.substr(0, at)));
    std::string changed = bytes;
    changed[at] = static_cast<char>(~changed[at]);
    if (const auto files = Unzip(changed)) CHECK(*files == kUsualFiles);
  }
}

}  // namespace
}  // namespace tidegate::test
