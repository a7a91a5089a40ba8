#include "workflow/distribution/upload.h"

namespace tidegate {
namespace {

Status TryPush(Context& context, const std::string& image, const std::string& reference,
               Shipment& shipment) {
  const RemoteTag remote = TRY(RemoteTag::Open(context, reference));
  shipment.target = remote.reference.ToString();
  const UniqueFd hold = TRY(context.store.HoldOffCollector());
  OpenImage opened = TRY(OpenAndJudge(context, image, shipment.report, shipment.image));
  if (Blocks(shipment.report.verdict())) return Ok{};
  const oci::Manifest index = TRY(Upload(context, remote.client, std::move(opened), shipment));
  return remote.client.PutManifest(index, remote.reference.tag);
}

}  // namespace

Shipment Push(Context& context, const std::string& image, const std::string& reference) {
  Shipment shipment;
  if (Status done = TryPush(context, image, reference, shipment); !done) {
    shipment.report.Fail(std::move(done).error());
  }
  shipment.Log(context, "image push");
  return shipment;
}

}  // namespace tidegate
