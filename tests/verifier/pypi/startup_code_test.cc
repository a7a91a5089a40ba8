#include "verifier/pypi/startup_code.h"

#include "core/text.h"
#include "verifier/pypi/inspection.h"

namespace tidegate::test {
namespace {

struct StartupInspection : PythonInspection {
  /// "path: code" and a line feed for each.
  std::string Found(std::vector<Member> files) {
    const pypi::Wheel wheel = Must(Inspect({.name = "kit", .files = std::move(files)}));
    std::string text;
    for (const auto& [path, code] : wheel.startup_code())
      text += fmt::format("{}: {}\n", path, code);
    return text;
  }
  static std::string Sha256(std::string_view bytes) {
    return "sha256:" + Hash::Of(HashAlgorithm::kSha256, bytes).Hex();
  }
};

TEST_CASE_METHOD(StartupInspection, "StartupCodeIsFoundBehindEveryLineBreakOfPython") {
  for (const std::string line_break :
       {"\n", "\r", "\r\n", "\v", "\f", "\x1C", "\x1D", "\x1E", "\u0085", "\u2028", "\u2029"}) {
    CHECK(Found({{"a.pth", "# note" + line_break + "import os"}}) == "a.pth: import os\n");
  }
  CHECK(Found({{"a.pth", "\uFEFFimport\tos\nkit\nimport re; "}}) ==
        "a.pth: import\tos\nimport re; \n");
}

TEST_CASE_METHOD(StartupInspection, "StartupCodeLeavesOutWhatPythonWouldNotRun") {
  CHECK(Found({{"a.pth", "#import os\n import os\nimportlib\n\nkit\n"},

               {"kit/weights.pth", "import os"},
               {"kit/bootstrap/sitecustomize.py", "pass"},
               {"sitecustomize.txt"},
               {"sitecustomizer.py"}})
            .empty());
}

TEST_CASE_METHOD(StartupInspection, "StartupCodeLeavesOutOnlyAnExactDeclarationOfANamespace") {
  const std::string line =
      "import sys, types, os;p = os.path.join(sys._getframe(1).f_locals['sitedir'], "
      "*('acme', 'kit'));importlib = "
      "__import__('importlib.util');__import__('importlib.machinery');"
      "m = sys.modules.setdefault('acme.kit', importlib.util.module_from_spec(importlib.machinery."
      "PathFinder.find_spec('acme.kit', [os.path.dirname(p)])));m = m or sys.modules.setdefault("
      "'acme.kit', types.ModuleType('acme.kit'));mp = (m or []) and m.__dict__.setdefault("
      "'__path__',[]);(p not in mp) and mp.append(p);m and setattr(sys.modules['acme'], 'kit', m)";
  CHECK(Found({{"any-name.pth", line}, {"acme/kit/fast.so"}}).empty());
  CHECK(Found({{"kit-nspkg.pth", line + "\nimport kit"}}) == "kit-nspkg.pth: import kit\n");
  for (const std::string& other :
       {line + ";import kit", ReplaceAll(line, "*('acme'", "*('/app'"),
        ReplaceAll(line, "acme", "concurrent"), ReplaceAll(line, "acme", "a'+x+'")}) {
    CHECK(Found({{"kit-nspkg.pth", other}}) == "kit-nspkg.pth: " + other + "\n");
  }
  for (const char* extension : {"acme/kit.abi3.so", "acme/kit/__init__.so"})
    CHECK_FALSE(Found({{"kit-nspkg.pth", line}, {extension}}).empty());
}

TEST_CASE_METHOD(StartupInspection, "StartupCodeIsFoundByItsFinalLocation") {
  for (const std::string route : {"purelib", "platlib", "data/lib/python3.13/site-packages",
                                  "data/lib64/python3.14/site-packages"}) {
    CHECK(Found({{"kit-1.0.data/" + route + "/a.pth", "import os"}}) == "a.pth: import os\n");
  }
  CHECK(Found({{"kit-1.0.data/data/lib/python3/dist-packages/a.pth", "import os"}}) ==
        "../../python3/dist-packages/a.pth: import os\n");
}

TEST_CASE_METHOD(StartupInspection, "StartupCodeIsFoundWhereOtherPythonsAndInstallersRunIt") {
  CHECK(Found({{".a.pth", "import os"}}) == ".a.pth: import os\n");
  CHECK(Found({{"a.pth", "kit-1.0.data/purelib/x"}}) == "a.pth: kit-1.0.data/purelib/x\n");
  for (const std::string site :
       {"lib/python3.14t/site-packages", "Lib/site-packages", "lib/pypy3.11/site-packages",
        "lib/graalpy24.2/site-packages", "site-packages"})
    CHECK_CONTAINS(Found({{"kit-1.0.data/data/" + site + "/a.pth", "import os"}}), "import os");
}

TEST_CASE_METHOD(StartupInspection, "StartupCodeIncludesCustomisingModulesInEveryForm") {
  for (const std::string path : {"sitecustomize.py", "usercustomize.py",
                                 "sitecustomize/__init__.py", "apport_python_hook.py"}) {
    CHECK(Found({{path, "print(1)"}}) == path + ": print(1)\n");
  }
  for (const std::string path :
       {"sitecustomize.pyc", "usercustomize.abi3.so", "sitecustomize/__init__.so",
        "__pycache__/sitecustomize.cpython-313.pyc"}) {
    CHECK(Found({{path, "bytes"}}) == path + ": <a module of 5 bytes, " + Sha256("bytes") + ">\n");
  }
}

TEST_CASE_METHOD(StartupInspection, "StartupCodeFollowsPathLines") {
  for (const std::string line : {"kit/boot", "./x/../kit/boot/ \u00A0",
                                 "/opt/venv/lib64/python3.13/site-packages/kit/boot"}) {
    CHECK(Found({{"a.pth", line}, {"kit/boot/sitecustomize.py", "pass"}}) ==
          "kit/boot/sitecustomize.py: pass\n");
  }
  CHECK(Found({{"a.pth", "../../../bin"}, {"kit-1.0.data/scripts/sitecustomize.py", "pass"}}) ==
        "../../../bin/sitecustomize.py: pass\na.pth: ../../../bin\n");
  CHECK(Found({{"a.pth", "kit.egg/inner"}, {"kit.egg", "zip"}}) ==
        "kit.egg: <an archive on sys.path of 3 bytes, " + Sha256("zip") + ">\n");
  CHECK(Found({{"a.pth", "/app\n../../../.."}}) == "a.pth: /app\n../../../..\n");
}

TEST_CASE_METHOD(StartupInspection, "StartupCodeThatCannotBeShownIsNamedByItsHash") {
  for (const std::string& text :
       {std::string("#\x85import os"), std::string("#\xED\xA0\x80"), std::string(300'000, '#')}) {
    CHECK_CONTAINS(Found({{"a.pth", text}}), Sha256(text));
  }
}

TEST_CASE_METHOD(StartupInspection, "StartupCodeIncludesAPathLineThatReachesLaunchers") {
  const pypi::Wheel wheel =
      Must(Inspect({.name = "kit",
                    .files = {{"a.pth", "../../../bin"}},
                    .entry_points = "[console_scripts]\nsitecustomize.py = kit:main\n"}));
  CHECK(wheel.startup_code().contains("a.pth"));
}

TEST_CASE_METHOD(StartupInspection, "StartupCodeForSeveralPythonsIsJudgedAsOne") {
  CHECK(Found({{"a.pth", "import os;"},
               {"kit-1.0.data/data/lib/python3.12/site-packages/a.pth", "import re;"}}) ==
        "a.pth: import os;import re;\n");
}

}  // namespace
}  // namespace tidegate::test
