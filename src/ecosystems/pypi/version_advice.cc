#include "ecosystems/pypi/version_advice.h"

#include "core/pypi/version.h"

namespace tidegate::pypi {

Status CheckPythonFits(const ProjectFiles& files, const std::string& file,
                       const PythonProject& project, const ProjectRuntime& runtime) {
  if (runtime.layout.python.empty())
    return BaseLacks(*runtime.base, "CPython 3.8 or later", "python:3.13-slim");
  if (!project.python_mismatch) return Ok{};
  // Many files can have a say, in several syntaxes, so each version is tried on their readers.
  const std::string tag = FirstTagThatFits({"3.14", "3.13", "3.12", "3.11", "3.10", "3.9", "3.8"},
                                           *project.python_mismatch, [&](const std::string& other) {
                                             if (!other.starts_with("3.") || !Version::Parse(other))
                                               return false;
                                             const auto tried = PythonProject::Load(
                                                 files, file, {}, {.python_version = other});
                                             return tried && !tried->python_mismatch;
                                           });
  return Error(Code::kBadInput, "{}, but the image has Python {}", *project.python_mismatch,
               runtime.target.python_version)
      .Hint((tag.empty() ? "" : AdviseBase("python", tag) + "; or, ") +
            "if the project runs on that version too, say so there");
}

}  // namespace tidegate::pypi
