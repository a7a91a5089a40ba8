#include "store/database.h"
#include "workflow/distribution/distribution.h"
#include "workflow/record.h"

namespace tidegate {

Json Shipment::Describe(Json json) const {
  if (!target.empty()) json.Add("target", target);
  if (tar_form) json.Add("tar_form", tar_form->ToString());
  if (index) json.Add("index", index->ToString());
  if (signer) json.Add("signed_by", signer->ToString());
  if (transferred_bytes) json.Add("transferred_bytes", *transferred_bytes);
  if (checks) json.Add("checks", *checks);
  return json;
}

void Shipment::Log(Context& context, const std::string& command) {
  // Bad usage is no verdict on anything.
  if (!image && report.verdict() != Verdict::kDeny) return;
  Json details =
      Describe(DescribeVerdict(context, {command, image ? image->ToString() : ""}, report));
  const Status logged = context.store.ledger().Transaction(Durability::kDurable, [&]() -> Status {
    TRY(QueueReviews(context, report));
    return LogEvent(context, "verdict", std::move(details));
  });
  if (!logged) report.Fail(Error(logged.error()).While("recording the verdict"));
}

}  // namespace tidegate
