#include "cli/invocation.h"

#include "cli/output.h"
#include "gate/report_json.h"

namespace tidegate::cli {

Result<Context*> Invocation::OpenContext() {
  if (!context_) {
    context_ = TRY(Context::Open({options_.home, options_.policy, options_.offline}, progress()));
  }
  return context_.get();
}

Result<int> Invocation::Answer(const Json& json, std::string_view text) const {
  TRY(PrintToStdout(options_.json ? json.Pretty() : text));
  return 0;
}

int Invocation::Conclude(const Report& report) const {
  if (!options_.json || !PrintToStdout(ToJson(report).Pretty())) PrintToStderr(Describe(report));
  return ExitStatusOf(report);
}

}  // namespace tidegate::cli
