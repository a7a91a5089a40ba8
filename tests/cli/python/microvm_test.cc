#include "cli/python/python_world.h"

namespace tidegate::test {
namespace {

/// Stands in for setuptools: runs setup.py, then packs what that left in out/.
constexpr const char* kBackend = R"py(
import os, runpy, zipfile
class __legacy__:
    def get_requires_for_build_wheel(settings):
        return open("more.txt").read().split() if os.path.exists("more.txt") else []
    def build_wheel(folder):
        os.mkdir("out")
        runpy.run_path("setup.py")
        fields = dict(line.strip().split(": ", 1) for line in open("PKG-INFO") if ": " in line)
        stem = fields["Name"] + "-" + fields["Version"]
        needs = open("needs.txt").read() if os.path.exists("needs.txt") else ""
        with zipfile.ZipFile(f"{folder}/{stem}-py3-none-any.whl", "w") as wheel:
            for name in os.listdir("out"):
                wheel.write("out/" + name, name)
            wheel.writestr(stem + ".dist-info/METADATA", open("PKG-INFO").read().strip() + "\n" + needs)
            wheel.writestr(stem + ".dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(stem + ".dist-info/RECORD", "")
)py";

void PublishBackend(PythonWorld& world, const std::string& version = "80.0") {
  world.Publish(
      {.name = "setuptools",
       .version = version,
       .files = {{"setuptools/__init__.py", ""}, {"setuptools/build_meta.py", kBackend}}});
}

TEST_CASE("SetupPyRunsOnlyInAMicroVm") {
  if (!World::CanBootVms()) return;
  PythonWorld world(World::Runtime::kReal);
  const Path trace = world.scratch("setup-py-ran");
  PublishBackend(world);
  world.Publish({"helper"});
  world.Publish({"runtime-need"});
  const std::string setup = fmt::format(R"py(
import os, helper
os.makedirs({0}, exist_ok=True)
open("out/pure.py", "w").write("SEEN = %r" % [helper.VERSION, os.environ.get("HOST_SECRET"), os.listdir("/sys/class/net")])
)py",
                                        Json(trace.string()).Compact());
  world.index.Upload({.name = "pure",
                      .files = {{"setup.py", setup},
                                {"more.txt", "helper"},
                                {"needs.txt", "Requires-Dist: runtime-need\n"}},
                      .metadata = "Dynamic: Requires-Dist\n"},
                     {.is_source = true});
  world.Write("requirements.txt", "pure\n");

  CHECK(world.Ask({"build", "--scripts=skip"}).RulesOf("pure") == "could-not-check:error");
  const std::string image = world.Build();
  CHECK_FALSE(Exists(trace));
  CHECK(world.PackagesOf(image) == "pure==1.0 runtime-need==1.0");
  CHECK(world.Run({"run", image, "--", "python", "-c", "import pure; print(pure.SEEN)"}).out ==
        "['1.0', None, ['lo']]\n");

  // The tools are pinned, so the wheel is found again by its inputs.
  CHECK_CONTAINS(Slurp(world.project() / "tidegate.lock"),
                 R"({ name = "setuptools", version = "80.0")");
  PublishBackend(world, "81.0");
  world.SetPolicy("network.metadata_max_age_hours", "0");
  const ProcessOutput again = world.Run({"build"});
  CHECK(Trim(again.out) == image);
  CHECK_FALSE(Contains(again.err, "microVM"));
}

TEST_CASE("ABuildToolIsJudgedLikeAnyPackage") {
  PythonWorld world;
  PublishBackend(world);
  world.SetPolicy("lists.deny", R"(["pypi:banned"])");
  world.index.Upload(
      {.name = "pure", .files = {{"pyproject.toml", "[build-system]\nrequires = ['banned']\n"}}},
      {.is_source = true});
  const ProcessOutput output = world.Run({"build", "pypi:pure"});
  CHECK(output.status == 1);
  CHECK_CONTAINS(output.err, "pypi:banned (via the build of pure@1.0)");
  CHECK_FALSE(Contains(output.err, "microVM"));
}

TEST_CASE("CompilesAnExtensionWithACompilerThatTheImageLacks") {
  if (!World::CanBootVms()) return;
  PythonWorld world(World::Runtime::kReal);
  PublishBackend(world);
  const std::string source = R"(#include <Python.h>
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "native", "made by gcc"};
PyMODINIT_FUNC PyInit_native(void) { return PyModule_Create(&definition); })";
  const std::string setup =
      "import os\nassert os.system('cc -shared -fPIC -I/usr/include/python3.13 native.c -o "
      "out/native.so') == 0\n";
  world.index.Upload({.name = "native", .files = {{"setup.py", setup}, {"native.c", source}}},
                     {.is_source = true});
  world.Write("requirements.txt", "native\n");
  CHECK(world
            .Run({"run", world.Build(), "--", "sh", "-c",
                  "python -c 'import native; print(native.__doc__)'; command -v cc"})
            .out == "made by gcc\n");
}

TEST_CASE("RunsEntryPointsAndTheProjectsOwnPackage") {
  if (!World::CanBootVms()) return;
  PythonWorld world(World::Runtime::kReal);
  world.Publish(
      {.name = "tool",
       .files = {{"tool.py",
                  "def main():\n    import mine\n    print(mine.__file__)\n    return 7\n"}},
       .entry_points = "[console_scripts]\ntool = tool:main\n"});
  world.Write("pyproject.toml",
              "[project]\nname = 'mine'\nversion = '1'\ndependencies = "
              "['tool']\n[build-system]\nrequires = ['hatchling']\n");
  std::filesystem::create_directories(world.project() / "src/mine");
  world.Write("src/mine/__init__.py", "");
  const ProcessOutput output = world.Run({"run", world.Build(), "--input", ".", "--", "tool"});
  CHECK(output.out == "/app/src/mine/__init__.py\n");
  CHECK(output.status == 7);
}

TEST_CASE("CompilesBytecodeOnceForEachWheel") {
  if (!World::CanBootVms()) return;
  PythonWorld world(World::Runtime::kReal);
  world.Publish({.name = "one",
                 .files = {{"one/__init__.py", "X = 1\n"}, {"one/old.py", "print 'python 2'\n"}}});
  world.Publish({"two"});
  world.Write("tidegate.toml", "bytecode = true\n");
  world.Write("requirements.txt", "one\n");
  const Path compiled = world.SitePackages(world.Build(), 2) / "one/__pycache__";
  // PEP 552: these flags mean hash-based and unchecked.
  CHECK(Slurp(compiled / "__init__.cpython-313.pyc").substr(4, 4) == std::string("\1\0\0\0", 4));
  CHECK_FALSE(Exists(compiled / "old.cpython-313.pyc"));

  world.Write("requirements.txt", "one\ntwo\n");
  const ProcessOutput second = world.Run({"build"});
  CHECK_CONTAINS(second.err, "Compiling two@1.0");
  CHECK_FALSE(Contains(second.err, "Compiling one@1.0"));
  const ProcessOutput run = world.Run(
      {"run", std::string(Trim(second.out)), "--", "python", "-v", "-c", "import one, json"});
  CHECK_CONTAINS(run.err,
                 "code object from '/opt/venv/lib/python3.13/site-packages/one/__pycache__/");
  CHECK_CONTAINS(run.err, "code object from '/usr/lib/python3.13/json/__pycache__/");
}

}  // namespace
}  // namespace tidegate::test
