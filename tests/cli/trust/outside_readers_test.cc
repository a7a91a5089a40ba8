#include <set>

#include "cli/trust/trust_world.h"
#include "support/outside_data.h"

namespace tidegate::test {
namespace {

constexpr const char* kSbomValidator = R"py(
import json, sys
import jsonschema
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from spdx_tools.spdx.parser.json.json_parser import parse_from_file
from spdx_tools.spdx.validation.document_validator import validate_full_spdx_document

schema, cyclonedx, spdx = sys.argv[1:]
error = JsonStrictValidator(SchemaVersion.V1_6).validate_str(open(cyclonedx).read())
assert error is None, error
jsonschema.validate(json.load(open(spdx)), json.load(open(schema)))
problems = validate_full_spdx_document(parse_from_file(spdx))
assert not problems, [problem.validation_message for problem in problems]
)py";

constexpr const char* kSarifValidator = R"py(
import json, sys
import jsonschema

schema = json.load(open(sys.argv[1]))
for log in json.load(sys.stdin):
    jsonschema.validate(log, schema, format_checker=jsonschema.FormatChecker())
)py";

/// What would be live markup in HTML, Markdown, DOT or a terminal, as the inside of a JSON string.
constexpr std::string_view kMarkup =
    R"(`x` </script><img src=x> [a](https://x.example) @ana \"]; evil -> node \\N &amp; )"
    R"(\u001b[2J\u202e\n# heading ``` | www.x.example)";

Path Installed(const Path& name) {
  return World::Program().parent_path() / name;
}

std::string Output(const TrustWorld& world, const Path& program, std::vector<std::string> arguments,
                   std::string_view input = {}) {
  const Command command{program,
                        std::move(arguments),
                        {"HOME=" + world.scratch("tools").string(), "LC_ALL=C.UTF-8",
                         "SYFT_CHECK_FOR_APP_UPDATE=false", "SYFT_ENRICH=none"},
                        world.project()};
  const ProcessOutput output = Must(RunProcess(command, input, 240));
  INFO(output.err);
  REQUIRE(output.status == 0);
  return output.out;
}

NpmPackage PackageFullOfMarkup() {
  return {"loud",
          "1.0.0",
          fmt::format(R"("description":"{0}","license":"{0}","deprecated":"{0}",)"
                      R"("maintainers":[{{"name":"{0}"}}],"scripts":{{"install":"{0}"}},)"
                      R"("dependencies":{{"@scope/plain":"1.0.0-rc.1"}})",
                      kMarkup),
          {{"<b>`\x1b[1m.node", StandInProgram()}}};
}

NpmPackage PlainPackage() {
  return {"@scope/plain", "1.0.0-rc.1", R"json("license":"(MIT OR Apache-2.0)")json"};
}

void LockMarkup(TrustWorld& world) {
  world.Lock({PackageFullOfMarkup(), PlainPackage()});
}

TEST_CASE("SbomsPassTheirOfficialSchemasAndSyftReadsEveryPackage") {
  const Path python = Installed("test-schemas/venv/bin/python");
  const Path syft = Installed("test-tools/bin/syft");
  if (!Needs(Exists(python), "the SBOM validators") || !Needs(Exists(syft), "syft")) return;
  TrustWorld world;
  LockMarkup(world);
  world.Publish({.name = "frame", .metadata = "License-Expression: BSD-3-Clause\n"});
  world.Write("requirements.txt", "frame\n");
  const std::string image = world.Build({"--scripts=skip", "--tag", "shop"});
  const std::size_t packages =
      world.Ask({"image", "inspect", image}).json["packages"].Items().size();

  for (const std::string format : {"cyclonedx", "spdx"}) {
    CAPTURE(format);
    const std::string sbom = world.Print({"sbom", "shop", "--format", format});
    world.Write(format + ".json", sbom);
    CHECK(world.Print({"sbom", image, "--format", format}) == sbom);
    CHECK_FALSE(Contains(sbom, "127.0.0.1"));
    CHECK(Contains(sbom, "BSD-3-Clause"));

    const JsonDocument read = Must(JsonDocument::Parse(
        Output(world, syft, {"convert", format + ".json", "--quiet", "--output", "syft-json"})));
    std::set<std::string> urls;
    for (const JsonView artifact : read["artifacts"].Items()) urls.insert(artifact["purl"].Text());
    urls.erase("");
    CHECK(urls.size() == packages);
    CHECK(urls.contains("pkg:npm/%40scope/plain@1.0.0-rc.1"));
    CHECK(urls.contains("pkg:pypi/frame@1.0"));
    CHECK_CONTAINS(Join(urls, " "), "pkg:deb/debian/nodejs@");
    CHECK_CONTAINS(read["artifactRelationships"].Dump(), "dependency-of");
  }
  Output(world, python,
         {"-c", kSbomValidator, Installed("test-schemas/spdx.schema.json"), "cyclonedx.json",
          "spdx.json"});

  const Reply of_project = world.Ask({"sbom"});
  CHECK(of_project.json["components"].Dump() ==
        world.Ask({"sbom", image}).json["components"].Dump());
}

TEST_CASE("SarifPassesItsSchemaOnEveryOutcomeAndPointsAtTheLineThatNamesThePackage") {
  const Path python = Installed("test-schemas/venv/bin/python");
  if (!Needs(Exists(python), "the SARIF schema")) return;
  TrustWorld world;
  world.EnforceNameRules();
  LockMarkup(world);
  const std::string lockfile =
      Json(Must(JsonDocument::Parse(Slurp(world.project() / "package-lock.json"))).root()).Pretty();
  world.Write("package-lock.json", lockfile);
  world.Write("my list.txt", "# wanted\nnpm:express\nnpm:expresss\n");

  std::vector<std::string> logs;
  const auto vet = [&](int status, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"vet", "--format", "sarif"});
    const ProcessOutput output = world.Run(std::move(arguments));
    CHECK(output.status == status);
    return Must(JsonDocument::Parse(logs.emplace_back(output.out)));
  };
  const auto last_place = [](const JsonDocument& log) {
    const std::vector<JsonView> results = log["runs"].Items().at(0)["results"].Items();
    return results.at(results.size() - 1)["locations"].Items().at(0)["physicalLocation"].Dump();
  };
  const std::string before_entry = lockfile.substr(0, lockfile.find("node_modules/loud"));
  CHECK(last_place(vet(3, {})) ==
        fmt::format(
            R"({{"artifactLocation":{{"uri":"package-lock.json"}},"region":{{"startLine":{}}}}})",
            Split(before_entry, "\n").size()));
  CHECK(last_place(vet(3, {"--names-only", "--from", "my list.txt"})) ==
        R"({"artifactLocation":{"uri":"my%20list.txt"},"region":{"startLine":3}})");
  vet(3, {"--names-only", "npm:expresss"});
  vet(0, {"--names-only", "npm:express"});
  CHECK_CONTAINS(vet(2, {"nowhere"}).root().Dump(), R"("executionSuccessful":false)");
  Output(world, python, {"-c", kSarifValidator, Installed("test-schemas/sarif.schema.json")},
         fmt::format("[{}]", Join(logs, ",")));
}

TEST_CASE("PackageTextStaysTextInTerminalsMarkdownDotAndHtml") {
  const std::optional<Path> dot = FindProgram("dot");
  const std::optional<Path> cmark = FindProgram("cmark-gfm");
  if (!Needs(dot.has_value(), "graphviz") || !Needs(cmark.has_value(), "cmark-gfm")) return;
  TrustWorld world;
  LockMarkup(world);
  // No registry's rules bind a project's own name.
  for (const char* file : {"package.json", "package-lock.json"}) {
    world.Write(file, ReplaceAll(Slurp(world.project() / file), R"("shop")",
                                 fmt::format("\"{}\"", kMarkup)));
  }
  world.Write("empty/package-lock.json", R"({"lockfileVersion":3,"packages":{}})");

  for (const std::string& text : {world.Print({"graph"}), world.Print({"diff", "empty", "."})}) {
    CHECK_CONTAINS(text, R"(\u{1b}[2J\u{202e}\u{a}# heading)");
    CHECK(text.find('\x1b') == std::string::npos);
  }

  const std::string html =
      Output(world, cmark.value_or(""), {"--unsafe", "-e", "autolink", "-e", "table"},
             world.Print({"diff", "empty", ".", "--format", "markdown"}));
  std::set<std::string> tags;
  std::string outside_code;
  for (const std::string_view piece : Words(html, "<")) {
    const auto [tag, text] = Cut(piece, ">");
    if (!tag.starts_with('/')) tags.emplace(tag);
    if (tag != "code") outside_code += text;
  }
  CHECK(Join(tags, " ") == "code details h3 h4 li p strong summary ul");
  CHECK_CONTAINS(html, "&lt;img src=x&gt; [a](https://x.example) @ana");
  CHECK_FALSE(Contains(outside_code, "@"));

  const std::string svg =
      Output(world, dot.value_or(""), {"-Tsvg"}, world.Print({"graph", "--format", "dot"}));
  CHECK(Split(svg, R"(class="node")").size() == 3 + 1);
  CHECK_CONTAINS(svg, R"(&lt;img src=x&gt; [a](https://x.example) @ana &quot;]; evil)");
  CHECK_CONTAINS(svg, R"(node \N &amp;amp; \u{1b})");

  const std::string page = world.Print({"graph", "--format", "html"});
  CHECK(Contains(page, "npm:loud@1.0.0"));
  CHECK_FALSE(Contains(page, "<img src=x>"));
}

}  // namespace
}  // namespace tidegate::test
