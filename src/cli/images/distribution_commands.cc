#include "cli/images/commands.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "core/text.h"
#include "core/unicode.h"
#include "gate/report_json.h"
#include "workflow/distribution/distribution.h"

namespace tidegate::cli {
namespace {

struct DistributionOptions {
  std::string image;
  std::string target;
  std::string folder;
  std::vector<std::string> tags;
  std::string isolation = "microvm";
};

/// For a shipment that went through: `result` goes to standard output, and `note` to the person.
Result<int> ShowShipment(Invocation& invocation, const Shipment& shipment,
                         const std::string& result, const std::string& note) {
  if (!invocation.options().json) {
    PrintToStderr(Describe(shipment.report));
    invocation.progress().Note(note);
  }
  return invocation.Answer(
      shipment.Describe(ToJson(shipment.report).Add("image", shipment.image->ToString())),
      Printable(result) + "\n");
}

Result<int> ExportImage(Invocation& invocation, const DistributionOptions& options) {
  if (options.folder.empty()) {
    return Error(Code::kBadInput, "export needs a folder").Hint("add --oci DIR");
  }
  const Shipment done =
      Export(*TRY(invocation.OpenContext()), options.image, options.folder, options.target);
  if (Blocks(done.report.verdict())) return invocation.Conclude(done.report);
  return ShowShipment(invocation, done, done.tar_form->ToString(),
                      fmt::format("Wrote oci:{}:{}", options.folder, done.target));
}

Result<int> PushImage(Invocation& invocation, const DistributionOptions& options) {
  const Shipment done = Push(*TRY(invocation.OpenContext()), options.image, options.target);
  if (Blocks(done.report.verdict())) return invocation.Conclude(done.report);
  return ShowShipment(invocation, done, done.target + "@" + done.index->ToString(),
                      "Sent " + HumanSize(*done.transferred_bytes));
}

Result<int> PullImage(Invocation& invocation, const DistributionOptions& options) {
  const Shipment done = Pull(*TRY(invocation.OpenContext()), options.target, options.tags);
  if (Blocks(done.report.verdict())) return invocation.Conclude(done.report);
  return ShowShipment(invocation, done, done.image->ToString(),
                      fmt::format("Fetched {} of layers, signed by {}",
                                  HumanSize(*done.transferred_bytes), done.signer->ToString()));
}

Result<int> PromoteImage(Invocation& invocation, const DistributionOptions& options) {
  const Shipment done =
      Promote(*TRY(invocation.OpenContext()), {options.image, options.target, options.isolation});
  if (Blocks(done.report.verdict())) return invocation.Conclude(done.report);
  return ShowShipment(invocation, done,
                      fmt::format("{} is now {}", done.target, done.image->ToString()),
                      done.checks->empty() ? "Its tidegate.toml declared no check"
                                           : Count(done.checks->size(), "check") + " passed");
}

}  // namespace

void AddDistributionCommands(CommandSpec image) {
  const auto options = std::make_shared<DistributionOptions>();
  const auto add = [&](const std::string& name, const std::string& help, auto* action) {
    return image.Subcommand(name, help).Does([options, action](Invocation& invocation) {
      return action(invocation, *options);
    });
  };
  const std::string reference_help = "Such as registry.example/team/app:1.2";
  add("export", "Write an image with tar layers, for Docker, Podman and Kubernetes", ExportImage)
      .Argument("IMAGE", options->image, kImageHelp)
      .Option("--oci", "DIR", options->folder, "The OCI layout to make or add to")
      .Option("--tag", "NAME", options->target,
              "Its tag there; by default IMAGE if that is a tag, else latest");
  add("push", "Send an image, its SBOM and its attestation to a registry", PushImage)
      .Argument("IMAGE", options->image, kImageHelp)
      .Argument("REFERENCE", options->target, reference_help);
  add("pull", "Fetch and verify an image that a trusted key signed, and print its digest",
      PullImage)
      .Argument("REFERENCE", options->target, reference_help)
      .Repeated("--tag", "NAME", options->tags, "Give the image this name, in place of REFERENCE");
  add("promote", "Move a tag to an image that is signed, allowed and passes its checks",
      PromoteImage)
      .Argument("IMAGE", options->image, kImageHelp)
      .Argument("TAG", options->target, "A tag in this home, or a reference with a registry")
      .Choice("--isolation", options->isolation, {"microvm", "gvisor"},
              "Run the checks in a microVM (the default), or in gVisor if the policy allows it");
}

}  // namespace tidegate::cli
