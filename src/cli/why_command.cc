#include <array>

#include "cli/commands.h"
#include "cli/invocation.h"
#include "core/text.h"
#include "core/unicode.h"
#include "workflow/project.h"

namespace tidegate::cli {
namespace {

struct WhyOptions {
  std::string package;
  std::string project = ".";
};

std::string Describe(const Presence& copy) {
  std::string text = Printable(copy.title) + "\n";
  for (auto [via, spec, kind] : copy.reasons) {
    via.insert(via.begin(), "the project");
    text += Printable(fmt::format("  {} needs {}{}", Join(via, " > "), spec,
                                  kind == "regular" ? "" : fmt::format(" ({})", kind))) +
            "\n";
  }
  return copy.reasons.empty() ? fmt::format("{}  {}\n", text, copy.if_unneeded) : text;
}

Json ToJson(const Presence& copy) {
  Json paths = Json::Array();
  for (const auto& [via, spec, kind] : copy.reasons)
    paths.Push(Json::Object({{"via", via}, {"spec", spec}, {"kind", kind}}));
  return Json::Object({{"ecosystem", NameOf(copy.subject.ecosystem)},
                       {"name", copy.subject.name},
                       {"version", copy.subject.version},
                       {"location", copy.location},
                       {"paths", paths}});
}

Result<int> RunWhy(Invocation& invocation, const WhyOptions& options) {
  Report report;
  const Context& context = *TRY(invocation.OpenContext());
  Json copies = Json::Array();
  std::string text;
  for (const Presence& copy :
       TRY(ExplainPresence(context, options.project, options.package, report))) {
    copies.Push(ToJson(copy));
    text += Describe(copy);
  }
  if (text.empty() && Blocks(report.verdict())) return invocation.Conclude(report);
  for (const std::string& note : report.notes()) invocation.progress().Note(note);
  if (text.empty()) {
    return Error(Code::kBadInput, "the project does not hold {}", options.package)
        .Hint("`tidegate vet --names-only --json` lists what it holds");
  }
  return invocation.Answer(Json::Object({{"verdict", "allow"}, {"copies", copies}}), text);
}

}  // namespace

void AddWhyCommand(CommandSpec root) {
  const auto options = std::make_shared<WhyOptions>();
  root.Subcommand("why", "Show the paths that bring a package into a project")
      .Argument("PACKAGE", options->package, "A name, with or without @RANGE")
      .Argument("PROJECT", options->project,
                "A folder, its manifest or its lockfile; by default this folder")
      .Does([options](Invocation& invocation) { return RunWhy(invocation, *options); });
}

}  // namespace tidegate::cli
