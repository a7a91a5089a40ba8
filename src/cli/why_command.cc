#include <array>

#include "cli/commands.h"
#include "cli/invocation.h"
#include "core/npm/spec.h"
#include "core/npm/traits.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/unicode.h"
#include "resolver/npm/dependency_paths.h"
#include "workflow/open_project.h"
#include "workflow/pypi/presence.h"

namespace tidegate::cli {
namespace {

struct WhyOptions {
  std::string package;
  std::string project = ".";
};

std::string_view KindOf(const npm::Dependency& dependency) {
  constexpr std::array kNames = {"regular", "optional", "peer", "optional peer", "dev"};
  return kNames[static_cast<std::size_t>(dependency.kind)];
}

std::string DescribePaths(const npm::Explanation& explanation) {
  const npm::Manifest& manifest = explanation.entry->manifest;
  std::string text =
      Printable(fmt::format("{}@{} at {}", manifest.name, manifest.version, explanation.path)) +
      "\n";
  for (auto [via, dependency] : explanation.reasons) {
    via.insert(via.begin(), "the project");
    const bool is_regular = dependency.kind == npm::Dependency::Kind::kRegular;
    text +=
        Printable(fmt::format("  {} needs {}{}", Join(via, " > "), WithoutSecrets(dependency.spec),
                              is_regular ? "" : fmt::format(" ({})", KindOf(dependency))));
    text += "\n";
  }
  return explanation.reasons.empty() ? text + "  no package.json depends on it\n" : text;
}

Json ToJson(const npm::Explanation& explanation) {
  Json paths = Json::Array();
  for (const auto& [via, dependency] : explanation.reasons) {
    paths.Push(Json::Object(
        {{"via", via}, {"spec", WithoutSecrets(dependency.spec)}, {"kind", KindOf(dependency)}}));
  }
  return Json::Object({{"ecosystem", NameOf(npm::kEcosystem)},
                       {"name", explanation.entry->manifest.name},
                       {"version", explanation.entry->manifest.version},
                       {"location", explanation.path},
                       {"paths", paths}});
}

std::string DescribePaths(const pypi::Presence& presence) {
  std::string text = Printable(presence.release.ToString()) + "\n";
  for (pypi::Demand demand : presence.demands) {
    demand.via.insert(demand.via.begin(), "the project");
    text += Printable(fmt::format("  {} needs {}", Join(demand.via, " > "),
                                  demand.requirement.ToString())) +
            "\n";
  }
  return presence.demands.empty() ? text + "  only the lockfile names it\n" : text;
}

Json ToJson(const pypi::Presence& presence) {
  Json paths = Json::Array();
  for (const pypi::Demand& demand : presence.demands) {
    paths.Push(Json::Object(
        {{"via", demand.via}, {"spec", demand.requirement.ToString()}, {"kind", "regular"}}));
  }
  return Json::Object({{"ecosystem", NameOf(pypi::kEcosystem)},
                       {"name", presence.release.package.name()},
                       {"version", presence.release.version},
                       {"location", "/opt/venv"},
                       {"paths", paths}});
}

Result<int> RunWhy(Invocation& invocation, const WhyOptions& options) {
  Report report;
  Context& context = *TRY(invocation.OpenContext());
  const OpenedProject project = TRY(OpenProject(context, {.project = options.project}, report));
  if (!project.npm && !project.python) return invocation.Conclude(report);

  std::string_view wanted = options.package;
  const bool may_be_npm = !Consume(wanted, "pypi:");
  const bool may_be_pypi = !Consume(wanted, "npm:");
  Json copies = Json::Array();
  std::string text;
  if (may_be_npm && project.npm) {
    const npm::NamedSpec named = npm::NamedSpec::Split(wanted);
    for (const npm::Explanation& each :
         npm::ExplainPresence(project.npm->tree, named.name, named.spec)) {
      copies.Push(ToJson(each));
      text += DescribePaths(each);
    }
  }
  if (may_be_pypi && text.empty()) {
    if (const auto presence = pypi::ExplainPresence(context, project, wanted, report)) {
      copies.Push(ToJson(*presence));
      text = DescribePaths(*presence);
    } else if (Blocks(report.verdict())) {
      return invocation.Conclude(report);
    }
  }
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
