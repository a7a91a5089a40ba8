#pragma once

// Node and Python from conda-forge. Each has a folder to itself, with all the libraries that it
// needs, so that the choice of one never limits or changes the other.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/interpreter.h"
#include "gate/report.h"
#include "imagebuild/file_tree.h"
#include "pipeline/context.h"
#include "resolver/conda/solve.h"
#include "resolver/runtime_lock.h"

namespace tidegate::conda {

struct PinnedInterpreter {
  const std::string& version() const;
  /// Covers all that decides its files.
  std::string Key() const;

  const Interpreter* interpreter = nullptr;
  /// Sorted by name.
  std::vector<RuntimePin> pins;
  /// For each pin, unless one is refused.
  std::vector<PackageRecord> records;
  std::vector<AdmittedRelease> admitted;
};

/// The approved channel. Nothing is asked of it until its packages are needed.
class Channel {
 public:
  /// Code::kUnavailable, with the line to add to the policy, if there is none.
  static Result<Channel> Find(Context& context, bool must_be_current);

  /// The newest version that starts with the numbers of `wanted`, of which the gate allows all that
  /// it needs. Empty if there is none.
  Result<std::string> NewestAllowed(const Interpreter& interpreter, const std::string& wanted);

  // These two give each package a row in `report`. A refusal blocks there, and is no failure.

  /// The newest that starts with the numbers of `wanted`, and that the gate allows if it allows
  /// any.
  Result<PinnedInterpreter> PinNewest(const Interpreter& interpreter, const std::string& wanted,
                                      Report& report);
  /// A lock file only chooses among builds. What they are and need is for the channel to say.
  Result<PinnedInterpreter> Confirm(const Interpreter& interpreter, std::vector<RuntimePin> pins,
                                    Report& report);

  /// Fetches and verifies its packages, and lays them out in a root filesystem.
  Status AddFiles(const PinnedInterpreter& pinned, FileTree& root) const;

 private:
  Channel(Context& context, Upstream upstream, std::int64_t max_age_seconds)
      : context_(context), upstream_(std::move(upstream)), max_age_seconds_(max_age_seconds) {}

  Result<PackageIndex> Read(std::int64_t max_age_seconds) const;
  Result<std::vector<const PackageRecord*>> UsualBuildsOf(const Interpreter& interpreter);
  Result<std::optional<Environment>> SolveFor(const Interpreter& interpreter,
                                              const std::string& wanted, bool allowed_only);
  Judged<AdmittedRelease> Judge(const PackageRecord& record) const;
  PinnedInterpreter Admit(const Interpreter& interpreter, const Environment& environment,
                          Report& report) const;

  Context& context_;
  Upstream upstream_;
  std::int64_t max_age_seconds_;
  std::optional<PackageIndex> index_;
};

}  // namespace tidegate::conda
