#pragma once

// How the host fetches from an address that a package or a project chose, once that is approved.

#include <string>

#include "pipeline/context.h"
#include "verifier/verified_archive.h"

namespace tidegate {

struct DownloadSource {
  /// The policy's mirror for `text`, or else its own origin, if the policy lets that be asked.
  static Result<DownloadSource> Of(const ScriptPolicy& policy, const std::string& text);

  Upstream upstream;
  Url url;
};

/// Code::kNotFound if the site has no such file.
Status DownloadTo(const VerifiedFile::OpenSink& open_sink, Context& context,
                  const std::string& url);

}  // namespace tidegate
