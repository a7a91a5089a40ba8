#include "api/settings.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "core/unicode.h"
#include "gate/policy_text.h"

namespace tidegate::cli {
namespace {

Result<int> Show(Invocation& invocation) {
  const Policy& policy = TRY(invocation.OpenContext())->policy;
  return invocation.Answer(Json::Object({{"verdict", "allow"}, {"policy", ToJson(policy)}}),
                           ToToml(policy));
}

std::string DescribeSound(const Path& file) {
  return Printable(file.string()) + (Exists(file) ? ", and the files that it names, are valid\n"
                                                  : " does not exist, so the defaults apply\n");
}

Result<int> Check(Invocation& invocation, const std::vector<std::string>& files) {
  std::string text;
  for (const std::string& file : files) {
    TRY(api::ServerSettings::Parse(TRY(Policy::Load(file)).text).While(file));
    text += DescribeSound(file);
  }
  if (files.empty()) {
    TRY(api::ServerSettings::Parse(TRY(invocation.OpenContext())->policy.text));
    text = DescribeSound(TRY(invocation.PolicyFile()));
  }
  return invocation.Answer(Json::Object({{"verdict", "allow"}}), text);
}

}  // namespace

void AddPolicyCommands(CommandSpec root) {
  const auto files = std::make_shared<std::vector<std::string>>();
  CommandSpec policy = root.Subcommand("policy", "Show or check the policy");
  policy.Subcommand("show", "Print every setting in force, defaults included").Does(Show);
  policy.Subcommand("check", "Check a policy and the lists that it names")
      .Arguments("FILE", *files, "By default, the policy in force")
      .Does([files](Invocation& invocation) { return Check(invocation, *files); });
}

}  // namespace tidegate::cli
