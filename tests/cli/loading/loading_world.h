#pragma once

#include "cli/python/python_world.h"
#include "core/timestamp.h"

namespace tidegate::test {

/// Its packages are harmless: they touch only decoys, and name only hosts under .example.
struct LoadingWorld : PythonWorld {
  explicit LoadingWorld(Runtime runtime = Runtime::kReal) : PythonWorld(runtime) {
    SetPolicy("code.load", R"("chosen")");
    // So that it is loading which finds them.
    SetPolicy("rules.code-secrets", R"("allow")");
    SetPolicy("rules.suspicious-code", R"("allow")");
  }

  static std::string DaysAgo(std::int64_t days) {
    return FormatTimestamp(Now() - days * kSecondsPerDay);
  }

  /// Publishes wheels, and makes them the project's only requirements.
  void Require(const std::vector<PythonPackage>& packages) {
    std::string lines;
    for (const PythonPackage& package : packages) {
      lines += fmt::format("{}=={} --hash=sha256:{}\n", package.name, package.version,
                           Publish(package, {.uploaded = DaysAgo(10)}));
    }
    Write("requirements.txt", lines);
  }

  /// Builds, and keeps in `loads` what each microVM was started for, joined by commas.
  Reply BuildAndWatch() {
    const ProcessOutput output = Run({"build", "--json"});
    std::vector<std::string_view> labels;
    for (std::string_view line : NonEmptyLines(output.err)) {
      if (Consume(line, "Loading ") && line.ends_with(" in a microVM"))
        labels.push_back(Cut(line, " in a microVM").first);
    }
    loads = Join(labels, ", ");
    return {output.status, output.out + output.err, Must(JsonDocument::Parse(output.out))};
  }

  std::string loads;
};

}  // namespace tidegate::test
