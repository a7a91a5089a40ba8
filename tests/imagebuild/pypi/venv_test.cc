#include "imagebuild/pypi/venv.h"

#include "core/text.h"
#include "imagebuild/erofs_writer.h"
#include "verifier/pypi/inspection.h"

namespace tidegate::test {
namespace {

const std::string kSite = "lib/python3.13/site-packages/";

struct Environment : PythonInspection {
  Status TryInstall(const std::vector<PythonPackage>& packages) {
    for (const PythonPackage& package : packages) TRY(venv.Install(Must(Inspect(package))));
    finished = TRY(std::exchange(venv, pypi::Venv({})).Finish());
    return Ok{};
  }
  void Install(const std::vector<PythonPackage>& packages) { Must(TryInstall(packages)); }

  const FileTree& At(const std::string& path) const {
    const FileTree* node = finished.layer.Find("opt/venv/" + path);
    INFO(path);
    REQUIRE(node != nullptr);
    return *node;
  }
  std::string Text(const std::string& path) const { return Must(At(path).content().ReadAll()); }

  std::string Collisions() const {
    std::string text;
    for (const auto& [winner, loser, paths] : finished.collisions) {
      text += fmt::format("{} over {}: {}\n", winner.ToString(), loser.ToString(),
                          ReplaceAll(ReplaceAll(Join(paths, " "), "opt/venv/", ""), kSite, ""));
    }
    return text;
  }

  Hash LayerHash() const {
    Hasher hasher;
    Must(WriteErofs(finished.layer, 0, [&](std::string_view piece) {
      hasher.Update(piece);
      return Ok{};
    }));
    return hasher.Finish();
  }

  pypi::Venv venv{Target{}};
  pypi::Venv::Finished finished;
};

TEST_CASE_METHOD(Environment, "VenvStandsOnTheRuntimesPython") {
  CHECK(venv.SitePackages() == "opt/venv/lib/python3.13/site-packages");
  Install({});
  CHECK(Text("pyvenv.cfg") ==
        "home = /usr/bin\ninclude-system-site-packages = false\nversion = 3.13.5\n");
  CHECK(Text("bin/python") == "/usr/bin/python3");
  CHECK(Text("bin/python3") == "python");
  CHECK(Text("bin/python3.13") == "python");
  CHECK(Text("lib64") == "lib");
  CHECK(At(kSite).is_directory());
}

TEST_CASE_METHOD(Environment, "VenvSpreadsDataFolders") {
  Install({{.name = "My_Kit",
            .files = {{"kit/tool", "", 04700},
                      {"kit/link", "tool", 0777, Member::Kind::kSymlink},
                      {"My.Kit-1.0.data/purelib/pure.py", "pure", 0600},
                      {"my_kit-1.0.data/platlib/plat.so", "plat"},
                      {"my_kit-1.0.data/headers/kit.h", "header"},
                      {"my_kit-1.0.data/data/share/kit.1", "manual"},
                      {"my_kit-1.0.data/data/lib64/libkit.so", "library"},
                      {"my_kit-1.0.data/scripts/a", "#!pythonw -u\r\nprint()\r\n"},
                      {"my_kit-1.0.data/scripts/more/b", "#!/bin/sh\n"}}}});
  CHECK(At(kSite + "kit/tool").mode() == 0755);
  CHECK(At(kSite + "kit/link").is_file());
  CHECK(At(kSite + "pure.py").mode() == 0644);
  CHECK(Text(kSite + "plat.so") == "plat");
  CHECK(Text("include/site/python3.13/my-kit/kit.h") == "header");
  CHECK(Text("share/kit.1") == "manual");
  CHECK(Text("lib/libkit.so") == "library");
  CHECK(Text("bin/a") == "#!/opt/venv/bin/python -u\nprint()\r\n");
  CHECK(At("bin/a").mode() == 0755);
  CHECK(Text("bin/more/b") == "#!/bin/sh\n");
  CHECK(Collisions().empty());
}

TEST_CASE_METHOD(Environment, "VenvEntryPointsDisplaceScriptsOfTheSameName") {
  Install({{.name = "kit",
            .files = {{"kit-1.0.data/scripts/Kit", "old"}},
            .entry_points = "[console_scripts]\r\n# note\r\n  Kit = kit.cli : App.run "
                            "[fast]\r\n[gui_scripts]\r\nkit=kit:show\r\n"}});
  CHECK(Text("bin/Kit") ==
        "#!/opt/venv/bin/python\nimport sys\nfrom kit.cli import App\n"
        "if __name__ == \"__main__\":\n    sys.exit(App.run())\n");
  CHECK(At("bin/kit").mode() == 0755);
  CHECK(Collisions().empty());
}

TEST_CASE_METHOD(Environment, "VenvWritesATrueRecord") {
  Install({{.name = "kit",
            .files = {{"a,\"b\".py"},
                      {"kit-1.0.data/scripts/s", "#!python\n"},
                      {"kit-1.0.dist-info/RECORD", "wrong,,\n"},
                      {"kit-1.0.dist-info/INSTALLER", "pip\n"}}}});
  const std::string record = Text(kSite + "kit-1.0.dist-info/RECORD");
  CHECK(Words(record, "\n").size() == 6);
  CHECK_CONTAINS(record,
                 "\"a,\"\"b\"\".py\",sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU,0\n");
  CHECK_CONTAINS(record, "../../../bin/s,sha256=lHOy0z3zKn6SbIBAG3TBzTe4HWZNllv3JLkVUU2yYhU,23\n");
  CHECK_CONTAINS(record, "kit-1.0.dist-info/RECORD,,\n");
  CHECK(Text(kSite + "kit-1.0.dist-info/INSTALLER") == "tidegate\n");
}

TEST_CASE_METHOD(Environment, "VenvMergesNamespacesAndReportsCollisionsInAnyOrder") {
  const PythonPackage a{
      .name = "a",
      .files = {
          {"ns/a.py"}, {"ns/same.py", "same"}, {"ns/differs.py", "a"}, {"file"}, {"folder/x"}}};
  const PythonPackage b{
      .name = "b",
      .files = {
          {"ns/b.py"}, {"ns/same.py", "same"}, {"ns/differs.py", "b"}, {"file/x"}, {"folder"}}};
  Install({a, b});
  const Hash one_way = LayerHash();
  Install({b, a});
  CHECK(LayerHash() == one_way);
  CHECK(At(kSite + "ns").children().size() == 4);
  CHECK(Text(kSite + "ns/differs.py") == "a");
  CHECK(Collisions() == "a@1.0 over b@1.0: file/x folder ns/differs.py\n");
  CHECK(Contains(Text(kSite + "b-1.0.dist-info/RECORD"), "ns/same.py"));
  CHECK(!Contains(Text(kSite + "b-1.0.dist-info/RECORD"), "ns/differs.py"));
}

TEST_CASE_METHOD(Environment, "VenvKeepsItsInterpreterAndEachPackagesMetadata") {
  Install({{.name = "a",
            .files = {{"a-1.0.data/scripts/python"},
                      {"a-1.0.data/scripts/python3/x"},
                      {"a-1.0.data/scripts/pyvenv.cfg"},
                      {"a-1.0.data/scripts/python-build"},
                      {"a-1.0.data/data/bin/python._pth"},
                      {"a-1.0.data/data/pyvenv.cfg"},
                      {"a-1.0.data/data/lib"},
                      {"a-1.0.data/data/lib64"},
                      {"a-1.0.data/purelib/b-1.0.dist-info/METADATA"}},
            .entry_points = "[console_scripts]\npython3.12 = a:main"},
           {"b"}});
  CHECK(Collisions() ==
        "b@1.0 over a@1.0: b-1.0.dist-info/METADATA\n"
        "python@3.13.5 over a@1.0: bin/python bin/python._pth bin/python3.12 bin/python3/x "
        "bin/pyvenv.cfg lib lib64 pyvenv.cfg\n");
  CHECK(Text("bin/python") == "/usr/bin/python3");
  CHECK(At("bin/python-build").is_file());
}

TEST_CASE_METHOD(Environment, "VenvReportsAWheelThatCollidesWithItself") {
  Install({{.name = "a",
            .files = {{"a-1.0.data/purelib/x/y"},
                      {"x"},
                      {"a-1.0.data/scripts/s", "1"},
                      {"a-1.0.data/data/bin/s", "2"}}}});
  CHECK(Collisions() == "a@1.0 over a@1.0: bin/s x/y\n");
}

TEST_CASE_METHOD(Environment, "VenvRefusesStartupCodeSplitBetweenWheels") {
  const PythonPackage path{.name = "a", .files = {{"a.pth", "boot\n"}}};
  const PythonPackage hook{.name = "b", .files = {{"boot/sitecustomize.py", "pass"}}};
  Install({path, {.name = "c", .files = {{"c.pth", "import os\n"}}}});
  CHECK_CONTAINS(MustFail(TryInstall({path, hook})).message(),
                 "'boot/sitecustomize.py' run whenever Python starts");
}

TEST_CASE_METHOD(Environment, "VenvLinksTheProjectsOwnPackages") {
  Must(venv.Link("My.App", "0.1", {"", "libs/my src"}, "[console_scripts]\napp = my_app:main\n"));
  Install({{.name = "a", .entry_points = "[console_scripts]\napp = a:main\n"}});
  CHECK(Text(kSite + "__editable__.my_app-0.1.pth") == "/app\n/app/libs/my src\n");
  CHECK_CONTAINS(Text(kSite + "my_app-0.1.dist-info/METADATA"), "Name: my-app\nVersion: 0.1\n");
  CHECK_CONTAINS(Text("bin/app"), "from my_app import main");
  CHECK(Collisions() == "my-app@0.1 over a@1.0: bin/app\n");
}

TEST_CASE_METHOD(Environment, "VenvRefusesLinksThatItCannotWriteAsText") {
  for (const char* root : {"src\nimport os", "src\u2028import os", "../src", "/src"}) {
    CHECK(venv.Link("app", "1", {root}, "").FailedWith(Code::kBadInput));
  }
  CHECK(venv.Link("app", "1\nRequires-Dist: a", {}, "").FailedWith(Code::kBadInput));
  Must(venv.Link("app", "1", {}, ""));
  CHECK_CONTAINS(MustFail(TryInstall({{"app"}})).message(), "cannot share one environment");
}

}  // namespace
}  // namespace tidegate::test
