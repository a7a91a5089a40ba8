#pragma once

#include <map>
#include <string>

#include "core/json_reader.h"
#include "core/json_writer.h"
#include "resolver/project_files.h"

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
};

}  // namespace tidegate
