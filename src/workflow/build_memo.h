#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/json_reader.h"
#include "core/json_writer.h"
#include "imagebuild/oci_image.h"
#include "resolver/project_files.h"
#include "workflow/build.h"
#include "workflow/project.h"

namespace tidegate {

/// All that a command learned from a project's folder, files that were not there included, so that
/// the next can tell that it would learn the same without parsing any of it.
class ProjectReads {
 public:
  /// The same files, with each answer noted here. This must outlive them.
  ProjectFiles Watch(ProjectFiles files);

  Json ToJson() const;
  /// Whether `files` would give every answer in `json` again.
  static bool StillHold(JsonView json, const ProjectFiles& files);

 private:
  /// Digests, by path.
  std::map<std::string, std::string> files_;
  std::map<std::string, std::string> folders_;
  std::map<std::string, std::string> file_lists_;
};

/// Answers a build that nothing has changed since, without parsing a lockfile or hashing a layer.
///
/// "Nothing" covers the request, every answer that the project's folder gave, the policy and its
/// lists, the decisions in force, the feeds, the cached registry documents and their age, the
/// image's files and evidence, and this program. Time still passes, so the gate is asked again too.
/// Whatever differs or fails is a miss, and a miss only costs an ordinary build.
class BuildMemo {
 public:
  /// Notes the home's state, so make it before the build reads any.
  BuildMemo(Context& context, const BuildRequest& request);

  std::optional<BuildOutcome> Recall() const;

  /// The request's source, with its folder watched.
  PackageSource WatchedSource();
  /// Call as soon as the build has written tidegate.lock, so that a later edit is a change.
  void NoteSavedPins(const Path& folder);
  /// Does nothing for a project that is not wholly pinned, whose answer may change at any time.
  Status Save(const OpenedProject& project, const Image& image, const Report& report);

 private:
  Result<std::optional<BuildOutcome>> TryRecall() const;
  /// Of all that the build itself may have changed.
  Result<std::string> StateAround(const ImageRecord& record, const Image& image) const;

  Context& context_;
  const BuildRequest& request_;
  /// Empty if such a request is never remembered.
  std::string key_;
  Result<std::string> rules_;
  ProjectReads reads_;
};

}  // namespace tidegate
