#include <array>

#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "workflow/doctor.h"

namespace tidegate::cli {
namespace {

Result<int> RunDoctor(Invocation& invocation) {
  constexpr std::array kStateNames = {"ok", "degraded", "missing"};
  Json checks = Json::Array();
  std::vector<std::vector<std::string>> rows;
  bool lacks_something = false;
  Context& context = *TRY(invocation.OpenContext());
  const Path policy_file = TRY(invocation.PolicyFile());
  for (const HostCheck& check : Diagnose(context, policy_file)) {
    const char* state = kStateNames[static_cast<std::size_t>(check.state)];
    lacks_something = lacks_something || check.state == HostCheck::State::kMissing;
    checks.Push(Json::Object(
        {{"name", check.name}, {"state", state}, {"detail", check.detail}, {"fix", check.fix}}));
    rows.push_back({state, check.name, check.detail});
    if (!check.fix.empty()) rows.push_back({"", "", "next: " + check.fix});
  }
  TRY(invocation.Answer(
      Json::Object({{"verdict", lacks_something ? "error" : "allow"}, {"checks", checks}}),
      Table(rows)));
  return lacks_something ? 4 : 0;
}

}  // namespace

void AddDoctorCommand(CommandSpec root) {
  root.Subcommand("doctor", "Say what this machine lacks, and how to get it").Does(RunDoctor);
}

}  // namespace tidegate::cli
