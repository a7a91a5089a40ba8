#include "verifier/pypi/source_archive.h"

#include "verifier/pypi/inspection.h"

namespace tidegate::test {
namespace {

Member SymlinkTo(std::string path, std::string target) {
  return {std::move(path), std::move(target), 0777, Member::Kind::kSymlink};
}

struct SourceInspection : PythonInspection {
  Result<pypi::SourceArchive> Read(const std::string& bytes,
                                   std::string_view filename = "kit-1.0.tar.gz") {
    return pypi::SourceArchive::Inspect(Verified(bytes), filename, ReleaseOf({"kit"}), spool);
  }
  std::string RefusalOf(const std::vector<Member>& members) {
    const Error error = MustFail(Read(MakeArchive(members), "kit-1.0.tar"));
    CHECK(error.code() == Code::kUnsafeArchive);
    return error.message();
  }
};

TEST_CASE_METHOD(SourceInspection, "SourceArchiveLosesItsTopFolderInEveryFormat") {
  const std::vector<Member> members = {{"kit-1.0/", "", 0755, Member::Kind::kDirectory},
                                       {"kit-1.0/setup.py", "pass", 0600},
                                       {"./kit-1.0/tools/run", "", 04700},
                                       SymlinkTo("kit-1.0/tools/link", "../setup.py")};
  for (const auto& [filename, bytes] :
       std::map<std::string, std::string>{{"kit-1.0.tar", MakeArchive(members)},
                                          {"kit-1.0.tgz", Gzip(MakeArchive(members))},
                                          {"kit-1.0.zip", MakeArchive(members, Format::kZip)}}) {
    const auto files = Must(Read(bytes, filename)).files();
    CHECK(files.size() == 3);
    CHECK(Must(files.at("setup.py").content.ReadAll()) == "pass");
    CHECK(files.at("setup.py").mode == 0644);
    CHECK(files.at("tools/run").mode == 0755);
    CHECK(files.at("tools/link").is_symlink);
    CHECK(Must(files.at("tools/link").content.ReadAll()) == "../setup.py");
  }
}

TEST_CASE_METHOD(SourceInspection, "SourceArchiveCopiesHardLinks") {
  const auto files =
      Must(Read(Gzip(MakeArchive({{"a", "text"}, {"b", "a", 0644, Member::Kind::kHardLink}}))))
          .files();
  CHECK(Must(files.at("b").content.ReadAll()) == "text");
}

TEST_CASE_METHOD(SourceInspection, "SourceArchiveCannotGrowPastItsLimitByHardLinks") {
  std::vector<Member> members = {{"a", std::string(4 << 20, 'a')}};
  while (members.size() < 600)
    members.push_back({std::to_string(members.size()), "a", 0644, Member::Kind::kHardLink});
  CHECK_CONTAINS(RefusalOf(members), "unpacks to more than");
}

TEST_CASE_METHOD(SourceInspection, "SourceArchiveOfAnotherReleaseFailsIntegrity") {
  CHECK(Must(Read(PythonPackage{"Kit"}.SourceArchive())).metadata() ==
        PythonPackage{"Kit"}.Metadata());
  CHECK(Read(PythonPackage{"kit", "1.1"}.SourceArchive()).FailedWith(Code::kIntegrity));
  CHECK(Read(PythonPackage{"other"}.SourceArchive()).FailedWith(Code::kIntegrity));
}

TEST_CASE_METHOD(SourceInspection, "SourceArchiveThatLeadsOutOfItselfIsRefused") {
  CHECK_CONTAINS(RefusalOf({{"kit/../a"}}), "'..'");
  CHECK_CONTAINS(RefusalOf({{"/kit/a"}}), "absolute");
  CHECK_CONTAINS(RefusalOf({SymlinkTo("kit/a", "/outside")}), "leads out");
  CHECK_CONTAINS(RefusalOf({SymlinkTo("kit/a", "../outside")}), "leads out");
  CHECK_CONTAINS(RefusalOf({SymlinkTo("kit/a", "."), SymlinkTo("kit/b", "a/..")}), "leads out");
  CHECK_CONTAINS(RefusalOf({SymlinkTo("kit/a", "a")}), "too many others");
  CHECK_CONTAINS(RefusalOf({SymlinkTo("kit/a", "b"), {"kit/a/c"}}), "both a file and a folder");
  CHECK_CONTAINS(RefusalOf({{"kit/a", "/outside", 0644, Member::Kind::kHardLink}}), "hard link");
  CHECK_CONTAINS(RefusalOf({}), "holds no files");
}

}  // namespace
}  // namespace tidegate::test
