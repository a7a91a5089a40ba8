#pragma once

#include "core/once_map.h"
#include "workflow/context.h"
#include "workflow/machine.h"
#include "workflow/scripts/script_job.h"

namespace tidegate {

/// Runs each job in a microVM of its own, unless the same job has been run before. Thread-safe.
class ScriptRunner {
 public:
  /// With `checks_reproducibility`, each job that succeeds is run again, and the two compared.
  ScriptRunner(Context& context, bool checks_reproducibility)
      : context_(context), checks_reproducibility_(checks_reproducibility) {}

  Result<ScriptResult> Run(const ScriptJob& job);

 private:
  Result<std::optional<ScriptResult>> Recall(const std::string& key) const;
  Status Remember(const std::string& key, const ScriptResult& result) const;
  Result<ScriptResult> RunAfresh(const ScriptJob& job);

  Context& context_;
  const bool checks_reproducibility_;
  /// Both are made on first use, so that a build with nothing to run needs no QEMU.
  std::once_flag machine_made_;
  std::optional<Result<Machine>> machine_;
  OnceMap<Digest, Result<UniqueFd>> open_layers_;
};

}  // namespace tidegate
