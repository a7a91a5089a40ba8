#include "runtime/download_source.h"

#include <algorithm>
#include <vector>

#include "core/limits.h"

namespace tidegate {

Result<DownloadSource> DownloadSource::Of(const ScriptPolicy& policy, const std::string& text) {
  for (const auto& [prefix, access] : policy.mirrors) {
    if (!text.starts_with(prefix)) continue;
    return DownloadSource{
        {*access.url, access.token_env, access.allow_http, access.file_origins},
        TRY(Url::Parse(
            access.url->WithoutQuery().Below(text.substr(prefix.size())).secret_text()))};
  }
  const Url url = TRY(Url::Parse(text));
  const std::vector<std::string>& origins = policy.download_origins;
  if (!origins.empty() && std::ranges::count(origins, url.origin()) == 0) {
    return Error(Code::kUnavailable, "the policy does not approve {}", url.origin())
        .Hint("the operator can list it under [scripts] download_origins");
  }
  return DownloadSource{{.url = url, .file_origins = origins, .is_in_policy = !origins.empty()},
                        url};
}

Status DownloadTo(const VerifiedFile::OpenSink& open_sink, Context& context,
                  const std::string& url) {
  const DownloadSource source = TRY(DownloadSource::Of(context.policy.scripts, url));
  context.progress.Note("Fetching " + WithoutLoginOrQuery(url));
  const Result<HttpResponse> response = context.http.Call(
      source.upstream,
      {.url = source.url, .max_bytes = limits::kArchiveBytes, .open_sink = open_sink});
  if (!response) return Error(response.error()).As(Code::kUnavailable);
  const int status = response->status;
  if (status == 200) return Ok{};
  // A bucket that may not be listed answers 403 for a file that it lacks.
  const bool is_absent = status == 403 || status == 404 || status == 410;
  return Error(is_absent ? Code::kNotFound : Code::kUnavailable, "HTTP {}", status);
}

}  // namespace tidegate
