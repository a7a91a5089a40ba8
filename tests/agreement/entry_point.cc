#include "agreement/entry_point.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "agreement/example_world.h"
#include "core/text.h"

namespace tidegate::test {
namespace {

using Arguments = std::vector<std::string>;

Arguments WithSpecs(Arguments arguments, const Batch& batch) {
  for (const Example* example : batch) arguments.push_back(example->Spec());
  return arguments;
}

Answer FromReport(JsonView report) {
  Answer answer{.verdict = report["verdict"].Text(), .text = report.Dump()};
  for (const JsonView package : report["packages"].Items()) {
    for (const JsonView finding : package["findings"].Items()) {
      answer.objections.push_back(
          {package["name"].Text(), finding["rule"].Text(), finding["verdict"].Text()});
    }
  }
  return answer;
}

/// The exit status must say what the report does.
Answer FromCommand(const Reply& reply) {
  constexpr std::array kByStatus = {"allow", "deny", "bad input", "review", "error"};
  Answer answer = FromReport(reply.json.root());
  if (answer.verdict != kByStatus.at(static_cast<std::size_t>(reply.status)))
    answer.verdict += fmt::format(" with exit status {}", reply.status);
  return answer;
}

/// "a" for "npm:a@1.0.0".
std::string NameIn(std::string_view spec) {
  return std::string(Cut(Cut(spec, ":").second, "@").first);
}

/// Reads "npm:a@1.0.0 (rule): why", as the hook and the mirror put it.
Answer::Objection ObjectionIn(std::string_view sentence, std::string_view verdict) {
  const std::string_view head = Cut(sentence, "):").first;
  return {NameIn(Cut(head, " ").first), std::string(head.substr(head.rfind('(') + 1)),
          std::string(verdict)};
}

Answer VetSpecs(ExampleWorld& world, const Batch& batch) {
  return FromCommand(world.Ask(WithSpecs({"vet"}, batch)));
}

Answer VetLockfile(ExampleWorld& world, const Batch& batch) {
  world.WriteLockfile(batch);
  return FromCommand(world.Ask({"vet"}));
}

Answer LockManifest(ExampleWorld& world, const Batch& batch) {
  world.WriteManifest(batch);
  return FromCommand(world.Ask({"lock"}));
}

Answer AddSpecs(ExampleWorld& world, const Batch& batch) {
  const bool is_npm = batch.front()->IsNpm();
  world.EmptyProject();
  WriteFile(world.project() / (is_npm ? "package.json" : "requirements.txt"), is_npm ? "{}" : "");
  return FromCommand(world.Ask(WithSpecs({"add"}, batch)));
}

Answer BuildSpecs(ExampleWorld& world, const Batch& batch) {
  if (world.runtime() == World::Runtime::kStandIn)
    return FromCommand(world.Ask(WithSpecs({"build"}, batch)));
  // No mirror here has the real runtime, so only a project's tidegate.lock can pin it.
  world.WriteManifest(batch);
  return FromCommand(world.Ask({"build"}));
}

Answer BuildLockfile(ExampleWorld& world, const Batch& batch) {
  world.WriteLockfile(batch);
  return FromCommand(world.Ask({"build"}));
}

/// Its exit status is no verdict.
Answer GraphLockfile(ExampleWorld& world, const Batch& batch) {
  world.WriteLockfile(batch);
  return FromReport(world.Ask({"graph"}).json.root());
}

Answer InspectSpec(ExampleWorld& world, const Batch& batch) {
  Arguments arguments = WithSpecs({"inspect"}, batch);
  if (batch.front()->seen_by == Step::kCompareSource) arguments.emplace_back("--source");
  return FromCommand(world.Ask(arguments));
}

Answer AskHook(ExampleWorld& world, const std::string& script) {
  Command command = world.CommandFor({"hook", "claude", "--deadline", "200"});
  // With no PATH, this machine's Node and Python play no part.
  std::erase_if(command.environment, [](const auto& each) { return each.starts_with("PATH="); });
  command.environment.push_back("npm_config_registry=" + world.registry().url());
  command.environment.push_back("PIP_INDEX_URL=" + world.index().url());
  const Json event = Json::Object({{"cwd", world.project().string()},
                                   {"tool_name", "Bash"},
                                   {"permission_mode", "default"},
                                   {"tool_input", Json::Object({{"command", script}})}});
  const ProcessOutput output = Must(RunProcess(command, event.Compact(), 240));
  REQUIRE(output.status == 0);
  if (!Contains(output.out, "permissionDecision")) return {"allow"};

  const JsonDocument json = Must(JsonDocument::Parse(output.out));
  const JsonView decision = json["hookSpecificOutput"];
  Answer answer{.verdict = decision["permissionDecision"].Text(),
                .text = decision["permissionDecisionReason"].Text()};
  if (answer.verdict == "ask") answer.verdict = "review";
  // An agent is told "deny" for that too.
  if (answer.verdict == "deny" && answer.text.starts_with("tidegate could not check"))
    answer.verdict = "error";
  for (const std::string_view line : Split(answer.text, "\n")) {
    const auto [verdict, sentence] = Cut(line, " ");
    if (verdict == "deny" || verdict == "error" || verdict == "review")
      answer.objections.push_back(ObjectionIn(sentence, verdict));
  }
  return answer;
}

Answer HookSpecs(ExampleWorld& world, const Batch& batch) {
  world.EmptyProject();
  std::string script = batch.front()->IsNpm() ? "npm install" : "pip install";
  for (const Example* example : batch) script += " " + example->Requirement();
  return AskHook(world, script);
}

Answer HookLockfile(ExampleWorld& world, const Batch& batch) {
  world.WriteLockfile(batch);
  if (batch.front()->is_locked_by_bun) return AskHook(world, "bun install --frozen-lockfile");
  return AskHook(world, batch.front()->IsNpm() ? "npm ci" : "pip install -r requirements.txt");
}

Answer McpCheck(ExampleWorld& world, const Batch& batch) {
  const Json meta = Json::Object({{"io.modelcontextprotocol/protocolVersion", "2026-07-28"},
                                  {"io.modelcontextprotocol/clientCapabilities", Json::Object()}});
  const Json params =
      Json::Object({{"name", "check_packages"},
                    {"arguments", Json::Object({{"packages", WithSpecs({}, batch)}})},
                    {"_meta", meta}});
  const Json call =
      Json::Object({{"jsonrpc", "2.0"}, {"id", 1}, {"method", "tools/call"}, {"params", params}});
  const JsonDocument reply = Must(JsonDocument::Parse(world.Run({"mcp"}, call.Compact()).out));
  const JsonView result = reply["result"]["structuredContent"];
  Answer answer{.verdict = result["verdict"].Text(), .text = result.Dump()};
  for (const JsonView finding : result["findings"].Items()) {
    answer.objections.push_back(
        {NameIn(finding["package"].Text()), finding["rule"].Text(), finding["verdict"].Text()});
  }
  return answer;
}

Answer ApiVetSpecs(ExampleWorld& world, const Batch& batch) {
  const Json body = Json::Object({{"specs", WithSpecs({}, batch)}});
  return FromReport(world.Post("/v1/vet", body.Compact(), world.token()).json.root());
}

Json LockfileToSend(const ExampleWorld& world, const Batch& batch) {
  world.WriteLockfile(batch);
  Json files = Json::Object();
  for (const Path& file : Must(ListDirectory(world.project())))
    files.Add(file.filename().string(), Slurp(file));
  return Json::Object({{"files", files}});
}

Answer ApiVetLockfile(ExampleWorld& world, const Batch& batch) {
  const Json body = LockfileToSend(world, batch);
  return FromReport(world.Post("/v1/vet", body.Compact(), world.token()).json.root());
}

Answer ApiBuildLockfile(ExampleWorld& world, const Batch& batch) {
  const Json body = LockfileToSend(world, batch).Add("wait_seconds", 240);
  const Reply reply = world.Post("/v1/builds", body.Compact(), world.token());
  Answer answer = FromReport(reply.json["report"]);
  answer.text = reply.text;
  return answer;
}

Answer MirrorDownload(ExampleWorld& world, const Batch& batch) {
  const Example& example = *batch.front();
  const std::string name = PercentEncoded(example.name);
  const Served served =
      world.Get(example.IsNpm() ? "/npm" + NpmRegistry::ArchivePath(name, example.version)
                                : fmt::format("/pypi/files/{}/{}", name,
                                              PythonPackage{name, example.version}.WheelName()),
                world.token());
  if (served.status == 200) return {"allow"};
  const std::string reason = served.Parsed().json["detail"].Text();
  for (const auto& [verdict, opening] : {std::pair("deny", "tidegate refuses "),
                                         {"review", "tidegate holds back "},
                                         {"error", "tidegate could not check "}}) {
    if (std::string_view rest = reason; Consume(rest, opening))
      return {verdict, {ObjectionIn(rest, verdict)}, reason};
  }
  return {.verdict = fmt::format("status {}", served.status), .text = reason};
}

const std::string& ImageOf(const ExampleWorld& world, const Batch& batch) {
  return world.images.at(batch.front()->ecosystem);
}

/// It covers every image, and lists those with findings.
Answer AuditImages(ExampleWorld& world, const Batch& batch) {
  const Reply reply = world.Ask({"audit"});
  Answer answer{.verdict = "allow", .text = reply.text};
  for (const JsonView image : reply.json["images"].Items()) {
    if (image["image"].Text() == ImageOf(world, batch)) answer = FromReport(image);
  }
  if (answer.verdict != "allow" && answer.verdict != FromCommand(reply).verdict)
    answer.verdict += fmt::format(" with exit status {}", reply.status);
  return answer;
}

Answer VerifyImage(ExampleWorld& world, const Batch& batch) {
  return FromCommand(world.Ask({"image", "verify", ImageOf(world, batch)}));
}

/// `--include` with no `--input` is a mistake that `run` meets once the gate has let the image
/// through, and before it boots a microVM.
Answer RunImage(ExampleWorld& world, const Batch& batch) {
  const Path file = world.scratch("evidence.json");
  const ProcessOutput output =
      world.Run({"run", ImageOf(world, batch), "--evidence", file, "--include", "x", "--", "true"});
  REQUIRE(output.status == 125);
  const JsonDocument evidence = Must(JsonDocument::Parse(Slurp(file)));
  Answer answer = FromReport(evidence["result"]["report"]);
  if (Contains(output.err, "--include has no input")) answer.verdict = "allow";
  return answer;
}

/// The route that hands out its bytes must do as the report says.
Answer ApiImage(ExampleWorld& world, const Batch& batch) {
  const std::string& image = ImageOf(world, batch);
  const std::string route = "/v1/images/" + image;
  const Reply reply = world.Get(route, world.token()).Parsed();
  if (reply.status != 200)
    return {.verdict = fmt::format("status {}", reply.status), .text = reply.text};
  Answer answer = FromReport(reply.json["report"]);
  const std::string layer = reply.json["layers"].Items().at(1)["digest"].Text();
  const int status = world.Get(route + "/blobs/" + layer, world.token()).status;
  if ((status == 200) != (answer.verdict == "allow"))
    answer.verdict += fmt::format(" with status {} for a blob", status);
  return answer;
}

}  // namespace

const std::vector<EntryPoint>& EntryPoints() {
  using enum Input;
  // The hook gives eight reasons at most, and MCP ten.
  constexpr std::size_t kFew = 8;
  const std::set<Step> opens = {Step::kOpenArchive};
  // No example is both old and well known, which only some of these would read.
  const std::set<Step> vets = {Step::kOpenArchive, Step::kLoad};
  const std::set<Step> builds = {Step::kOpenArchive, Step::kInstall, Step::kRunScript, Step::kLoad};
  static const std::vector<EntryPoint> entry_points = {
      {"vet SPEC", kSpec, VetSpecs, vets, true},
      {"vet PROJECT", kLockfile, VetLockfile, vets, true},
      {"lock", kSpec, LockManifest, opens, true},
      {"add", kSpec, AddSpecs, opens, true},
      {.name = "hook SPEC",
       .input = kInstaller,
       .ask = HookSpecs,
       .steps = vets,
       .looks_once = true,
       .batch_size = kFew,
       .shows_warnings = false},
      {.name = "hook PROJECT",
       .input = kLockfile,
       .ask = HookLockfile,
       .steps = vets,
       .looks_once = true,
       .batch_size = kFew,
       .shows_warnings = false},
      {.name = "MCP",
       .input = kSpec,
       .ask = McpCheck,
       .steps = vets,
       .looks_once = true,
       .batch_size = kFew},
      {.name = "API vet SPEC",
       .input = kSpec,
       .ask = ApiVetSpecs,
       .steps = vets,
       .looks_once = true,
       .is_cached = true},
      {.name = "API vet PROJECT",
       .input = kLockfile,
       .ask = ApiVetLockfile,
       .steps = vets,
       .looks_once = true},
      {"audit", kImage, AuditImages},
      {"image verify", kImage, VerifyImage},
      {"run", kImage, RunImage},
      {"API image", kImage, ApiImage},
      {.name = "mirror",
       .input = kInstaller,
       .ask = MirrorDownload,
       .steps = vets,
       .batch_size = 1,
       .shows_warnings = false,
       .is_cached = true},
      {.name = "inspect",
       .input = kSpec,
       .ask = InspectSpec,
       .steps = {Step::kOpenArchive, Step::kCompareSource},
       .batch_size = 1},
      {"graph", kLockfile, GraphLockfile, opens},
      {"build SPEC", kSpec, BuildSpecs, builds},
      {"build PROJECT", kLockfile, BuildLockfile, builds},
      {"API build", kLockfile, ApiBuildLockfile, builds},
  };
  return entry_points;
}

}  // namespace tidegate::test
