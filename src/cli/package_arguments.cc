#include "cli/package_arguments.h"

#include <algorithm>

#include "cli/manual/ecosystem_help.h"
#include "core/secrets.h"
#include "core/text.h"
#include "ecosystems/plugin.h"

namespace tidegate::cli {

namespace {

/// For an argument that is neither a spec nor on the disk, with a guess at which it was meant to
/// be.
Error NeitherSpecNorProject(const std::string& argument) {
  if (Contains(argument, ":")) {
    return Error(Code::kBadInput, "'{}' names no ecosystem", WithoutSecrets(argument))
        .Hint("write it like " + ExampleSpecs());
  }
  if (argument.empty() || (Contains(argument, "/") && !argument.starts_with('@'))) {
    return Error(Code::kBadInput, "'{}' does not exist", argument)
        .Hint("name a project's folder, its manifest or its lockfile");
  }
  std::vector<std::string> specs;
  for (const Ecosystem ecosystem : RegistryEcosystems())
    specs.push_back(fmt::format("{}:{}", NameOf(ecosystem), argument));
  return Error(Code::kBadInput, "{} does not exist, and names no ecosystem", argument)
      .Hint("name a project's folder or lockfile, or write " + JoinWithOr(specs));
}

}  // namespace

void AddRuntimeOptions(CommandSpec& command, AskedVersions& asked) {
  for (const Interpreter* each : kInterpreters) {
    command.NonEmptyOption(fmt::format("--{}", each->name), "VERSION",
                           asked[std::string(each->name)],
                           fmt::format("Take this {}, such as {}, whatever the project's files say",
                                       each->title, Words(each->known_series).front()));
  }
}

void AddPartOptions(CommandSpec& command, Selection& selection) {
  command
      .Repeated("--group", "NAME", selection.groups,
                "Include this Python dependency group, requirements file or tox.ini")
      .Repeated("--extra", "NAME", selection.extras, "Include this extra of a Python project")
      .Repeated("--package", "NAME", selection.packages,
                "Take this member of a Python workspace instead of its root");
}

void PackageArguments::AddTo(CommandSpec& command) {
  command.Arguments("SPEC", arguments, kSpecOrProjectHelp);
  AddSelectionTo(command);
}

void PackageArguments::AddSelectionTo(CommandSpec& command) {
  command.Repeated("--omit", "GROUP", omit,
                   "Leave out a project's dev, optional or peer dependencies");
  AddPartOptions(command, selection);
  AddRuntimeOptions(command, selection.runtimes);
}

bool PackageArguments::SelectsPythonParts() const {
  return !selection.groups.empty() || !selection.extras.empty() || !selection.packages.empty();
}

Result<PackageSource> PackageArguments::Source() const {
  PackageSource source{.project = arguments.empty() ? "." : arguments.front(),
                       .selection = selection};
  source.selection.omit_dev = TRY(Omit()).dev;
  if (arguments.empty()) return source;
  const auto other = std::ranges::find_if_not(arguments, LooksLikeSpec);
  if (other == arguments.end()) {
    std::vector<std::string> specs;
    std::ranges::transform(arguments, std::back_inserter(specs), WithoutSecrets);
    if (!SelectsPythonParts()) {
      return PackageSource{.specs = std::move(specs),
                           .selection = {.runtimes = selection.runtimes}};
    }
    return Error(Code::kBadInput, "--group, --extra and --package are for projects")
        .Hint(kExtrasHint);
  }
  if (!Exists(*other)) return NeitherSpecNorProject(*other);
  if (arguments.size() == 1) return source;
  return Error(Code::kBadInput, "a project cannot be given with other arguments")
      .Hint("give either specs or one project");
}

Result<tidegate::Omit> PackageArguments::Omit() const {
  tidegate::Omit groups;
  const std::string all = Join(omit, ",");
  for (const std::string_view group : Words(all, ",")) {
    if (group == "dev") {
      groups.dev = true;
    } else if (group == "optional") {
      groups.optional = true;
    } else if (group == "peer") {
      groups.peer = true;
    } else {
      return Error(Code::kBadInput, "--omit does not know '{}'", group)
          .Hint("give dev, optional or peer");
    }
  }
  return groups;
}

}  // namespace tidegate::cli
