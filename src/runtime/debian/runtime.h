#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/content.h"
#include "core/integrity.h"
#include "core/package_id.h"
#include "core/target.h"
#include "gate/report.h"
#include "imagebuild/file_tree.h"
#include "pipeline/context.h"
#include "registry-mirror/debian/package_record.h"
#include "resolver/debian/closure.h"
#include "resolver/runtime_lock.h"
#include "runtime/conda/channel.h"
#include "runtime/debian/source_packages.h"
#include "verifier/debian/deb_archive.h"

namespace tidegate {

struct RuntimeRequest {
  /// The project's tidegate.lock, which may not exist. Empty for none.
  Path lock_file;
  /// Specs from tidegate.toml, not yet validated.
  std::vector<std::string> extra_packages;
  /// Whether to pass over the lock file's pins and ask the mirrors now.
  bool update = false;
  bool needs_python = false;
  /// Whether it is for the lock file's [compiler] rather than its [runtime].
  bool is_compiler = false;
  /// Whether to fail if the lock file has no pins for this request.
  bool is_frozen = false;
  /// Those that are not taken from elsewhere. Pins that have more still serve.
  debian::Languages languages;
};

struct PinnedRuntime {
  /// For the image's config.
  std::vector<std::pair<Release, Integrity>> Packages() const;
  InterpreterPins PinsOfInterpreters() const;
  void Add(conda::PinnedInterpreter pinned);

  SystemPins lock;
  /// What the signed indexes say about the pins, in the same order.
  std::vector<debian::PackageRecord> records;
  /// Of each pin, and then of the interpreters' packages, unless there is a refusal.
  std::vector<AdmittedRelease> admitted;
  /// Why the report blocks, if it does. Such a runtime is neither built nor saved.
  std::optional<Error> refusal;
  /// With the versions of what it holds.
  Target target;
  /// The Debian packages inside a base image, which have no archives of their own.
  std::vector<Release> preinstalled;
  /// For a base image, known only if the policy denies some Debian package.
  SourcePackages sources;
  /// What the records are the closure of.
  debian::Selection selection;
  /// Those that are not Debian's.
  std::vector<conda::PinnedInterpreter> interpreters;
};

/// Pins from the lock file if it has them for this request, else the newest that the signed indexes
/// give. No package is fetched.
///
/// Every package gets a row in `report`. A pin that is denied, altered or gone blocks there, and
/// the call still succeeds, so that the caller can go on to find more. So does an extra package
/// that Debian does not have.
Result<PinnedRuntime> PinRuntime(Context& context, const RuntimeRequest& request, Report& report);

/// Gives each package a row in `report`, and sets the runtime's refusal if one blocks.
void JudgeRuntime(const Admission& admission, PinnedRuntime& runtime, Report& report);

/// A change to a runtime's files once they are laid out.
struct LayerStep {
  /// Covers all that it depends on, but for the packages.
  std::string key;
  /// Gets the archives in the order of the records, and gives sentences for the report.
  std::function<Result<std::vector<std::string>>(
      const AdmittedSet&, const std::vector<debian::DebArchive>&, FileTree& root)>
      apply;
};

struct BuiltRuntime {
  Blob layer;
  /// Those of its step, whether or not that ran just now.
  std::vector<std::string> notes;
};

/// The runtime as an EROFS layer that root owns. A cached layer is found without being read. Call
/// only if the report does not block, and hold off the collector until an image names the blob.
Result<BuiltRuntime> BuildRuntimeLayer(Context& context, const PinnedRuntime& runtime,
                                       const LayerStep& step = {});

/// A tool of this home, verified like the runtime's packages but never pinned by a project. Each
/// fetch unpacks it again, so cache what is taken from it.
struct ToolPackage {
  Release release;
  /// The regular files, by clean path.
  std::map<std::string, Content> files;
};

/// Debian's current cloud kernel.
Result<ToolPackage> FetchKernelPackage(Context& context);
Result<ToolPackage> FetchUnzipPackage(Context& context);

}  // namespace tidegate
