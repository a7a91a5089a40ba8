#pragma once

#include <string>

#include "runtime/machine.h"
#include "support/world.h"

namespace tidegate::test {

struct Ran {
  TaskOutcome outcome;
  std::string out;
  std::string err;
  /// The paths of its changes, joined by spaces.
  std::string changed;
};

/// A home with the real runtime, under a layer that has the packages /app/own and /app/other.
/// Ask World::CanBootVms() first.
class VmRig {
 public:
  /// These tests run shell commands of their own.
  static AdmittedSet NoPackages() { return Admission::AdmitAll({}, {}).value(); }

  VmRig();

  /// For `sh`, in /app/own, which is also the watched folder.
  Task Shell(const std::string& script) const;
  /// Sets the task's sinks, unless it has its own for standard output.
  Ran Run(Task task) const;

  const Machine& machine() const { return machine_; }
  Path snapshots() const { return world_.home() / "snapshots"; }
  /// What the machine has told its user.
  const std::string& notes() const { return progress_.text; }

 private:
  struct KeptProgress : Progress {
    void Note(std::string_view message) override { text += message; }
    std::string text;
  };

  World world_{World::Runtime::kReal};
  KeptProgress progress_;
  std::unique_ptr<Context> context_;
  Machine machine_;
  UniqueFd runtime_;
  UniqueFd packages_;
};

}  // namespace tidegate::test
