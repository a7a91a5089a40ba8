#include "cli/base/base_world.h"
#include "core/tree_path.h"
#include "support/oci_registry.h"
#include "support/outside_data.h"

namespace tidegate::test {
namespace {

/// Adds a program of this machine, and the libraries that it loads. Those from `tools` go to
/// /usr/local, as it does; the system's keep their paths.
void AddProgram(const Path& program, const std::string& place, const Path& tools,
                std::map<std::string, Member>& files) {
  files[place] = {place, Slurp(program), 0755};
  const std::string libraries = RunTool("ldd", {program}).out;
  for (const std::string_view word : Words(libraries)) {
    if (!word.starts_with('/')) continue;
    const std::string path(word.starts_with(tools.string())
                               ? JoinPath("usr/local/lib", BaseName(word))
                               : word.substr(1));
    files[path] = {path, Slurp(word), 0755};
  }
}

MadeImage ImageWithRealNode(const Path& tools) {
  std::map<std::string, Member> files;
  AddProgram("/bin/sh", "bin/sh", tools, files);
  AddProgram(tools / "bin/node", "usr/local/bin/node", tools, files);
  std::vector<Member> members;
  members.reserve(files.size());
  for (auto& [path, file] : files) members.push_back(std::move(file));
  return MadeImage()
      .Add({Link("bin", "usr/bin"), Link("lib", "usr/lib"), Link("lib64", "usr/lib64")})
      .Add(members, "")
      .Add({{"usr/local/include/node/node_version.h",
             Slurp(tools / "include/node/node_version.h")}});
}

TEST_CASE("AProjectBuildsAndRunsOnABaseWithNode22FromARegistry") {
  const Path tools =
      std::filesystem::weakly_canonical(World::Program().parent_path() / "test-tools");
  if (!World::CanBootVms() || !OciRegistry::IsInstalled() ||
      !Needs(Exists(tools / "bin/node") && FindProgram("skopeo"), "skopeo and Node 22"))
    return;
  World world(World::Runtime::kReal);
  const OciRegistry registry;
  ImageWithRealNode(tools).WriteLayout(world.scratch("layout"));
  const std::string base = registry.name() + "/node:22";
  const ProcessOutput pushed =
      RunTool("skopeo",
              {"--insecure-policy", "copy", "--preserve-digests", "--dest-tls-verify=false",
               "oci:layout:base", "docker://" + base},
              world.scratch(""), {"HOME=" + world.scratch("").string()});
  INFO(pushed.err);
  REQUIRE(pushed.status == 0);

  world.SetPolicy("images.registry", registry.PolicyValue());
  WriteFile(world.project() / "tidegate.toml", "runtime.base = " + TomlString(base));
  world.Depend({{.name = "native",
                 .fields = R"("scripts": {"postinstall": "node install.js"})",
                 .files = {{"install.js", R"js(
const seen = [process.versions.node.split(".")[0], process.env.npm_config_nodedir];
require("fs").writeFileSync("index.js", `module.exports = "${seen}"`);)js"}}}});
  const std::string image = world.Build();
  // Node 20 has no such method.
  const ProcessOutput ran = world.Run(
      {"run", image, "--", "node", "-p", "[require('native'), typeof new Set().union].join()"});
  INFO(ran.err);
  CHECK(ran.out == "22,/usr/local,function\n");
}

}  // namespace
}  // namespace tidegate::test
