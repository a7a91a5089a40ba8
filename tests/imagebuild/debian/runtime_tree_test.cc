#include "imagebuild/debian/runtime_tree.h"

#include "support/catch.h"
#include "support/debian_mirror.h"

namespace tidegate::test {
namespace {

Member Link(std::string path, std::string target) {
  return {std::move(path), std::move(target), 0777, Member::Kind::kSymlink};
}

Result<FileTree> LayOut(const std::vector<std::vector<Member>>& packages) {
  const TempDir scratch;
  Spool spool(scratch.path());
  std::vector<debian::DebArchive> archives;
  for (const std::vector<Member>& files : packages) {
    const std::string deb = MakeDeb(files);
    const Pin pin{"the test", Integrity(Hash::Of(HashAlgorithm::kSha256, deb))};
    archives.push_back(
        TRY(debian::DebArchive::Inspect(TRY(VerifiedArchive::Verify({pin}, deb)), spool)));
  }
  return debian::LayOutRuntime(archives);
}

/// A file's bytes, or "-> " and a link's target.
std::string At(const FileTree& root, std::string_view path) {
  const FileTree* node = root.Find(path);
  if (node == nullptr) return "missing";
  if (node->is_directory()) return "directory";
  return (node->is_file() ? "" : "-> ") + Must(node->content().ReadAll());
}

TEST_CASE("RuntimePathsThroughLinksLandWhereTheyLead") {
  const FileTree root =
      Must(LayOut({{{"./lib/", "", 0755, Member::Kind::kDirectory},
                    {"./lib/libc.so", "libc"},
                    {"./opt/current/tool", "tool"},
                    {"./opt/up/file", "file"}},
                   {Link("./opt/current", "/opt/v2"), Link("./opt/up", "../../..")}}));
  CHECK(At(root, "lib") == "-> usr/lib");
  CHECK(At(root, "usr/lib/libc.so") == "libc");
  CHECK(At(root, "opt/v2/tool") == "tool");
  CHECK(At(root, "file") == "file");
}

TEST_CASE("RuntimeHasNoSetuidBitOrHardLink") {
  const FileTree root =
      Must(LayOut({{{"./usr/bin/su", "su", 06755},
                    {"./usr/bin/sg", "./usr/bin/su", 06755, Member::Kind::kHardLink}}}));
  CHECK(At(root, "usr/bin/sg") == "su");
  CHECK(root.Find("usr/bin/su")->mode() == 0755);
  CHECK(root.Find("usr/bin/sg")->mode() == 0755);
}

TEST_CASE("RuntimeKeepsCopyrightFilesAndNoOtherDocumentation") {
  const FileTree root = Must(LayOut({{{"./usr/share/doc/gcc/copyright", "terms"},
                                      {"./usr/share/doc/gcc/README", "text"},
                                      Link("./usr/share/doc/libgcc", "gcc"),
                                      {"./usr/share/man/man1/gcc.1", "text"},
                                      {"./usr/share/locale/de/gcc.mo", "text"}}}));
  CHECK(At(root, "usr/share/doc/gcc/copyright") == "terms");
  CHECK(At(root, "usr/share/doc/libgcc") == "-> gcc");
  for (const char* path : {"usr/share/doc/gcc/README", "usr/share/man", "usr/share/locale"}) {
    CHECK(At(root, path) == "missing");
  }
}

TEST_CASE("RuntimeHasWhatMaintainerScriptsWouldHaveMade") {
  const FileTree root =
      Must(LayOut({{{"./usr/bin/mawk", ""}, {"./usr/bin/which.debianutils", ""}}}));
  CHECK_CONTAINS(At(root, "etc/passwd"), "sandbox:x:1000:1000:sandbox:/home/sandbox:");
  CHECK(At(root, "usr/bin/awk") == "-> mawk");
  CHECK(At(root, "usr/bin/which") == "-> which.debianutils");
  CHECK(At(root, "usr/bin/cc") == "missing");
  CHECK(At(root, "node_modules") == "-> app/node_modules");
  CHECK(root.Find("tmp")->mode() == 01777);
}

TEST_CASE("RuntimeHidesNpmsModulesFromUserCode") {
  // The path straddles every power of two up to 1 MiB, where the library may be read in pieces.
  const std::string library =
      std::string((1 << 20) - 9, '\0') + "/usr/share/nodejs/undici/fetch.js" + '\0';
  const FileTree root =
      Must(LayOut({{{"./usr/share/nodejs/semver/index.js", "semver"},
                    {"./usr/share/nodejs/undici/fetch.js", "fetch"},
                    {"./usr/share/nodejs/undici/package.json", "{}"},
                    {"./usr/lib/libnode.so.115", library},
                    Link("./usr/share/node_modules", "nodejs"),
                    Link("./usr/share/nodejs/alias", "/usr/share/nodejs/semver"),
                    Link("./usr/bin/semver", "../share/nodejs/semver/index.js")}}));
  CHECK(At(root, "usr/share/node_modules/semver/index.js") == "semver");
  CHECK(At(root, "usr/share/node_modules/alias") == "-> semver");
  CHECK(At(root, "usr/bin/semver") == "-> ../share/node_modules/semver/index.js");
  CHECK(At(root, "usr/share/nodejs/undici/fetch.js") == "-> ../../node_modules/undici/fetch.js");
  CHECK(At(root, "usr/share/nodejs/undici/package.json") == "missing");
  CHECK(root.Find("usr/share/nodejs")->children().size() == 1);
}

TEST_CASE("RefusesDebWithUnsafePaths") {
  CHECK(LayOut({{{"./../escape", ""}}}).FailedWith(Code::kUnsafeArchive));
  CHECK(LayOut({{{"./a", "./none", 0644, Member::Kind::kHardLink}}})
            .FailedWith(Code::kUnsafeArchive));
  CHECK(LayOut({{Link("./a", "b"), Link("./b", "a"), {"./a/c", ""}}})
            .FailedWith(Code::kUnsafeArchive));
}

}  // namespace
}  // namespace tidegate::test
