#pragma once

#include <memory>
#include <string>

#include "workflow/project.h"

namespace tidegate {

/// Files from a request, laid out in a folder of their own for as long as this lives.
class SentProject {
 public:
  static Result<std::unique_ptr<SentProject>> Write(const Store& store, const FileTexts& files);
  SentProject(const SentProject&) = delete;
  SentProject& operator=(const SentProject&) = delete;
  ~SentProject();

  const Path& folder() const { return folder_; }
  /// JSON text with this folder's path taken out, since it means nothing to the sender.
  std::string WithoutFolder(std::string_view json) const;
  Error WithoutFolder(const Error& error) const;

 private:
  SentProject(UniqueFd hold, Path folder) : hold_(std::move(hold)), folder_(std::move(folder)) {}

  UniqueFd hold_;
  Path folder_;
};

}  // namespace tidegate
