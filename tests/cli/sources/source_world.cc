#include "cli/sources/source_world.h"

#include "core/toml.h"

namespace tidegate::test {

SourceWorld::SourceWorld(Runtime runtime) : PythonWorld(runtime) {
  SetPolicy("network.private_origins",
            "[" + TomlString(site.url().substr(0, site.url().size() - 1)) + "]");
}

std::string SourceWorld::Commit(const std::string& name, const Files& files) {
  const Path folder = scratch("repositories") / name;
  for (const auto& [path, text] : files) WriteFile(folder / path, text);
  const auto serve = [&](const std::string& path, const std::string& kind,
                         const std::string& script) {
    site.Handle(fmt::format("/{}.git/{}", name, path), [=](const Request& request) {
      return Response{.body = RunTool("sh", {"-c", script, "sh", request.body}, folder).out,
                      .headers = {{"Content-Type", "application/x-git-upload-pack-" + kind}}};
    });
  };
  serve(
      "info/refs", "advertisement",
      R"(printf '001e# service=git-upload-pack\n0000'; git upload-pack --stateless-rpc --advertise-refs .)");
  serve("git-upload-pack", "result", R"(printf %s "$1" | git upload-pack --stateless-rpc .)");
  const ProcessOutput made = RunTool(
      "sh",
      {"-ec",
       "git init -q .; git add .; git -c user.name=a -c user.email=a@b.example commit -qm a; "
       "git rev-parse HEAD"},
      folder);
  REQUIRE(made.status == 0);
  return std::string(Trim(made.out));
}

void SourceWorld::Client(const std::string& tool, std::vector<std::string> arguments) {
  const std::string& url = registry().url();
  if (tool == "berry" && !Exists(project() / "yarn.lock")) Write("yarn.lock", "");
  const ProcessOutput output =
      RunTool((Clients() / "bin" / tool).string(), std::move(arguments), project(),
              {"HOME=" + scratch("client").string(), "npm_config_registry=" + url,
               "npm_config_update_notifier=false", "npm_config_audit=false",
               (tool == "berry" ? "YARN_NPM_REGISTRY_SERVER=" : "YARN_REGISTRY=") + url,
               "YARN_UNSAFE_HTTP_WHITELIST=127.0.0.1", "YARN_NODE_LINKER=node-modules",
               "YARN_ENABLE_TELEMETRY=0", "UV_DEFAULT_INDEX=" + url + "simple",
               "UV_PYTHON_DOWNLOADS=never"});
  INFO(output.out << output.err);
  REQUIRE(output.status == 0);
}

void SourceWorld::ApproveAll() const {
  std::vector<std::string> arguments = {"review", "approve", "--reason", "read it"};
  const Reply listed = Ask({"review"});
  for (const JsonView review : listed.json["waiting"].Items())
    arguments.push_back(review["id"].Text());
  REQUIRE(Run(arguments).status == 0);
}

}  // namespace tidegate::test
