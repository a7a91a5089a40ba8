#include "ecosystems/npm/installed_modules.h"

#include "core/text.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

ReleaseCode NodeCodeOf(const std::map<std::string, std::string>& texts) {
  FileTree files;
  for (const auto& [path, text] : texts) files.Put(path, FileTree::File(Content(text)));
  return Must(npm::ModulesIn(files, "/p"));
}

TEST_CASE("MainIsFoundAsNodeFindsIt") {
  const auto entries = [](const std::string& manifest) {
    return Join(NodeCodeOf({{"package.json", manifest},
                            {"index.js", ""},
                            {"lib/index.js", ""},
                            {"logo.png", ""},
                            {"data.json", ""}})
                    .entries,
                " ");
  };
  CHECK(entries("{}") == "/p/index.js");
  CHECK(entries("not JSON") == "/p/index.js");
  CHECK(entries(R"({"main": 7})") == "/p/index.js");
  CHECK(entries(R"({"main": "absent"})") == "/p/index.js");
  CHECK(entries(R"({"main": "./lib/"})") == "/p/lib/index.js");
  CHECK(entries(R"({"main": "lib/index"})") == "/p/lib/index.js");
  CHECK(entries(R"({"main": "logo.png"})") == "/p/logo.png");
  CHECK(entries(R"({"main": "data.json"})").empty());
}

TEST_CASE("ExportsAndCommandsAreOfferedButNoInstallScript") {
  const ReleaseCode code = NodeCodeOf({{"package.json", R"({"name": "p",
      "exports": {".": {"browser": "./web.js", "node": {"import": "./a.mjs"}, "default": ["./a.cjs"]},
                  "./extra": "./extra.js", "./package.json": "./package.json", "./*": "./*.js"},
      "bin": {"one": "bin/one", "two": "bin/two"},
      "scripts": {"postinstall": "node ./fetch || true"}})"},
                                       {"a.mjs", ""},
                                       {"a.cjs", ""},
                                       {"web.js", ""},
                                       {"extra.js", ""},
                                       {"fetch.js", ""},
                                       {"bin/one", "#!/usr/bin/env node\n"},
                                       {"bin/two", "#!/bin/sh\nnode"},
                                       {"node_modules/inner/index.js", ""}});
  CHECK(Join(code.entries, " ") == "/p/a.mjs /p/a.cjs");
  CHECK(Join(code.exported, " ") == "/p/extra.js");
  CHECK(Join(code.commands, " ") == "/p/bin/one");
  CHECK(code.modules.size() == 4);
  CHECK_FALSE(code.modules.contains("fetch.js"));
  CHECK(code.owns("/p/cache"));
  CHECK_FALSE(code.owns("/p/node_modules/inner/index.js"));
}

}  // namespace

}  // namespace tidegate::test
