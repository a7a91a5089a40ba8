#include <algorithm>

#include "imagebuild/oci/documents.h"
#include "imagebuild/oci/tar_layer.h"
#include "workflow/distribution/distribution.h"
#include "workflow/stored_image.h"

namespace tidegate {
namespace {

Status TryExport(Context& context, const std::string& image, const Path& folder,
                 Shipment& shipment) {
  if (!shipment.target.empty()) TRY(CheckTagName(shipment.target));
  const UniqueFd hold = TRY(context.store.HoldOffCollector());
  OpenImage opened = TRY(OpenAndJudge(context, image, shipment.report, shipment.image));
  if (Blocks(shipment.report.verdict())) return Ok{};
  if (shipment.target.empty()) {
    shipment.target = std::ranges::count(opened.record.tags, image) > 0 ? image : "latest";
  }

  const OciLayout layout = TRY(OciLayout::Open(folder));
  StepCounter counter(context.progress, "Writing layers", opened.layers.size());
  std::vector<Blob> layers;
  for (UniqueFd& file : opened.layers) {
    const Content layer = TRY(Content::OfWholeFile(std::move(file)));
    layers.push_back(
        TRY(layout.blobs().Write([&](const Sink& sink) { return WriteTarLayer(layer, sink); })));
    counter.Tick();
  }
  const TarForm form = TRY(TarForm::Of(context.store.blobs(), opened.image, layers));
  TRY(layout.blobs().Put(form.config));
  TRY(layout.Add(form.manifest, shipment.target));
  shipment.tar_form = form.manifest.digest();
  return Ok{};
}

}  // namespace

Shipment Export(Context& context, const std::string& image, const Path& folder,
                const std::string& tag) {
  Shipment shipment{.target = tag};
  if (Status done = TryExport(context, image, folder, shipment); !done) {
    shipment.report.Fail(std::move(done).error());
  }
  shipment.Log(context, "image export");
  return shipment;
}

}  // namespace tidegate
